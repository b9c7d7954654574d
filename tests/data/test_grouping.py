import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from engine.core.parquet import ROW_GROUP, write_batches
from engine.core.runner import Runner
from engine.core.table import batches_of, connect, write_parquet
from engine.data import grouping, line_files
from engine.data.progress import watched
from engine.errors import Cancelled


def lines(rows, seed):
    random = np.random.default_rng(seed)
    ids = pd.Series(random.integers(rows // 10, size=rows)).astype("str")
    return pd.DataFrame(
        {
            "provider_id": ids.mask(random.random(rows) < 0.01),
            "claim_id": pd.Series(random.permutation(rows)).astype("str"),
            "code": pd.Series(random.choice(["99213", "J0135", None], rows), dtype="str"),
            "unreadable": pd.Series([None] * rows, dtype="str"),
            "paid": random.random(rows),
            "line_id": random.permutation(rows),
        }
    )


def written(frame, path, batch_rows):
    types = {"paid": pa.float64(), "line_id": pa.int64()}
    table = pa.table(frame).cast(pa.schema({name: types.get(name, pa.string()) for name in frame}))
    batches = grouping.by_provider(table.to_reader(batch_rows))
    write_batches(path, batches.schema, batches)
    return pq.read_table(path).to_pandas()


def in_order(frame):
    return frame.sort_values(["provider_id", "line_id"], ignore_index=True)


@pytest.mark.parametrize("rows", [10, 130_000])
def test_lines_are_stored_by_provider_and_then_as_they_came(tmp_path, rows):
    given = lines(rows, seed=rows)
    pd.testing.assert_frame_equal(written(given, tmp_path / "lines.parquet", 7000), in_order(given))


def test_lines_that_outgrow_memory_are_sorted_a_run_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr(grouping, "RUN_BYTES", 1)
    given = lines(2500, seed=1)
    runs = pd.concat([in_order(given[start : start + 1000]) for start in (0, 1000, 2000)], ignore_index=True)
    pd.testing.assert_frame_equal(written(given, tmp_path / "lines.parquet", 1000), runs)


def test_a_file_that_starts_in_order_loses_no_line_further_down(tmp_path):
    given = pd.concat([in_order(lines(20_000, seed=2)), lines(500, seed=3)], ignore_index=True)
    pd.testing.assert_frame_equal(written(given, tmp_path / "lines.parquet", 15_000), given)


def test_small_batches_become_large_row_groups(tmp_path):
    numbers = pa.table({"n": np.arange(ROW_GROUP + 7)})
    write_batches(tmp_path / "n.parquet", numbers.schema, numbers.to_batches(1000))
    assert pq.read_table(tmp_path / "n.parquet").equals(numbers)
    assert pq.read_metadata(tmp_path / "n.parquet").num_row_groups == 3


def test_a_failed_write_leaves_no_file(tmp_path):
    def batches():
        yield pa.table({"n": np.arange(ROW_GROUP)})
        raise OSError

    with pytest.raises(OSError):
        write_batches(tmp_path / "n.parquet", pa.schema({"n": pa.int64()}), batches())
    assert not [path for path in tmp_path.iterdir() if path.is_file()]


def test_stopping_while_rows_are_written_is_no_fault(tmp_path):
    runner = Runner()
    with connect() as db, pytest.raises(Cancelled), watched(db, runner, "Writing"):
        runner.cancelled.set()
        write_parquet(db, "select 0 from range(100000000000)", tmp_path / "endless.parquet")


def test_a_query_that_fails_midway_is_our_fault_and_quotes_nothing(cli, tmp_path, monkeypatch):
    def failing(db, _):
        return batches_of(db, "select if(range < 900000, '1', 'PATIENT-7')::int as provider_id from range(1000000)")

    monkeypatch.setattr(line_files, "batches_of", failing)
    monkeypatch.setattr(line_files, "by_provider", lambda lines: lines)
    (tmp_path / "claims.csv").write_text("provider_id,paid\nP1,10\n")
    outcome = cli("inspect", tmp_path / "claims.csv")
    assert outcome.status == 1 and "fault of its own" in outcome.err and "PATIENT" not in outcome.err
