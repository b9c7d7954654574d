"""How large a file may be. Each limit is far above real use, and docs/inputs.md states it."""

from engine.core.words import count
from engine.errors import InputError

FILE_BYTES = 200 * 10**9
UNPACKED_RATIO = 200  # Claims pack about ten to one.
UNPACKED_ALWAYS_ALLOWED = 500 * 10**6
WORKBOOK_BYTES = 2 * 10**9
WORKBOOK_CELLS = 100_000_000
COLUMNS = 5_000
CELL_BYTES = 50_000


def check_size(name: str, size: int) -> None:
    if size > FILE_BYTES:
        raise InputError(f"{name} is larger than the limit of {FILE_BYTES // 10**9} GB. Split it by year or by state.")


def check_unpacked(name: str, packed: int, unpacked: int) -> None:
    check_size(name, unpacked)
    if unpacked > max(UNPACKED_ALWAYS_ALLOWED, UNPACKED_RATIO * packed):
        raise InputError(
            f"{name} unpacks to more than the limit of {UNPACKED_RATIO} times its size. "
            "If it really is a table, unpack it first."
        )


def check_columns(name: str, columns: int) -> None:
    if columns > COLUMNS:
        raise InputError(f"{name} has {count(columns)} columns, and the limit is {count(COLUMNS)}.")


def cell_too_long(place: str) -> InputError:
    return InputError(
        f"{place}: a cell is longer than the limit of {count(CELL_BYTES)} bytes. "
        "Look for a quotation mark that is never closed."
    )
