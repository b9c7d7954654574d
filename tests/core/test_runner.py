import time

import pytest

from engine.core.jobs import Jobs
from engine.core.runner import Runner, read_ahead, task_seed
from engine.errors import Cancelled, InputError


def test_results_keep_the_order_of_the_items_and_progress_reaches_the_end():
    seen = []
    runner = Runner(slots=3, on_progress=lambda label, fraction: seen.append(fraction))
    assert runner.map(lambda n: time.sleep(0.01 * (5 - n)) or n, range(6), "Waiting") == list(range(6))
    assert seen == sorted(seen) and seen[-1] == 1


def test_a_cancelled_map_starts_no_more_tasks():
    runner, started = Runner(slots=1), []
    with pytest.raises(Cancelled):
        runner.map(lambda n: started.append(n) or runner.cancelled.set(), range(100), "Stopping")
    assert len(started) <= 2


def test_seeds_follow_the_key():
    assert task_seed(1, "chain", 2) == task_seed(1, "chain", 2)
    assert len({task_seed(1, "chain", 2), task_seed(1, "chain", 3), task_seed(2, "chain", 2)}) == 3


def test_a_job_is_shared_and_can_be_cancelled():
    def endless(runner):
        while True:
            runner.report("Working", 0.5)
            time.sleep(0.001)

    jobs = Jobs()
    job = jobs.start("key", "Starting", endless)
    assert jobs.start("key", "Starting", endless) is job
    job.cancel()
    assert job.finished.wait(10) and job.failure == "Stopped before it finished."


@pytest.mark.parametrize(
    ("error", "message"),
    [(InputError("No paid column."), "No paid column."), (KeyError("BENEFICIARY-1"), "fault of its own (KeyError)")],
)
def test_a_failed_job_says_why_and_quotes_no_data(error, message, caplog, monkeypatch):
    def fail(runner):
        raise error

    monkeypatch.delenv("CLAIMSCOPE_DEBUG", raising=False)
    job = Jobs().start("key", "Starting", fail)
    assert job.finished.wait(10) and message in job.failure
    assert "BENEFICIARY-1" not in job.failure + caplog.text


def test_reading_ahead_keeps_the_order_passes_on_errors_and_closes_what_it_read():
    closed = []

    def numbers():
        try:
            yield from range(5)
            raise ValueError
        finally:
            closed.append(True)

    seen = []
    with pytest.raises(ValueError):
        for number in read_ahead(numbers()):
            seen.append(number)
    assert seen == [0, 1, 2, 3, 4]

    abandoned = read_ahead(numbers())
    next(abandoned)
    abandoned.close()
    assert closed == [True, True]
