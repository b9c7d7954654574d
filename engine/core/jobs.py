"""Computations in the background, so that a click or a page change neither repeats nor loses one."""

from collections.abc import Callable, Hashable
from threading import Event, Lock, Thread
from typing import Any

from engine.core.faults import log_fault
from engine.core.runner import Runner
from engine.errors import InputError, explain


class Job:
    def __init__(self, label: str, work: Callable[[Runner], Any]) -> None:
        self.label = label
        self.fraction = 0.0
        self.result: Any = None
        self.failure: str | None = None
        self.refused = False  # It failed on its input, and would again.
        self.finished = Event()
        self._runner = Runner(on_progress=self._progress)
        Thread(target=self._run, args=[work], daemon=True).start()

    def cancel(self) -> None:
        self._runner.cancelled.set()

    def _progress(self, label: str, fraction: float) -> None:
        self.label, self.fraction = label, min(max(fraction, 0.0), 1.0)

    def _run(self, work: Callable[[Runner], Any]) -> None:
        try:
            self.result = work(self._runner)
        except Exception as error:
            log_fault(error)
            self.failure, self.refused = explain(error), isinstance(error, InputError)
        finally:
            self.finished.set()


class Jobs:
    """Everyone who asks under one key shares one job. A failed job stays until it is forgotten."""

    def __init__(self) -> None:
        self._jobs: dict[Hashable, Job] = {}
        self._lock = Lock()

    def start(self, key: Hashable, label: str, work: Callable[[Runner], Any]) -> Job:
        with self._lock:
            if key not in self._jobs:
                self._jobs[key] = Job(label, work)
            return self._jobs[key]

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._jobs.pop(key, None)
