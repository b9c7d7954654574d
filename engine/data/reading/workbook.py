"""Workbooks, read by calamine: the one sheet that holds the table, as text."""

import datetime as dt
import re
import zipfile
from collections.abc import Container
from itertools import islice
from pathlib import Path

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from engine.core.words import count, listing
from engine.data.reading import limits
from engine.data.reading.cells import Cells, text_rows
from engine.data.reading.header import HEAD_ROWS, column_names, find_header, known_count
from engine.errors import InputError

BATCH_ROWS = 50_000
EXACT_INTEGERS = 1e15  # Excel keeps fifteen digits, so a longer id has already lost some.


def is_workbook(path: Path, magic: bytes) -> bool:
    if magic != b"PK\x03\x04":
        return magic == b"\xd0\xcf\x11\xe0"
    with zipfile.ZipFile(path) as archive:
        return any(name.startswith("xl/") for name in archive.namelist())


def read_workbook(path: Path, known: Container[str]) -> Cells:
    sheets = _sheets(path)
    heads = {title: _head(sheet) for title, sheet in sheets.items()}

    def promise(title: str) -> tuple[int, int]:
        recognised = max(known_count(row, known) for row in heads[title])
        return recognised if recognised > 1 else 0, sheets[title].height * sheets[title].width

    title = max(sheets, key=promise)
    position = find_header(path.name, heads[title], known)
    header = heads[title][position]
    if twins := [other for other in sheets if other != title and header in heads[other]]:
        raise InputError(
            f"{path.name} has the same columns on the sheets {listing([title, *twins])}. "
            "Save each sheet as a file of its own, and open the files that you want together."
        )
    limits.check_columns(path.name, len(header))
    rows = islice(sheets[title].iter_rows(), position + 1, None)
    chunks = iter(lambda: [[_text(cell) for cell in row] for row in islice(rows, BATCH_ROWS)], [])
    others = [other for other in sheets if other != title]
    notes = (f'{path.name}: read the sheet "{title}", and not {listing(others, "or")}.',) if others else ()
    batches = (text_rows(chunk, len(header)) for chunk in chunks)
    return Cells(path.name, column_names(header), position + 1, batches, notes=notes)


def _sheets(path: Path) -> dict[str, CalamineSheet]:
    if zipfile.is_zipfile(path):
        _check_size(path)
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in book.sheets_metadata
            if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
        }
    except CalamineError:
        raise InputError(f"{path.name} is a damaged workbook, or is protected by a password.") from None
    if not any(sheet.height for sheet in sheets.values()):
        raise InputError(f"{path.name} is empty.")
    return {title: sheet for title, sheet in sheets.items() if sheet.height}


def _check_size(path: Path) -> None:
    """calamine holds a whole sheet in memory, out to its furthest cell."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_unpacked(path.name, path.stat().st_size, unpacked)
        cells = 0
        for name in archive.namelist():
            with archive.open(name) as part:
                if corner := re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096)):
                    columns = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(corner[1])))
                    cells += columns * int(corner[2])
    if unpacked > limits.WORKBOOK_BYTES or cells > limits.WORKBOOK_CELLS:
        raise InputError(
            f"{path.name} is past the limit for a workbook ({count(limits.WORKBOOK_CELLS)} cells, or "
            f"{limits.WORKBOOK_BYTES // 10**9} GB unpacked). Save the sheet as CSV."
        )


def _head(sheet: CalamineSheet) -> list[list[str]]:
    return [[_text(cell) for cell in row] for row in islice(sheet.iter_rows(), HEAD_ROWS)]


def _text(cell: object) -> str:
    if isinstance(cell, float) and abs(cell) >= EXACT_INTEGERS:
        return f"{cell:.14e}"
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return cell.isoformat() if isinstance(cell, dt.date) else str(cell)
