"""A version's lines: built from its kept sources once, and again after the way claims are read has changed."""

import os
import shutil
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from engine.core import cache, seals
from engine.core.resources import code_version
from engine.core.runner import Runner
from engine.core.stored import Damaged, parse, to_json
from engine.data.account import Account
from engine.data.build import build
from engine.data.catalog import Entry, Files
from engine.data.dataset import Dataset
from engine.data.input import Input
from engine.data.interpret import interpreted
from engine.data.sources import Sources, digest_of, inputs_of

REPORT = "built.json"
IDLE_SECONDS = 24 * 3600  # After this the lines of any but the last two versions go. They can be built again.


@dataclass(frozen=True)
class BuildReport:
    account: Account


def version_of(files: Files) -> str:
    return digest_of([[file.digest, file.name, file.choices] for file in files])[:24]


def turn(entry: Entry) -> FileLock:
    """Held while a dataset is built, changed or deleted. A thread may take it again."""
    return FileLock(entry.workspace.folder("locks") / f"{entry.id}.lock", is_singleton=True)


def as_built(entry: Entry, files: Files) -> Dataset | None:
    """None where the lines are absent, damaged, or from another release's reading."""
    folder = _folder(entry, files)
    if not seals.is_intact(folder):
        return None
    try:
        report, inputs = _read(folder, entry.sources, to_json(files), (folder / REPORT).stat().st_mtime_ns)
    except (OSError, Damaged):
        return None
    with suppress(OSError):
        os.utime(folder)
    return Dataset(entry, version_of(files), files, folder, inputs, report.account)


def built(entry: Entry, files: Files, runner: Runner, arriving: Sources | None = None) -> Dataset:
    """`arriving` holds files just read. The dataset keeps them only if they can be built."""
    with turn(entry):
        is_stale = arriving is not None and _is_read_afresh(entry, arriving)
        if not is_stale and (dataset := as_built(entry, files)):
            _take(entry, arriving)
            return dataset
        with entry.workspace.scratch() as folder:
            inputs = inputs_of(files, arriving, entry.sources, checked=True)
            _build(folder, inputs, runner, earlier=_folder(entry, entry.state.files))
            if is_stale:
                cache.forget(entry)
                shutil.rmtree(entry.folder / "versions", ignore_errors=True)
            _take(entry, arriving)
            _clear_idle(entry)
            target = _folder(entry, files)
            target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            shutil.rmtree(target, ignore_errors=True)
            folder.rename(target)
        dataset = as_built(entry, files)
        assert dataset
        return dataset


def _is_read_afresh(entry: Entry, arriving: Sources) -> bool:
    """Whether a file is back with cells that may differ from those that the stored lines and results came from."""
    held = {file.digest for version in entry.versions for file in version.files}  # Their cells may have been lost.
    returning = [digest for digest in arriving.digests() if digest in held or entry.sources.receipt(digest)]
    return any(_sheet(arriving, digest) != _sheet(entry.sources, digest) for digest in returning)


def _build(folder: Path, found: list[Input], runner: Runner, earlier: Path) -> None:
    distinct, notes = _without_copies(found)
    account = build(folder, interpreted(distinct), runner, earlier)
    (folder / REPORT).write_bytes(to_json(BuildReport(replace(account, notes=notes + account.notes))))
    seals.seal(folder)


def _without_copies(found: list[Input]) -> tuple[list[Input], list[str]]:
    distinct: dict[str, Input] = {}
    notes = []
    for file in found:
        first = distinct.setdefault(file.digest, file)
        if first is not file:
            notes.append(f"{file.source.name} is the same file as {first.source.name}, added twice. It counts once.")
    return list(distinct.values()), notes


@lru_cache(maxsize=16)
def _read(folder: Path, sources: Sources, files: bytes, stamp: int) -> tuple[BuildReport, tuple[Input, ...]]:
    """Pages open their dataset on every click; `stamp` tells a rebuilt version from the one remembered."""
    report = parse((folder / REPORT).read_bytes(), BuildReport, "A version")
    found = inputs_of(parse(files, Files, "A version"), sources)
    return report, tuple(interpreted(_without_copies(found)[0]))


def _folder(entry: Entry, files: Files) -> Path:
    return entry.folder / "versions" / f"{version_of(files)}-{code_version('data')}"


def _sheet(sources: Sources, digest: str) -> object:
    receipt = sources.receipt(digest)
    return receipt and (receipt.sheet, receipt.reader)


def _take(entry: Entry, arriving: Sources | None) -> None:
    if arriving:
        for digest in arriving.digests():
            entry.sources.take(digest, arriving)


def _clear_idle(entry: Entry) -> None:
    wanted = {_folder(entry, version.files) for version in entry.versions[-2:]}
    for folder in set(entry.folder.glob("versions/*")) - wanted:
        if time.time() - folder.stat().st_mtime > IDLE_SECONDS:
            shutil.rmtree(folder, ignore_errors=True)
