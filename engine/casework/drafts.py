"""A decision that is being typed, and what becomes of it when a colleague saves first."""

from dataclasses import dataclass, replace

from engine.casework.decisions import Decision, Status, trimmed
from engine.casework.standing import Standing


@dataclass(frozen=True)
class Seen:
    """What a person had before them as they typed."""

    decisions: int
    status: Status
    owner: str
    findings: tuple[tuple[str, int], ...]  # Each one's check and whole dollars

    @classmethod
    def of(cls, standing: Standing) -> "Seen":
        findings = tuple((each.check, round(each.dollars)) for each in standing.findings if not each.set_aside)
        return cls(len(standing.history), standing.status, standing.owner, findings)


@dataclass(frozen=True)
class Draft:
    seen: Seen
    typed: Decision

    @classmethod
    def blank(cls, standing: Standing) -> "Draft":
        return cls(Seen.of(standing), Decision(standing.status, owner=standing.owner))

    @property
    def is_blank(self) -> bool:
        return self.typed == Decision(self.seen.status, owner=self.seen.owner)

    def decision(self, standing: Standing) -> Decision:
        """A status that stays keeps its reason, unless another is given."""
        kept = standing.reason if self.typed.status == standing.status else ""
        return replace(self.typed, reason=self.typed.reason or kept)

    def is_saved(self, standing: Standing) -> bool:
        """Whether the last decision is this very one, as it is when the second click of a double click arrives."""
        if self.seen.decisions >= len(standing.history):
            return False
        last = standing.history[-1].decision
        return trimmed(replace(self.typed, reason=self.typed.reason or last.reason)) == trimmed(last)

    def merged(self, standing: Standing) -> "Draft":
        """What the person changed stays, and what they left alone takes the colleague's value."""
        status = standing.status if self.typed.status == self.seen.status else self.typed.status
        owner = standing.owner if self.typed.owner == self.seen.owner else self.typed.owner
        return Draft(Seen.of(standing), replace(self.typed, status=status, owner=owner))
