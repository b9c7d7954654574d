"""The tables that a list of files and folders names."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from engine.errors import InputError

TABLE_SUFFIXES = (".parquet", ".csv", ".tsv", ".txt", ".gz", ".zip", ".xlsx", ".xls", ".xlsm", ".xlsb", ".psv", ".dat")

Paths = Sequence[Path | str] | Path | str


def expanded(paths: Paths) -> Iterator[tuple[Path, str]]:
    """Each file with its name, which in a folder is its path from there."""
    for path in map(Path, [paths] if isinstance(paths, Path | str) else paths):
        if not path.is_dir():
            yield path, path.name
            continue
        tables = [file for file in sorted(path.rglob("*")) if is_table(file.relative_to(path)) and file.is_file()]
        if not tables:
            raise InputError(f"The folder {path} holds no Parquet or other table.")
        yield from ((file, file.relative_to(path).as_posix()) for file in tables)


def is_table(relative: Path) -> bool:
    """By its name: not a hidden file, a job's marker or Excel's lock."""
    hidden = any(part.startswith((".", "_", "~$")) for part in relative.parts)
    return relative.suffix.lower() in TABLE_SUFFIXES and not hidden
