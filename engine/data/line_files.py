"""Lines on disk: grouped by provider, in one or more parts, and without the columns that hold nothing.

A file with every column and no rows is read first, so that the others' absent columns are blank. Writing those would
take as long as writing all the rest of a narrow file.
"""

from collections.abc import Collection, Iterable
from pathlib import Path

import pyarrow.parquet as pq
from duckdb import DuckDBPyConnection

from engine.core.parquet import write_batches
from engine.core.table import Table, batches_of, write_parquet
from engine.data.grouping import by_provider
from engine.data.roles import ROLES, sql_type

HEADER = "columns.parquet"
ORIGIN = {
    "claim_total": "boolean",
    "source_file": "varchar",
    "source_row": "bigint",
    "line_id": "bigint",
    "unreadable": "varchar",
}


def write_header(db: DuckDBPyConnection, folder: Path) -> None:
    types = {role: sql_type(role) for role in ROLES} | ORIGIN
    blanks = ", ".join(f"null::{kind} as {column}" for column, kind in types.items())
    write_parquet(db, f"select {blanks} limit 0", folder / HEADER)


def write_lines(db: DuckDBPyConnection, lines: str, used: Collection[str], path: Path) -> None:
    """`used` names the roles that may hold a value."""
    columns = ", ".join([*(role for role in ROLES if role in used or role == "provider_id"), *ORIGIN])
    batches = by_provider(batches_of(db, f"select {columns} from ({lines})"))
    write_batches(path, batches.schema, batches, unique=("line_id", "source_row"))


def final_part(folder: Path, number: int) -> Path:
    return folder / f"lines-{number:02}.parquet"


def lines_in(folder: Path, parts: Iterable[Path] | None = None) -> Table:
    """A version's final lines, or those of the `parts` given."""
    return Table((folder / HEADER, *(parts or sorted(folder.glob("lines-*.parquet")))))


def filled_roles(lines: Table) -> list[str]:
    """Those that hold any value."""
    files = map(pq.read_metadata, lines.files)
    groups = (file.row_group(number) for file in files for number in range(file.num_row_groups))
    chunks = (group.column(place) for group in groups for place in range(group.num_columns))
    filled = {chunk.path_in_schema for chunk in chunks if chunk.statistics.num_values}
    return [role for role in ROLES if role in filled]
