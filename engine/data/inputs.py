"""The files of a dataset: finding them, knowing them again, and noticing one added twice."""

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from engine.core.runner import Runner
from engine.core.table import literal
from engine.data.dataset import source_file
from engine.data.lines import Input
from engine.data.mapping import Roles
from engine.data.reading.source import check_file, read_source
from engine.errors import InputError

TABLE_SUFFIXES = (".parquet", ".csv", ".tsv", ".txt", ".gz", ".zip", ".xlsx", ".xls", ".xlsm", ".xlsb", ".psv", ".dat")
ALWAYS_HASHED_BYTES = 50_000_000  # A larger file is known again by its path, size and time of change.

Paths = Sequence[Path | str] | Path | str


def expanded(paths: Paths) -> Iterator[tuple[Path, Path]]:
    """Each file, with the folder that its name is given from."""
    for path in map(Path, [paths] if isinstance(paths, Path | str) else paths):
        if not path.is_dir():
            yield path, path.parent
            continue
        tables = [file for file in sorted(path.rglob("*")) if is_table(file.relative_to(path)) and file.is_file()]
        tables = [file for file in tables if file.suffix.lower() == ".parquet"] or tables
        if not tables:
            raise InputError(f"The folder {path} holds no Parquet or other table.")
        yield from ((file, path) for file in tables)


def is_table(relative: Path) -> bool:
    """By its name: not a hidden file, a job's marker or Excel's lock."""
    hidden = any(part.startswith((".", "_", "~$")) for part in relative.parts)
    return relative.suffix.lower() in TABLE_SUFFIXES and not hidden


def read_input(path: Path, root: Path, folder: Path, known: set[str], stored: list[Input], runner: Runner) -> Input:
    """A file's cells: read now, unless a stored dataset already holds them."""
    check_file(path)
    name, status = path.relative_to(root).as_posix(), path.stat()
    stamp = digest_of([str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns])
    twin = next((file for file in stored if file.stamp == stamp and status.st_size > ALWAYS_HASHED_BYTES), None)
    if twin:
        digest = twin.digest
    else:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        twin = next((file for file in stored if file.digest == digest), None)
    if twin:
        source = twin.source
    else:
        label = f"Reading {path.name}"
        source = read_source(path, known, source_file(folder, digest), lambda fraction: runner.report(label, fraction))
    # Spark and Arrow keep a partition's columns in its folders' names: state=ME/year=2019/part-0.parquet.
    own = {header: column for header, column in source.columns.items() if not column.startswith("'")}
    partitions = {
        header: literal(value) for header, value in re.findall(r"([^/=]+)=([^/]+)/", name) if header not in own
    }
    return Input(replace(source, name=name, columns=own | partitions), Roles(), digest, stamp)


def without_copies(files: list[Input]) -> tuple[list[Input], list[str]]:
    """The files in the order of their names, so that the order in which they were given does not matter."""
    kept: dict[str, Input] = {}
    notes = []
    for file in sorted(files, key=lambda file: file.source.name):
        first = kept.setdefault(file.digest, file)
        if first is not file:
            notes.append(f"{file.source.name} is the same file as {first.source.name}, added twice. It counts once.")
    return list(kept.values()), notes


def moved_to(file: Input, folder: Path) -> Input:
    """Each dataset holds its own sources, so deleting one never harms another. A hard link costs no space."""
    target = source_file(folder, file.digest)
    if not target.exists():
        assert isinstance(file.source.data, Path)
        try:
            os.link(file.source.data, target)
        except OSError:
            shutil.copyfile(file.source.data, target)
    return replace(file, source=replace(file.source, data=target))


def digest_of(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
