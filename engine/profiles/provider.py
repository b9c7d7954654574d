"""A provider's billing beside its peers', whether or not it is a lead: in the manner of CMS's billing reports."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from engine.analyses.outliers import default_settings
from engine.core.runner import Runner
from engine.core.table import Table
from engine.data import Dataset, views
from engine.errors import InputError
from engine.explore.columns import Column, period
from engine.explore.names import lists_orderers, names_of
from engine.explore.search import roles_naming
from engine.outliers.result import Outliers
from engine.profiles import measures
from engine.profiles.measures import MEASURES, levels_of
from engine.profiles.peers import Peers, peers_of
from engine.profiles.sums import BILLING, ORDERING, Sums, sums

TOP_CODES, TOP_MODIFIERS = 10, 5
PARTNERS = """
select {partner} as provider_id, coalesce(name, {partner}) as name, specialty, t.paid, t.patients, t.lines,
    t.paid / nullif(sum(t.paid) over (), 0) as share
from t left join providers on providers.provider_id = {partner} where {own} = ?
order by t.paid desc nulls last, t.lines desc, {partner}"""


def role_of(dataset: Dataset, provider_id: str) -> str | None:
    """Billing, for one who bills. Otherwise the role in which others' lines name it, if any do."""
    dataset.require("A provider's profile", BILLING)
    if not views.providers(dataset).remembered("select 1 from t where provider_id = ?", [provider_id]).empty:
        return BILLING
    return next(roles_naming(dataset, provider_id), None)


@dataclass(frozen=True)
class Profile:
    """Its tables of comparisons have the columns of `measures.compared`, with a `label` and a `unit`."""

    dataset: Dataset
    provider_id: str
    role: str
    sums: Sums
    peers: Peers

    @classmethod
    def open(
        cls, dataset: Dataset, provider_id: str, model: Outliers | None, runner: Runner | None = None
    ) -> "Profile":
        """Without a `model` to name the peers, they are the specialty."""
        role = role_of(dataset, provider_id)
        if role is None or (everyone := sums(dataset, role, runner)).totals.where(id=provider_id).empty:
            raise InputError(f"No line in this version of the data names the provider {provider_id}.")
        return cls(dataset, provider_id, role, everyone, peers_of(dataset, everyone, role, provider_id, model))

    @cached_property
    def totals(self) -> Any:
        """Its row of `Sums.totals`."""
        return next(self.sums.totals.where(id=self.provider_id).itertuples())

    @property
    def only_orders(self) -> bool:
        return self.role == ORDERING or lists_orderers(self.dataset)

    @property
    def amount(self) -> str:
        """What to call its dollars. Only one who bills was paid them."""
        if self.only_orders:
            return "Dollars ordered"
        return "Paid" if self.role == BILLING else "Dollars on its lines"

    @property
    def when(self) -> Column | None:
        return period(self.dataset)

    @cached_property
    def overall(self) -> pd.DataFrame:
        """The measures of its whole practice that the files allow, and its average level of visit."""
        others = {name: getattr(self.sums, name) for name in ("periods", "days", "payees")}
        found = self._compared(self.sums.totals, measures.OVERALL, **others)
        idle = {"paid_on_orders"} if self.role != BILLING else set()
        if pd.isna(self.totals.first) or self._has_one_period:
            idle.add("paid_per_period")
        names = [name for name in MEASURES if name in set(found.measure) - idle]
        rows = found.set_index("measure").loc[names].reset_index()
        rows = rows.assign(label=[self.label(name) for name in names], unit=[MEASURES[name].unit for name in names])
        average = self._levels[self._levels.measure == "visit_level"]
        return pd.concat([rows, average], ignore_index=True)

    @cached_property
    def habits(self) -> pd.DataFrame:
        """How it bills: the share of its commonest kind of visit at each level, and of services with each modifier."""
        top = self._top(self.sums.modifiers, "modifier", "services", TOP_MODIFIERS)
        rows = self._compared(self.sums.modifiers, measures.BY_MODIFIER, top=top, totals=self.sums.totals)
        rows = rows.sort_values("value", ascending=False, kind="stable")
        modifiers = rows.assign(
            measure=[f"modifier_{each}" for each in rows.measure],
            label=[f"Services with modifier {each}" for each in rows.measure],
            unit="share",
        )
        levels = self._levels[self._levels.measure != "visit_level"]
        return pd.concat([levels, modifiers], ignore_index=True).astype({"measure": "str", "label": "str"})

    @cached_property
    def codes(self) -> pd.DataFrame:
        """Its largest codes, each among the peers who bill that `code`, with its `share` of all that it was paid."""
        amount, unit = ("paid", "dollars") if self.dataset.has("paid") else ("services", "count")
        top = self._top(self.sums.codes, "code", amount, TOP_CODES)
        rows = self._compared(self.sums.codes, measures.BY_CODE.format(amount=amount), top=top)
        rows = rows.sort_values("value", ascending=False, kind="stable", ignore_index=True)
        descriptions = names_of(self.dataset, "code", rows.measure).fillna("")
        whole = getattr(self.totals, amount)
        return rows.assign(
            code=rows.measure,
            measure=[f"code_{code}" for code in rows.measure],
            label=[f"{code} {words}".strip() for code, words in zip(rows.measure, descriptions, strict=True)],
            unit=unit,
            share=rows.value / whole if pd.notna(whole) and whole > 0 else float("nan"),
        )

    @cached_property
    def trend(self) -> pd.DataFrame:
        """Paid in each period in which it billed, among the peers who billed then. The `measure` is the period."""
        return self._compared(self.sums.periods, measures.BY_PERIOD)

    @cached_property
    def payees(self) -> pd.DataFrame:
        """Who was paid on its orders or, for one who never bills, on the lines that name it. The best paid first."""
        return self._partners(own="t.id", partner="t.provider_id")

    @cached_property
    def orderers(self) -> pd.DataFrame:
        """Who ordered, referred or prescribed what it was paid for."""
        rows = self._partners(own="t.provider_id", partner="t.id")
        return rows if self.role == BILLING else rows.iloc[:0]

    @cached_property
    def _levels(self) -> pd.DataFrame:
        billed = self.sums.codes.where(id=self.provider_id).set_index("code").services
        families = [family for family in default_settings(self.dataset).families if family.kind == "levels"]
        family = max(families, key=lambda family: billed[billed.index.isin(levels_of(family).code)].sum())
        levels = levels_of(family)
        rows = self._compared(self.sums.codes, measures.BY_LEVEL, levels=levels)
        labels = {code: f"{code}, of its {family.name}" for code in levels.code}
        labels["visit_level"] = f"Average level of visit (1 to {len(levels)})"
        return rows.assign(
            measure=[name if name == "visit_level" else f"level_{name}" for name in rows.measure],
            label=[labels[name] for name in rows.measure],
            unit=["number" if name == "visit_level" else "share" for name in rows.measure],
        )

    @cached_property
    def _members(self) -> pd.DataFrame:
        return pd.concat([self.peers.ids, pd.Series([self.provider_id])]).to_frame("id")

    @property
    def _has_one_period(self) -> bool:
        return bool(self.sums.totals.query("select min(first) = max(last) from t").iloc[0, 0])

    def label(self, name: str) -> str:
        label = MEASURES[name].label.format(amount=self.amount, period=self.when.kind if self.when else "")
        return f"{label} ({MEASURES[name].bound})" if MEASURES[name].bound and self.totals.is_floor else label

    def _compared(self, table: Table, rows: str, **others: Table | pd.DataFrame) -> pd.DataFrame:
        return measures.compared(table, rows, self.provider_id, members=self._members, **others)

    def _top(self, table: Table, name: str, amount: str, most: int) -> Table:
        sql = f"select {name} from t where id = ? and {amount} > 0 order by {amount} desc, {name} limit {most:d}"
        return Table(table.query(sql, [self.provider_id]).astype("str"))

    def _partners(self, own: str, partner: str) -> pd.DataFrame:
        sql = PARTNERS.format(own=own, partner=partner)
        return self.sums.payees.query(sql, [self.provider_id], providers=views.providers(self.dataset))
