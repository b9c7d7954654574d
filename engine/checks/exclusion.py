"""Who is named on a dataset's claims and on an exclusion list, and what was paid while they were excluded."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, Self

import pandas as pd

from engine.checks.shared.check import CannotRun, Check
from engine.checks.shared.findings import Evidence, findings_table, marks_table
from engine.core.runner import Runner
from engine.core.words import dollars, listing, plural
from engine.data import Dataset, views
from engine.exclusions.matching import ExclusionSettings, Matching, matching

FIGURES = ("lines", "during", "waived", "undated", "doubtful", "straddles")
# What to say of the lines that are not counted, by their timing
UNCOUNTED = {
    "waived": "that a waiver may cover",
    "undated": "with no date",
    "doubtful": "for which the list cannot show that the exclusion stood",
    "straddles": "that may fall outside the exclusion",
}


@dataclass(frozen=True)
class Exclusion(Check):
    name = "exclusion"
    label = "Exclusion list"
    needs = ()
    strengths = (0.30, 0.99)
    always_a_lead = True
    method = (
        "Everyone named on a claim, the orderer included, is matched to the exclusion lists by NPI. A match by name or "
        "by a state's provider number counts only once a person has confirmed it. Payments count from the day of "
        "exclusion to the day before reinstatement, and once however many lists name the person."
    )
    innocent = (
        "A waiver, a reinstatement newer than the list, a mistyped NPI, or a sanction that does not reach this payer. "
        "Verify the identity with the list's publisher before acting."
    )

    matching: ExclusionSettings = field(default_factory=ExclusionSettings)

    @classmethod
    def current(cls, dataset: Dataset, seed: int) -> Self:
        return cls(ExclusionSettings.current(dataset))

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        if not self.matching.lists:
            raise CannotRun("No exclusion list is loaded.")
        result = matching(dataset, self.matching, runner)
        matches = worded_matches(result)
        least, greatest = self.strengths
        was_paid = (matches.dollars > 0) | (matches.unpriced > 0)
        # Without a payment, only a party's own exclusion is a lead, and only while it may still matter.
        may_matter = matches.in_force | (matches[["during", *UNCOUNTED]].sum(axis="columns") > 0)
        is_own = matches.id == matches.party
        found = matches.assign(
            key=matches.party,
            name=matches.listed_name.where(is_own),
            strength=was_paid.map({True: greatest, False: least}),
        )[was_paid | (is_own & may_matter)]
        marks = result.lines.arrow(
            "select *, party as key from t semi join found using (id, party)", found=found[["id", "party"]]
        )
        notes = [f"{kept.name}: {' '.join([kept.summary, *kept.limits])}" for kept in self.matching.lists]
        notes.append(summary(dataset, self.matching, result))
        return Evidence(findings_table(self.name, found, FIGURES), marks_table(self.name, marks), tuple(notes))

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        return {"with no date": "coalesce(service_date, admission_date, service_month) is null and year is null"}

    def inputs(self) -> str:
        if not self.matching.lists:
            return ""
        lists = listing(f"{kept.name} (hash {kept.digest})" for kept in self.matching.lists)
        confirmed = len(self.matching.confirmed) + len(self.matching.confirmed_if_alike)
        return f"{lists}, and {plural(confirmed, 'confirmed match', 'confirmed matches')} by name."


def worded_matches(result: Matching) -> pd.DataFrame:
    """`result.matches`, with `listed_name`, `in_force`, `headline` and `sentence`."""
    entries: dict[str, list[Any]] = {}
    for entry in result.entries.astype(object).where(result.entries.notna(), None).itertuples():
        entries.setdefault(str(entry.party), []).append(entry)
    today = date.today().isoformat()
    words = [
        (
            _name(own := entries[str(match.party)]),
            any(entry.reinstated is None or entry.reinstated > today for entry in own),
            _headline(match, own),
            _sentence(match, own),
        )
        for match in result.matches.itertuples()
    ]
    types = {"listed_name": "str", "in_force": "bool", "headline": "str", "sentence": "str"}
    return result.matches.join(pd.DataFrame(words, columns=list(types)).astype(types))


def summary(dataset: Dataset, settings: ExclusionSettings, result: Matching) -> str:
    """What the lists found in this dataset, and what they could not."""
    matches, candidates = result.matches, result.candidates
    parties = matches.party.nunique()
    sentences = [f"{plural(parties, 'provider')} named on these claims {'is' if parties == 1 else 'are'} on a list."]
    if len(candidates):
        sentences.append(
            f"The lists give {plural(len(candidates), 'candidate')} by name or provider number, "
            "counted only once a person confirms the match."
        )
    if len(matches) and (matches.before == matches.lines).all():
        sentences.append("All the matched claims predate their exclusions.")
    if not parties and views.providers(dataset).query(r"from t where provider_id similar to '\d{10}' limit 1").empty:
        sentences.append("No provider id in this file looks like an NPI, so finding no match proves nothing.")
    if not dataset.has("provider_name"):
        sentences.append("These claims give no providers' names, so an entry with no NPI cannot be found by name.")
    newest = max((kept.newest for kept in settings.lists if kept.newest), default=None)
    if newest and not dataset.lines.query("select 1 from t where service_date > ?::date limit 1", [newest]).empty:
        sentences.append(f"The lists know of no exclusion after {newest}, and these claims run later.")
    return " ".join(sentences)


def _name(entries: list[Any]) -> str | None:
    return next((entry.name for entry in entries if entry.name), None)


def _who(match: Any, entries: list[Any]) -> str:
    """The start of a sentence, up to its verb."""
    verb = "revoked" if all(entry.issuer == "CMS" for entry in entries) else "excluded"
    if match.id == match.party:
        return verb.capitalize()
    name = _name(entries)
    return f"Its claims name {f'{name} ({match.party})' if name else match.party}, {verb}"


def _headline(match: Any, entries: list[Any]) -> str:
    when = f"on {entries[0].excluded}" if entries[0].excluded else "on an unknown date"
    if len({entry.excluded for entry in entries}) > 1:
        when = f"first {when}"
    whose = " to others" if match.id == match.party and not match.bills else ""
    paid = f"; {dollars(match.dollars)} paid{whose} while excluded" if match.dollars > 0 else ""
    return f"{_who(match, entries)} {when}{paid}."


def _sentence(match: Any, entries: list[Any]) -> str:
    sources: dict[str, list[str]] = {}
    for entry in entries:
        status = f": {entry.status.lower()}" if entry.status else ""
        sources.setdefault(_period(entry), []).append(entry.list + status)
    periods = listing(f"{period} ({'; '.join(dict.fromkeys(names))})" for period, names in sources.items())
    sentences = [f"{_who(match, entries)} {periods}; {_payments(match)}."]
    uncounted = [
        f"{plural(lines, 'line')} {why}" for timing, why in UNCOUNTED.items() if (lines := getattr(match, timing))
    ]
    if uncounted:
        sentences.append(f"Not counted: {listing(uncounted)}.")
    for day, state in dict.fromkeys((entry.waived, entry.waiver_state) for entry in entries if entry.waived):
        scope = f"covers {state}" if state else "does not say what it covers"
        sentences.append(f"A waiver from {day} {scope}.")
    if any(entry.by_name for entry in entries):
        sentences.append("A person confirmed the match, which is not by NPI.")
    return " ".join(sentences)


def _period(entry: Any) -> str:
    start = f"on {entry.excluded}" if entry.excluded else "on a date that the list does not give"
    if entry.reinstated:
        return f"{start}, until {entry.reinstated}"
    if entry.sure_until is None:
        return start
    if entry.sure_until == entry.excluded:
        return f"{start}, until a date that the list does not give"
    return f"{start}, until {entry.sure_until} at least"


def _payments(match: Any) -> str:
    if match.dollars > 0 and match.id == match.party and match.other_providers:
        others = plural(match.other_providers, "other provider")
        paid_to = f"it and {others}" if match.bills else others
        return f"{dollars(match.dollars)} was paid to {paid_to} on claims that name it while excluded"
    if match.dollars > 0:
        return f"paid {dollars(match.dollars)} for services while excluded"
    if match.unpriced:
        return f"{plural(match.during, 'line')} billed while excluded, for amounts that the file does not give"
    if match.during:
        return f"{plural(match.during, 'line')} billed while excluded, and nothing paid"
    if match.before == match.lines:
        return "all the claims here predate the exclusion"
    if match.undated or match.doubtful or match.straddles:
        return "the dates cannot show whether anything was paid during the exclusion"
    return "no payment is counted against it" if match.waived else "nothing was paid during the exclusion"
