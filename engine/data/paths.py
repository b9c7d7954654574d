"""The tables that a list of files and folders names."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from engine.core.words import short_listing
from engine.data.input import KeptFile
from engine.data.reading.formats import BINARY_SUFFIXES, DOCUMENTATION, MESSAGE_SUFFIXES, TEXT_SUFFIXES, NotATable
from engine.errors import InputError

TABLE_SUFFIXES = (*TEXT_SUFFIXES, *BINARY_SUFFIXES, ".gz", ".zip")
MOST_NAMED = 10

Paths = Sequence[Path | str] | Path | str
Read = Callable[[Path, str], KeptFile]


def tables(paths: Paths, read: Read) -> Iterator[KeptFile]:
    """Each file, as `read` keeps it under its name, which in a folder is its path from there."""
    for path in map(Path, [paths] if isinstance(paths, Path | str) else paths):
        yield from _in_folder(path, read) if path.is_dir() else [read(path, path.name)]


def is_hidden(relative: Path) -> bool:
    """A hidden file, a job's marker or Excel's lock."""
    return any(part.startswith((".", "_", "~$")) for part in relative.parts)


def _in_folder(folder: Path, read: Read) -> list[KeptFile]:
    """Every table, whatever its format. The first carries a note of what else was there."""
    found, others, reasons = [], [], []
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if is_hidden(relative) or not path.is_file():
            continue
        if path.suffix.lower() not in (*TABLE_SUFFIXES, *MESSAGE_SUFFIXES) or DOCUMENTATION.match(path.name):
            others.append(relative.as_posix())
            continue
        try:
            found.append(read(path, relative.as_posix()))
        except NotATable as reason:
            others.append(relative.as_posix())
            reasons.append(str(reason))
    passed_over = [f"Passed over in the folder {folder.name}: {short_listing(others, MOST_NAMED)}."] if others else []
    note = " ".join(passed_over + reasons[:1])
    if not found:
        raise InputError(f"The folder {folder} holds no table. {note}".strip())
    return [replace(found[0], beside=note), *found[1:]]
