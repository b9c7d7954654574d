"""A view: some lines, grouped by up to two columns. It is all that the Explore page shows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import pandas as pd

from engine.core.filters import Filter
from engine.data import Dataset
from engine.explore.columns import Column, column, labels, period
from engine.explore.names import names_of
from engine.explore.selection import PEOPLE, Selection

Measure = Literal["paid", "services", "patients", "providers", "lines"]

# Each measure, with the roles of which it needs one
MEASURES: dict[Measure, tuple[str, ...]] = {
    "paid": ("paid",),
    "services": ("services", "beneficiary_id", "claim_id", "service_date"),
    "patients": ("beneficiary_id", "beneficiaries"),
    "providers": ("provider_id",),
}
MOST_ROWS = 1_000_000  # In a download. Excel opens no more.
MOST_BARS, MOST_PAIRED_BARS, MOST_SERIES, MOST_PERIODS = 12, 6, 5, 5_000


@dataclass(frozen=True)
class View:
    selection: Selection
    by: tuple[str, ...] = ()  # With none, the lines themselves are shown.
    measure: Measure = "paid"  # What orders the groups, and what the chart shows

    @classmethod
    def of(cls, dataset: Dataset, selection: Selection) -> "View":
        """Grouped by the next question that people ask: who, for what, and when."""
        when = period(dataset)
        questions = [role for role in ("provider_id", "code") if dataset.has(role)] + ([when.name] if when else [])
        still_open = [name for name in questions if selection.only(name) is None]
        return cls(selection, tuple(still_open[:1]), measures_of(dataset)[0])

    @property
    def is_overview(self) -> bool:
        return not (self.selection.filters or self.by)

    def columns(self, dataset: Dataset) -> list[Column]:
        return [column(dataset, name) for name in self.by]

    def filtered(self, dataset: Dataset, *more: Filter) -> "View":
        """With the same grouping, unless the filters leave it only one group."""
        selection = self.selection.where(*more)
        if self.is_overview or (self.by and all(selection.only(name) is not None for name in self.by)):
            return replace(View.of(dataset, selection), measure=self.measure)
        return replace(self, selection=selection)

    def drilled(self, dataset: Dataset, group: Any) -> "View":
        """The view of one row of `groups`."""
        held = [its.holding(group[f"key_{place}"]) for place, its in enumerate(self.columns(dataset))]
        return self.filtered(dataset, *held)

    def groups(self, dataset: Dataset, limit: int = MOST_ROWS, with_people: bool = True) -> pd.DataFrame:
        """The largest first or, by time, the earliest. Each has the fields of `Totals` and its `share` of the paid.

        For each column there is a `key_0`, its `label_0` and any `name_0`. `groups` counts them all.
        """
        columns = self.columns(dataset)
        keys = ", ".join(f"key_{place}" for place in range(len(columns)))
        order = f"{'key_0, ' if columns[0].is_time else ''}{self.measure} desc nulls last, {keys}"
        shown, is_short = f"order by {order} limit {limit:d}", limit <= MOST_PERIODS
        is_few_of_many = is_short and "provider_id" in self.by and self.measure != "patients"
        counted = PEOPLE if with_people else [self.measure]
        summed = self.selection.summed(dataset, columns, counted, shown if is_few_of_many else "")
        sql = f"""select *, paid / nullif(sum(paid) over (), 0) as share, count(*) over () as groups
            from ({summed}) {shown}"""
        rows = (self.selection.query if is_short else self.selection.frame)(dataset, sql, columns)
        for place, its in enumerate(columns):
            keys_here = rows[f"key_{place}"]
            rows[f"label_{place}"] = keys_here.map(its.shown).astype("str")
            rows[f"name_{place}"] = names_of(dataset, its.name, keys_here)
        return rows

    def charted(self, dataset: Dataset, listed: int = 0) -> tuple["View", pd.DataFrame]:
        """As many groups as a chart can show, and their view, in which time comes first.

        Where a table of `listed` groups is shown too, it usually holds them already.
        """
        columns = self.columns(dataset)
        if len(columns) == 1:
            most = MOST_PERIODS if columns[0].is_time else MOST_BARS
            rows = self.groups(dataset, listed) if listed else pd.DataFrame()
            may_be_cut_short = len(rows) == listed and listed < most
            if may_be_cut_short:
                rows = self.groups(dataset, most, with_people=False)
            return self, rows.dropna(subset="key_0") if columns[0].is_time else rows.head(most)
        first, second = sorted(columns, key=lambda its: not its.is_time)
        view = replace(self, by=(first.name, second.name))
        largest = [self._largest(dataset, second, MOST_SERIES)]
        if not first.is_time:
            largest.append(self._largest(dataset, first, MOST_PAIRED_BARS))
        narrowed = replace(view, selection=self.selection.where(*largest))
        rows = narrowed.groups(dataset, MOST_PERIODS, with_people=False)
        return view, rows.dropna(subset="key_0") if first.is_time else rows

    def _largest(self, dataset: Dataset, its: Column, most: int) -> Filter:
        summed = self.selection.summed(dataset, [its], counted=[self.measure])
        sql = f"""select key_0::varchar as value from ({summed})
            order by {self.measure} desc nulls last, key_0 limit {most:d}"""
        return Filter(its.name, tuple(self.selection.query(dataset, sql, [its])["value"].fillna("")))


def measures_of(dataset: Dataset) -> list[Measure]:
    """Those that this dataset can give."""
    return [*(measure for measure, roles in MEASURES.items() if any(map(dataset.has, roles))), "lines"]


def overview(dataset: Dataset) -> list[View]:
    """Spending by time, by specialty, by code and by place. Where a file lacks one, the nearest thing stands in."""
    wanted: Sequence[Sequence[str]] = (
        ("month", "year"),
        ("specialty", "claim_type", "provider_id"),
        ("code", "revenue_code", "first_diagnosis"),
        ("state", "city", "zip", "place_of_service"),
    )
    offered = labels(dataset)
    varied = (next((name for name in names if name in offered and _varies(dataset, name)), None) for names in wanted)
    return [View(Selection(), (name,), measures_of(dataset)[0]) for name in varied if name]


def common_values(dataset: Dataset, selection: Selection, its: Column, most: int = 300) -> dict[str, str]:
    """What to offer in a filter: the values on most lines, each as it is shown."""
    value = "unnest(string_split(key_0, ' '))" if its.kind == "list" else "key_0::varchar"
    sql = f"select value from (select {value} as value from chosen) group by value order by count(*) desc, value"
    values = selection.query(dataset, f"{sql} limit {most:d}", [its])["value"].astype("str")
    named = zip(values.fillna(""), names_of(dataset, its.name, values).fillna(""), strict=True)
    return {value: f"{value} · {name}" if name else its.shown(value) for value, name in named}


def _varies(dataset: Dataset, name: str) -> bool:
    sql = "select coalesce(min(key_0) < max(key_0), false) from chosen"
    return bool(Selection().query(dataset, sql, [column(dataset, name)]).iloc[0, 0])
