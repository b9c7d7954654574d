"""The entries of several lists as one table, in which each exclusion has the end and the waiver that any gives it."""

from collections.abc import Sequence

import pandas as pd

from engine.core.table import Table
from engine.exclusions.lists import ExclusionList, entries_of
from engine.workspace import Workspace

# News is an entry with an end or a waiver. It applies within its series, to the same person, and to the exclusion that
# began on the day that it names, or to any earlier one if it names none. A state's exclusion outlasts OIG's.
# A row that only says "reinstated" has the day of that action for its date, and is no exclusion of its own.
WITH_NEWS = """
with known_as as (
    select *, unnest(list_append(string_split(npis, ' '), upper(name))) as who from t
), news as (
    select listed.position,
        min(coalesce(news.reinstated, news.excluded)) filter (
            news.reinstated is not null or (news.undated_end is not null and news.excluded > listed.excluded)
        ) as reinstated,
        min(news.sure_until) filter (news.undated_end is not null and news.excluded = listed.excluded) as sure_until,
        list(news.position) filter (news.undated_end is not null and news.excluded > listed.excluded) as ended_by,
        min(news.waived) as waived, arg_min(news.waiver_state, news.waived) as waiver_state
    from known_as listed join known_as news using (series, who)
    where coalesce(news.reinstated, news.undated_end, news.waived) is not null
        and (news.excluded = listed.excluded
            or (news.excluded is null and news.reinstated >= listed.excluded)
            or (news.undated_end is not null and news.excluded > listed.excluded))
        and (who is distinct from upper(listed.name) or (
            (listed.npis is null or news.npis is null)
            and coalesce(listed.birth_date = news.birth_date, listed.state = news.state, true)
            and coalesce(upper(listed.middle_name[1]) = upper(news.middle_name[1]), true)))
    group by listed.position
)
select t.* replace (
    coalesce(t.reinstated, news.reinstated) as reinstated,
    if(coalesce(t.reinstated, news.reinstated) is null, coalesce(news.sure_until, t.sure_until), null) as sure_until,
    coalesce(t.waived, news.waived) as waived,
    coalesce(t.waiver_state, news.waiver_state) as waiver_state
) from t left join news using (position)
where position not in (select unnest(ended_by) from news) order by position"""


def merged_entries(workspace: Workspace, lists: Sequence[ExclusionList]) -> Table:
    """entries.COLUMNS, with `list` (its name), `issuer`, `series` and a unique `position`."""
    parts = [
        entries_of(workspace, kept).assign(list=kept.name, issuer=kept.issuer, series=kept.series) for kept in lists
    ]
    entries = pd.concat(parts, ignore_index=True).astype("str").reset_index(names="position")
    return Table(Table(entries).arrow(WITH_NEWS))
