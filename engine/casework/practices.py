"""Known practices: groups of providers who share patients for a reason that someone has checked."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from engine.core.records import Record
from engine.core.stored import parse, to_builtins
from engine.data import Dataset
from engine.data.identity import Origin, names_in, same_provider
from engine.errors import InputError, require_version

FORMAT = 2
KNOWN_PRACTICE = "known practice"


@dataclass(frozen=True)
class Practice:
    providers: tuple[str, ...]
    known: bool  # False once it is taken back
    reason: str
    origin: Origin
    format: int = FORMAT


@dataclass(frozen=True)
class Mark:
    """One word on a practice, as it bears on a dataset."""

    record: Record
    practice: Practice
    members: frozenset[str]  # Those who are plainly the same providers in that dataset
    is_own: bool


def read(body: dict[str, Any]) -> Practice:
    require_version("known practice", body.get("format"), FORMAT)
    return parse(body, Practice, "A known practice")


def mark_practice(dataset: Dataset, providers: Iterable[str], known: bool, reason: str = "") -> None:
    """Dismiss a ring as a known practice, or take that back. Saying what already stands records nothing."""
    if known and not reason.strip():
        raise InputError("Say which practice this is, so that a colleague can check.")
    members = tuple(sorted(providers))
    written = Counter(record.key for record in dataset.records.history(KNOWN_PRACTICE))
    standing = _covering(dataset, members)
    if not known:
        for mark in standing:
            _record(dataset, mark.practice.providers, False, reason, written)
    elif not standing:
        _record(dataset, members, True, reason, written)
    elif standing[0].practice.reason != reason.strip():
        first = standing[0]
        raise InputError(f"{first.record.actor} has just dismissed this ring, as “{first.practice.reason}”.")


def practice_of(dataset: Dataset, providers: Iterable[str]) -> Mark | None:
    """The known practice that holds all these providers."""
    return next(iter(_covering(dataset, providers)), None)


def known_practices(dataset: Dataset) -> tuple[frozenset[str], ...]:
    return tuple(sorted((mark.members for mark in _standing(dataset) if len(mark.members) > 1), key=sorted))


def marks(dataset: Dataset) -> list[Mark]:
    """Every word on a practice that bears on the dataset, wherever it was said. Oldest first."""
    said = [(record, read(record.body)) for record in dataset.workspace.records.history(KNOWN_PRACTICE)]
    names = names_in(dataset, {member for _, practice in said for member in practice.providers})
    found = []
    for record, practice in said:
        is_own = practice.origin.is_home(dataset, record.dataset)
        members = frozenset(
            member
            for member in names.keys() & practice.providers
            if is_own or same_provider(member, practice.origin.names.get(member), names[member])
        )
        if members:
            found.append(Mark(record, practice, members, is_own))
    return found


def _standing(dataset: Dataset) -> list[Mark]:
    """The last word on each group, where the dataset's own outranks any other's."""
    last = {mark.record.key: mark for mark in sorted(marks(dataset), key=lambda mark: mark.is_own)}
    return [mark for mark in last.values() if mark.practice.known]


def _covering(dataset: Dataset, providers: Iterable[str]) -> list[Mark]:
    members = set(providers)
    return [mark for mark in _standing(dataset) if members <= mark.members]


def _record(dataset: Dataset, members: tuple[str, ...], known: bool, reason: str, written: Counter[str]) -> None:
    practice = Practice(members, known, reason.strip(), Origin.of(dataset, names_in(dataset, members)))
    key = json.dumps(members)
    dataset.records.append(KNOWN_PRACTICE, key, to_builtins(practice), after=written[key])
