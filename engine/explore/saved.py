"""The views that an office has saved as checks of its own. They are casework, and belong to their dataset."""

import hashlib
from dataclasses import dataclass, replace

from engine.core.stored import parse, to_builtins
from engine.core.words import count, listing
from engine.data import Dataset
from engine.data.lines import FILE_BITS
from engine.errors import InputError, require_version
from engine.explore.columns import column
from engine.explore.own_cells import OWN
from engine.explore.selection import Selection

FORMAT = 1
SAVED_CHECK = "saved check"
STRENGTHS = {"Weak": 0.35, "Moderate": 0.6, "Strong": 0.85}
LONGEST_NAME = 60
MOST_LINES = 1_000_000


@dataclass(frozen=True)
class SavedCheck:
    name: str
    selection: Selection
    grade: str = "Moderate"  # How much its lines weigh in the queue: a key of STRENGTHS
    in_use: bool = True
    format: int = FORMAT

    @property
    def key(self) -> str:
        return hashlib.sha256(self.name.casefold().encode()).hexdigest()[:16]


def saved_checks(dataset: Dataset) -> tuple[SavedCheck, ...]:
    """Those in use, by name."""
    saved = [_read(record.body) for record in dataset.records.latest(SAVED_CHECK).values()]
    return tuple(sorted((each for each in saved if each.in_use), key=lambda each: each.name))


def save_check(dataset: Dataset, check: SavedCheck) -> None:
    """Saving the same check twice, as a double click does, changes nothing."""
    check = replace(check, name=" ".join(check.name.split()))
    _require_usable(dataset, check)
    record = dataset.records.get(SAVED_CHECK, check.key)
    earlier = _read(record.body) if record else None
    if earlier == check:
        return
    if earlier and earlier.in_use:
        raise InputError(f"A check is already named “{earlier.name}”. Choose another name, or stop using that one.")
    dataset.records.append(SAVED_CHECK, check.key, to_builtins(check), after=record.revision if record else 0)


def stop_using(dataset: Dataset, check: SavedCheck) -> None:
    """Its history stays."""
    if check in saved_checks(dataset):
        dataset.records.append(SAVED_CHECK, check.key, to_builtins(replace(check, in_use=False)))


def files_lacking(dataset: Dataset, selection: Selection) -> tuple[str, ...]:
    """The files with no column for one of the filters. All their lines would pass a test such as "is blank"."""
    sql = f"""select line_id >> {FILE_BITS} as position, min(source_file) as name from chosen
        group by position having count(key_0) = 0"""
    lacking = set()
    for name in {each.column for each in selection.filters}:
        for position, file_name in Selection().query(dataset, sql, [column(dataset, name)]).itertuples(index=False):
            file = dataset.files[position]
            if name not in (*file.roles.columns, *(f"{OWN}:{header}" for header in file.unused)):
                lacking.add(file_name)
    return tuple(sorted(lacking))


def _require_usable(dataset: Dataset, check: SavedCheck) -> None:
    dataset.require("A saved check", "provider_id", "paid")
    if not 0 < len(check.name) <= LONGEST_NAME:
        raise InputError(f"Give the check a name of at most {LONGEST_NAME} characters.")
    if check.grade not in STRENGTHS:
        raise InputError(f"A check's evidence is {listing(STRENGTHS, 'or').lower()}.")
    if not check.selection.filters:
        raise InputError("A check needs a filter. Without one it would put every provider in the queue.")
    if check.selection.totals(dataset).lines > MOST_LINES:
        raise InputError(f"A check can mark at most {count(MOST_LINES)} lines when it is saved. Add a filter.")


def _read(body: dict) -> SavedCheck:
    require_version("saved check", body.get("format"), FORMAT)
    return parse(body, SavedCheck, "A saved check")
