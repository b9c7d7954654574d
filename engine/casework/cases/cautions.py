"""What whoever reads a case should know before trusting its figures."""

from collections.abc import Iterator

from engine.casework.cases import taken_back
from engine.casework.cases.books import Books
from engine.casework.cases.case import Case
from engine.casework.cases.evidence import held_by
from engine.casework.cases.subjects import Subject
from engine.core.words import dollars, listing


def cautions(books: Books, case: Case) -> Iterator[str]:
    dataset = books.dataset_of(case)
    if dataset is None:
        yield f"The claims of {books.entry_of(case).name} are not here. The case is whole, but add them on Upload."
    if strangers := [subject.name for subject in case.subjects.values() if not subject.id]:
        yield f"No provider in the claims has this id or name, so no payment is counted for: {listing(strangers)}."
    if gone := taken_back.from_findings(dataset, held_by(case)):
        yield f"{gone.of(taken_back.FINDINGS)} At risk is as the findings stood."
    for subject in case.subjects.values():
        yield from _about_money(books, case, subject)


def _about_money(books: Books, case: Case, subject: Subject) -> Iterator[str]:
    for part in books.parts(case, subject):
        if gone := taken_back.from_audit(books.dataset_of(case), part.audit):
            audited = gone.of(f"what {subject.label} was paid in audit {part.audit.key}")
            yield f"{audited} Identified is as it was appraised. If any of that repays it, record a recovery."
    if demand := case.demands.get(subject.key):
        supported, recovered = books.identified(case, subject), case.recovered(subject)
        demanded = f"than the {dollars(demand.amount, cents=True)} demanded"
        if demand.amount > supported:
            support = f"The audits of {subject.label} now support {dollars(supported, cents=True)}"
            yield f"{support}, which is less {demanded}. Record a new demand."
        if recovered > demand.amount:
            paid = f"{subject.label} has repaid {dollars(recovered, cents=True)}"
            yield f"{paid}, which is more {demanded}. Record any refund as a negative recovery."
