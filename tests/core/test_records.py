import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from engine.core.records import Conflict, Record, Records
from engine.errors import InputError


@pytest.fixture
def records(tmp_path):
    return Records(tmp_path / "records.sqlite", "first")


def test_history_keeps_every_revision_with_who_wrote_it(records):
    records.append("decision", "P1", {"status": "reviewing"}, after=0)
    Records(records.path, "second").append("decision", "P1", {"status": "escalated"}, after=1)
    history = [(r.revision, r.actor, r.body["status"]) for r in records.history("decision", "P1")]
    assert history == [(1, "first", "reviewing"), (2, "second", "escalated")]
    assert records.latest("decision")["P1"].revision == 2


def test_of_many_who_write_after_the_same_revision_one_wins(records):
    def write(number):
        try:
            records.append("decision", "P1", {"number": number}, after=0)
        except Conflict:
            return False
        return True

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(write, range(8))) == 1
    assert len(records.history("decision")) == 1


def test_records_merge_in_time_order_and_only_once(records, tmp_path):
    records.append("decision", "P1", {"status": "reviewing"})
    other = Records(tmp_path / "other.sqlite", "second")
    other.append("decision", "P1", {"status": "escalated"})
    assert [other.merge(records.everything()) for _ in range(2)] == [1, 0]
    assert [r.body["status"] for r in other.history("decision", "P1")] == ["reviewing", "escalated"]


def test_a_clock_that_runs_behind_loses_no_revision(records):
    records.merge([Record("decision", "P1", 1, "2999-01-01T00:00:00.000000+00:00", "first", None, {"open": True})])
    for is_open in (False, True):
        records.append("decision", "P1", {"open": is_open})
    history = records.history("decision", "P1")
    assert [r.body["open"] for r in history] == [True, False, True] and len({r.stamp for r in history}) == 3


def test_deleting_a_dataset_spares_other_records(records):
    records.of("abc").append("sample", "S1", {"ids": ["BENEFICIARY-1"]})
    records.append("decision", "P1", {})
    records.of("abc").delete()
    assert (records.latest("sample"), list(records.latest("decision"))) == ({}, ["P1"])
    assert b"BENEFICIARY-1" not in records.path.read_bytes()


def test_format_1_opens_and_a_newer_one_is_refused(records):
    shutil.copy(Path(__file__).parents[1] / "fixtures" / "records-1.sqlite", records.path)
    assert [r.body["status"] for r in records.history("decision", "P1")] == ["reviewing", "escalated"]
    with closing(sqlite3.connect(records.path)) as db:
        db.execute("pragma user_version = 3")
    with pytest.raises(InputError, match="newer ClaimScope"):
        records.history("decision")


WRITER = """
import itertools, sys
from engine.core.records import Records
for number in itertools.count():
    Records(sys.argv[1], "writer").append("decision", "P1", {"number": number}, after=number)
    print(number, flush=True)
"""


def test_a_kill_during_a_decision_loses_none_that_was_confirmed(records):
    with subprocess.Popen([sys.executable, "-c", WRITER, records.path], stdout=subprocess.PIPE) as writer:
        confirmed = [int(writer.stdout.readline()) for _ in range(20)]
        writer.kill()
    numbers = [record.body["number"] for record in records.history("decision")]
    assert numbers == list(range(len(numbers))) and len(numbers) >= len(confirmed)
    records.append("decision", "P1", {}, after=len(numbers))
