"""A table in memory or in a Parquet file, queried the same way, and the one place that opens DuckDB."""

import hashlib
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from engine.core.parquet import ROW_GROUP, write_batches
from engine.core.seals import stamp_of

MEMORY_LIMIT = "3GB"  # Past this DuckDB spills, so memory does not follow the number of lines.
SMALL_BYTES = 2_000_000  # A query over less than this has nothing to spill, and leaves no memory to give back.
MOST_REMEMBERED_CELLS = 200_000  # In one result
LARGE_BYTES = 200_000_000  # Under this, opening a database for each query costs more than its memory is worth.


def connect(spill: Path | None = None) -> duckdb.DuckDBPyConnection:
    """A database that never goes to the network, keeps no file's content, and spills only inside `spill`."""
    config: dict = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    config["enable_external_file_cache"] = config["python_enable_replacements"] = False
    config["temp_directory"] = str(spill / f".spill-{uuid.uuid4().hex}") if spill else ""
    if spill:
        config["memory_limit"] = MEMORY_LIMIT
    return _quiet(duckdb.connect(config=config))


# Opening a database costs several times what a page's query does.
_kept = lru_cache(maxsize=16)(connect)


def _cursor(spill: Path | None) -> duckdb.DuckDBPyConnection:
    return _quiet(_kept(spill).cursor())


def _quiet(db: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    return db.execute("set enable_progress_bar = false")


def quote(name: str) -> str:
    """A column's name as SQL, whatever characters it holds."""
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    """Text as SQL, for the places that take no parameter."""
    return "'" + str(value).replace("'", "''") + "'"


def exact_sum(amount: str, places: int = 6) -> str:
    """A sum of decimals, which is the same whatever the order of the rows."""
    return f"sum(({amount})::decimal(18, {places}))"


def total(amount: str) -> str:
    """`exact_sum` as a float."""
    return f"{exact_sum(amount)}::double"


def batches_of(db: duckdb.DuckDBPyConnection, sql: str, values: Sequence[object] = ()) -> pa.RecordBatchReader:
    """The result of `sql`, a row group at a time."""
    return db.sql(sql, params=values).to_arrow_reader(ROW_GROUP)


def write_parquet(db: duckdb.DuckDBPyConnection, sql: str, path: Path, values: Sequence[object] = ()) -> None:
    """Stream the result of `sql` to a Parquet file, which appears whole or not at all."""
    batches = batches_of(db, sql, values)
    write_batches(path, batches.schema, batches)


@dataclass(frozen=True, eq=False)
class Table:
    """Rows that may be too many to load. In SQL this table is `t`, and others go by their keyword."""

    source: pd.DataFrame | pa.Table | Path | tuple[Path, ...]  # Of several files, the first has every column.

    @classmethod
    def collect(cls, schema: pa.Schema, parts: Iterable[pa.Table], path: Path | None) -> "Table":
        """These parts as one table: in memory, or written to `path` as they come."""
        if path is None:
            return cls(pa.concat_tables([schema.empty_table(), *parts]))
        write_batches(path, schema, parts)
        return cls(path)

    def __len__(self) -> int:
        if isinstance(self.source, Path | tuple):
            return sum(pq.read_metadata(file).num_rows for file in self.files)
        return len(self.source)

    @property
    def files(self) -> tuple[Path, ...]:
        """A table in memory has none."""
        if isinstance(self.source, Path):
            return (self.source,)
        return self.source if isinstance(self.source, tuple) else ()

    @property
    def columns(self) -> list[str]:
        if isinstance(self.source, Path | tuple):
            return pq.read_schema(self.files[0]).names
        return list(self.source.column_names if isinstance(self.source, pa.Table) else self.source.columns)

    def attach(self, db: duckdb.DuckDBPyConnection, name: str) -> None:
        """Show the rows to `db` as a view."""
        if isinstance(self.source, Path | tuple):
            paths = [str(file) for file in self.files]
            db.register(name, db.read_parquet(paths, hive_partitioning=False, union_by_name=len(paths) > 1))
        else:
            db.register(name, _as_arrow(self.source))

    def frame(self) -> pd.DataFrame:
        """Every row."""
        return self.query("from t")

    def where(self, **equal: object) -> pd.DataFrame:
        """The rows whose columns hold these values; None matches a missing value."""
        tests = [f"{quote(name)} {'is null' if value is None else '= ?'}" for name, value in equal.items()]
        values = [value for value in equal.values() if value is not None]
        return self.query(f"from t where {' and '.join(tests)}", values)

    def query(self, sql: str, values: Sequence[object] = (), **others: "Table | pd.DataFrame") -> pd.DataFrame:
        """The result of `sql`. Users' values go in `values`, never in the text."""
        with self._connected(_cursor, others) as db:
            return db.execute(sql, values).df()

    def remembered(self, sql: str, values: Sequence[object] = (), **others: "Table | pd.DataFrame") -> pd.DataFrame:
        """`query` for what a page asks again on every click. The process keeps its last short results."""
        tables = {name: _identity(_queryable(table)) for name, table in {"t": self, **others}.items()}
        kept = _place_for(repr([sql, list(values), tables]))
        rows = kept[0] if kept else self.query(sql, values, **others)
        if not kept and rows.size <= MOST_REMEMBERED_CELLS:
            kept.append(rows)
        return rows.copy(deep=False)  # pandas copies on writing.

    def arrow(self, sql: str, values: Sequence[object] = (), **others: "Table | pd.DataFrame") -> pa.Table:
        """`query` for large results: text stays in Arrow buffers."""
        with self._connected(connect, others) as db:
            return db.sql(sql, params=values).to_arrow_table()

    def batches(
        self, sql: str, values: Sequence[object] = (), **others: "Table | pd.DataFrame"
    ) -> Iterator[pa.RecordBatch]:
        """`query` for results that are used a piece at a time."""
        with self._connected(connect, others) as db:
            yield from batches_of(db, sql, values)

    def save(self, path: Path) -> None:
        if isinstance(self.source, Path):
            shutil.copyfile(self.source, path)
        elif isinstance(self.source, tuple):
            self.save_query(path, "from t")
        else:
            rows = _as_arrow(self.source)
            write_batches(path, rows.schema, [rows])

    def save_query(
        self, path: Path, sql: str, values: Sequence[object] = (), **others: "Table | pd.DataFrame"
    ) -> "Table":
        """`query` for results that may not fit in memory."""
        with self._connected(connect, others, path.parent) as db:
            write_parquet(db, sql, path, values)
        return Table(path)

    @contextmanager
    def _connected(
        self,
        open_: Callable[[Path | None], duckdb.DuckDBPyConnection],
        others: dict[str, "Table | pd.DataFrame"],
        spill: Path | None = None,
    ) -> Iterator[duckdb.DuckDBPyConnection]:
        tables = {name: _queryable(table) for name, table in {"t": self, **others}.items()}
        size = sum(map(_bytes, tables.values()))
        if size < LARGE_BYTES and not spill:
            open_ = _cursor
        # A stored table's own folder is private, so its spill files are too.
        spill = spill or next((file.parent for table in tables.values() for file in table.files), None)
        with _cursor(None) if size < SMALL_BYTES else open_(spill) as db:
            for name, table in tables.items():
                table.attach(db, name)
            yield db


@lru_cache(maxsize=128)
def _place_for(question: str) -> list[pd.DataFrame]:
    return []


def _identity(table: Table) -> object:
    """Differs wherever the rows may."""
    if not isinstance(table.source, pa.Table):
        return [stamp_of(file) for file in table.files]
    with pa.ipc.new_stream(content := pa.BufferOutputStream(), table.source.schema) as stream:
        stream.write_table(table.source)
    return hashlib.sha256(content.getvalue()).hexdigest()


def _queryable(table: Table | pd.DataFrame) -> Table:
    source = table.source if isinstance(table, Table) else table
    return Table(_as_arrow(source) if isinstance(source, pd.DataFrame) else source)


def _bytes(table: Table) -> int:
    return table.source.nbytes if isinstance(table.source, pa.Table) else sum(f.stat().st_size for f in table.files)


def _as_arrow(source: pd.DataFrame | pa.Table) -> pa.Table:
    return source if isinstance(source, pa.Table) else pa.Table.from_pandas(source, preserve_index=False)
