"""The cases that are under way when the demo opens. Their dates go back from today, so they never grow stale."""

from datetime import date, timedelta

from engine.analyses.samples import Request
from engine.casework import audits, reviews
from engine.casework.cases import changes, events
from engine.casework.cases.books import Books
from engine.casework.cases.case import Case
from engine.casework.cases.subjects import subjects_named
from engine.casework.letters.matter import DEADLINES
from engine.casework.simulated_review import simulated_review
from engine.data import Dataset
from engine.data.demo import demo_review, playing
from engine.explore.selection import Selection
from engine.sampling.manifest import Manifest, Recipe
from engine.sampling.sizing import Sizing
from engine.sampling.universe import Universe

OWNER = "The demo's auditor"
AUDITED = "upcoding"  # The scheme whose case is ready for its demand


def open_cases(dataset: Dataset) -> None:
    _recovered(dataset)
    _awaiting_records(dataset)
    _ready_for_a_demand(dataset)


def _recovered(dataset: Dataset) -> None:
    case = _opened(dataset, "duplicates", "Another agency", "The same visits were sent in twice.", days_ago=210)
    _appraise(dataset, case)
    (subject,) = case.subjects.values()
    amount = Books.around(dataset.entry).identified(case, subject)
    demand, payment = events.Demanded(subject, amount, _ago(120)), events.Recovered(subject, amount, _ago(85))
    _record(dataset, case, demand, payment, events.Moved("closed", "Recovered in full"))


def _awaiting_records(dataset: Dataset) -> None:
    case = _opened(dataset, "after death", "Hotline", "A widow was sent a statement for visits after a death.", 50)
    provider_id = playing("after death")
    late = dataset.lines.query(
        "select claim_id from t where provider_id = ? and service_date > death_date", [provider_id]
    )
    sentence = "These visits are dated after the patient's death."
    changes.attach(dataset, case, sentence, Selection.of(provider_id=provider_id), late.claim_id)
    _draw(dataset, case)
    request = events.Contacted("Sent the records request.", _ago(36))
    _record(dataset, case, request, events.Due(DEADLINES["records"], _ago(6)), events.Moved("records requested"))


def _ready_for_a_demand(dataset: Dataset) -> None:
    case = _opened(dataset, AUDITED, "Hotline", "A former employee says that short visits are billed as complex.", 95)
    highest = Selection.of(provider_id=playing(AUDITED), code="99215")
    changes.attach(dataset, case, "Most office visits are billed at the highest level.", highest)
    _appraise(dataset, case)
    records = events.Contacted("Received the records of every sampled claim.", _ago(30))
    _record(dataset, case, records, events.Moved("in review"), events.Due(DEADLINES["demand"], _ago(-30)))


def _opened(dataset: Dataset, scheme: str, source: str, allegation: str, days_ago: int) -> Case:
    subjects = subjects_named(dataset, [playing(scheme)])
    return changes.open_case(dataset, subjects, source, allegation, OWNER, _ago(days_ago))


def _draw(dataset: Dataset, case: Case) -> Manifest:
    (subject,) = case.subjects.values()
    request = Request(Recipe(universe=Universe(subject.id)), Sizing(size=100, or_all=True))
    return audits.draw_sample(dataset, request, seed=1)[0]


def _appraise(dataset: Dataset, case: Case) -> None:
    review = simulated_review(dataset, _draw(dataset, case), demo_review())
    assert review
    reviews.save_review(dataset.entry, review)


def _record(dataset: Dataset, case: Case, *happenings: events.Event) -> None:
    for event in happenings:
        changes.record(dataset.entry, case.current(), event)


def _ago(days: int) -> date:
    return date.today() - timedelta(days)
