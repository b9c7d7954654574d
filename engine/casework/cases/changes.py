"""Opening a case and adding to its history: what is refused, and how two people keep out of each other's way."""

import math
import uuid
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date

from filelock import FileLock

from engine.casework import decisions
from engine.casework.cases import events
from engine.casework.cases.books import Books
from engine.casework.cases.case import CASE, Case, Stored, case_in, cases_in
from engine.casework.cases.events import Event, HeldFinding
from engine.casework.cases.evidence import findings_today, frozen, key_of, own_finding
from engine.casework.cases.subjects import Subject
from engine.casework.leads import Queue
from engine.casework.standing import standing_of
from engine.checks.shared.findings import Finding
from engine.core.filters import Filter
from engine.core.records import Conflict
from engine.core.stored import to_builtins
from engine.core.words import dollars, listing
from engine.data import Dataset
from engine.data.catalog import Entry
from engine.errors import InputError
from engine.explore.selection import Selection
from engine.workspace import Workspace

CASE_NUMBER = "case number"
LARGEST_AMOUNT = 1e12


def open_case(
    dataset: Dataset,
    subjects: Sequence[Subject],
    source: str,
    allegation: str,
    owner: str = "",
    opened: date | None = None,
    queue: Queue | None = None,
) -> Case:
    """With the subjects' findings in `queue`. Those of them who are waiting in it are escalated.

    Opening the very same case again, as a double click does, gives the first.
    """
    source, allegation, owner, opened = source.strip(), allegation.strip(), owner.strip(), opened or date.today()
    if not subjects:
        raise InputError("Name at least one subject.")
    _check_details(events.Edited(source, allegation, owner, opened))
    findings = _kept(dataset, queue, findings_today(dataset, queue, subjects)) if queue else ()
    about = {subject.key for subject in subjects}
    with FileLock(dataset.workspace.folder("locks") / "cases.lock"):  # The two clicks may run at the same time.
        for case in cases_in(dataset.records):
            if case.is_open and case.allegation == allegation and set(case.subjects) == about:
                return case
        key, number = uuid.uuid4().hex[:12], _next_number(dataset.workspace)
        event = events.Opened(number, source, allegation, tuple(subjects), owner, opened, findings)
        dataset.records.append(CASE, key, to_builtins(Stored(event)), after=0)
    case = case_in(dataset.records, key)
    if queue:
        _escalate(dataset, queue, case, findings)
    return case


def record(entry: Entry, seen: Case, event: Event) -> Case:
    """Add an event to a case that the person had before them as `seen`, and give the case as it then stands.

    Colleagues' changes since then all stay. `Conflict` if one of them was to the same thing.
    """
    while True:
        case = seen.current()
        unseen = case.steps[len(seen.steps) :]
        if any(step.event == event and step.record.actor == case.records.actor for step in unseen):
            return case  # The second click of a double click
        if clashes := [step for step in unseen if step.event.topics & event.topics]:
            theirs = " ".join(f"{step.record.actor}: {step.event.words}" for step in clashes)
            raise Conflict(f"This changed while you had it open. {theirs} Yours was not saved: {event.words}")
        _check(entry, case, event)
        with suppress(Conflict):  # Someone wrote in the last instant, so look again.
            case.records.append(CASE, case.key, to_builtins(Stored(event)), after=len(case.steps))
            return case.current()


def edits(seen: Case, source: str, allegation: str, owner: str, opened: date) -> events.Edited:
    """Only the fields that the person changed, so that the others cannot undo a colleague's change."""
    typed = {"source": source.strip(), "allegation": allegation.strip(), "owner": owner.strip(), "opened": opened}
    changed: dict = {name: value for name, value in typed.items() if value != getattr(seen, name)}
    return events.Edited(**changed)


def news_for(case: Case, dataset: Dataset, queue: Queue) -> list[tuple[Subject, Finding]]:
    """Today's findings on its subjects that it does not hold as they are. One that was withdrawn is no news."""
    past = [step.event for step in case.steps]
    added = [each for event in past if isinstance(event, events.Opened | events.Found) for each in event.findings]
    withdrawn = {event.key for event in past if isinstance(event, events.Withdrawn)} - set(case.findings)
    last = {each.key: each for each in added if each.key in case.findings or each.key in withdrawn}
    return [
        (subject, finding)
        for subject, finding in findings_today(dataset, queue, case.subjects.values())
        if not (held := last.get(key_of(subject, finding)))
        or (held.sentence, round(held.dollars)) != (finding.sentence, round(finding.dollars or 0))
    ]


def add_news(case: Case, dataset: Dataset, queue: Queue) -> Case:
    findings = _kept(dataset, queue, news_for(case, dataset, queue))
    if findings:
        case = record(dataset.entry, case, events.Found(findings))
        _escalate(dataset, queue, case, findings)
    return case


def attach(
    dataset: Dataset, case: Case, sentence: str, selection: Selection, claims: Iterable[str] = ()
) -> HeldFinding:
    """An investigator's own finding, on the selection's lines or on those of some of its claims."""
    if wanted := tuple(dict.fromkeys(filter(None, map(str.strip, claims)))):
        selection = selection.where(Filter("claim_id", wanted))
        found = set(selection.query(dataset, "select distinct claim_id from chosen").claim_id)
        if absent := [claim for claim in wanted if claim not in found]:
            raise InputError(f"None of these lines is of claim {listing(absent[:5], 'or')}.")
    finding = own_finding(dataset, sentence, selection).kept_in(dataset.records)
    record(dataset.entry, case, events.Found((finding,)))
    return finding


def _kept(dataset: Dataset, queue: Queue, found: Iterable[tuple[Subject, Finding]]) -> tuple[HeldFinding, ...]:
    return tuple(frozen(dataset, queue, subject, finding).kept_in(dataset.records) for subject, finding in found)


def _next_number(workspace: Workspace) -> str:
    """One series a year for the whole office. It outlasts a deleted dataset, so no number is used again."""
    year = str(date.today().year)
    taken = len(workspace.records.history(CASE_NUMBER, year))
    workspace.records.append(CASE_NUMBER, year, {}, after=taken)
    return f"{year}-{taken + 1:04}"


def _escalate(dataset: Dataset, queue: Queue, case: Case, findings: Iterable[HeldFinding]) -> None:
    """Or a colleague would pick up, as a new lead, someone who already has a case."""
    for provider_id in dict.fromkeys(finding.subject.id for finding in findings if finding.subject):
        standing = standing_of(dataset, queue, provider_id)
        if standing.status in ("new", "reviewing"):
            decision = decisions.Decision("escalated", f"Case {case.number}", case.owner or standing.owner)
            with suppress(Conflict):
                decisions.decide(dataset, queue, provider_id, decision, after=len(standing.history))


def _check(entry: Entry, case: Case, event: Event) -> None:
    if isinstance(event, events.Demanded | events.Recovered | events.Left) and event.subject.key not in case.subjects:
        raise InputError(f"{event.subject.label} is no longer a subject of this case.")
    if isinstance(event, events.Contacted | events.Demanded | events.Recovered) and event.on > date.today():
        raise InputError("That date is in the future. Record it once it has happened.")
    match event:
        case events.Edited():
            _check_details(event)
        case events.Moved():
            _check_move(case, event)
        case events.Joined(subjects) if all(subject.key in case.subjects for subject in subjects):
            raise InputError("Name someone who is not a subject yet.")
        case events.Left() if len(case.subjects) == 1:
            raise InputError("A case needs a subject. Add the right one first, or close the case.")
        case events.Left(subject) if subject.key in case.demands or case.recovered(subject):
            raise InputError(f"{subject.label} has a demand or a recovery in this case, and so stays in it.")
        case events.Due(text) | events.Noted(text) | events.Contacted(text) | events.Withdrawn(reason=text):
            if not text.strip():
                raise InputError("There is nothing to save yet. Fill in the text.")
        case events.AuditHeld():
            _check_audit(Books.around(entry), case, event)
        case events.Demanded():
            _check_demand(Books.around(entry), case, event)
        case events.Recovered():
            _check_recovery(Books.around(entry), case, event)


def _check_details(details: events.Edited) -> None:
    if not details.changes:
        raise InputError("Nothing was changed.")
    if details.allegation == "":
        raise InputError("Say what is alleged, in a sentence or two.")
    if details.source == "":
        raise InputError("Say where the case came from.")
    if details.opened and details.opened > date.today():
        raise InputError("A case cannot be opened in the future.")


def _check_move(case: Case, move: events.Moved) -> None:
    if (move.stage == "closed") != bool(move.outcome.strip()):
        raise InputError("Only a closed case has an outcome." if move.outcome else "Give the outcome, to close it.")
    if move.stage in ("demanded", "appealed") and not case.demands:
        raise InputError("Nothing has been demanded yet. Record the demand first, under Audits and dollars.")
    if (move.stage, move.outcome) == (case.stage, case.outcome):
        raise InputError("The case is at that stage already.")


def _check_audit(books: Books, case: Case, choice: events.AuditHeld) -> None:
    if not (holding := next((each for each in books.holdings(case) if each.audit.key == choice.audit), None)):
        raise InputError(f"Audit {choice.audit} is not of one of this case's subjects.")
    if holding.holder and holding.holder.key != case.key:
        raise InputError(f"Case {holding.holder.number} holds this audit. Leave it out there first.")
    if not choice.is_held and (demand := case.demands.get(holding.subject.key)):
        others = [part for part in books.parts(case, holding.subject) if part.audit.key != choice.audit]
        if demand.amount > round(math.fsum(part.demand for part in others), 2):
            raise InputError("The case's demand rests on this audit. Record a lower demand first.")


def _check_demand(books: Books, case: Case, demand: events.Demanded) -> None:
    if not books.parts(case, demand.subject):
        raise InputError(f"There is no demand without an appraisal, and this case has none of {demand.subject.label}.")
    supported = books.identified(case, demand.subject)
    if not 0 <= demand.amount <= supported:
        raise InputError(f"The appraisals support a demand of up to {dollars(supported, cents=True)}.")
    if not (demand.amount or demand.subject.key in case.demands):
        raise InputError("Give the amount that was demanded.")


def _check_recovery(books: Books, case: Case, recovery: events.Recovered) -> None:
    if not 0 < abs(recovery.amount) <= LARGEST_AMOUNT:
        raise InputError("Give the amount that was recovered.")
    if round((so_far := case.recovered(recovery.subject)) + recovery.amount, 2) < 0:
        raise InputError(f"Only {dollars(so_far, cents=True)} has been recovered from {recovery.subject.label}.")
    for other in books.cases:
        same = [each for each in other.recoveries if (each.subject.key, each.on) == (recovery.subject.key, recovery.on)]
        amounts = [each.amount for each in same if each.reference.casefold() == recovery.reference.casefold()]
        if amounts.count(recovery.amount) > amounts.count(-recovery.amount):
            raise InputError(
                f"Case {other.number} already has this payment. If it is another one, give it a reference of its own."
            )
