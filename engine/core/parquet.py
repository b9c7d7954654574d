"""Writing Parquet. pyarrow does it in less than half the time that DuckDB takes."""

import uuid
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

ROW_GROUP = 100_000  # Small enough that a sorted file gives up one provider's rows in milliseconds.
GROUP_BYTES = 30_000_000  # Very wide rows are written before there are that many.

Rows: TypeAlias = pa.Table | pa.RecordBatch


def write_batches(
    path: Path,
    schema: pa.Schema,
    batches: Iterable[Rows],
    unique: Collection[str] = (),
    searched: Collection[str] | None = None,
) -> None:
    """One core encodes each row group while another makes the next. The file appears whole or not at all.

    Looking for repeats would treble the time of figures and `unique` columns. A column's range is recorded if it will
    be `searched`, as all are by default.
    """
    repeated = [field.name for field in schema if not pa.types.is_floating(field.type) and field.name not in unique]
    options = {"use_dictionary": repeated, "write_statistics": True if searched is None else list(searched)}
    partial = path.with_name(f".partial-{uuid.uuid4().hex}")
    try:
        with (
            pq.ParquetWriter(partial, schema, store_schema=False, **options) as writer,
            ThreadPoolExecutor(1) as thread,
        ):
            written = thread.submit(lambda: None)
            for rows in _gathered(batches):
                written.result()
                written = thread.submit(writer.write_table, rows, ROW_GROUP)
            written.result()
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _gathered(batches: Iterable[Rows]) -> Iterator[pa.Table]:
    """Small batches joined, since every query pays for each row group."""
    waiting: list[pa.Table] = []
    rows = size = 0
    for batch in batches:
        waiting.append(pa.table(batch))
        rows, size = rows + len(batch), size + batch.nbytes
        if rows >= ROW_GROUP // 2 or size >= GROUP_BYTES:
            yield pa.concat_tables(waiting)
            waiting, rows, size = [], 0, 0
    if rows:
        yield pa.concat_tables(waiting)
