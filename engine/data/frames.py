"""Any table under its own headers: numbers as numbers, and ids as text."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
from duckdb import DuckDBPyConnection

from engine.core.table import connect, quote
from engine.data.known_headers import KNOWN, columns_are, find
from engine.data.mapping import assign
from engine.data.reading import values
from engine.data.reading.columns import Columns, FileColumn, Reading
from engine.data.reading.header import key
from engine.data.reading.source import Source, read_source
from engine.data.roles import ROLES
from engine.errors import InputError

ID_HEADER = re.compile(r"(^|[\W_])(?i:id|npi|zip|ccn|code)$|[a-z](Id|ID)$")
# A leading zero, or more digits than a number keeps, marks an id.
ID_VALUE = r" *(0\d+|\d{16,}) *"


class RowNumbers(tuple[int, ...]):
    """pandas deep-copies a frame's attrs on every operation, and these need no copy."""

    def __deepcopy__(self, memo: object) -> "RowNumbers":
        return self


def read_table(
    path: Path | str, kinds: Mapping[str, str] | None = None, optional: Collection[str] = (), keep_na: bool = False
) -> pd.DataFrame:
    """A file's table, indexed from 0.

    `kinds` names columns to read as "id", "person" (an id, where 0000000000 is none), "text", "number" or "date".
    They are found whatever their case or spacing, and come back under the names given. One that is missing (unless
    `optional`), or holds a value of another kind, raises an InputError that names the column, the row and the cause.
    `frame.attrs["rows"]` gives each row's number in the file, for messages of the caller's own.
    With `keep_na`, "N/A" is an answer and not a blank, so any other column that holds one is text.
    """
    kinds = kinds or {}
    source = read_source(Path(path), {key(name) for name in kinds} or KNOWN)
    found = {name: header for name in kinds if (header := find(name, source.headers))}
    if missing := [name for name in kinds if name not in found and name not in optional]:
        raise InputError(f'{source.name} has no column "{missing[0]}". {columns_are(source.headers)}')
    for name, header in found.items():
        if f"{header} (2)" in source.headers:
            raise InputError(f'{source.name} has two candidates for {name}: two columns are called "{header}".')
    with connect() as db:
        source.attach(db, "cells")
        columns = {header: FileColumn(source.columns[header], header, kinds[name]) for name, header in found.items()}
        asked = _checked(Columns(db, "cells", source.name, {}, source.semicolons), columns)
        selected = typed_columns(db, "cells", source, [h for h in source.headers if h not in asked], {}) | asked
        for header in [h for h in source.headers if keep_na and h not in asked]:
            is_na = f"lower(trim({source.columns[header]}::varchar)) = 'n/a'"
            if db.execute(f"select 1 from cells where {is_na} limit 1").fetchall():
                selected[header] = f"case when {is_na} then 'N/A' else ({selected[header]})::varchar end"
        names = {header: name for name, header in found.items()}
        listed = ", ".join(f"{selected[header]} as {quote(names.get(header, header))}" for header in source.headers)
        frame = db.execute(f"select {listed} from cells order by cells.source_row").df()
        frame.attrs["rows"] = RowNumbers(
            db.execute("select source_row from cells order by 1").df()["source_row"].tolist()
        )
    return frame


def read_column(frame: pd.DataFrame, header: str, kind: str, name: str = "The table") -> pd.Series:
    """One column of a table already read, as `kind`, or an InputError that says which value stands in the way."""
    if header not in frame.columns:
        raise InputError(f'{name} has no column "{header}". {columns_are(list(frame.columns))}')
    rows = frame.attrs.get("rows", ())
    rows = rows if len(rows) == len(frame) else range(2, len(frame) + 2)
    with connect() as db:
        db.register("cells", pa.table({"cell": pa.array(frame[header]), "source_row": pa.array(rows, pa.int64())}))
        value = _checked(Columns(db, "cells", name, {}), {header: FileColumn("cell", header, kind)})[header]
        return db.execute(f"select {value} from cells").df().iloc[:, 0].set_axis(frame.index).rename(header)


def _planned(planner: Columns, columns: Mapping[str, FileColumn]) -> dict[str, Reading]:
    return {
        header: Reading(values.bounded(reading.value), reading.absent) if columns[header].kind == "number" else reading
        for header, reading in planner.plan(columns).items()
    }


def _checked(planner: Columns, columns: Mapping[str, FileColumn]) -> dict[str, str]:
    readings = _planned(planner, columns)
    for header, reading in readings.items():
        if error := planner.unreadable(columns[header], reading):
            raise error
    return {header: reading.value for header, reading in readings.items()}


def typed_columns(
    db: DuckDBPyConnection, view: str, source: Source, headers: Sequence[str], options: Mapping[str, str]
) -> dict[str, str]:
    """SQL for each column: a number where every value is one and it is no id, and otherwise text."""
    planner = Columns(db, view, source.name, options, source.semicolons)
    roles = assign(source.name, source.headers, {}, strict=False).columns
    ids = {header for role, found in roles.items() if ROLES[role].kind in ("id", "person") for header in found}
    ids |= set(filter(ID_HEADER.search, headers))
    types = {row[0]: row[1] for row in db.execute(f"describe {view}").fetchall()}
    selected, numbers = {}, {}
    for header in headers:
        column = source.columns[header]
        cell = f"{column}::varchar"
        if header in ids:
            selected[header] = f"coalesce({values.identifier(cell)}, {values.text(cell)})"
        elif types.get(column) in ("DATE", "BOOLEAN") or not _all_numbers(planner, cell):
            selected[header] = values.text(cell)
        else:
            numbers[header] = FileColumn(column, header, "number")
    for header, reading in _planned(planner, numbers).items():
        gap = "value is null or value <> floor(value) or abs(value) >= 1e15"
        if planner.first(reading.failed):
            selected[header] = values.text(f"{numbers[header].sql}::varchar")
        elif db.execute(f"from (select {reading.value} as value from {view}) where {gap} limit 1").fetchall():
            selected[header] = reading.value
        else:
            selected[header] = f"({reading.value})::bigint"
    return {header: selected[header] for header in headers}


def _all_numbers(planner: Columns, cell: str) -> bool:
    figure = f"{values.NO_FIGURE}|{values.LOOKS_LIKE_NUMBER}"
    return not planner.first(f"not {values.matches(cell, figure)} or {values.matches(cell, ID_VALUE)}")
