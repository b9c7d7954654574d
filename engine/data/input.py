"""A file of a dataset: what is kept of it, and how it is read."""

from dataclasses import dataclass, field

from engine.data.mapping import Roles
from engine.data.reading.source import Source
from engine.data.roles import CLAIMS, JOINED_ON


@dataclass(frozen=True)
class KeptFile:
    """A file as a version lists it. All else about it is worked out from its kept cells."""

    digest: str  # SHA-256 of the file as it came
    name: str
    choices: dict[str, str] = field(default_factory=dict)  # What the user said of its kind and columns
    remembered: dict[str, str] = field(default_factory=dict, compare=False)  # Those said of an earlier file
    beside: str = field(default="", compare=False)  # A note of what was passed over in the folder that it came in


@dataclass(frozen=True)
class Input:
    kept: KeptFile
    source: Source
    roles: Roles = field(default_factory=Roles)
    kind: str = CLAIMS  # One of KINDS

    @property
    def joined_on(self) -> str | None:
        """For a table about providers or patients, the role that it is joined on."""
        return JOINED_ON.get(self.kind)

    @property
    def unused(self) -> list[str]:
        """The headers of the columns that have no role."""
        used = {header for headers in self.roles.columns.values() for header in headers}
        return [header for header in self.source.headers if header not in used]

    @property
    def digest(self) -> str:
        return self.kept.digest

    @property
    def choices(self) -> dict[str, str]:
        return self.kept.choices
