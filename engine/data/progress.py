"""Progress and cancelling while DuckDB works on long queries."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread

from duckdb import DuckDBPyConnection, InterruptException

from engine.core.runner import Runner
from engine.errors import Cancelled

POLL_SECONDS = 0.3


@contextmanager
def watched(db: DuckDBPyConnection, runner: Runner, label: str) -> Iterator[None]:
    finished, stopped = Event(), Event()

    def watch() -> None:
        try:
            while not finished.wait(POLL_SECONDS):
                runner.report(label, max(db.query_progress(), 0) / 100)
        except Cancelled:
            stopped.set()
            while not finished.wait(POLL_SECONDS / 10):  # An interrupt between two queries is lost.
                db.interrupt()

    runner.report(label)
    db.execute("set enable_progress_bar_print = false; set enable_progress_bar = true")
    watcher = Thread(target=watch)
    watcher.start()
    try:
        yield
    except (InterruptException, OSError):  # The second is how a streamed result reports it.
        if stopped.is_set():
            raise Cancelled from None
        raise
    finally:
        finished.set()
        watcher.join()
