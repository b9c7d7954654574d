"""The stops of the demo's tour: where each is, and what to see there."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from engine.casework import audits
from engine.casework.cases.books import Books
from engine.casework.cases.case import Case, cases_in
from engine.casework.letters.letter import letter
from engine.casework.letters.matter import Matter
from engine.data import Dataset
from engine.data.demo import playing
from engine.demo.cases import AUDITED


@dataclass(frozen=True)
class Stop:
    title: str
    words: str
    page: str
    subject: Mapping[str, str] = field(default_factory=dict)  # In the address, it says whose page this is.
    view: Mapping[str, str] = field(default_factory=dict)  # The rest of the address
    letter: Callable[[], bytes] | None = None

    def is_at(self, page: str, address: Mapping[str, str]) -> bool:
        return page == self.page and all(address.get(name, "") == value for name, value in self.subject.items())


def stops(dataset: Dataset) -> list[Stop]:
    def provider(title: str, words: str, scheme: str) -> Stop:
        return Stop(title, words, "provider", {"provider": playing(scheme)})

    return [
        Stop(
            "One queue",
            "December's claims have just come in. The checks have run, and the leads are ranked by evidence and "
            "dollars together.",
            "leads",
        ),
        provider(
            "A million dollars in eight weeks",
            "This supplier opened, billed and was gone. Each finding has a sentence, a picture and its lines.",
            "bust-out",
        ),
        provider(
            "A 26-hour day",
            "Timed codes add up to more hours than a day has. The innocent explanations stand beside the finding.",
            "long days",
        ),
        Stop("A ring", "These strangers bill one list of patients, far more often than chance would have it.", "rings"),
        provider(
            "An honest look-alike",
            "Colleagues share patients too. ClaimScope sees the signs of one practice, and ranks them last.",
            "group practice",
        ),
        Stop(
            "Who sees whom",
            "Bayesian co-clustering finds the communities of providers and patients, against which a ring stands out.",
            "coclusters",
        ),
        Stop(
            "Paid unlike their peers",
            "MARS says what to expect of each provider, and a Student-t model says how rare the difference is.",
            "outliers",
        ),
        Stop(
            "A smaller sample",
            "Strata of similar providers reach the same precision with fewer records. The paper's way to build them, "
            "k-means and then a tree, is compared with ours.",
            "strata",
        ),
        *_stops_of_the_case(dataset),
    ]


def _stops_of_the_case(dataset: Dataset) -> list[Stop]:
    provider_id = playing(AUDITED)
    own = [case for case in cases_in(dataset.records) if any(s.id == provider_id for s in case.subjects.values())]
    samples = audits.samples_of(dataset, provider_id)
    if not (own and samples):  # A visitor has taken the provider out of the case.
        return []
    first_case, first_sample = min(own, key=lambda case: case.number), samples[-1]
    return [
        Stop(
            "From a sample to an overpayment",
            "A tip led to this audit. Reviewers read 100 claims, and the lower limit is what can be defended.",
            "appraise",
            view={"whose": "Our sample", "sample": first_sample.key},
        ),
        Stop(
            "A demand letter",
            "The case holds the tip, the audit and the dollars. Its demand opens in Word, ready to complete.",
            "case",
            {"case": first_case.key},
            {"case_tab": "Letters"},
            partial(_demand, dataset, first_case, provider_id) if first_case.is_open else None,
        ),
    ]


def _demand(dataset: Dataset, case: Case, provider_id: str) -> bytes:
    subject = next(subject for subject in case.subjects.values() if subject.id == provider_id)
    return letter("demand", Matter.of_case(Books.around(dataset.entry, dataset), case.current(), subject))
