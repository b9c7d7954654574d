"""Putting each provider's lines together, in bounded memory and far less time than DuckDB's sort takes."""

from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from itertools import chain, repeat

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.core.parquet import ROW_GROUP
from engine.core.runner import CORES

RUN_BYTES = 700_000_000  # About five million claim lines. Fetching a provider's lines reads a row group of each run.
TELLING_ROWS = 10_000
SHARED_DICTIONARY = ROW_GROUP // 20  # A dictionary is stored in every row group, so a longer one is cut down for each.


def by_provider(lines: pa.RecordBatchReader) -> pa.RecordBatchReader:
    """The same lines, in runs that are each sorted by provider and then as they came in the files."""
    if (first := next(lines, None)) is None:
        return lines
    batches = chain([first], lines)
    if _is_sorted(first):
        return pa.RecordBatchReader.from_batches(lines.schema, batches)
    return pa.RecordBatchReader.from_batches(_encoded(first[:0]).schema, _in_runs(map(_encoded, batches)))


def _is_sorted(lines: pa.RecordBatch) -> bool:
    """Whether a large file starts in the order of its providers, as CMS's do. It is then left as it is."""
    ids = lines["provider_id"]
    return len(ids) >= TELLING_ROWS and pc.all(pc.less_equal(ids[:-1], ids[1:])).as_py()


def _encoded(lines: pa.RecordBatch) -> pa.RecordBatch:
    """With a dictionary for each column of text, which makes it small, and quick to move and to write."""
    columns = [column.dictionary_encode() if pa.types.is_string(column.type) else column for column in lines.columns]
    return pa.record_batch(columns, lines.column_names)


def _in_runs(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    with ThreadPoolExecutor(CORES) as threads:
        while pieces := _next_run(batches):
            yield from _sorted(pieces, threads)


def _sorted(pieces: dict[str, list[pa.Array]], threads: Executor) -> Iterator[pa.RecordBatch]:
    """Empties `pieces` as it goes, so that no column is held twice."""
    names = list(pieces)
    columns = list(threads.map(lambda name: pa.concat_arrays(pieces.pop(name)), names))
    run = pa.record_batch(columns, names)
    as_in_files = np.argsort(run["line_id"].to_numpy(), kind="stable")
    order = as_in_files[pc.sort_indices(run["provider_id"].take(as_in_files))]
    for start in range(0, len(order), ROW_GROUP):
        rows = repeat(order[start : start + ROW_GROUP])
        yield pa.record_batch(list(threads.map(_taken, columns, rows)), names)


def _next_run(batches: Iterator[pa.RecordBatch]) -> dict[str, list[pa.Array]]:
    """Each column in pieces."""
    pieces: dict[str, list[pa.Array]] = {}
    size = 0
    while size < RUN_BYTES and (batch := next(batches, None)) is not None:
        size += batch.nbytes
        for name in batch.column_names:
            pieces.setdefault(name, []).append(batch[name])
    return pieces


def _taken(whole: pa.Array, rows: np.ndarray) -> pa.Array:
    column = whole.take(rows)
    if not pa.types.is_dictionary(column.type) or len(column.dictionary) <= SHARED_DICTIONARY:
        return column
    used = column.indices.dictionary_encode()
    return pa.DictionaryArray.from_arrays(used.indices, column.dictionary.take(used.dictionary), safe=False)
