"""A list's file as text: every sheet of it, with the rows that are no entries counted."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from engine.core.table import connect, quote
from engine.core.words import plural
from engine.data.reading import values
from engine.data.reading.source import Source, read_sheets
from engine.exclusions.fields import KnownHeaders

# "NULL" and "NA" are left in, since they are surnames too.
NOTHING = r"(?i)|#?n/a|<na>|\\N|[-–—_.?*]+"


@dataclass(frozen=True, eq=False)
class ListSheet:
    title: str  # Empty where the file has one table
    cells: pd.DataFrame  # Under the file's own headers, indexed by the row's number in the file


@dataclass(frozen=True)
class ListFile:
    name: str
    sheets: tuple[ListSheet, ...]
    notes: tuple[str, ...]


def open_list(path: Path, name: str | None = None) -> ListFile:
    sources = read_sheets(path, KnownHeaders())
    sheets = [ListSheet(source.sheet if len(sources) > 1 else "", _cells(source)) for source in sources]
    notes = [
        f"Not taken for an entry: {plural(rows, 'row')} of {kind}."
        for source in sources
        for kind, rows in source.ignored.items()
        if kind != "blank"
    ]
    return ListFile(name or path.name, tuple(sheets), tuple(notes))


def _cells(source: Source) -> pd.DataFrame:
    def tidy(column: str) -> str:
        text = values.trimmed(f"{column}::varchar")
        return f"if({values.matches(text, NOTHING)}, null, {text}) as {quote(column)}"

    with connect() as db:
        source.attach(db, "cells")
        selected = ", ".join(map(tidy, source.columns.values()))
        cells = db.execute(f"select source_row, {selected} from cells order by source_row").df()
    cells = cells.set_index("source_row").set_axis(source.headers, axis="columns").astype("str")
    return cells.apply(lambda column: column.str.normalize("NFKC"))  # Plain spaces, digits and accents
