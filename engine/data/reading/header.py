"""Which row is the header, and what its columns are called."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from functools import lru_cache

from engine.data.reading.formats import NotATable
from engine.errors import InputError

HEAD_ROWS = 200
LONGEST_NAME = 200
FIGURE = re.compile(r"[-+($ ]*\d[\d.,/: -]*\)?")

Row = Sequence[str]


@lru_cache(maxsize=4096)
def key(header: str) -> str:
    """A header without its case, spacing and punctuation: `Provider\\nID` and `provider_id` are the same."""
    return re.sub(r"[\W_]+", "", header.casefold())


def keys_of(headers: Row) -> set[str]:
    return {key(header) for header in headers}


def known_count(row: Row, known: Container[str]) -> int:
    return sum(key(cell) in known for cell in row)


def find_header(name: str, head: Sequence[Row], known: Container[str]) -> int:
    """The header's position among a file's first rows: the first that fills most of the table's width."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in head]
    if not any(filled):
        raise InputError(f"{name} is empty.")
    recognised = [known_count(row, known) for row in head]
    if max(recognised) >= 2:
        return recognised.index(max(recognised))
    usual_length = Counter(len(row) for row, cells in zip(head, filled, strict=True) if cells).most_common(1)[0][0]
    width = max(cells for row, cells in zip(head, filled, strict=True) if len(row) == usual_length)
    filled = [len(row) if _lacks_only_its_first(row) else cells for row, cells in zip(head, filled, strict=True)]
    position = next(row for row, cells in enumerate(filled) if cells >= 0.75 * width)
    _check_names(name, position, [cell.strip() for cell in head[position] if cell.strip()])
    return position


def _lacks_only_its_first(row: Row) -> bool:
    """R and pandas leave the first header blank above their row names."""
    return len(row) > 1 and not row[0].strip() and all(cell.strip() for cell in row[1:])


def _check_names(name: str, position: int, cells: list[str]) -> None:
    prose = len(cells) == 1 and len(cells[0].split()) > 6
    if prose or cells[0].startswith(("{", "[{", "<")) or max(map(len, cells)) > LONGEST_NAME:
        raise NotATable(f"{name} is not a table: it has no row of column names.")
    figures = [cell for cell in cells if FIGURE.fullmatch(cell)]
    numbered = len(figures) > 1 and all(map(str.isdecimal, figures)) and int(figures[1]) == int(figures[0]) + 1
    if 2 * len(figures) >= len(cells) and not numbered:
        raise InputError(f"{name} has no header: row {position + 1} holds values. Add a row of column names above it.")


def column_names(cells: Row) -> list[str]:
    """Each header on one line, and none blank or repeated."""
    seen: Counter[str] = Counter()
    names = []
    for position, cell in enumerate(cells):
        name = " ".join(cell.replace("\ufeff", "").split()) or unnamed(position)
        while seen[name.casefold()]:
            seen[name.casefold()] += 1
            name = f"{name} ({seen[name.casefold()]})"
        seen[name.casefold()] += 1
        names.append(name)
    return names


def unnamed(position: int) -> str:
    return f"Column {position + 1}"


def as_written(name: str) -> str:
    """A column's name without the number that tells it from a twin."""
    return re.sub(r" \(\d+\)$", "", name)
