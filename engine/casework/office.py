"""What an office has chosen for its queue: which checks run, their thresholds, and the floor under a lead.

These are records of the whole office, so they apply to every dataset and command, keep their history and are backed up.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

from engine.checks import all_checks
from engine.checks.shared.check import Check, Threshold
from engine.core.records import Record
from engine.core.stored import parse, to_builtins
from engine.core.words import listing, number
from engine.errors import InputError, require_version
from engine.workspace import Workspace

FORMAT = 1
CHECK_SETTINGS, QUEUE_FLOOR = "check settings", "queue floor"
DEFAULT_FLOOR = 500.0
LARGEST_SETTING = 1e12  # Past any sum or count in claims, and well inside what a query can hold

AnyCheck = TypeVar("AnyCheck", bound=Check)


@dataclass(frozen=True)
class CheckSettings:
    is_on: bool = True
    thresholds: dict[str, float] = field(default_factory=dict)  # Only those that differ from their defaults
    format: int = FORMAT


@dataclass(frozen=True)
class Floor:
    dollars: float = DEFAULT_FLOOR
    format: int = FORMAT


@dataclass(frozen=True)
class Office:
    """The settings as they stood when read. Saving over a colleague's later change raises `Conflict`."""

    workspace: Workspace
    check_records: Mapping[str, Record]
    floor_record: Record | None

    @classmethod
    def open(cls, workspace: Workspace) -> "Office":
        return cls(workspace, workspace.records.latest(CHECK_SETTINGS), workspace.records.get(QUEUE_FLOOR, ""))

    @property
    def floor(self) -> float:
        return _read(self.floor_record, Floor).dollars

    @property
    def switched_off(self) -> tuple[str, ...]:
        return tuple(name for name in all_checks() if not self.settings(name).is_on)

    def settings(self, name: str) -> CheckSettings:
        return _read(self.check_records.get(name), CheckSettings)

    def applied(self, check: AnyCheck) -> AnyCheck:
        """A stored threshold that the check no longer has, or no longer allows, gives way to the default."""
        stored = self.settings(check.name).thresholds
        usable = [each for each in check.thresholds() if each.name in stored and _allows(each, stored[each.name])]
        values: dict[str, Any] = {each.name: type(each.default)(stored[each.name]) for each in usable}
        return replace(check, **values)

    def thresholds(self, name: str) -> list[Threshold]:
        return self.applied(known_check(name)()).thresholds()

    def revised(self, name: str, is_on: bool | None, thresholds: Mapping[str, float]) -> CheckSettings:
        """A check's settings with these changes. What is left out stays as it is."""
        declared = {each.name: each for each in self.thresholds(name)}
        for setting, value in thresholds.items():
            if setting not in declared:
                known = f"It has {listing(declared)}." if declared else "It has none."
                raise InputError(f"The check {name} has no threshold named {setting}. {known}")
            if not _allows(declared[setting], value):
                raise InputError(f"“{declared[setting].meaning}” must be {allowed_values(declared[setting])}.")
        values = {setting: thresholds.get(setting, each.value) for setting, each in declared.items()}
        changed = {setting: value for setting, value in values.items() if value != declared[setting].default}
        return CheckSettings(self.settings(name).is_on if is_on is None else is_on, changed)

    def save(self, name: str, settings: CheckSettings) -> None:
        if settings != self.settings(name):
            self._append(CHECK_SETTINGS, name, settings, self.check_records.get(name))

    def save_floor(self, dollars: float) -> None:
        if not 0 <= dollars <= LARGEST_SETTING:
            raise InputError("The floor is a sum of dollars, from 0 to a trillion.")
        if dollars != self.floor:
            self._append(QUEUE_FLOOR, "", Floor(dollars), self.floor_record)

    def _append(self, kind: str, key: str, settings: object, seen: Record | None) -> None:
        self.workspace.records.append(kind, key, to_builtins(settings), after=seen.revision if seen else 0)


def known_check(name: str) -> type[Check]:
    if name not in all_checks():
        raise InputError(f"No check is named {name}. The checks are {listing(sorted(all_checks()))}.")
    return all_checks()[name]


def allowed_values(threshold: Threshold) -> str:
    kind = "a whole number" if isinstance(threshold.default, int) else "a number"
    most = "a trillion" if math.isinf(threshold.most) else number(threshold.most)
    return f"{kind} from {number(threshold.least)} to {most}"


def _allows(threshold: Threshold, value: float) -> bool:
    if not threshold.least <= value <= min(threshold.most, LARGEST_SETTING):
        return False
    return float(value).is_integer() or not isinstance(threshold.default, int)


Stored = TypeVar("Stored", CheckSettings, Floor)


def _read(record: Record | None, shape: type[Stored]) -> Stored:
    if record is None:
        return shape()
    require_version("office setting", record.body.get("format"), FORMAT)
    return parse(record.body, shape, "An office setting")
