"""A file of a dataset: what is kept of it, and how it is read."""

from dataclasses import dataclass, field

from engine.data.mapping import Roles
from engine.data.reading.source import Source


@dataclass(frozen=True)
class KeptFile:
    """A file as a version lists it. All else about it is worked out from its kept cells."""

    digest: str  # SHA-256 of the file as it came
    name: str
    choices: dict[str, str] = field(default_factory=dict)  # What the user said of its kind and columns
    remembered: dict[str, str] = field(default_factory=dict, compare=False)  # Those said of an earlier file


@dataclass(frozen=True)
class Input:
    kept: KeptFile
    source: Source
    roles: Roles = field(default_factory=Roles)
    joined_on: str | None = None  # For a table of attributes, the role that it is joined on

    @property
    def digest(self) -> str:
        return self.kept.digest

    @property
    def choices(self) -> dict[str, str]:
        return self.kept.choices
