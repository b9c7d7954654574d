"""Providers who may be on a list, by their name or their state's number for them. A person must confirm each."""

import pandas as pd

from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import literal
from engine.data import Dataset, views
from engine.exclusions import states
from engine.exclusions.lists import ExclusionList
from engine.exclusions.periods import merged_entries

LEGAL_FORMS = "INC INCORPORATED LLC LLP LP LTD LIMITED CO COMPANY CORP CORPORATION PC PLLC PLC PA THE AND"
TITLES = "DR JR SR II III IV MD DDS DMD DPM DC OD PHD PSYD RN LPN LVN NP CRNP APRN FNP CNA PCA LCSW RPH PHARMD"
TRADES = (
    "INC LLC CORP LTD PLLC HEALTH HEALTHCARE CARE HOME MEDICAL PHARMACY DRUG CLINIC CENTER SERVICE SERVICES GROUP "
    "SUPPLY HOSPICE HOSPITAL DENTAL THERAPY TRANSPORT TRANSPORTATION AMBULANCE LAB LABORATORY ASSOCIATES AGENCY OF"
)
CUT_AT = 29  # OIG cuts a business's name at 30 characters, of which the last may be a space.
OPENING = 18  # Letters that a cut name must have, and share with the whole one
SHORTEST_NUMBER = 6  # Shorter provider numbers collide by chance.


def _list(*words: str) -> str:
    return f"[{', '.join(map(literal, ' '.join(words).split()))}]"


def _spellings(names: str) -> str:
    """SQL for the ways to write each `text` of `names`, whatever its case, accents, punctuation and order of words.

    A name that may be a person's also has `shortened` spellings, without a middle name. That comes last in
    SMITH JOHN PAUL and second in JOHN PAUL SMITH.
    """
    bare = r"regexp_replace(upper(strip_accents(text)), '\(.*\)|#\d+-\d+|[''’.]', '', 'g')"
    return rf"""
        with split as (
            select *, regexp_extract_all({bare}, '[\pL\d]+') as every_word from {names} where text is not null
        ), worded as (
            select *, list_filter(every_word, lambda word: not list_contains({_list(LEGAL_FORMS, TITLES)}, word))
                    as kept,
                -- DO is a degree after two names, and otherwise a surname.
                if(len(kept) > 2 and kept[-1] = 'DO', kept[:-2], kept) as words,
                kind is distinct from 'business' and len(words) between 3 and 4
                    and not list_has_any(every_word, {_list(TRADES)}) as has_middle
            from split where len(words) > 0
        )
        select owner, array_to_string(list_sort(spelling), ' ') as spelling, len(spelling) < len(words) as shortened,
            array_to_string(every_word, '') as letters, length(text) >= {CUT_AT} as may_be_cut
        from (select *, unnest(if(has_middle, [words, words[:2], [words[1], words[-1]]], [words])) as spelling
            from worded)"""


# Where a provider has an NPI and an entry has others, the name is a coincidence.
CANDIDATES = rf"""
with listed_names as (
    select position as owner, kind, unnest(list_concat(
        [name || ' ' || middle_name],
        regexp_split_to_array(concat_ws(';', name, aliases), '(?i);|\b(d/?b/?a|a/?k/?a)\b')
    )) as text from entries
), provider_names as (
    select provider_id as owner, if(entity_type = 'organisation', 'business', null) as kind,
        unnest(regexp_split_to_array(name, '(?i)\bd/?b/?a\b')) as text from t
), theirs as ({_spellings("listed_names")}
), ours as ({_spellings("provider_names")}
), named as (
    select ours.owner as provider_id, theirs.owner as position from ours join theirs using (spelling)
    where not (ours.shortened and theirs.shortened)
    union
    select ours.owner, theirs.owner from ours join theirs on ours.letters[:{OPENING}] = theirs.letters[:{OPENING}]
    where (theirs.may_be_cut and starts_with(ours.letters, theirs.letters))
        or (ours.may_be_cut and starts_with(theirs.letters, ours.letters))
), numbered as (
    select provider_id, position
    from t join (select position, unnest(string_split(numbers, ' ')) as number from entries)
        on ltrim(upper(provider_id), '0') = ltrim(upper(number), '0')
    where length(number) >= {SHORTEST_NUMBER}
), placed as (
    select provider_id, list(code) as codes from t join states on upper(t.state) = spelling group by provider_id
), compared as (
    select provider_id, position, case
            when list_has_any(codes, [entries.state, issuer]) then 'Same name and state'
            when codes is null or not (list_has_any($1, [entries.state, issuer])) then 'Same name; state not known'
        end as basis
    from named join entries using (position) left join placed using (provider_id)
    where npis is null or not regexp_full_match(provider_id, '\d{{10}}')
    union all
    select provider_id, position, 'Provider number' from numbered
)
select provider_id, entry, min(basis) as basis from compared join entries using (position)
where basis is not null and not list_contains(string_split(coalesce(npis, ''), ' '), provider_id)
group by all order by basis, provider_id, entry"""


@analysis("Comparing names with the exclusion lists")
def candidates(dataset: Dataset, lists: tuple[ExclusionList, ...], runner: Runner) -> pd.DataFrame:
    """`provider_id`, `entry`, and the `basis` for thinking them the same."""
    return views.providers(dataset).query(
        CANDIDATES,
        [list(states.STATES)],
        entries=merged_entries(dataset.workspace, lists),
        states=states.spellings(dataset.roles.get("state", "")),
    )
