import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd
import pytest

from engine.core import codec
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.seals import SEAL
from engine.core.table import Table
from engine.errors import Cancelled
from engine.workspace import Workspace


@dataclass
class Source:
    workspace: Workspace
    id: str = "abc"
    version: str = "1"


@pytest.fixture
def squares():
    calls = []

    @analysis("Squaring")
    def squares(dataset, size, runner):
        calls.append(size)
        time.sleep(0.05)
        return Table(pd.DataFrame({"square": np.arange(size) ** 2}))

    return squares, calls


def test_every_kind_of_value_comes_back(tmp_path):
    frame = pd.DataFrame({"id": ["007", None], "paid": [1.5, np.nan]})
    plain = {("a", 1): [date(2020, 1, 2), None, frozenset({"x"})], "nested": {2: (1.5, True)}}
    arrays = [np.arange(6, dtype="float32").reshape(2, 3), np.arange(999), np.array(["a", "b"], dtype=object)]
    back = codec.read(codec.write([plain, frame, Table(frame), arrays], tmp_path), tmp_path)
    assert back[0] == plain
    pd.testing.assert_frame_equal(back[1], frame)
    assert back[2].where(id="007").paid.tolist() == [1.5]
    for found, expected in zip(back[3], arrays, strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)


def test_a_stored_file_cannot_name_a_foreign_class(tmp_path):
    with pytest.raises(TypeError, match="not a result"):
        codec.read({"dataclass": ["subprocess", "Popen", {}]}, tmp_path)


def test_results_are_kept_by_dataset_and_settings(workspace, squares):
    squares, calls = squares
    for source, size in [("a", 3), ("a", 3), ("a", 4), ("b", 3)]:
        assert squares(Source(workspace, source), size).frame().square.tolist() == [n * n for n in range(size)]
    assert calls == [3, 4, 3]


def test_many_who_ask_at_once_share_one_computation(workspace, squares):
    squares, calls = squares
    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(lambda _: len(squares(Source(workspace), 5)), range(6))) == {5}
    assert calls == [5]


@pytest.mark.parametrize("left", [0, 10])
@pytest.mark.parametrize("name", ["result.json", "0.parquet", SEAL])
def test_a_truncated_entry_is_recomputed(workspace, squares, name, left):
    squares, calls = squares
    squares(Source(workspace), 5)
    os.truncate(squares.entry(Source(workspace), 5) / name, left)
    assert squares(Source(workspace), 5).frame().square.sum() == 30
    assert calls == [5, 5]


def test_the_cache_may_be_deleted_at_any_time(workspace, squares):
    squares, _ = squares
    squares(Source(workspace), 5)
    shutil.rmtree(workspace.home / "cache")
    assert len(squares(Source(workspace), 5)) == 5


def test_eviction_drops_the_oldest_and_never_a_record(workspace, squares, monkeypatch):
    squares, _ = squares
    workspace.records.append("decision", "P1", {"status": "escalated"})
    squares(Source(workspace, "old"), 5)
    monkeypatch.setenv("CLAIMSCOPE_CACHE_GB", "0")
    assert len(squares(Source(workspace, "new"), 5)) == 5
    assert squares.peek(Source(workspace, "old"), 5) is None
    assert workspace.records.get("decision", "P1").body == {"status": "escalated"}


def test_a_cancelled_fit_stores_nothing(workspace, squares):
    squares, _ = squares
    runner = Runner()
    runner.cancelled.set()
    with pytest.raises(Cancelled):
        squares(Source(workspace), 5, runner)
    assert squares.peek(Source(workspace), 5) is None


SLOW_FIT = """
import time, types
from engine.core.cache import analysis
from engine.workspace import Workspace

@analysis("Fitting")
def fit(dataset, settings, runner):
    print("fitting", flush=True)
    time.sleep({seconds})
    return 42

print(fit(types.SimpleNamespace(workspace=Workspace.open(), id="a", version="1"), 0))
"""


def fitting(seconds):
    return subprocess.Popen([sys.executable, "-c", SLOW_FIT.format(seconds=seconds)], stdout=subprocess.PIPE, text=True)


def test_after_a_kill_during_a_fit_two_processes_share_the_next():
    with fitting(60) as killed:
        assert killed.stdout.readline() == "fitting\n"
        killed.kill()
    outputs = sorted(process.communicate()[0] for process in [fitting(0.5), fitting(0.5)])
    assert outputs == ["42\n", "fitting\n42\n"]
