"""Cancelling the programs that a library starts, and that it offers no way to stop."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread

import psutil

from engine.core.runner import task_cancelled
from engine.errors import Cancelled

POLL_SECONDS = 0.2


@contextmanager
def stoppable(folder: Path) -> Iterator[None]:
    """Once this task is cancelled, kill each program of ours that names `folder`, a temporary one of this task's."""
    cancelled, finished = task_cancelled(), Event()

    def watch() -> None:
        while not finished.wait(POLL_SECONDS):
            if cancelled.is_set():
                _kill_children_using(folder)

    Thread(target=watch, daemon=True).start()
    try:
        yield
    except Exception:
        if cancelled.is_set():  # The library reports a killed program as a failure.
            raise Cancelled from None
        raise
    finally:
        finished.set()


def _kill_children_using(folder: Path) -> None:
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if folder.name in " ".join(child.cmdline()):
                for process in [child, *child.children(recursive=True)]:
                    with suppress(psutil.Error):
                        process.kill()
