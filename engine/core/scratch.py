"""Temporary folders that do not outlive a killed process, since they may hold claims.

Each is marked by a lock, which the system frees when its process dies. Nothing without such a mark is ever removed:
the folder that holds them may be one of the user's own.
"""

import os
import re
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

LOCK = re.compile(r"[0-9a-f]{32}\.lock")
VISITOR = re.compile(r"visitor-[0-9a-f]{32}")
VISITOR_SECONDS = 24 * 3600
ELSEWHERE = "elsewhere"  # In a temporary folder, the file that says where its twin is


@contextmanager
def temporary(scratch: Path) -> Iterator[Path]:
    folder = scratch / uuid.uuid4().hex
    with _holding(folder):
        folder.mkdir(mode=0o700)
        yield folder


@contextmanager
def temporary_inside(place: Path, scratch: Path) -> Iterator[Path]:
    """For files that must be renamed into `place`, which may be on another disk."""
    with temporary(scratch) as marker:
        (marker / ELSEWHERE).write_bytes(os.fsencode(place.resolve()))
        _twin(marker).mkdir(mode=0o700)
        yield _twin(marker)


def clear_abandoned(scratch: Path) -> None:
    """Remove what killed processes left, and a public demo's visitor's records a day after their last change."""
    for path in scratch.glob("*"):
        with suppress(OSError):  # Another process has removed it, or is still using it.
            if LOCK.fullmatch(path.name):
                with _holding(path.with_suffix(""), timeout=0):
                    pass
            elif VISITOR.fullmatch(path.name) and time.time() - path.stat().st_mtime > VISITOR_SECONDS:
                shutil.rmtree(path)


def _twin(marker: Path) -> Path:
    return Path(os.fsdecode((marker / ELSEWHERE).read_bytes()), f".partial-{marker.name}")


@contextmanager
def _holding(folder: Path, timeout: float = -1) -> Iterator[None]:
    """Mark a folder as in use, then remove it."""
    lock = FileLock(folder.with_suffix(".lock"), timeout=timeout, thread_local=False)
    lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):
            shutil.rmtree(_twin(folder))
        shutil.rmtree(folder, ignore_errors=True)
        lock.release()
        with suppress(OSError):
            folder.with_suffix(".lock").unlink()
