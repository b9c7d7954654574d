"""What can happen to a case. A case is stored as nothing but these, in order, so its history is the case itself."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from typing import Literal, Self, get_args

from msgspec import Struct, structs

from engine.casework.cases.subjects import Subject
from engine.core.words import day, dollars, listing, plural

Stage = Literal["open", "records requested", "in review", "referred", "demanded", "appealed", "closed"]
STAGES: tuple[Stage, ...] = get_args(Stage)
TYPED = ("source", "allegation", "text", "outcome", "what", "reason", "reference")  # Fields of free text
OUTCOMES = (
    "Recovered in full",
    "Recovered in part",
    "Settled",
    "Overturned on appeal",
    "Taken over by another agency",
    "Provider educated",
    "Nothing found",
)


@dataclass(frozen=True)
class HeldFinding:
    """A check's finding, or an investigator's own, as it stood when it was added."""

    key: str  # A later one with this key takes its place.
    title: str
    sentence: str
    dollars: float
    version: str  # Of the dataset, in words
    subject: Subject | None = None  # None for an investigator's own, which is the whole case's
    grade: str = ""
    innocent: str = ""
    lines: str = ""  # The key of the record that keeps its lines
    line_count: int = 0
    is_estimate: bool = False  # Its dollars rest on no particular lines.


class Happening(Struct, frozen=True, tag=True):
    """The name of each kind is stored, so it must not change."""

    @property
    def words(self) -> str:
        raise NotImplementedError

    @property
    def topics(self) -> set[str]:
        """Of two people who touch one topic, the second must see what the first did."""
        return set()

    def with_typed(self, change: Callable[[str], str]) -> Self:
        return structs.replace(self, **{name: change(text) for name in TYPED if (text := getattr(self, name, ""))})


class Opened(Happening, frozen=True):
    number: str
    source: str
    allegation: str
    subjects: tuple[Subject, ...]
    owner: str
    on: date
    findings: tuple[HeldFinding, ...] = ()

    @property
    def words(self) -> str:
        about = listing(subject.label for subject in self.subjects)
        return f"Opened on {about}. Source: {self.source}. Owner: {self.owner or 'nobody'}. {self.allegation}"


class Edited(Happening, frozen=True):
    """None leaves a field as it is."""

    source: str | None = None
    allegation: str | None = None
    owner: str | None = None
    opened: date | None = None

    @property
    def changes(self) -> dict[str, object]:
        return {name: value for name in self.__struct_fields__ if (value := getattr(self, name)) is not None}

    @property
    def words(self) -> str:
        return " ".join(
            f"{name.capitalize()} changed to “{str(value).removesuffix('.')}”." for name, value in self.changes.items()
        )

    @property
    def topics(self) -> set[str]:
        return set(self.changes)


class Moved(Happening, frozen=True):
    stage: Stage
    outcome: str = ""

    @property
    def words(self) -> str:
        return f"Closed: {self.outcome}." if self.outcome else f"Stage: {self.stage}."

    @property
    def topics(self) -> set[str]:
        return {"stage"}


class Joined(Happening, frozen=True):
    subjects: tuple[Subject, ...]

    @property
    def words(self) -> str:
        return f"Added {listing(subject.label for subject in self.subjects)} to the subjects."


class Left(Happening, frozen=True):
    subject: Subject

    @property
    def words(self) -> str:
        return f"Removed {self.subject.label} from the subjects."


class Due(Happening, frozen=True):
    what: str
    on: date | None  # None once it is done

    @property
    def words(self) -> str:
        return f"{self.what}: due on {day(self.on)}." if self.on else f"{self.what}: done."

    @property
    def topics(self) -> set[str]:
        return {f"due {self.what}"}


class Noted(Happening, frozen=True):
    text: str

    @property
    def words(self) -> str:
        return self.text


class Contacted(Happening, frozen=True):
    """A letter, call or visit. Unlike a note, it goes into a referral."""

    text: str
    on: date

    @property
    def words(self) -> str:
        return f"Contact on {day(self.on)}: {self.text}"


class Found(Happening, frozen=True):
    findings: tuple[HeldFinding, ...]

    @property
    def words(self) -> str:
        each = listing(f"{finding.title} ({dollars(finding.dollars)})" for finding in self.findings)
        return f"Added {plural(len(self.findings), 'finding')}: {each}."


class Withdrawn(Happening, frozen=True):
    key: str
    title: str
    reason: str

    @property
    def words(self) -> str:
        return f"Withdrew the finding {self.title}. {self.reason}"


class AuditHeld(Happening, frozen=True):
    audit: str
    is_held: bool

    @property
    def words(self) -> str:
        return f"Took in audit {self.audit}." if self.is_held else f"Left audit {self.audit} out of the case."


class Demanded(Happening, frozen=True):
    """All that the case asks of one subject. It replaces any earlier demand, as after an appeal."""

    subject: Subject
    amount: float
    on: date

    @property
    def words(self) -> str:
        return f"Demanded {dollars(self.amount, cents=True)} of {self.subject.label} on {day(self.on)}."

    @property
    def topics(self) -> set[str]:
        return {f"demand {self.subject.key}"}


class Recovered(Happening, frozen=True):
    """One payment or offset. A negative one is a refund, or corrects a mistake."""

    subject: Subject
    amount: float
    on: date
    reference: str = ""

    @property
    def words(self) -> str:
        reference = f" Reference: {self.reference}." if self.reference else ""
        amount = dollars(abs(self.amount), cents=True)
        what = f"Recovered {amount}" if self.amount > 0 else f"Took {amount} off what was recovered"
        return f"{what} from {self.subject.label} on {day(self.on)}.{reference}"

    @property
    def topics(self) -> set[str]:
        return {f"recovery {self.subject.key}"}


Event = (Opened | Edited | Moved | Joined | Left | Due | Noted | Contacted | Found | Withdrawn | AuditHeld) | (
    Demanded | Recovered
)
