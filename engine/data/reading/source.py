"""Any file as a Source: its headers, and its rows where DuckDB can query them."""

import shutil
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Container
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field, replace
from gzip import BadGzipFile
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from engine.core.table import connect, literal
from engine.data.reading import limits
from engine.data.reading.cells import Cells
from engine.data.reading.delimited import read_delimited
from engine.data.reading.footer import footer_of
from engine.data.reading.header import column_names, unnamed
from engine.data.reading.workbook import is_workbook, read_workbook
from engine.errors import InputError

BATCHES_IN_A_GROUP = 8


@dataclass(frozen=True)
class Sheet:
    """A file's headers, and what was learned in reading it."""

    name: str
    columns: dict[str, str]  # Header -> its column in SQL, such as c3
    rows: int
    typed: bool = False  # A user's Parquet file, kept as it came. Every other file is stored as text.
    semicolons: bool = False
    last_row: int | None = None  # Below it is a footer.
    ignored: dict[str, int] = field(default_factory=dict)  # The rows that are no data, by kind
    notes: tuple[str, ...] = ()

    @property
    def headers(self) -> list[str]:
        return list(self.columns)


@dataclass(frozen=True)
class Source(Sheet):
    data: Path | pa.Table = field(default=Path(), compare=False)

    def attach(self, db: DuckDBPyConnection, view: str) -> None:
        """Show the rows to `db` as a view of `columns` and source_row."""
        if isinstance(self.data, pa.Table):
            db.register(f"{view}_cells", self.data)
            rows = f"from {view}_cells"
        elif self.typed:
            rows = _typed_rows(self.data)
        else:
            rows = f"from read_parquet({literal(self.data)}, hive_partitioning = false)"
        footer = "" if self.last_row is None else f"where source_row <= {self.last_row:d}"
        db.execute(f"create or replace temp view {view} as {rows} {footer}")


def _typed_rows(path: Path) -> str:
    """NaN becomes NULL at once: Parquet's statistics leave it out, and DuckDB simplifies queries by them."""
    floats = {f"c{position}": pa.types.is_floating(kind) for position, kind in enumerate(pq.read_schema(path).types)}
    cells = ", ".join(f"if(isnan({c}), null, {c}) as {c}" if floating else c for c, floating in floats.items())
    return f"""select {cells}, file_row_number + 1 as source_row
        from read_parquet({literal(path)}, hive_partitioning = false) as stored({", ".join(floats)})"""


def check_file(path: Path) -> None:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if not path.stat().st_size:
        raise InputError(f"{path.name} is empty.")
    limits.check_size(path.name, path.stat().st_size)


def read_source(
    path: Path,
    known: Container[str],
    target: Path | None = None,
    on_progress: Callable[[float], None] = lambda fraction: None,
) -> Source:
    """Read a file into the Parquet file `target`, or into memory. `known` holds the keys of the headers to expect."""
    check_file(path)
    with path.open("rb") as file:
        magic = file.read(4)
    try:
        if magic == b"PAR1":
            source = _parquet(path, target)
        else:
            cells = read_workbook(path, known) if is_workbook(path, magic) else read_delimited(path, known, on_progress)
            with closing(cells.batches):
                source = _trimmed(_stored(cells, target), target)
    except (zipfile.BadZipFile, BadGzipFile, zlib.error, EOFError, pa.ArrowInvalid):
        raise InputError(f"{path.name} is damaged or cut off. Copy or download it again.") from None
    except NotImplementedError:
        raise InputError(f"{path.name} is packed by a method that ClaimScope cannot undo. Unpack it first.") from None
    if not source.rows:
        raise InputError(f"{path.name} is empty, or is no table: it has no rows below its first.")
    return source


def _parquet(path: Path, target: Path | None) -> Source:
    names = pq.read_schema(path).names
    limits.check_columns(path.name, len(names))
    columns = {
        name: f"c{position}" for position, name in enumerate(column_names(names)) if not name.startswith("__index_")
    }
    data = Path(shutil.copyfile(path, target)) if target else path
    return Source(path.name, columns, pq.read_metadata(data).num_rows, typed=True, data=data)


def _stored(cells: Cells, target: Path | None) -> Source:
    data: Path | pa.Table
    if target:
        _write(cells, target)
        data, rows = target, pq.read_metadata(target).num_rows
    else:
        data = pa.concat_tables([cells.schema.empty_table(), *cells.data()])
        rows = len(data)
    columns = {name: f"c{position}" for position, name in enumerate(cells.headers)}
    ignored = dict(+cells.ignored)
    return Source(cells.name, columns, rows, False, cells.semicolons, None, ignored, cells.notes, data)


def _write(cells: Cells, target: Path) -> None:
    """One core writes each row group while another parses the next."""
    batches = cells.data()
    with (
        pq.ParquetWriter(
            target, cells.schema, write_statistics=["source_row"], use_dictionary=cells.schema.names[:-1]
        ) as writer,
        ThreadPoolExecutor(1) as thread,
    ):
        written = thread.submit(lambda: None)
        while group := list(islice(batches, BATCHES_IN_A_GROUP)):
            written.result()
            written = thread.submit(writer.write_table, pa.concat_tables(group))
        written.result()


def _trimmed(source: Source, target: Path | None) -> Source:
    """Without the columns that have neither name nor values, and without the notes and totals at the foot."""
    with connect(target.parent if target else None) as db:
        source.attach(db, "cells")
        columns = {
            name: column
            for position, (name, column) in enumerate(source.columns.items())
            if name != unnamed(position) or db.execute(f"from cells where trim({column}) <> '' limit 1").fetchall()
        }
        footer = footer_of(db, "cells", list(columns.values()))
    return replace(
        source,
        columns=columns,
        rows=source.rows - len(footer),
        last_row=min(footer) - 1 if footer else None,
        ignored=dict(Counter(source.ignored) + Counter(footer.values())),
    )
