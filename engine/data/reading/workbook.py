"""Workbooks, read by calamine: a sheet's table, as text."""

import datetime as dt
import re
import zipfile
from collections.abc import Container, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import cast

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from engine.core.words import listing, plural
from engine.data.reading import limits
from engine.data.reading.cells import NOTE, Cells, text_rows
from engine.data.reading.header import HEAD_ROWS, column_names, find_header, known_count
from engine.data.reading.strays import without_strays
from engine.errors import InputError

BATCH_ROWS = 50_000
EXACT_INTEGERS = 1e15  # Excel keeps fifteen digits, so a longer id has already lost some.
FIGURE = re.compile(r"[-+($ ]*[\d.,]+[-) ]*")
ID_HEADER = re.compile(r"(?i:(^|[\W_])(id|npi|no|number|code|zip|year)|^(provider|claim|patient))$|[a-z]I[dD]$")


@dataclass(frozen=True)
class MergedCells:
    """Merged cells, counted from 0 as `_rows` gives them. Only the first holds the value."""

    top: int
    bottom: int
    left: int
    right: int


@dataclass(frozen=True)
class Workbook:
    name: str
    sheets: dict[str, CalamineSheet]  # The visible ones that hold anything, by title
    notes: tuple[str, ...]

    def table(self, known: Container[str]) -> Cells:
        """The one sheet that holds the table: it has the most known headers, or else is the largest."""
        heads = {title: list(islice(_rows(sheet), HEAD_ROWS)) for title, sheet in self.sheets.items()}

        def likeness_to_a_table(title: str) -> tuple[int, int]:
            recognised = max(known_count(row, known) for row in heads[title])
            return recognised if recognised > 1 else 0, self.sheets[title].height * self.sheets[title].width

        title = max(self.sheets, key=likeness_to_a_table)
        header = heads[title][find_header(self.name, heads[title], known)]
        others = [other for other in self.sheets if other != title]
        if twins := [other for other in others if header in heads[other]]:
            raise InputError(
                f"{self.name} has the same columns on the sheets {listing([title, *twins])}. "
                "Save each sheet as a file of its own, and open the files that you want together."
            )
        notes = (f'{self.name}: read the sheet "{title}", and not {listing(others, "or")}.',) if others else ()
        return self.cells(title, known, notes)

    def cells(self, title: str, known: Container[str], notes: tuple[str, ...] = ()) -> Cells:
        sheet = self.sheets[title]
        merges = _merges(sheet)
        head = list(islice(_rows(sheet), HEAD_ROWS))
        position = find_header(self.name, head, known)
        # A header that is merged with the cell below it is two rows high.
        bottom = max((merge.bottom for merge in merges if merge.top == position), default=position)
        position = min(bottom, len(head) - 1)
        headers = column_names(head[position])
        limits.check_columns(self.name, len(headers))
        tall = [merge for merge in merges if position < merge.top < merge.bottom]
        if tall:
            merged = listing(f'"{headers[column]}"' for column in sorted({merge.left for merge in tall}))
            notes += (f"{self.name}: merged cells in {merged} were read on each of the rows that they span.",)
        rows = self._data(sheet, position, headers, merges)
        batches = (text_rows(chunk, len(headers)) for chunk in iter(lambda: list(islice(rows, BATCH_ROWS)), []))
        return Cells(self.name, headers, position + 1, batches, notes=self.notes + notes, sheet=title)

    def _data(
        self, sheet: CalamineSheet, header: int, headers: list[str], merges: list[MergedCells]
    ) -> Iterator[list[str]]:
        starting: dict[int, list[MergedCells]] = {}
        for merge in merges:
            starting.setdefault(merge.top, []).append(merge)
        for position, row in islice(enumerate(_rows(sheet)), header + 1, None):
            for merge in starting.get(position, ()):
                value, name = row[merge.left], headers[merge.left]
                is_figure = FIGURE.fullmatch(value) and not ID_HEADER.search(name)
                if is_figure and merge.bottom > merge.top:
                    raise InputError(
                        f'{self.name}, column "{name}", rows {merge.top + 1} to {merge.bottom + 1}: the cells are '
                        "merged, so the figure could be each row's or their total. Unmerge them, and give each row "
                        "its own."
                    )
                is_banner = 2 * (merge.right - merge.left) >= len(row) - 1 and sum(map(bool, row)) == 1
                if value and is_banner and not is_figure and merge.right > merge.left:
                    row[merge.left] = f"{NOTE} {value}"
            yield row


def open_workbook(path: Path) -> Workbook:
    file, strays = without_strays(path) if zipfile.is_zipfile(path) else (path.open("rb"), [])
    try:
        with file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=True)
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except CalamineError:
        raise InputError(f"{path.name} is a damaged workbook, or is protected by a password.") from None
    if not any(sheet.height for sheet in sheets.values()):
        raise InputError(f"{path.name} is empty.")
    stray = f"{path.name}: passed over {plural(len(strays), 'stray value')} far from the table: {listing(strays[:10])}."
    filled = {title: sheet for title, sheet in sheets.items() if sheet.height}
    return Workbook(path.name, filled, (stray,) if strays else ())


def _merges(sheet: CalamineSheet) -> list[MergedCells]:
    """calamine gives every row from the first, but only the columns from the first that is used."""
    first = sheet.start[1] if sheet.start else 0
    ranges = sheet.merged_cell_ranges
    merges = [MergedCells(top, bottom, left - first, right - first) for (top, left), (bottom, right) in ranges]
    return [merge for merge in merges if 0 <= merge.left < sheet.width]


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    """Each row as the sheet shows it: a merged cell's value is on every row that it spans."""
    from_above: dict[int, list[int]] = {}
    for merge in _merges(sheet):
        for position in range(merge.top + 1, min(merge.bottom, sheet.total_height) + 1):
            from_above.setdefault(position, []).append(merge.left)
    above: list[str] = []
    rows = cast(Iterator[list[object]], sheet.iter_rows(preserve_errors=True))
    for position, cells in enumerate(rows):
        row = [_text(cell) for cell in cells]
        for column in from_above.get(position, ()):
            row[column] = above[column]
        above = row
        yield row


def _text(cell: object) -> str:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, float) and abs(cell) >= EXACT_INTEGERS:
        return f"{cell:.14e}"
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, dt.date) else str(cell)
