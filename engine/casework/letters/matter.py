"""What a letter may speak of: a case or, where there is none, one provider's findings and latest audit."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Any

from engine.casework.cases import events
from engine.casework.cases.books import Books
from engine.casework.cases.case import Case
from engine.casework.cases.evidence import Frozen, findings_today, frozen, held_by
from engine.casework.cases.subjects import Subject, providers_as_subjects
from engine.casework.demands import Audit, audits_of
from engine.casework.leads import Queue
from engine.casework.totals import Contribution
from engine.data import Dataset, views
from engine.data.catalog import Entry
from engine.errors import InputError

# The due dates of a case that its letters give as their deadlines
DEADLINES = {"records": "Records due", "demand": "Payment due"}


def deadline_of(kind: str, subject: Subject) -> str:
    """The name of a due date that is one subject's alone."""
    return f"{DEADLINES[kind]} from {subject.label}"


@dataclass(frozen=True)
class Matter:
    entry: Entry
    dataset: Dataset | None  # None where a case's claims are not here
    subjects: tuple[Subject, ...]  # One, for a letter to a provider
    audits: list[Audit]
    parts: list[Contribution]  # Of those that are appraised
    case: Case | None = None
    queue: Queue | None = None  # Only a referral with no case needs it.

    @classmethod
    def of_case(cls, books: Books, case: Case, subject: Subject | None = None) -> "Matter":
        subjects = (subject,) if subject else tuple(case.subjects.values())
        audits, parts = books.audits(case, subject), books.parts(case, subject)
        return cls(books.entry_of(case), books.dataset_of(case), subjects, audits, parts, case)

    @classmethod
    def of_provider(cls, dataset: Dataset, provider_id: str, queue: Queue | None = None) -> "Matter":
        books, audits = Books.around(dataset.entry, dataset), audits_of(dataset, provider_id)
        appraised = [audit for audit in audits if audit.demand is not None]
        parts = [books.beyond_the_cases(dataset, audit) for audit in appraised[:1]]
        subjects = providers_as_subjects(dataset, [provider_id])
        return cls(dataset.entry, dataset, subjects, audits[:1], parts, queue=queue)

    @property
    def identified(self) -> float:
        return round(sum(part.demand for part in self.parts), 2)

    @property
    def asked(self) -> float:
        """What the appraisals support, unless the office has since recorded that it demands less."""
        appraised = max(part.audit.appraised for part in self.parts if part.audit.appraised)
        since = [step.event for step in (self.case.steps if self.case else ()) if step.moment > appraised]
        demands = [each for each in since if isinstance(each, events.Demanded) and each.subject in self.subjects]
        return min(demands[-1].amount, self.identified) if demands else self.identified

    def findings(self) -> list[Frozen]:
        if self.case:
            return held_by(self.case)
        assert self.dataset and self.queue
        today = findings_today(self.dataset, self.queue, self.subjects)
        return [frozen(self.dataset, self.queue, subject, finding) for subject, finding in today]

    def deadline(self, kind: str) -> date | None:
        """The addressee's own or, failing that, one that was set for the whole case."""
        due = self.case.due if self.case else {}
        return due.get(deadline_of(kind, self.subjects[0])) or due.get(DEADLINES[kind])

    def require_open(self, audits: Iterable[Audit]) -> None:
        """A closed case asks nothing more of a provider, and its audits ask nothing without it."""
        holders = [self.case] if self.case else map(Books.around(self.entry, self.dataset).holder_of, audits)
        for case in holders:
            if case and not case.is_open:
                raise InputError(f"This is part of case {case.number}, which is closed. Reopen it to write again.")

    def profile(self, subject: Subject) -> dict[str, Any]:
        """What the claims say of a subject. Nothing, if its id now means someone else."""
        if not (self.dataset and subject.is_provider_in(self.dataset)):
            return {}
        rows = views.providers(self.dataset).where(provider_id=subject.id)
        return rows.iloc[0].dropna().to_dict() if len(rows) else {}

    def address(self, subject: Subject) -> str:
        """Where its latest claim says that it is. Empty without a street."""
        if not (self.dataset and subject.is_provider_in(self.dataset)):
            return ""
        sql = """select concat_ws(', ', address, city, nullif(concat_ws(' ', state, zip), '')) as place from t
            where provider_id = ? and address is not null order by service_date desc, place limit 1"""
        return next(iter(self.dataset.lines.query(sql, [subject.id]).place), "")
