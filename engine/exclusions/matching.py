"""Everyone named on a dataset's claims who is on a list, and which lines fall inside their exclusions."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table, total
from engine.data import Dataset, views
from engine.data.roles import PARTIES
from engine.exclusions import rulings, states
from engine.exclusions.candidates import candidates
from engine.exclusions.lists import ExclusionList, in_use
from engine.exclusions.periods import merged_entries
from engine.exclusions.rulings import Pair

# How a line stands to an exclusion. Where a party has several, the first of these that any gives is the line's.
TIMINGS = ("during", "waived", "undated", "doubtful", "straddles", "after", "before")

LISTED = """
select unnest(string_split(npis, ' ')) as party, false as by_name, * from t where npis is not null
union all select provider_id, true, t.* from t join confirmed using (entry)"""

# A row that stands for a month or a year may fall on any day of it, so it counts only if all of them do.
LINES = """
with named as (
    select line_id, provider_id, paid, upper(coalesce(t.state, providers.state)) as state,
        coalesce(service_date, admission_date, service_month, make_date(year, 1, 1)) as earliest,
        coalesce(service_date, admission_date, last_day(service_month), make_date(year, 12, 31)) as last_start,
        if(earliest is null, null, greatest(last_start, end_date)) as latest,
        unnest(list_distinct([{parties}])) as party
    from t left join (select provider_id, state from providers) providers using (provider_id) where {any_listed}
), timed as (
    select line_id, named.provider_id, paid, party, position, excluded, list, case
            when earliest is null then 'undated'
            when latest < excluded::date then 'before'
            when earliest >= reinstated::date then 'after'
            when excluded is null or latest >= sure_until::date then 'doubtful'
            when earliest < excluded::date or latest >= reinstated::date then 'straddles'
            when latest >= waived::date and coalesce(list_contains(codes, waiver_state), true) then 'waived'
            else 'during'
        end as timing
    from named join listed using (party)
        left join (select spelling, list(code) as codes from states group by spelling) on named.state = spelling
)
select line_id, provider_id, paid, party, timing, party || ' excluded on ' || excluded || ' (' || list || ')' as detail
from timed
qualify row_number() over (partition by line_id, party order by list_position($1, timing), excluded, position) = 1"""

# A line is held against the provider paid for it, and against the listed party, who may be someone else.
HELD = "select *, unnest(list_distinct([provider_id, party])) as id from t"
MATCHES = f"""
select id, party, greatest(coalesce({total("if(timing = 'during', paid, 0)")}, 0), 0) as dollars,
    {", ".join(f"count(*) filter (timing = '{timing}') as {timing}" for timing in TIMINGS)},
    count(*) as lines, count(*) filter (timing = 'during' and paid is null) as unpriced,
    count(distinct provider_id) filter (timing = 'during' and provider_id <> party) as other_providers,
    bool_or(provider_id is not distinct from party) as bills
from ({HELD}) group by id, party order by dollars desc, id, party"""

CANDIDATES = """
select provider_id, entry, coalesce(basis, 'Confirmed earlier') as basis, t.name, t.specialty,
    nullif(concat_ws(', ', street.address, t.city, t.state, t.zip), '') as place, listed.* exclude (entry)
from pairs join t using (provider_id) left join (
    select provider_id, max(address) as address from lines semi join pairs using (provider_id) group by provider_id
) street using (provider_id) join (
    select entry, {listed}, nullif(concat_ws(', ', address, city, state, zip), '') as listed_place from entries
    qualify row_number() over (partition by entry order by birth_date, address, position) = 1
) listed using (entry)
order by basis, t.paid desc, provider_id, entry"""
SHOWN = (
    *("name", "middle_name", "aliases", "birth_date", "specialty", "license"),
    *("npis", "numbers", "status", "reason", "excluded", "reinstated", "list", "row"),
)


@dataclass(frozen=True)
class ExclusionSettings:
    lists: tuple[ExclusionList, ...] = ()
    confirmed: tuple[Pair, ...] = ()
    confirmed_if_alike: tuple[Pair, ...] = ()  # These hold only where the pair is a candidate.

    @classmethod
    def current(cls, dataset: Dataset, lists: Sequence[ExclusionList] | None = None) -> "ExclusionSettings":
        """With the rulings made so far, for the lists in use or for others."""
        lists = in_use(dataset.workspace) if lists is None else lists
        distinct = {kept.digest: kept for kept in lists}
        ordered = sorted(distinct.values(), key=lambda kept: (kept.name, kept.digest))
        same = {pair: last for pair, last in rulings.standing(dataset).items() if last.ruling.same}
        if_alike = {pair for pair, last in same.items() if last.needs_likeness}
        return cls(tuple(ordered), tuple(sorted(same.keys() - if_alike)), tuple(sorted(if_alike)))


@dataclass(frozen=True)
class Matching:
    matches: pd.DataFrame  # For each provider `id` and listed `party`: dollars, and its lines by timing
    entries: pd.DataFrame  # What the lists say of each `party` that was matched
    lines: Table  # id, party, line_id, provider_id, paid and detail, for what was paid during an exclusion
    candidates: pd.DataFrame  # A provider, and beside it an entry, whose columns start with `listed_`


@analysis("Matching the exclusion lists")
def matching(dataset: Dataset, settings: ExclusionSettings, runner: Runner) -> Matching:
    entries = merged_entries(dataset.workspace, settings.lists)
    providers = views.providers(dataset)
    alike = candidates(dataset, settings.lists, runner)
    carried = _frame(settings.confirmed_if_alike).merge(alike[["provider_id", "entry"]].astype("str"))
    confirmed = pd.concat([_frame(settings.confirmed), carried])
    listed = Table(entries.arrow(LISTED, confirmed=confirmed))

    parties = [role for role in dict.fromkeys(PARTIES) if role == "provider_id" or dataset.has(role)]
    sql = LINES.format(
        parties=", ".join(parties),
        any_listed=" or ".join(f"{role} in (select party from listed)" for role in parties),
    )
    spellings = states.spellings(dataset.roles.get("state", ""))
    lines = Table(dataset.lines.arrow(sql, [list(TIMINGS)], listed=listed, providers=providers, states=spellings))
    pairs = alike.astype("str").merge(confirmed, how="outer")
    shown = ", ".join(f'"{column}" as listed_{column}' for column in SHOWN)
    return Matching(
        matches=lines.query(MATCHES),
        entries=listed.query(
            "from t where party in (select party from lines) order by party, excluded, position", lines=lines
        ),
        lines=Table(lines.arrow(f"select * exclude (timing) from ({HELD}) where timing = 'during' and paid <> 0")),
        candidates=providers.query(CANDIDATES.format(listed=shown), pairs=pairs, entries=entries, lines=dataset.lines),
    )


def _frame(pairs: Sequence[Pair]) -> pd.DataFrame:
    return pd.DataFrame(list(pairs), columns=["provider_id", "entry"], dtype="str")
