"""Where a provider stands today: the decision that holds, unless the findings have outgrown it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd

from engine.casework import decisions, practices
from engine.casework.decisions import Revision, Status, when
from engine.casework.growth import REOPENS, Cited, findings_on, growth
from engine.casework.leads import Queue
from engine.core.words import plural
from engine.data import Dataset

HISTORY = [
    "Provider id",
    "When",
    "Who",
    "Status",
    "Reason",
    "Owner",
    "Note",
    "Dataset",
    "At risk then",
    "Evidence then",
]


@dataclass(frozen=True)
class Standing:
    history: Sequence[Revision]  # Oldest first
    findings: Sequence[Cited]  # Today's

    @property
    def latest(self) -> Revision | None:
        """The dataset's own last decision. Only where it has none does another dataset's hold."""
        return max(reversed(self.history), key=lambda revision: revision.is_own, default=None)

    @property
    def grown(self) -> str:
        """What there is now that the decision did not cover."""
        if not (self.latest and (then := self.latest.decision.evidence)):
            return ""
        return growth(then.findings, self.findings, REOPENS)

    @property
    def is_reopened(self) -> bool:
        return bool(self.latest and self.latest.decision.status == "dismissed" and self.grown)

    @property
    def status(self) -> Status:
        if self.latest:
            return "new" if self.is_reopened else self.latest.decision.status
        is_explained = self.findings and all(finding.set_aside for finding in self.findings)
        return "dismissed" if is_explained else "new"

    @property
    def owner(self) -> str:
        return self.latest.decision.owner if self.latest else ""

    @property
    def reason(self) -> str:
        """The reason for today's status."""
        if not self.latest:
            return "A known practice" if self.status == "dismissed" else ""
        return "" if self.is_reopened else self.latest.decision.reason

    @property
    def caution(self) -> str:
        """Why the last decision may not speak for what is here today."""
        sentences = []
        if self.is_reopened:
            sentences.append(f"Reopened: there is more than when it was dismissed. {self.grown}")
        elif self.grown:
            sentences.append(f"There is more than when this was decided. {self.grown}")
        if self.latest and not self.latest.is_own:
            origin = self.latest.decision.origin
            sentences.append(f"The decision follows this provider from {origin.dataset or 'another dataset'}.")
        return " ".join(sentences)


def standing_of(dataset: Dataset, queue: Queue, provider_id: str) -> Standing:
    return Standing(decisions.history(dataset, queue, provider_id), findings_on(queue, [provider_id])[provider_id])


def standings(dataset: Dataset, queue: Queue) -> dict[str, Standing]:
    """Of everyone who has a decision."""
    histories: dict[str, list[Revision]] = defaultdict(list)
    for revision in decisions.history(dataset, queue):
        histories[revision.provider_id].append(revision)
    findings = findings_on(queue, histories)
    return {provider_id: Standing(history, findings[provider_id]) for provider_id, history in histories.items()}


def history_table(dataset: Dataset, queue: Queue, provider_ids: Collection[str]) -> pd.DataFrame:
    """All that people have said of these providers, and of their rings, as people read it. Oldest first."""
    said = [
        (revision.record, revision.provider_id, _decided(revision))
        for revision in decisions.history(dataset, queue)
        if revision.provider_id in provider_ids
    ]
    said += [
        (mark.record, member, _marked(mark))
        for mark in practices.marks(dataset)
        for member in sorted(mark.members)
        if member in provider_ids
    ]
    rows = [
        {"Provider id": provider_id, "When": when(record), "Who": record.actor, **words}
        for record, provider_id, words in sorted(said, key=lambda each: each[0].at)
    ]
    return pd.DataFrame(rows, columns=HISTORY)


def _decided(revision: Revision) -> dict[str, object]:
    decision, then = revision.decision, revision.decision.evidence
    return {
        "Status": decision.status.capitalize(),
        "Reason": decision.reason,
        "Owner": decision.owner,
        "Note": decision.note,
        "Dataset": decision.origin.dataset,
        "At risk then": then.at_risk if then else None,
        "Evidence then": " ".join(finding.sentence for finding in then.findings) if then else "Not kept.",
    }


def _marked(mark: practices.Mark) -> dict[str, object]:
    practice = mark.practice
    return {
        "Status": "Ring dismissed as a known practice" if practice.known else "Ring put back in the queue",
        "Reason": practice.reason,
        "Dataset": practice.origin.dataset,
        "Evidence then": f"A ring of {plural(len(practice.providers), 'provider')}.",
    }
