"""What auditors decided. A decision belongs to its dataset, cites a version, and keeps the findings it was made on."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

import pandas as pd

from engine.casework.growth import Cited, findings_on
from engine.casework.leads import Queue
from engine.core.records import Conflict, Record
from engine.core.stored import parse, to_builtins
from engine.data import Dataset
from engine.data.identity import Origin, names_in, same_provider
from engine.errors import InputError, require_version

FORMAT = 2
DECISION = "decision"
Status = Literal["new", "reviewing", "dismissed", "escalated"]
STATUSES: tuple[Status, ...] = get_args(Status)


@dataclass(frozen=True)
class Snapshot:
    """A provider's place in the queue, as it stood. One who was no lead has no rank, but may have findings."""

    rank: int | None
    at_risk: float | None
    findings: tuple[Cited, ...]


@dataclass(frozen=True)
class Decision:
    """A person gives the first four fields, and `decide` fills in the rest."""

    status: Status
    reason: str = ""
    owner: str = ""
    note: str = ""
    origin: Origin = field(default_factory=Origin)
    evidence: Snapshot | None = None  # None only in an old record that kept none
    format: int = FORMAT


@dataclass(frozen=True)
class Revision:
    record: Record
    decision: Decision
    is_own: bool  # Or else it has followed its provider from another dataset.

    @property
    def provider_id(self) -> str:
        return self.record.key

    @property
    def name(self) -> str | None:
        return self.decision.origin.names.get(self.provider_id)


def read(body: dict[str, Any]) -> Decision:
    require_version("decision", body.get("format"), FORMAT)
    return parse(body, Decision, "A decision")


def checked(decision: Decision) -> Decision:
    if decision.status not in STATUSES:
        raise InputError(f"A status is one of: {', '.join(STATUSES)}.")
    if decision.status == "dismissed" and not decision.reason.strip():
        raise InputError("Give a reason for dismissing this lead.", "Add --reason TEXT.")
    return trimmed(decision)


def trimmed(decision: Decision) -> Decision:
    """Only what a person gave, without stray spaces."""
    return Decision(decision.status, decision.reason.strip(), decision.owner.strip(), decision.note.strip())


def decide(dataset: Dataset, queue: Queue, provider_id: str, decision: Decision, after: int | None = None) -> bool:
    """Record a decision on the provider's findings in `queue`. False where it only repeats the last one.

    `after` is how many decisions the person had seen on this provider: `Conflict` if there are more.
    """
    written = len(dataset.records.history(DECISION, provider_id))
    earlier = history(dataset, queue, provider_id)
    last_name = earlier[-1].name if earlier else None  # For one who has no claims in this version
    names = _names(dataset, queue, [provider_id]) or {provider_id: last_name or ""}
    decision = replace(checked(decision), origin=Origin.of(dataset, names), evidence=_snapshot(queue, provider_id))
    if earlier and earlier[-1].is_own and _repeats(decision, earlier[-1].decision):
        return False
    if after is not None and after < len(earlier):
        raise Conflict(f"{earlier[-1].record.actor} changed this while you had it open, so yours was not saved.")
    dataset.records.append(DECISION, provider_id, to_builtins(decision), after=written)
    return True


def history(dataset: Dataset, queue: Queue, provider_id: str | None = None) -> list[Revision]:
    """The decisions on one provider, or on all, oldest first: the dataset's own, and those that follow into it."""
    records = dataset.workspace.records.history(DECISION, provider_id)
    names = _names(dataset, queue, {record.key for record in records})
    revisions = []
    for record in records:
        if record.dataset == dataset.id or record.key in names:
            decision = read(record.body)
            revisions.append(Revision(record, decision, decision.origin.is_home(dataset, record.dataset)))
    return [
        each
        for each in revisions
        if each.is_own
        or (each.provider_id in names and same_provider(each.provider_id, each.name, names[each.provider_id]))
    ]


def when(record: Record) -> str:
    return f"{record.at[:10]} {record.at[11:16]} UTC"


def _names(dataset: Dataset, queue: Queue, provider_ids: Collection[str]) -> dict[str, str]:
    """Of those whom the dataset has. A lead may never bill, as when it only orders what others are paid for."""
    if not provider_ids:
        return {}
    leads = queue.leads.remembered(
        """
        select provider_id, coalesce(name, '') as name
        from (from t union all from small_sums) semi join wanted using (provider_id)""",
        small_sums=queue.small_sums,
        wanted=pd.DataFrame({"provider_id": list(provider_ids)}, dtype="str"),
    )
    return dict(zip(leads.provider_id, leads["name"], strict=True)) | names_in(dataset, provider_ids)


def _snapshot(queue: Queue, provider_id: str) -> Snapshot:
    findings = findings_on(queue, [provider_id])[provider_id]
    if not (row := queue.row(provider_id)):
        return Snapshot(None, None, findings)
    return Snapshot(None if row["is_small"] else row["rank"], row["at_risk"], findings)


def _repeats(decision: Decision, last: Decision) -> bool:
    """As the second click of a double click does, whether or not the first has cleared the note."""
    return replace(decision, note=decision.note or last.note) == last
