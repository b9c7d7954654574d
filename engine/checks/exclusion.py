"""Who in a dataset is on the exclusion list, and what they were paid while excluded."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from engine.checks.lists.exclusion_list import list_in_use, rulings, stored_entries
from engine.checks.shared.check import CannotRun, Check
from engine.checks.shared.findings import Evidence, findings_table, marks_table
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table, total
from engine.core.words import count, dollars, plural
from engine.data import Dataset, views
from engine.workspace import Workspace

# A row that has only its year may fall on any day of it, so it counts only if the whole year does.
LISTED_LINES = """
with named as (
    select provider_id, line_id, paid,
        coalesce(service_date, make_date(year, 1, 1)) as earliest,
        coalesce(service_date, make_date(year, 12, 31)) as latest,
        unnest(list_distinct([provider_id, rendering_id, attending_id, billing_id])) as id
    from t
    where provider_id in (select id from listed) or rendering_id in (select id from listed)
        or attending_id in (select id from listed) or billing_id in (select id from listed)
)
select named.*, entry, id || ' excluded on ' || excluded as detail,
    case
        when latest < excluded::date then 'before'
        when earliest >= reinstated::date then 'after'
        when earliest >= excluded::date and (reinstated is null or latest < reinstated::date) then 'during'
        else 'unknown'
    end as timing
from named join listed using (id) where provider_id is not null"""

MATCHES = f"""
select provider_id, id, entry, name, excluded, reinstated, waived, npi is null as by_name,
    greatest({total("if(timing = 'during', paid, 0)")}, 0) as dollars,
    bool_and(timing = 'before') as predates, bool_or(timing = 'unknown') as undated
from t join listed using (id, entry) group by all order by dollars desc, provider_id, entry"""

# Names match whatever the order of their words, their case, accents and punctuation.
WORDS = r"list_sort(regexp_extract_all(upper(strip_accents(replace({}, '''', ''))), '[\pL\d]+'))"
CANDIDATES = f"""
with spellings as (
    select *, unnest([{WORDS.format("name")}, {WORDS.format("name || ' ' || middle_name")}]) as words
    from entries where npi is null and state <> ''
)
select distinct provider_id, t.name, t.specialty, t.city, t.state, entry, s.name as listed_name,
    s.specialty as listed_specialty, s.city as listed_city, excluded
from t join spellings s on upper(t.state) = s.state and {WORDS.format("t.name")} = words
where len(words) > 0 order by provider_id, entry"""


@dataclass(frozen=True)
class ExclusionSettings:
    digest: str  # Of a stored list.
    confirmed: tuple[tuple[str, str], ...] = ()  # The provider and entry of each confirmed match by name.

    @classmethod
    def ruled_in(cls, workspace: Workspace, digest: str) -> "ExclusionSettings":
        return cls(digest, tuple(sorted(pair for pair, ruling in rulings(workspace).items() if ruling.body["same"])))


@dataclass(frozen=True)
class Exclusions:
    evidence: Evidence
    matches: pd.DataFrame  # Reinstated providers too, who make no lead.
    candidates: pd.DataFrame  # The same name and state as an entry with no NPI.
    summary: str


@analysis("Matching the exclusion list")
def exclusions(dataset: Dataset, settings: ExclusionSettings, runner: Runner) -> Exclusions:
    entries = stored_entries(dataset.workspace, settings.digest)
    confirmed = pd.DataFrame(list(settings.confirmed), columns=["id", "entry"], dtype="str").merge(entries)
    listed = pd.concat([entries.dropna(subset="npi").assign(id=entries.npi.dropna()), confirmed])
    lines = Table(dataset.lines.arrow(LISTED_LINES, listed=listed))
    matches = lines.query(MATCHES, listed=listed)
    matches["sentence"] = pd.Series([_sentence(match) for match in matches.itertuples()], dtype="str")

    # Without a payment, only the provider's own exclusion is a lead, and only while it may still matter.
    own = (matches.id == matches.provider_id) & (matches.reinstated.isna() | matches.undated)
    least, greatest = Exclusion.strengths
    findings = matches[(matches.dollars > 0) | own].assign(
        headline=lambda match: [_headline(each) for each in match.itertuples()],
        id=lambda match: match.provider_id,
        key=lambda match: match.entry,
        name=None,
        strength=lambda match: (match.dollars > 0).map({True: greatest, False: least}),
    )
    during = "select * replace (provider_id as id), entry as key from t where timing = 'during' and paid <> 0"
    marks = marks_table("exclusion", lines.arrow(during))
    candidates = views.providers(dataset).query(CANDIDATES, entries=entries)
    summary = (
        f"The exclusion list has {plural(len(entries), 'entry', 'entries')} and matches "
        f"{plural(matches.provider_id.nunique(), 'provider')}."
    )
    if unnumbered := entries.npi.isna().sum():
        summary += (
            f" Entries with no NPI: {count(unnumbered)}. They give {plural(len(candidates), 'candidate')} "
            "by name and state, counted only once a person confirms them."
        )
    notes = (summary, *_caveats(dataset, matches))
    return Exclusions(
        Evidence(findings_table("exclusion", findings), marks, notes), matches, candidates, " ".join(notes)
    )


@dataclass(frozen=True)
class Exclusion(Check):
    name = "exclusion"
    label = "Exclusion list"
    needs = ()
    strengths = (0.30, 0.99)
    method = (
        "The provider, and everyone named on its claims, is matched to the exclusion list by NPI. A match by name and "
        "state counts only once a person has confirmed it. Payments count from the day of exclusion to the day before "
        "reinstatement."
    )
    innocent = (
        "A waiver, a reinstatement newer than the list, or a mistyped NPI. Verify the identity with OIG before acting."
    )

    matching: ExclusionSettings | None = None

    @classmethod
    def current(cls, dataset: Dataset, seed: int) -> Self:
        digest = list_in_use(dataset.workspace)
        return cls(ExclusionSettings.ruled_in(dataset.workspace, digest) if digest else None)

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        if self.matching is None:
            raise CannotRun("No exclusion list is loaded.")
        return exclusions(dataset, self.matching, runner).evidence

    def inputs(self) -> str:
        if self.matching is None:
            return ""
        confirmed = plural(len(self.matching.confirmed), "confirmed match", "confirmed matches")
        return f"The list with the hash {self.matching.digest}, and {confirmed} by name."


def _headline(match: Any) -> str:
    who = "Excluded" if match.id == match.provider_id else f"Its claims name {match.name}, excluded"
    paid = f"; paid {dollars(match.dollars)} while excluded" if match.dollars > 0 else ""
    return f"{who} on {match.excluded}{paid}."


def _sentence(match: Any) -> str:
    who = "Excluded" if match.id == match.provider_id else f"Its claims name {match.name} ({match.id}), excluded"
    when = f"on {match.excluded}" + ("" if pd.isna(match.reinstated) else f" and reinstated on {match.reinstated}")
    if match.dollars > 0:
        paid = f"paid {dollars(match.dollars)} for services while excluded"
    elif match.predates:
        paid = "all its claims here predate the exclusion"
    elif match.undated:
        paid = "this file's dates cannot show whether anything was paid while excluded"
    else:
        paid = "nothing was paid while excluded"
    extras = {
        " Rows that may fall outside the exclusion are not counted.": match.dollars > 0 and match.undated,
        f" A waiver was granted on {match.waived}.": pd.notna(match.waived),
        " Matched by name and state, and confirmed by a person.": match.by_name,
    }
    return f"{who} {when}; {paid}." + "".join(text for text, applies in extras.items() if applies)


def _caveats(dataset: Dataset, matches: pd.DataFrame) -> list[str]:
    if not matches.empty:
        return ["All the matched claims predate their exclusions."] if matches.predates.all() else []
    no_npi = views.providers(dataset).query(r"from t where regexp_full_match(provider_id, '\d{10}') limit 1").empty
    return ["No provider id in this file looks like an NPI, so finding no match proves nothing."] if no_npi else []
