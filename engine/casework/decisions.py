"""What auditors decided. Decisions are keyed by provider, so they outlive a refit and follow into the next file."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any

import pandas as pd

from engine.core.records import Record
from engine.errors import InputError, require_version
from engine.workspace import Workspace

FORMAT = 1
DECISION, KNOWN_PRACTICE = "decision", "known practice"
STATUSES = ("new", "reviewing", "dismissed", "escalated")


@dataclass(frozen=True)
class Decision:
    status: str = "new"
    reason: str = ""  # Why it was dismissed.
    owner: str = ""
    note: str = ""
    evidence: dict[str, Any] = field(default_factory=dict)  # As it stood: see `Case.snapshot`.


@dataclass(frozen=True)
class Revision:
    provider_id: str
    number: int
    who: str
    when: str
    decision: Decision


def decide(workspace: Workspace, provider_id: str, decision: Decision, after: int) -> None:
    """Add to a provider's history. `after` is the revision on the auditor's screen: `Conflict` if there is a newer."""
    if decision.status not in STATUSES:
        raise InputError(f"A status is one of: {', '.join(STATUSES)}.")
    if decision.status == "dismissed" and not decision.reason.strip():
        raise InputError("Give a reason for dismissing this lead.")
    workspace.records.append(DECISION, provider_id, {"format": FORMAT, **asdict(decision)}, after=after)


def history(workspace: Workspace, provider_id: str | None = None) -> list[Revision]:
    """Every decision on one provider, or on all, oldest first."""
    return [_revision(record) for record in workspace.records.history(DECISION, provider_id)]


def history_table(revisions: Iterable[Revision]) -> pd.DataFrame:
    """A history as people read it."""
    rows = [
        {
            "Provider id": revision.provider_id,
            "When": revision.when,
            "Who": revision.who,
            "Status": revision.decision.status.capitalize(),
            "Reason": revision.decision.reason,
            "Owner": revision.decision.owner,
            "Note": revision.decision.note,
            "File": revision.decision.evidence.get("dataset"),
            "At risk then": revision.decision.evidence.get("at_risk"),
            "Evidence then": " ".join(item["sentence"] for item in revision.decision.evidence.get("findings", [])),
        }
        for revision in revisions
    ]
    return pd.DataFrame(rows)


def statuses(workspace: Workspace) -> pd.DataFrame:
    """Each decided provider's status and owner today."""
    rows = [
        (key, record.body["status"], record.body["owner"]) for key, record in workspace.records.latest(DECISION).items()
    ]
    return pd.DataFrame(rows, columns=["provider_id", "status", "owner"], dtype="str")


def mark_practice(workspace: Workspace, providers: Iterable[str], known: bool, reason: str, after: int) -> None:
    """Dismiss a ring as a known practice, or take that back."""
    if known and not reason.strip():
        raise InputError("Say which practice this is, so that a colleague can check.")
    members = sorted(providers)
    body = {"providers": members, "known": known, "reason": reason.strip()}
    workspace.records.append(KNOWN_PRACTICE, json.dumps(members), body, after=after)


def practice_of(workspace: Workspace, providers: Iterable[str]) -> Record | None:
    """The known practice that holds all these providers, or else the last word on exactly this group."""
    members = set(providers)
    practices = workspace.records.latest(KNOWN_PRACTICE)
    holding = (p for p in practices.values() if p.body["known"] and members <= set(p.body["providers"]))
    return next(holding, practices.get(json.dumps(sorted(members))))


def known_practices(workspace: Workspace) -> tuple[frozenset[str], ...]:
    practices = sorted(workspace.records.latest(KNOWN_PRACTICE).items())
    return tuple(frozenset(record.body["providers"]) for _, record in practices if record.body["known"])


def when(record: Record) -> str:
    return f"{record.at[:10]} {record.at[11:16]} UTC"


def _revision(record: Record) -> Revision:
    body = record.body
    require_version("decision", body["format"], FORMAT)
    decision = Decision(body["status"], body["reason"], body["owner"], body["note"], body["evidence"])
    return Revision(record.key, record.revision, record.actor, when(record), decision)
