"""A case as it stands, worked out from its history."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import date, datetime

import pandas as pd

from engine.casework.cases import events
from engine.casework.cases.events import Event, HeldFinding, Stage
from engine.casework.cases.subjects import Subject, in_short
from engine.casework.decisions import when
from engine.core.records import Record, Records
from engine.core.stored import parse
from engine.core.words import day
from engine.data import Dataset
from engine.errors import InputError, require_version

FORMAT = 1
CASE = "case"


@dataclass(frozen=True)
class Stored:
    """The body of a record. Each revision of a case is one event."""

    event: Event
    format: int = FORMAT


@dataclass(frozen=True)
class Step:
    record: Record
    event: Event

    @property
    def moment(self) -> datetime:
        return datetime.fromisoformat(self.record.at)


@dataclass
class Case:
    """To change one, give `changes.record` an event."""

    records: Records  # Its dataset's
    key: str  # Unlike its number, it is no other installation's, so restoring never merges two cases.
    number: str
    source: str
    allegation: str
    owner: str
    opened: date
    stage: Stage = "open"
    outcome: str = ""
    subjects: dict[str, Subject] = field(default_factory=dict)  # By their keys, as are the next two
    joined: dict[str, str] = field(default_factory=dict)  # When each became a subject
    demands: dict[str, events.Demanded] = field(default_factory=dict)
    recoveries: list[events.Recovered] = field(default_factory=list)
    findings: dict[str, HeldFinding] = field(default_factory=dict)
    due: dict[str, date] = field(default_factory=dict)  # Only what is not done yet
    audit_choices: dict[str, Step] = field(default_factory=dict)  # The last word on each audit taken in or left out
    closed_spells: list[tuple[str, str | None]] = field(default_factory=list)  # From and until
    steps: list[Step] = field(default_factory=list)

    @property
    def is_open(self) -> bool:
        return self.stage != "closed"

    @property
    def about(self) -> str:
        return in_short(self.subjects.values())

    @property
    def standing(self) -> str:
        """Its stage, with any outcome."""
        return f"Closed: {self.outcome}" if self.outcome else self.stage.capitalize()

    @property
    def demanded(self) -> float:
        return round(math.fsum(demand.amount for demand in self.demands.values()), 2)

    def recovered(self, subject: Subject | None = None) -> float:
        own = [each for each in self.recoveries if subject is None or each.subject.key == subject.key]
        return round(math.fsum(each.amount for each in own), 2)

    def age(self, today: date) -> int:
        """In days. It stops when the case is closed."""
        end = today if self.is_open else date.fromisoformat(self.closed_spells[-1][0][:10])
        return max((end - self.opened).days, 0)

    def deadlines(self) -> list[tuple[str, date]]:
        """The earliest first. A closed case has none."""
        return sorted(self.due.items(), key=lambda each: each[1]) if self.is_open else []

    def was_closed_at(self, moment: str) -> bool:
        return any(start <= moment and (end is None or moment < end) for start, end in self.closed_spells)

    def subject_for(self, dataset: Dataset, provider_id: str) -> Subject | None:
        named = (subject for subject in self.subjects.values() if subject.id == provider_id)
        return next((subject for subject in named if subject.is_provider_in(dataset)), None)

    def history(self, masked: Callable[[str], str] = str) -> pd.DataFrame:
        """Oldest first. `masked` gets only what people typed, lest it take a day or a count for a patient's id."""
        rows = [(when(step.record), step.record.actor, step.event.with_typed(masked).words) for step in self.steps]
        return pd.DataFrame(rows, columns=["When", "Who", "What"])

    def contacts(self) -> list[events.Contacted | events.Demanded | events.Recovered]:
        """All that passed between the office and others, by date."""
        kinds = (events.Contacted, events.Demanded, events.Recovered)
        return sorted((step.event for step in self.steps if isinstance(step.event, kinds)), key=lambda each: each.on)

    @property
    def identity(self) -> str:
        return f"Source: {self.source} · Opened on {day(self.opened)} · Owner: {self.owner or 'nobody'}"

    def current(self) -> "Case":
        return case_in(self.records, self.key)

    def _follow(self, step: Step) -> None:
        self.steps.append(step)
        match event := step.event:
            case events.Opened():
                self._join(event.subjects, step)
                self.findings |= {finding.key: finding for finding in event.findings}
            case events.Edited():
                vars(self).update(event.changes)
            case events.Moved():
                self._move(event, step)
            case events.Joined():
                self._join(event.subjects, step)
            case events.Left(subject):
                self.subjects.pop(subject.key, None)
                self.joined.pop(subject.key, None)
                gone = [key for key, each in self.findings.items() if each.subject and each.subject.key == subject.key]
                self.findings = {key: each for key, each in self.findings.items() if key not in gone}
            case events.Due(what, None):
                self.due.pop(what, None)
            case events.Due(what, date() as on):
                self.due[what] = on
            case events.Found(findings):
                self.findings |= {finding.key: finding for finding in findings}
            case events.Withdrawn(key):
                self.findings.pop(key, None)
            case events.AuditHeld(audit):
                self.audit_choices[audit] = step
            case events.Demanded(subject):
                self.demands[subject.key] = event
                if self.stage not in ("appealed", "closed"):
                    self.stage = "demanded"
            case events.Recovered():
                self.recoveries.append(event)

    def _join(self, subjects: Iterable[Subject], step: Step) -> None:
        for subject in subjects:
            self.subjects.setdefault(subject.key, subject)
            self.joined.setdefault(subject.key, step.record.at)

    def _move(self, move: events.Moved, step: Step) -> None:
        if self.is_open and move.stage == "closed":
            self.closed_spells.append((step.record.at, None))
        elif not self.is_open and move.stage != "closed":
            self.closed_spells[-1] = (self.closed_spells[-1][0], step.record.at)
        self.stage, self.outcome = move.stage, move.outcome


def cases_in(records: Records, key: str | None = None) -> list[Case]:
    """Those of one dataset, or of the whole office, oldest first."""
    cases: dict[str, Case] = {}
    for record in records.history(CASE, key):
        require_version("case", record.body.get("format"), FORMAT)
        event = parse(record.body, Stored, "A stored case").event
        if isinstance(event, events.Opened):
            details = event.number, event.source, event.allegation, event.owner, event.on
            cases[record.key] = Case(records.of(record.dataset or ""), record.key, *details)
        cases[record.key]._follow(Step(record, event))
    return list(cases.values())


def case_in(records: Records, key: str) -> Case:
    if not (found := cases_in(records, key)):
        raise InputError("That case is not stored here. Its dataset may have been deleted.")
    return found[0]


def cases_on(dataset: Dataset, provider_id: str) -> list[Case]:
    """Newest first."""
    return [case for case in reversed(cases_in(dataset.records)) if case.subject_for(dataset, provider_id)]


def case_for(dataset: Dataset, provider_id: str, number: str | None = None) -> Case | None:
    """The provider's case with this number, or else its newest open one."""
    cases = cases_on(dataset, provider_id)
    if number is None:
        return next((case for case in cases if case.is_open), None)
    if not (numbered := [case for case in cases if case.number == number.strip()]):
        numbers = ", ".join(case.number for case in cases) or "none"
        raise InputError(f"Provider {provider_id} is not a subject of case {number}. Its cases: {numbers}.")
    return numbered[0]
