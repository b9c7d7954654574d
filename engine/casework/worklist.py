"""The queue as an auditor sees it now: with today's statuses and all who have one, filtered, and in their order."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from engine.casework.comparison import Comparison
from engine.casework.decisions import STATUSES
from engine.casework.leads import Queue, current_queue
from engine.casework.queue_words import CHANGES, with_ring_words
from engine.casework.standing import standings
from engine.checks import all_checks
from engine.core.table import Table
from engine.core.words import count, listing, plural
from engine.data import Dataset, views
from engine.explore.search import has_every_word

PLACE = "concat_ws(', ', city, state)"
# Those who have a decision and are no lead come after the leads.
LISTED = f"""
with decided_small as (
    select * exclude (rank, dollar_rank) replace (null::text as ring, 1 as members)
    from small_sums semi join decided using (provider_id)
), unfound as (
    from decided anti join t using (provider_id) anti join small_sums using (provider_id)
), without_findings as (
    select provider_id, coalesce(providers.name, unfound.name) as name, specialty, city, state, paid,
        0.0 as strength, []::text[] as checks, false as set_aside, 0.0 as at_risk, 0.0 as involved, 1 as members,
        'No finding in this version. Listed because it has a decision.' as headline, headline as reasons
    from unfound left join (from providers semi join unfound using (provider_id)) providers using (provider_id)
), decided_only as (
    select * exclude (leads), leads + row_number() over (order by at_risk desc, provider_id) as rank,
        rank as dollar_rank
    from (from decided_small union all by name from without_findings), (select count(*) as leads from t)
)
select listed.*, {PLACE} as place,
    coalesce(status, if(set_aside, 'dismissed', 'new')) as status, coalesce(owner, '') as owner,
    case when reopening <> '' then 'reopened' when ? then coalesce(changed.change, 'same') else '' end as change,
    coalesce(nullif(reopening, ''), changed.how, '') as how
from (from t union all by name from decided_only) listed
    left join decided using (provider_id) left join changed using (provider_id)"""
# A ring's members become one row, which opens on the first of them that is still new.
ENTRIES = """
select min(rank) as rank, min(dollar_rank) as dollar_rank, max(strength) as strength,
    sum(at_risk) as at_risk, sum(involved) as involved, sum(paid) as paid,
    first(provider_id order by status <> 'new', rank) as provider_id,
    list(coalesce(name, provider_id) order by rank) as names, max(members) as members,
    list(status order by rank) as statuses, flatten(list(checks order by rank)) as checks,
    first(change order by change <> 'reopened', change in ('same', ''), rank) as change,
    first(how order by how = '', rank) as how, first(reasons order by rank) as reasons,
    if(count(*) > 1, first(ring_headline order by rank), first(headline)) as headline,
    if(count(*) > 1, split_part(ring, ' ', 1), first(checks[1])) as headline_check,
    string_agg(distinct specialty, ', ' order by specialty) as specialty,
    string_agg(distinct nullif(place, ''), '; ' order by nullif(place, '')) as place,
    string_agg(distinct nullif(owner, ''), ', ' order by nullif(owner, '')) as owner
from shown where {entry} in (select {entry} from shown group by 1 order by min({order}) {limit})
group by ring, {entry} order by {order}"""
ENTRY = "coalesce('ring ' || ring, 'provider ' || provider_id)"


@dataclass(frozen=True)
class Filters:
    """An empty field lets everything through."""

    search: str = ""
    specialties: tuple[str, ...] = ()
    places: tuple[str, ...] = ()  # States, or "city, state".
    checks: tuple[str, ...] = ()
    statuses: tuple[str, ...] = ()
    by_dollars: bool = False
    changes: tuple[str, ...] = ()

    @property
    def order(self) -> str:
        return "dollar_rank" if self.by_dollars else "rank"

    def condition(self) -> tuple[str, list[object]]:
        lists = {
            "list_contains(?, specialty)": self.specialties,
            "list_has_any(?, [state, place])": self.places,
            "list_has_any(?, checks)": self.checks,
            "list_contains(?, status)": self.statuses,
            "list_contains(?, change)": self.changes,
        }
        tests = {test: list(chosen) for test, chosen in lists.items() if chosen}
        found, words = has_every_word(self.search, "concat_ws(' ', provider_id, name, specialty, place, owner)")
        return " and ".join([*tests, found]), [*tests.values(), *words]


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
    comparison: Comparison | None
    listed: Table  # The queue's columns, with place, status, owner, change and how it changed
    filters: Filters = Filters()

    @classmethod
    def open(cls, dataset: Dataset, queue: Queue, comparison: Comparison | None = None) -> "Worklist":
        """With the decisions as they stand at this moment."""
        decided = tuple(
            (provider_id, each.history[-1].name, each.status, each.owner, each.grown if each.is_reopened else "")
            for provider_id, each in standings(dataset, queue).items()
        )
        changed = comparison.changed if comparison else None
        listed = _listed(queue.leads, queue.small_sums, views.providers(dataset).files, decided, changed)
        return cls(dataset, queue, comparison, listed)

    def filtered(self, filters: Filters) -> "Worklist":
        return replace(self, filters=filters)

    def afresh(self) -> "Worklist":
        """For a download, which may be clicked long after its page was drawn."""
        return Worklist.open(self.dataset, current_queue(self.dataset), self.comparison).filtered(self.filters)

    def rows(self, limit: int | None = None) -> pd.DataFrame:
        return self._query(f"from shown order by {self.filters.order} {_limit(limit)}")

    def entries(self, limit: int | None = None) -> pd.DataFrame:
        """`rows`, but with one row for each ring."""
        return with_ring_words(self._query(ENTRIES.format(entry=ENTRY, order=self.filters.order, limit=_limit(limit))))

    def small_sums(self) -> pd.DataFrame:
        """The list for recoupment, the largest first. Whoever has a decision is in the queue instead."""
        unlisted = "from t anti join listed using (provider_id) where at_risk > 0 order by at_risk desc, provider_id"
        return self.queue.small_sums.query(unlisted, listed=self.listed)

    @property
    def provider_count(self) -> int:
        """All who bill, and any who are listed and do not, such as orderers."""
        providers = views.providers(self.dataset)
        others = self.listed.query("select count(*) from t anti join billing using (provider_id)", billing=providers)
        return len(providers) + int(others.iloc[0, 0])

    def totals(self) -> pd.DataFrame:
        """Providers and dollars at risk, by status."""
        totals = self._query("select status, count(*) as leads, sum(at_risk) as at_risk from shown group by status")
        return totals.set_index("status").reindex(STATUSES, fill_value=0)

    def at_risk_by_check(self) -> pd.DataFrame:
        """The dollars of the leads that are not dismissed, each lead's under its strongest check."""
        rows = self._query("""
            select checks[1] as name, sum(at_risk) as at_risk from shown where status <> 'dismissed' and at_risk > 0
            group by all order by 2 desc, 1""")
        return rows.assign(label=[all_checks()[name].label for name in rows["name"]])

    @cached_property
    def changes(self) -> dict[str, int]:
        """How many are reopened, new and worse."""
        counts = self._query("select change, count(*) as leads from shown group by change").set_index("change").leads
        return {change: int(counts.get(change, 0)) for change in CHANGES}

    @property
    def gone(self) -> int:
        return len(self.comparison.gone) if self.comparison and self.comparison.gone else 0

    @property
    def news(self) -> str:
        """What has changed, in a sentence or two. Empty where there is nothing to tell."""
        sentences = []
        if self.comparison and self.comparison.changed is None:
            sentences.append("The previous version can no longer be ranked, so there is nothing to compare with.")
        elif self.comparison and (number := self.dataset.number):
            counts = [plural(self.changes["new"], "new lead"), f"{count(self.changes['worse'])} worse"]
            sentences.append(f"Since version {number - 1}: {listing([*counts, f'{count(self.gone)} gone'])}.")
        if reopened := self.changes["reopened"]:
            sentences.append(f"New evidence has reopened {plural(reopened, 'dismissal')}.")
        return " ".join(sentences)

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
        """The specialties, places and checks that the queue holds. Only the commonest towns are offered."""
        lists = self.listed.query(
            """
            select (select list(distinct specialty) from t) as specialties,
                (select list(distinct state) from t) as states,
                (select list(place) from (
                    select place from t where city is not null group by all order by count(*) desc, 1 limit 200
                )) as towns,
                (select list(distinct name) from (select unnest(checks) as name from t)) as checks"""
        ).iloc[0]
        found = {name: sorted(filter(None, pd.Series(values).dropna())) for name, values in lists.items()}
        return {
            "specialties": found["specialties"],
            "places": found["states"] + found["towns"],
            "checks": [name for name in all_checks() if name in found["checks"]],
        }

    def others(self, limit: int) -> pd.DataFrame:
        """Providers who are not in the queue, yet match the search."""
        if not self.filters.search.strip():
            return pd.DataFrame()
        condition, values = self.filters.condition()
        return views.providers(self.dataset).query(
            f"""
            from (
                select provider_id, name, specialty, state, {PLACE} as place, paid,
                    '' as status, '' as owner, '' as change, []::text[] as checks
                from t anti join listed using (provider_id)
            ) where {condition} order by paid desc, provider_id limit {limit:d}""",
            values,
            listed=self.listed,
        )

    def _query(self, sql: str, *values: object) -> pd.DataFrame:
        condition, chosen = self.filters.condition()
        return self.listed.query(f"with shown as (from t where {condition}) {sql}", [*chosen, *values])


@lru_cache(maxsize=4)  # Pages ask on every click, and a stored queue is the same object each time.
def _listed(leads: Table, small: Table, providers: tuple[Path, ...], decided: tuple, changed: Table | None) -> Table:
    listed = leads.arrow(
        LISTED,
        [changed is not None],
        decided=pd.DataFrame(decided, columns=["provider_id", "name", "status", "owner", "reopening"], dtype="str"),
        small_sums=small,
        providers=Table(providers),
        changed=pd.DataFrame(columns=["provider_id", "change", "how"], dtype="str") if changed is None else changed,
    )
    return Table(listed)


def _limit(rows: int | None) -> str:
    return f"limit {rows:d}" if rows else ""
