"""Putting a command's files into their folder: all of them or none, and for their owner alone."""

import shutil
import stat
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from engine.core.runner import Runner
from engine.core.scratch import temporary_inside
from engine.errors import InputError


@dataclass(frozen=True)
class Care:
    spared: Sequence[Path] = ()  # Files that no result may replace
    scratch: Path | None = None  # Where to note an unfinished result, so that it is removed after a kill
    copies: Path | None = None  # A folder that gets a copy of each result, or is removed if it cannot


_CARE: ContextVar[Care] = ContextVar("care")


def deliver(out: Path, writers: Mapping[str, Callable[[Path], object]]) -> None:
    """Each function writes the file of its name, to the path that it is given.

    Results name providers and patients, so only their owner may read them, unless `out` is a group's (set-group-ID).
    """
    care = _CARE.get(Care())
    for name in writers:
        if (out / name).resolve() in care.spared:
            raise InputError(f"The result {name} would replace a file that you gave.", "Choose another --out folder.")
    out.mkdir(parents=True, exist_ok=True)
    is_shared = out.stat().st_mode & stat.S_ISGID
    with _staging(out, care.scratch) as staging:
        Runner().map(lambda name: writers[name](staging / name), writers, "Writing files")
        if care.copies:
            _copy([staging / name for name in writers], care.copies)
        for name in writers:
            if not is_shared:
                with suppress(OSError):  # Not every disk has permissions.
                    (staging / name).chmod((staging / name).stat().st_mode & stat.S_IRWXU)
            (staging / name).replace(out / name)


@contextmanager
def delivering_with(**care: Any) -> Iterator[None]:
    """These fields of `Care` hold for every delivery meanwhile, so that no command has to remember them."""
    before = _CARE.set(replace(_CARE.get(Care()), **care))
    try:
        yield
    finally:
        _CARE.reset(before)


def _copy(files: Sequence[Path], folder: Path) -> None:
    try:
        for file in files:
            shutil.copyfile(file, folder / file.name)
    except OSError:  # Its disk may be full, and the results matter more than their copies.
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _staging(out: Path, scratch: Path | None) -> Iterator[Path]:
    with temporary_inside(out, scratch) if scratch else TemporaryDirectory(dir=out, prefix=".partial-") as folder:
        yield Path(folder)
