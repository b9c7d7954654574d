"""How a method spreads its work, reports progress and learns that it should stop."""

import hashlib
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Executor, Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from threading import Event
from typing import Any, TypeVar

from engine.errors import Cancelled, InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

CORES = os.cpu_count() or 1
_CANCELLED: ContextVar[Event] = ContextVar("cancelled")


@dataclass(frozen=True)
class Runner:
    """Runs tasks on this machine's cores, or on `executor` (a cluster) where one is given."""

    executor: Executor | None = None
    slots: int = CORES
    on_progress: Callable[[str, float], None] = lambda label, fraction: None
    cancelled: Event = field(default_factory=Event)

    def report(self, label: str, fraction: float = 0.0) -> None:
        """Say what is being done and how far it has come. Raises `Cancelled` once the user has stopped it."""
        if self.cancelled.is_set():
            raise Cancelled
        self.on_progress(label, fraction)

    def quiet(self) -> "Runner":
        """The same runner, for steps inside one that reports its own progress."""
        return Runner(self.executor, self.slots, cancelled=self.cancelled)

    def map(
        self, task: Callable[[Item], Result], items: Iterable[Item], label: str, total: int | None = None
    ) -> list[Result]:
        """`task` of each item, in the items' order. A generator (give `total`) is read only as slots free up."""
        if total is None:
            items = list(items)
            total = len(items)
        futures: list[Future[Result]] = []
        running: set[Future[Result]] = set()

        def wait_until(most_running: int) -> None:
            while len(running) > most_running:
                for finished in wait(running, timeout=0.25, return_when=FIRST_COMPLETED).done:
                    running.remove(finished)
                    finished.result()
                self.report(label, (len(futures) - len(running)) / total)

        def in_thread(item: Item) -> Result:
            _CANCELLED.set(self.cancelled)
            return task(item)

        with ThreadPoolExecutor(self.slots) as threads:
            try:
                for item in items:
                    if self.executor:
                        futures.append(self.executor.submit(task, item))
                    else:
                        futures.append(threads.submit(copy_context().run, in_thread, item))
                    running.add(futures[-1])
                    wait_until(self.slots)
                wait_until(0)
            except KeyboardInterrupt:
                self.cancelled.set()  # Leaving waits for the tasks under way, so they must learn of it.
                raise
            finally:
                for future in running:
                    future.cancel()
        return [future.result() for future in futures]


def read_ahead(items: Generator[Item, None, None]) -> Generator[Item, None, None]:
    """The same items, each made by another core while the one before it is in use. None of them may be None."""
    with closing(items), ThreadPoolExecutor(1) as thread:
        coming = thread.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = thread.submit(next, items, None)
            yield item


def task_cancelled() -> Event:
    """For a task of `Runner.map`, which cannot be handed its runner since it may be sent to a cluster."""
    return _CANCELLED.get(Event())


def task_seed(seed: int, *key: object) -> int:
    """A 32-bit seed that depends on what a task is, not on when or where it runs."""
    text = "\x1f".join(str(part) for part in (seed, *key))
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4], "big")


@contextmanager
def cluster(address: str) -> Iterator[dict[str, Any]]:
    """The `Runner` settings that send tasks to an existing Dask cluster."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs the Dask extra: pip install ".[dask]"') from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}.") from None
    with client:
        slots = sum(client.nthreads().values())
        if not slots:
            raise InputError(f"The Dask scheduler at {address} has no workers.")
        yield {"executor": client.get_executor(pure=False), "slots": slots}
