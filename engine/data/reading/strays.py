"""Cells far from a sheet's table. calamine sets aside memory out to the furthest value, so these go first."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from engine.core.words import count
from engine.data.reading import limits
from engine.errors import InputError

SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
FILLED_CELL = re.compile(rb'<((?:\w+:)?c) [^>]*?\br="([A-Z]+)(\d+)"[^>]*(?<!/)>.*?</\1>', re.DOTALL)
FAR_ROWS, FAR_COLUMNS = 1000, 50  # Of blanks, between the table and a stray
FEW_VALUES = 2  # A row or a column with more may be data, however far away.


def without_strays(path: Path) -> tuple[IO[bytes], list[str]]:
    """The workbook to read, and the addresses of the values left out of it."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_unpacked(path.name, path.stat().st_size, unpacked)
        _check_size(path.name, unpacked, 0)
        cleaned: dict[str, bytes] = {}
        strays, cells = [], 0
        for member in archive.infolist():
            if not SHEET.fullmatch(member.filename):
                continue
            if (area := _stated_area(archive, member)) is None:
                xml, addresses, area = _cleaned(archive.read(member))
                if addresses:
                    cleaned[member.filename] = xml
                strays += addresses
            cells += area
        _check_size(path.name, unpacked, cells)
        workbook = _repacked(archive, cleaned) if cleaned else path.open("rb")
        return workbook, strays


def _stated_area(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> int | None:
    """None where the sheet states no size, or one that it has too few bytes to fill."""
    with archive.open(member) as part:
        corner = DIMENSION.search(part.read(4096))
    area = corner and _column_number(corner[1]) * int(corner[2])
    return area if area and 10 * area <= member.file_size else None


def _cleaned(xml: bytes) -> tuple[bytes, list[str], int]:
    """A sheet without its strays, their addresses, and the area of what is left."""
    in_column: Counter[bytes] = Counter()
    in_row: Counter[int] = Counter()
    for cell in FILLED_CELL.finditer(xml):
        in_column[cell[2]] += 1
        in_row[int(cell[3])] += 1
    far_rows = set(_far(in_row, FAR_ROWS))
    far_columns = set(_far({_column_number(letters): values for letters, values in in_column.items()}, FAR_COLUMNS))
    column_numbers = {letters: _column_number(letters) for letters in in_column}
    addresses: list[str] = []
    last_row = last_column = 0

    def kept(cell: re.Match[bytes]) -> bytes:
        nonlocal last_row, last_column
        column, row = column_numbers[cell[2]], int(cell[3])
        if row in far_rows or column in far_columns:
            addresses.append(f"{cell[2].decode()}{row}")
            return b""
        last_row, last_column = max(last_row, row), max(last_column, column)
        return cell[0]

    xml = FILLED_CELL.sub(kept, xml)
    return xml, addresses, last_row * last_column


def _far(values: dict[int, int], gap: int) -> Iterator[int]:
    """The rows, or columns, that hold next to nothing and lie well past the last that was kept."""
    last = min(values, default=0)
    for position in sorted(values):
        if position - last > gap and values[position] <= FEW_VALUES:
            yield position
        else:
            last = position


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _repacked(archive: zipfile.ZipFile, replaced: dict[str, bytes]) -> IO[bytes]:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for name in archive.namelist():
            copy.writestr(name, replaced[name] if name in replaced else archive.read(name))
    packed.seek(0)
    return packed


def _check_size(name: str, unpacked: int, cells: int) -> None:
    if unpacked > limits.WORKBOOK_BYTES or cells > limits.WORKBOOK_CELLS:
        raise InputError(
            f"{name} is past the limit for a workbook ({count(limits.WORKBOOK_CELLS)} cells, or "
            f"{limits.WORKBOOK_BYTES // 10**9} GB unpacked). Save the sheet as CSV."
        )
