"""Results on disk, keyed by a dataset's version, settings and the engine's code. It may be deleted at any time."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

import pandas as pd
from filelock import FileLock, Timeout

from engine.core import codec, seals
from engine.core.resources import code_version
from engine.core.runner import Runner
from engine.core.table import Table
from engine.workspace import Workspace

INDEX = "result.json"
DEFAULT_CAP_GB = 20
_WORKING_FOLDER: ContextVar[Path] = ContextVar("working folder")


class Owner(Protocol):
    """What the cache needs to know of a dataset."""

    @property
    def workspace(self) -> Workspace: ...
    @property
    def id(self) -> str: ...


class Versioned(Owner, Protocol):
    @property
    def version(self) -> str: ...


Data = TypeVar("Data", bound=Versioned)
Settings = TypeVar("Settings")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Analysis(Generic[Data, Settings, Result]):
    """A computation that runs once for each dataset and settings, however many threads or processes ask."""

    compute: Callable[[Data, Settings, Runner], Result]
    label: str

    def __call__(self, dataset: Data, settings: Settings, runner: Runner | None = None) -> Result:
        if (result := self.peek(dataset, settings)) is not None:
            return result
        runner = runner or Runner()
        entry = self.entry(dataset, settings)
        with _turn(entry, lambda: runner.report(self.label)):
            if (result := self.peek(dataset, settings)) is not None:
                return result
            with _working(dataset.workspace):
                _store(self.compute(dataset, settings, runner), entry)
            if not _WORKING_FOLDER.get(
                None
            ):  # Evicting reads the whole cache, and a queue is made of dozens of results.
                evict(dataset.workspace.folder("cache"), sparing=entry.parent)
            # Read back, so that the first caller sees exactly what later ones will.
            return _load(entry)

    def peek(self, dataset: Data, settings: Settings) -> Result | None:
        """The stored result, or None where it is absent or damaged."""
        with suppress(OSError, ValueError, TypeError, KeyError, AttributeError, ImportError):
            return _load(self.entry(dataset, settings))
        return None

    def entry(self, dataset: Data, settings: Settings) -> Path:
        identity = [code_version(), dataset.version, self.compute.__module__, codec.encode(settings, _fingerprint)]
        digest = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:20]
        return dataset.workspace.home / "cache" / dataset.id / f"{self.compute.__name__}-{digest}"


def analysis(label: str) -> Callable[[Callable[[Data, Settings, Runner], Result]], Analysis[Data, Settings, Result]]:
    """Cache a function of (dataset, settings, runner)."""
    return lambda compute: Analysis(compute, label)


def working_file(name: str) -> Path:
    """For a table of an analysis that is too large for memory. It lasts until the result has been stored."""
    return _WORKING_FOLDER.get() / name


def forget(dataset: Owner) -> None:
    """Drop a dataset's results, on disk and in memory."""
    shutil.rmtree(dataset.workspace.home / "cache" / dataset.id, ignore_errors=True)
    _read.cache_clear()


def _fingerprint(part: Any) -> list[object]:
    frame = part.frame() if isinstance(part, Table) else pd.DataFrame(part)
    rows = pd.util.hash_pandas_object(frame, index=False).to_numpy()
    return [[str(name) for name in frame.columns], hashlib.sha256(rows.tobytes()).hexdigest()]


@contextmanager
def _working(workspace: Workspace) -> Iterator[None]:
    with workspace.scratch() as folder:
        token = _WORKING_FOLDER.set(folder)
        try:
            yield
        finally:
            _WORKING_FOLDER.reset(token)


@contextmanager
def _turn(entry: Path, while_waiting: Callable[[], None]) -> Iterator[None]:
    entry.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(entry.with_suffix(".lock"))
    while not lock.is_locked:
        while_waiting()
        with suppress(Timeout):
            lock.acquire(timeout=0.25)
    try:
        yield
    finally:
        lock.release()


def _store(result: object, entry: Path) -> None:
    folder = working_file("result")
    folder.mkdir(mode=0o700)
    (folder / INDEX).write_text(json.dumps(codec.write(result, folder)), encoding="utf-8")
    seals.seal(folder)
    shutil.rmtree(entry, ignore_errors=True)
    folder.rename(entry)


def _load(entry: Path) -> Any:
    if not seals.is_intact(entry):
        raise ValueError("The cache entry is absent or damaged")
    index = (entry / INDEX).stat()
    result = _read(entry, index.st_mtime_ns, index.st_size)
    os.utime(entry.parent)  # Eviction goes by last use.
    return result


@lru_cache(maxsize=24)
def _read(entry: Path, *stamp: int) -> Any:
    """Pages ask for the same result on every click; `stamp` tells a rewritten entry from the one remembered."""
    return codec.read(json.loads((entry / INDEX).read_text(encoding="utf-8")), entry)


def evict(cache: Path, sparing: Path) -> None:
    """Drop the results of the datasets used longest ago, until the cache is under its cap."""
    cap = float(os.environ.get("CLAIMSCOPE_CACHE_GB", DEFAULT_CAP_GB)) * 1e9
    with suppress(FileNotFoundError):  # Another process is evicting or deleting; it will finish the job.
        entries = sorted(
            (seal.parent for seal in cache.glob(f"*/*/{seals.SEAL}")),  # Anything else there is not ours.
            key=lambda path: (path.parent == sparing, path.parent.stat().st_mtime, path.stat().st_mtime),
        )
        sizes = [sum(file.stat().st_size for file in entry.iterdir()) for entry in entries]
        excess = sum(sizes) - cap
        for entry, size in zip(entries[:-1], sizes, strict=False):
            if excess <= 0:
                break
            shutil.rmtree(entry, ignore_errors=True)
            excess -= size
