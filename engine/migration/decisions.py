"""Decisions and known practices as format 1 stored them, in today's shape."""

import math
from dataclasses import dataclass, field, replace

from engine.casework.decisions import DECISION, Decision, Snapshot, Status
from engine.casework.growth import Cited
from engine.casework.practices import KNOWN_PRACTICE, Practice
from engine.core.records import Record
from engine.core.stored import parse, to_builtins
from engine.data.identity import Origin


@dataclass(frozen=True)
class OldFinding:
    kind: str  # Every kind is now the check of the same name.
    strength: float = 1.0
    dollars: float | None = None
    sentence: str = ""


@dataclass(frozen=True)
class OldEvidence:
    dataset: str = ""
    data_hash: str = ""
    name: str | None = None  # The provider's, which the migration adds where it has the claims
    column: str = ""  # Likewise, the header of the providers' ids
    rank: int | None = None
    at_risk: float | None = None
    findings: tuple[OldFinding, ...] | None = None


@dataclass(frozen=True)
class OldDecision:
    status: Status
    reason: str
    owner: str
    note: str
    evidence: OldEvidence = field(default_factory=OldEvidence)


@dataclass(frozen=True)
class OldPractice:
    providers: tuple[str, ...]
    known: bool
    reason: str


def from_format_1(record: Record) -> list[Record]:
    """A record of any other kind or format comes back as it is."""
    if record.kind == DECISION and record.body.get("format", 1) == 1:
        decision = _decision(record.key, parse(record.body, OldDecision, "A decision"))
        return [replace(record, body=to_builtins(decision))]
    if record.kind == KNOWN_PRACTICE and "format" not in record.body:
        old = parse(record.body, OldPractice, "A known practice")
        return [replace(record, body=to_builtins(Practice(old.providers, old.known, old.reason, Origin())))]
    return [record]


def _decision(provider_id: str, old: OldDecision) -> Decision:
    then = old.evidence
    origin = Origin(then.dataset, then.data_hash, then.column, {provider_id: then.name} if then.name else {})
    snapshot = None if then.findings is None else Snapshot(then.rank, then.at_risk, tuple(map(_cited, then.findings)))
    return Decision(old.status, old.reason, old.owner, old.note, origin, snapshot)


def _cited(old: OldFinding) -> Cited:
    amount = 0.0 if old.dollars is None or math.isnan(old.dollars) else old.dollars
    return Cited(old.kind, old.strength, amount, old.sentence)
