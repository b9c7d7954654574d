"""SAS and Stata files, read by pyreadstat a chunk at a time, as text."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyreadstat

from engine.core.words import listing
from engine.data.reading import limits
from engine.data.reading.cells import Cells, text_schema
from engine.data.reading.formats import damaged
from engine.data.reading.header import column_names
from engine.errors import InputError

READERS: dict[str, Callable[..., Any]] = {
    "sas7bdat": pyreadstat.read_sas7bdat,
    "xport": pyreadstat.read_xport,
    "dta": pyreadstat.read_dta,
}
FAILURES = (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError)
CHUNK_CELLS = 8_000_000  # Each chunk seeks from the file's start, so they are as large as memory allows.
BATCH_ROWS = 20_000
XPORT_RECORD_BYTES = 80


def read_statistical(path: Path, kind: str, on_progress: Callable[[float], None]) -> Cells:
    read = READERS[kind]
    if kind == "xport" and path.stat().st_size % XPORT_RECORD_BYTES:  # It does not say how many rows it has.
        raise damaged(path.name)
    try:
        _, about = read(path, metadataonly=True, output_format="dict")
    except FAILURES:
        raise _unreadable(path.name) from None
    names = about.column_names
    limits.check_columns(path.name, len(names))
    labels = {name: found for name, found in about.variable_value_labels.items() if _is_encoded(found)}

    def text(name: str, values: list) -> pa.Array:
        if name in labels:
            values = [None if value is None else str(labels[name].get(value, value)) for value in values]
        return _text(pa.array(values, from_pandas=True), about.readstat_variable_types[name])

    def batches() -> Generator[pa.Table, None, None]:
        rows, size = 0, CHUNK_CELLS // len(names)
        try:
            for chunk, _ in pyreadstat.read_file_in_chunks(read, path, size, output_format="dict"):
                table = pa.table([text(name, chunk.pop(name)) for name in names], schema=text_schema(len(names)))
                rows += len(table)
                on_progress(rows / (about.number_rows or 2 * rows))
                yield from (table.slice(start, BATCH_ROWS) for start in range(0, len(table), BATCH_ROWS))
        except FAILURES:
            raise _unreadable(path.name) from None
        if rows < (about.number_rows or 0):
            raise damaged(path.name)

    notes = (f"{path.name}: read the value labels of {listing(labels)}, and not their numbers.",) if labels else ()
    return Cells(path.name, column_names(names), 0, batches(), notes=notes)


def _is_encoded(labels: dict) -> bool:
    """Stata's `encode` numbers a column's texts from 1. Any other labels only describe codes."""
    return set(labels) == set(range(1, len(labels) + 1))


def _text(values: pa.Array, stored_as: str) -> pa.Array:
    if not pa.types.is_floating(values.type):
        return values.cast(pa.string()).fill_null("")
    is_single = stored_as == "float"
    exact = pc.less(pc.abs(values), 2**24 if is_single else 2**53)
    if not pc.all(exact, min_count=0).as_py():
        # An id this large has lost digits. Written as a spreadsheet would, it is refused for that.
        shown = [None if value is None else f"{value:.{6 if is_single else 14}e}" for value in values.to_pylist()]
        return pc.if_else(exact, _text(pc.if_else(exact, values, 0), stored_as), shown).fill_null("")
    # A float's own digits, not those of the nearest double: 12.34 and not 12.340000152.
    figures = (values.cast(pa.float32()) if is_single else values).cast(pa.string())
    integers = pc.floor(values).cast(pa.int64()).cast(pa.string())
    return pc.if_else(pc.equal(values, pc.floor(values)), integers, figures).fill_null("")


def _unreadable(name: str) -> InputError:
    return InputError(
        f"{name} is a SAS or Stata file that cannot be read: it is damaged or cut off, encrypted, or made by "
        "PROC CPORT. Copy it again, or export it as CSV."
    )
