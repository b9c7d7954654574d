"""Which case holds which audit, and what each has identified, with no claim in two cases' figures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from engine.casework.audits import draws_in, first_draws, same_column
from engine.casework.cases import events
from engine.casework.cases.case import Case, cases_in
from engine.casework.cases.exposure import Exposure
from engine.casework.cases.subjects import Subject
from engine.casework.demands import Audit, audits_from
from engine.casework.totals import Contribution, total_of
from engine.core.records import in_utc
from engine.data import Dataset, load_dataset, stored_datasets
from engine.data.catalog import Entry
from engine.data.identity import is_audited
from engine.errors import InputError


@dataclass(frozen=True)
class Dollars:
    """Four views of the same money, so they are never added to each other."""

    at_risk: float  # What the findings touch
    identified: float  # What the appraised audits support
    demanded: float
    recovered: float


LABELS = {"at_risk": "At risk", "identified": "Identified", "demanded": "Demanded", "recovered": "Recovered"}


@dataclass(frozen=True)
class Holding:
    """An audit of one of a case's subjects."""

    audit: Audit
    subject: Subject
    holder: Case | None  # At most one case holds an audit, and it need not be this one.


class Books:
    """The cases of datasets that share claims, as they stand when read. Most datasets share none."""

    def __init__(self, entries: Sequence[Entry], in_hand: Dataset | None = None) -> None:
        self.entries = {entry.id: entry for entry in entries}
        cases = [case for entry in entries for case in cases_in(entry.workspace.records.of(entry.id))]
        self.cases = sorted(cases, key=lambda case: case.steps[0].record.at)
        self._datasets: dict[str, Dataset | None] = {in_hand.id: in_hand} if in_hand else {}
        self._parts: dict[tuple, Contribution] = {}

    @classmethod
    def around(cls, entry: Entry, in_hand: Dataset | None = None) -> "Books":
        others = [other for other in stored_datasets(entry.workspace) if other.id != entry.id]
        return cls(next(pool for pool in pools([entry, *others]) if entry in pool), in_hand)

    def entry_of(self, case: Case) -> Entry:
        return self.entries[case.records.dataset or ""]

    def dataset_of(self, case: Case) -> Dataset | None:
        """None where its claims are not here, as after a restore. The case is whole without them."""
        entry = self.entry_of(case)
        if entry.id not in self._datasets:
            try:
                self._datasets[entry.id] = load_dataset(entry.workspace, entry.id)
            except InputError:
                self._datasets[entry.id] = None
        return self._datasets[entry.id]

    def holdings(self, case: Case) -> list[Holding]:
        """Every audit of its subjects, whoever holds it."""
        found = self._audits.get(case.key, [])
        return [Holding(audit, subject, self.holder_of(audit)) for audit, subject in found]

    def audits(self, case: Case, subject: Subject | None = None) -> list[Audit]:
        """Those that the case holds, of all its subjects or of one."""
        held = [each for each in self.holdings(case) if each.holder and each.holder.key == case.key]
        return [each.audit for each in held if subject is None or each.subject.key == subject.key]

    def parts(self, case: Case, subject: Subject | None = None) -> list[Contribution]:
        """What each appraised audit adds, less the claims that count under another audit in any case."""
        return [self._part(audit) for audit in self.audits(case, subject) if audit.demand is not None]

    def identified(self, case: Case, subject: Subject | None = None) -> float:
        return round(math.fsum(part.demand for part in self.parts(case, subject)), 2)

    def dollars(self, case: Case) -> Dollars:
        return Dollars(Exposure.of(case).total, self.identified(case), case.demanded, case.recovered())

    def holder_of(self, audit: Audit) -> Case | None:
        return self._holders.get(_identity(audit))

    def beyond_the_cases(self, dataset: Dataset, audit: Audit) -> Contribution:
        """What an appraised audit adds. One that no case holds yields every claim that a case's audit also covers."""
        if self.holder_of(audit):
            return self._part(audit)
        rivals = [other for other, _ in self._rivals(audit)]
        return total_of(dataset, [*rivals, audit], lambda each: (each is audit,)).parts[-1]

    @cached_property
    def _audits(self) -> dict[str, list[tuple[Audit, Subject]]]:
        """By case."""
        draws = {id_: draws_in(entry.workspace.records.of(id_)) for id_, entry in self.entries.items()}
        found: dict[str, list[tuple[Audit, Subject]]] = {}
        for case in self.cases:
            for subject in case.subjects.values():
                same_id = [sample for sample in draws[self.entry_of(case).id] if sample.provider_id == subject.id]
                own = first_draws(sample for sample in same_id if self._is_of(case, subject, sample.column))
                found.setdefault(case.key, []).extend((audit, subject) for audit in audits_from(case.records, own))
        return found

    def _is_of(self, case: Case, subject: Subject, column: str) -> bool:
        """Two headers name the same ids where a payer has renamed the column between extracts."""
        if column in ("", subject.column):
            return True
        dataset = self.dataset_of(case)
        return bool(dataset and is_audited(dataset, column) and subject.is_provider_in(dataset))

    @cached_property
    def _holders(self) -> dict[tuple, Case]:
        """An audit is held by the case that has had a claim to it for longest."""
        claims = [
            (since, _identity(audit), case)
            for case in self.cases
            for audit, subject in self._audits.get(case.key, [])
            if (since := _claimed_since(case, subject, audit))
        ]
        return {name: case for _, name, case in sorted(claims, key=lambda claim: claim[0], reverse=True)}

    @cached_property
    def _held(self) -> list[tuple[Audit, Case]]:
        return [(audit, case) for case in self.cases for audit in self.audits(case)]

    def _rivals(self, audit: Audit) -> list[tuple[Audit, Case]]:
        return [(other, case) for other, case in self._held if _may_be_about(audit, other.column, other.provider_id)]

    def _part(self, audit: Audit) -> Contribution:
        """Only its possible rivals are appraised with it, so a case's page does not slow as the office's work grows."""
        identity = _identity(audit)
        if identity not in self._parts:
            rivals = self._rivals(audit)
            dataset = self.dataset_of(rivals[-1][1]) if len(rivals) > 1 else None
            total = total_of(dataset, [other for other, _ in rivals], self._precedence)
            self._parts[identity] = next(part for part in total.parts if _identity(part.audit) == identity)
        return self._parts[identity]

    def _precedence(self, audit: Audit) -> tuple[int, int]:
        """Shared claims count in the older case, unless they were in a demand before its audit was appraised."""
        earlier_demands = [
            step
            for case in self.cases
            for step in case.steps
            if isinstance(step.event, events.Demanded)
            and _may_be_about(audit, step.event.subject.column, step.event.subject.id)
            and step.record.at < audit.first_appraised
        ]
        holder = self._holders[_identity(audit)]
        return len(earlier_demands), [case.key for case in self.cases].index(holder.key)


def pools(entries: Sequence[Entry]) -> list[list[Entry]]:
    """Datasets joined by any claims file that they share. Only within such a group can a dollar be counted twice."""
    groups: list[list[Entry]] = []
    for entry in entries:
        files = set(entry.state.claims)
        linked = [group for group in groups if any(files.intersection(other.state.claims) for other in group)]
        groups = [group for group in groups if group not in linked]
        groups.append([*(other for group in linked for other in group), entry])
    return groups


def _identity(audit: Audit) -> tuple:
    """The same claims and seed give the same key in another dataset, or under another column."""
    return audit.records.dataset, audit.column, audit.key


def _may_be_about(audit: Audit, column: str, provider_id: str | None) -> bool:
    """Whether that provider may have claims in the audit. One from another column may: a biller's are its doctors'."""
    return provider_id == audit.provider_id or not same_column(column, audit.column)


def _claimed_since(case: Case, subject: Subject, audit: Audit) -> str | None:
    """A case claims its subjects' audits, but for those that it left out, or that were begun while it was closed."""
    if (choice := case.audit_choices.get(audit.key)) and isinstance(choice.event, events.AuditHeld):
        return choice.record.at if choice.event.is_held else None
    return None if case.was_closed_at(in_utc(audit.samples[0].when.isoformat())) else case.joined[subject.key]
