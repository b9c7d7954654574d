"""The queue as an auditor sees it now: filtered, in their order, with today's statuses."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from engine.casework import decisions
from engine.casework.leads import Queue
from engine.checks import all_checks
from engine.checks.shared.findings import PROVIDER, grade
from engine.checks.shared.runs import runs_table
from engine.core.export import workbook_bytes
from engine.core.words import count, listing, plural
from engine.data import Dataset, views

WORKBOOK_LEADS = 50_000
PLACE = "concat_ws(', ', city, state)"
WITH_STATUS = """(
    select t.*, coalesce(status, if(set_aside, 'dismissed', 'new')) as status, coalesce(owner, '') as owner
    from t left join decided using (provider_id))"""
HEADERS = {
    "rank": "Rank",
    "name": "Provider",
    "evidence": "Evidence",
    "at_risk": "At risk",
    "checks": "Reason",
    "status": "Status",
    "headline": "Why",
    "specialty": "Specialty",
    "place": "Place",
    "owner": "Owner",
    "paid": "Paid in all",
    "provider_id": "Provider id",
    "reasons": "In full",
}


@dataclass(frozen=True)
class Filters:
    """An empty field lets everything through."""

    search: str = ""
    specialties: tuple[str, ...] = ()
    places: tuple[str, ...] = ()  # States, or "city, state".
    kinds: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()
    by_dollars: bool = False

    @property
    def order(self) -> str:
        return "dollar_rank" if self.by_dollars else "rank"

    def condition(self) -> tuple[str, list[object]]:
        searched = f"lower(concat_ws(' ', provider_id, name, specialty, {PLACE}, owner))"
        lists = {
            "list_contains(?, specialty)": self.specialties,
            f"list_has_any(?, [state, {PLACE}])": self.places,
            "list_has_any(?, checks)": self.kinds,
            "list_contains(?, status)": self.statuses,
        }
        tests: list[tuple[str, object]] = [(test, list(chosen)) for test, chosen in lists.items() if chosen]
        tests += [(f"contains({searched}, lower(?))", word) for word in self.search.split()]
        return " and ".join(test for test, _ in tests) or "true", [value for _, value in tests]


@dataclass(frozen=True)
class Position:
    """Where a provider stands among the filtered leads. One just dismissed out of the filter keeps its neighbours."""

    previous: str | None
    following: str | None
    number: int | None
    total: int


@dataclass(frozen=True)
class Worklist:
    dataset: Dataset
    queue: Queue
    filters: Filters = Filters()

    def rows(self, limit: int | None = None) -> pd.DataFrame:
        window = f"limit {limit:d}" if limit else ""
        return self._query(f"select *, {PLACE} as place from shown order by {self.filters.order} {window}")

    def totals(self) -> pd.DataFrame:
        """Leads and dollars at risk, by status."""
        totals = self._query("select status, count(*) as leads, sum(at_risk) as at_risk from shown group by status")
        return totals.set_index("status").reindex(decisions.STATUSES, fill_value=0)

    def position(self, provider_id: str) -> Position:
        order = self.filters.order
        found = self._query(
            f"""
            select arg_max(provider_id, {order}) filter ({order} < here),
                arg_min(provider_id, {order}) filter ({order} > here),
                if(bool_or({order} = here), count(*) filter ({order} <= here), null), count(*)
            from shown, (select coalesce(max({order}), 0) as here from t where provider_id = ?)""",
            provider_id,
        )
        previous, following, number, total = (None if pd.isna(value) else value for value in found.iloc[0])
        return Position(previous, following, number and int(number), int(total or 0))

    def choices(self) -> dict[str, list[Any]]:
        """The specialties, places and kinds that the queue holds. Only the commonest towns are offered."""
        lists = self.queue.leads.query(
            f"""
            select (select list(distinct specialty) from t) as specialties,
                (select list(distinct state) from t) as states,
                (select list(place) from (
                    select {PLACE} as place from t where city is not null
                    group by all order by count(*) desc, 1 limit 200
                )) as towns,
                (select list(distinct kind) from (select unnest(checks) as kind from t)) as kinds"""
        ).iloc[0]
        found = {name: sorted(filter(None, pd.Series(values).dropna())) for name, values in lists.items()}
        return {
            "specialties": found["specialties"],
            "places": found["states"] + found["towns"],
            "kinds": [kind for kind in all_checks() if kind in found["kinds"]],
        }

    def others(self, limit: int) -> pd.DataFrame:
        """Providers who are no lead, yet match the search or, failing one, carry an earlier decision."""
        decided, searching = decisions.statuses(self.dataset.workspace), bool(self.filters.search.strip())
        if decided.empty and not searching:
            return decided
        condition, values = self.filters.condition()
        return views.providers(self.dataset).query(
            f"""
            select *, {PLACE} as place from (
                select provider_id, name, specialty, city, state, paid, status, owner, []::text[] as checks
                from t anti join leads using (provider_id)
                    {"left" if searching else "inner"} join decided using (provider_id)
            ) where {condition} order by paid desc, provider_id limit {limit:d}""",
            values,
            leads=self.queue.leads,
            decided=decided,
        )

    def workbook(self) -> bytes:
        rows = self.rows(WORKBOOK_LEADS)
        shown = set(rows.provider_id)
        findings = self.queue.evidence.findings.query(
            "from t semi join rows on id = provider_id where subject = ?", [PROVIDER], rows=rows[["provider_id"]]
        )
        revisions = [
            revision for revision in decisions.history(self.dataset.workspace) if revision.provider_id in shown
        ]
        about = [
            "A lead is a reason to look, not a finding of wrongdoing. At risk counts each dollar once.",
            f"File: {self.dataset.name}. Data hash: {self.dataset.version}. Seed: {self.queue.settings.seed}.",
            f"This workbook holds {count(len(rows))} of the queue's {plural(len(self.queue.leads), 'lead')}.",
            *self.queue.evidence.notes,
        ]
        sheets = {
            "Leads": readable(rows),
            "Findings": pd.DataFrame(
                {
                    "Provider id": findings.id,
                    "Reason": [all_checks()[kind].label for kind in findings.check],
                    "Evidence": findings.strength.map(grade).mask(findings.set_aside, "Set aside"),
                    "Dollars (may overlap)": findings.dollars,
                    "Finding": findings.sentence,
                }
            ).sort_values(["Provider id", "Reason", "Finding"]),
            "Decisions": decisions.history_table(revisions),
            "Checks": runs_table(self.queue.runs),
            "About": pd.DataFrame({"About this queue": about}),
        }
        money = dict.fromkeys(["At risk", "Paid in all", "Dollars (may overlap)", "At risk then"], "$#,##0")
        return workbook_bytes({name: sheet for name, sheet in sheets.items() if len(sheet.columns)}, money)

    def _query(self, sql: str, *values: object) -> pd.DataFrame:
        condition, chosen = self.filters.condition()
        return self.queue.leads.query(
            f"with shown as (from {WITH_STATUS} where {condition}) {sql}",
            [*chosen, *values],
            decided=decisions.statuses(self.dataset.workspace),
        )


def readable(rows: pd.DataFrame) -> pd.DataFrame:
    """Rows of the queue under the headers, and in the words, that people read."""
    worded = rows.assign(
        name=rows["name"].astype("str").fillna(rows.provider_id),
        evidence=rows.strength.map(grade),
        headline=[_why(headline, checks) for headline, checks in zip(rows.headline, rows.checks, strict=True)],
        checks=[", ".join(all_checks()[name].label for name in checks) for checks in rows.checks],
        status=rows.status.astype("str").str.capitalize(),
    )
    return worded[list(HEADERS)].rename(columns=HEADERS)


def _why(headline: str, checks: list[str]) -> str:
    """The strongest finding in short, and the names of the other checks."""
    others = listing(all_checks()[name].label.lower() for name in checks[1:])
    return f"{headline} Also: {others}." if others else headline
