"""Any file as a Source: its headers, and its rows where DuckDB can query them."""

import shutil
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Container, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from gzip import BadGzipFile
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from engine.core.parquet import write_batches
from engine.core.table import connect, literal
from engine.core.words import listing, plural
from engine.data.reading import limits
from engine.data.reading.cells import Cells
from engine.data.reading.delimited import read_delimited
from engine.data.reading.footer import footer_of
from engine.data.reading.formats import Format, NotATable, damaged, format_of
from engine.data.reading.header import column_names, unnamed
from engine.data.reading.packing import unpack, unread_members
from engine.data.reading.sums import sums_in
from engine.data.reading.workbook import open_workbook
from engine.errors import InputError

MOST_NAMED = 20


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
    sums: tuple[int, ...] = ()  # The rows that only add up others
    sheet: str = ""  # Its title, in a workbook

    @property
    def headers(self) -> list[str]:
        return list(self.columns)


@dataclass(frozen=True)
class Source(Sheet):
    data: Path | pa.Table = field(default=Path(), compare=False, repr=False)
    checksum: int = 0  # Of kept cells. One file gives others where a later release reads it afresh.

    def attach(self, db: DuckDBPyConnection, view: str) -> None:
        """Show the rows to `db` as a view of `columns` and source_row."""
        if isinstance(self.data, pa.Table):
            db.register(f"{view}_cells", self.data)
            rows = f"from {view}_cells"
        elif self.typed:
            rows = _typed_rows(self.data)
        else:
            rows = f"from read_parquet({literal(self.data)}, hive_partitioning = false)"
        footer = "true" if self.last_row is None else f"source_row <= {self.last_row:d}"
        sums = f"and source_row not in (select unnest({list(self.sums)}))" if self.sums else ""
        db.execute(f"create or replace temp view {view} as from ({rows}) where {footer} {sums}")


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
    with _explained(path.name), _opened(path, target) as (file, kind):
        if kind == "parquet":
            source = _parquet(file, target)
        else:
            cells = _cells(file, kind, known, on_progress)
            source = _table(cells, target)
        if format_of(path) == "packed":
            source = replace(source, notes=source.notes + unread_members(path))
    if not source.rows:
        raise InputError(f"{path.name} is empty, or is no table: it has no rows below its first.")
    return source


def read_sheets(path: Path, known: Container[str]) -> list[Source]:
    """Each visible sheet of a workbook that holds a table, in memory. Any other file gives its one table."""
    check_file(path)
    sources = []
    with _explained(path.name), _opened(path, None) as (file, kind):
        if kind == "workbook":
            book = open_workbook(file)
            for title in book.sheets:
                with suppress(NotATable):
                    sources.append(_table(book.cells(title, known), None))
    return [source for source in sources if source.rows] or [read_source(path, known)]


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, BadGzipFile, zlib.error, EOFError, pa.ArrowInvalid):
        raise damaged(name) from None
    except NotImplementedError:
        raise InputError(f"{name} is packed by a method that ClaimScope cannot undo. Unpack it first.") from None


@contextmanager
def _opened(path: Path, target: Path | None) -> Iterator[tuple[Path, Format]]:
    """The file to read and its format: the file itself, or the binary table that is packed in it."""
    if (kind := format_of(path)) != "packed":
        yield path, kind
        return
    with TemporaryDirectory(dir=target.parent if target else None) as folder:
        inner = unpack(path, Path(folder))
        yield (inner, format_of(inner)) if inner else (path, "text")


def _cells(path: Path, kind: Format, known: Container[str], on_progress: Callable[[float], None]) -> Cells:
    if kind == "text":
        return read_delimited(path, known, on_progress)
    if kind == "workbook":
        return open_workbook(path).table(known)
    from engine.data.reading.statistical import read_statistical  # pyreadstat is slow to import.

    return read_statistical(path, kind, on_progress)


def _table(cells: Cells, target: Path | None) -> Source:
    with closing(cells.batches):
        return _trimmed(_stored(cells, target), target)


def _parquet(path: Path, target: Path | None) -> Source:
    try:
        # Every page is read now, or a damaged one would stop some later query, far from its cause.
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            names, rows = file.schema_arrow.names, sum(len(batch) for batch in file.iter_batches())
            if rows != file.metadata.num_rows:
                raise damaged(path.name)
    except (OSError, UnicodeError, pa.ArrowException):
        raise damaged(path.name) from None
    limits.check_columns(path.name, len(names))
    columns = {
        name: f"c{position}" for position, name in enumerate(column_names(names)) if not name.startswith("__index_")
    }
    if target:
        return Source(path.name, columns, rows, typed=True, data=Path(shutil.copyfile(path, target)))
    with connect() as db:  # The file may be a temporary one.
        return Source(path.name, columns, rows, typed=True, data=db.sql(_typed_rows(path)).to_arrow_table())


def _stored(cells: Cells, target: Path | None) -> Source:
    data: Path | pa.Table
    if target:
        write_batches(target, cells.schema, cells.data(), unique=["source_row"], searched=["source_row"])
        data, rows = target, pq.read_metadata(target).num_rows
    else:
        data = pa.concat_tables([cells.schema.empty_table(), *cells.data()])
        rows = len(data)
    columns = {name: f"c{position}" for position, name in enumerate(cells.headers)}
    ignored = dict(+cells.ignored)
    return Source(
        cells.name,
        columns,
        rows,
        semicolons=cells.semicolons,
        ignored=ignored,
        notes=cells.notes,
        sheet=cells.sheet,
        data=data,
    )


def _trimmed(source: Source, target: Path | None) -> Source:
    """Without the columns that have neither name nor values, the sums, and the notes at the foot."""
    with connect(target.parent if target else None) as db:
        source.attach(db, "cells")
        columns = {
            name: column
            for position, (name, column) in enumerate(source.columns.items())
            if name != unnamed(position) or db.execute(f"from cells where trim({column}) <> '' limit 1").fetchall()
        }
        sums = sums_in(db, "cells", list(columns.values()), source.rows)
        source = replace(source, sums=tuple(sums))
        source.attach(db, "cells")
        footer = footer_of(db, "cells", list(columns.values()))
    where = listing([*sums[:MOST_NAMED], "more"] if len(sums) > MOST_NAMED else sums)
    notes = (f"{source.name}: passed over {plural(len(sums), 'row')} of unlabelled sums, at row {where}.",)
    return replace(
        source,
        columns=columns,
        rows=source.rows - len(footer) - len(sums),
        notes=source.notes + notes if sums else source.notes,
        last_row=min(footer) - 1 if footer else None,
        ignored=dict(Counter(source.ignored) + Counter(footer.values())),
    )
