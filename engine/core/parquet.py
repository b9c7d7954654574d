"""Writing Parquet. pyarrow does it in less than half the time that DuckDB takes."""

import uuid
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

ROW_GROUP = 100_000  # Small enough that a sorted file gives up one provider's rows in milliseconds.

Rows = pa.Table | pa.RecordBatch


@contextmanager
def parquet_writer(
    path: Path, schema: pa.Schema, unique: Collection[str] = (), searched: Collection[str] | None = None
) -> Iterator[Callable[[Rows], None]]:
    """Gives a function that adds rows, which another core encodes while the caller makes the next.

    The file appears whole or not at all. Looking for repeats would treble the time of figures and `unique` columns.
    A column's range is recorded if it will be `searched`, as all are by default.
    """
    repeated = [field.name for field in schema if not pa.types.is_floating(field.type) and field.name not in unique]
    partial = path.with_name(f".partial-{uuid.uuid4().hex}")
    statistics = True if searched is None else list(searched)
    try:
        writer = pq.ParquetWriter(
            partial, schema, use_dictionary=repeated, write_statistics=statistics, store_schema=False
        )
        with writer, ThreadPoolExecutor(1) as thread:
            written = thread.submit(lambda: None)

            def write(rows: Rows) -> None:
                nonlocal written
                written.result()
                written = thread.submit(writer.write, rows, ROW_GROUP)

            yield write
            written.result()
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_batches(
    path: Path,
    schema: pa.Schema,
    batches: Iterable[Rows],
    unique: Collection[str] = (),
    searched: Collection[str] | None = None,
) -> None:
    with parquet_writer(path, schema, unique, searched) as write:
        for rows in batches:
            write(rows)
