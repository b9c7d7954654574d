"""Unlabelled sums, anywhere in a table.

A row is a sum only if it lacks cells that the others have, adds up a block of rows next to it, and says nothing of
its own. So a claim is never taken for one, whatever its amount: it has its own number, patient or date.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median_high

import numpy as np
import pyarrow as pa
from duckdb import DuckDBPyConnection

from engine.data.reading.values import BLANK, FORMULA_ERROR, loose_number

SAMPLE_ROWS = 1000
WATCHED_COLUMNS = 12
SHEET_ROWS, END_ROWS = 1_048_576, 20  # A file too long for a spreadsheet has sums only at its ends.
MOST_SUSPECTS = 20_000
NESTED_BLOCKS = 200  # How far back, in suspects and runs, a subtotal's block may start
NOTHING = f"{BLANK}|{FORMULA_ERROR}"


@dataclass(frozen=True)
class Suspect:
    """A row with gaps where the others have values."""

    row: int
    gaps: int
    cells: dict[str, str]


@dataclass(frozen=True)
class Piece:
    """A suspect, or the run of rows between two. Each array has a value for each column that a suspect fills."""

    suspect: Suspect | None
    rows: int
    total: np.ndarray
    terms: np.ndarray  # The figures that are not zero
    lowest: np.ndarray
    highest: np.ndarray
    shared: np.ndarray  # The text that every row has, if there is one


@dataclass(frozen=True)
class Sum:
    suspect: Suspect
    rows: int  # Of the block that it adds up


def sums_in(db: DuckDBPyConnection, view: str, columns: list[str], rows: int) -> list[int]:
    """The numbers of the rows that hold sums, or an average or a count beside one."""
    if not (suspects := _suspects(db, view, columns, rows)):
        return []
    filled = [column for column in columns if any(column in suspect.cells for suspect in suspects)]
    if not _may_hold_a_sum(db, view, filled, suspects):
        return []
    pieces = _pieces(db, view, filled, suspects)
    found: dict[int, Sum] = {}
    # Twice each way, since a sum that has not been found yet is taken for one of the terms.
    for ordered in (pieces, pieces[::-1]) * 2:
        others = [piece for piece in ordered if not (piece.suspect and piece.suspect.row in found)]
        found |= {each.suspect.row: each for each in _sums_of_earlier(others, filled)}
        if len(found) in (0, len(suspects)) and ordered is not pieces:
            break
    return sorted(_beyond_chance(list(found.values()), suspects, rows))


def _suspects(db: DuckDBPyConnection, view: str, columns: list[str], rows: int) -> list[Suspect]:
    usual = _usually_filled(db, view, columns)[:WATCHED_COLUMNS]
    if len(usual) < 2:
        return []
    gaps = " + ".join(f"({column} in ('', ' ', 'NULL', 'NA'))::int" for column in usual)
    least_gaps = 1 if len(usual) == 2 else 2
    ends = "true"
    if rows > SHEET_ROWS:
        first, last = db.execute(f"select min(source_row), max(source_row) from {view}").fetchall()[0]
        ends = f"(source_row < {first + END_ROWS} or source_row > {last - END_ROWS})"
    sql = f"""select source_row, {gaps} as gaps, {", ".join(columns)} from {view}
        where {ends} and gaps >= {least_gaps} order by source_row limit {MOST_SUSPECTS + 1}"""
    found = db.execute(sql).fetchall()
    if len(found) > MOST_SUSPECTS:  # Gaps are this file's habit.
        return []
    suspects = [Suspect(row, gaps, _filled(columns, cells)) for row, gaps, *cells in found]
    return [suspect for suspect in suspects if suspect.cells]


def _usually_filled(db: DuckDBPyConnection, view: str, columns: list[str]) -> list[str]:
    """By the fuller rows, since every other row may be a subtotal."""
    sample = db.execute(f"select {', '.join(columns)} from {view} limit {SAMPLE_ROWS}").fetchall()
    rows = [{column for column, cell in zip(columns, cells, strict=True) if cell.strip()} for cells in sample]
    widths = [len(row) for row in rows] or [0]
    usual_width = median_high([width for width in widths if width >= median_high(widths)])
    fuller = [row for row in rows if len(row) >= usual_width]
    return [column for column in columns if sum(column in row for row in fuller) > 0.9 * len(fuller)]


def _filled(columns: list[str], cells: list[str]) -> dict[str, str]:
    stripped = zip(columns, map(str.strip, cells), strict=True)
    return {column: cell for column, cell in stripped if not re.fullmatch(NOTHING, cell)}


def _may_hold_a_sum(db: DuckDBPyConnection, view: str, columns: list[str], suspects: list[Suspect]) -> bool:
    """A quick test that spares most files the reading of every figure.

    A sum's only text names its block's group, so the nearest ordinary row above or below it has the same text.
    """
    own_rows = np.array([suspect.row for suspect in suspects])
    every_row = db.execute(f"select source_row from {view}").fetchnumpy()["source_row"]
    ordinary_rows = np.sort(every_row[~np.isin(every_row, own_rows)])
    if not len(ordinary_rows):
        return False
    place = np.searchsorted(ordinary_rows, own_rows)
    above, below = (ordinary_rows.take(each, mode="clip") for each in (place - 1, place))
    db.register("wanted", pa.table({"source_row": np.concatenate([own_rows, above, below])}))
    texts = ", ".join(f"if({loose_number(column)} is null, trim({column}), null)" for column in columns)
    sql = f"select source_row, {texts} from {view} semi join wanted using (source_row)"
    text_of = {row: dict(zip(columns, cells, strict=True)) for row, *cells in db.execute(sql).fetchall()}
    return any(
        all(text_of[suspect.row][column] in (None, text_of[neighbour][column]) for column in suspect.cells)
        for suspect, *neighbours in zip(suspects, above, below, strict=True)
        for neighbour in neighbours
    )


def _pieces(db: DuckDBPyConnection, view: str, columns: list[str], suspects: list[Suspect]) -> list[Piece]:
    by_row = {suspect.row: suspect for suspect in suspects}
    db.register("edges", pa.table({"edge": sorted({0, *by_row, *(row + 1 for row in by_row)})}))
    figures = ", ".join(f"{loose_number(column)} as figure_{column}, trim({column}) as {column}" for column in columns)
    measures = (
        "coalesce(sum(figure_{0}), 0)",
        "count(nullif(figure_{0}, 0))",
        "coalesce(min(figure_{0}), 'nan')",
        "coalesce(max(figure_{0}), 'nan')",
        "if(min({0}) = max({0}), min({0}), '')",
    )
    lists = ", ".join(f"[{', '.join(map(measure.format, columns))}]" for measure in measures)
    sql = f"""select edge, count(*), {lists} from (select source_row, {figures} from {view})
        asof join edges on source_row >= edge group by edge order by edge"""
    return [Piece(by_row.get(edge), rows, *map(np.array, lists)) for edge, rows, *lists in db.execute(sql).fetchall()]


def _sums_of_earlier(pieces: list[Piece], columns: list[str]) -> Iterator[Sum]:
    """The suspects that add up a block which comes just before them in `pieces`."""
    terms: list[Piece] = []
    running = np.zeros((len(pieces) + 1, len(columns)))  # The total of the first so many terms
    summed: list[Piece] = []  # The block of the sum just before this piece
    for piece in pieces:
        suspect = piece.suspect
        block = suspect and next((b for b in _blocks(terms, running, piece) if _adds_up(piece, b, columns)), None)
        if suspect and not block and summed and _describes(piece, summed, columns):
            block = summed
        summed = block or []
        if suspect and block:
            yield Sum(suspect, sum(each.rows for each in block))
        else:
            running[len(terms) + 1] = running[len(terms)] + piece.total
            terms.append(piece)


def _blocks(terms: list[Piece], running: np.ndarray, piece: Piece) -> Iterator[list[Piece]]:
    """The blocks in which some column adds up to the suspect's figure. An average may lie between the two."""
    end = len(terms)
    for stop in (end, end - 1) if terms and terms[-1].suspect else (end,):
        starts = np.array([*range(stop - 1, max(stop - NESTED_BLOCKS, 1), -1), *range(min(stop, 2))], dtype=int)
        equal = _close(running[stop] - running[starts], piece.total) & (piece.total != 0)
        yield from (terms[start:stop] for start in starts[equal.any(axis=1)])


def _adds_up(piece: Piece, block: list[Piece], columns: list[str]) -> bool:
    assert piece.suspect
    if all(each.suspect for each in block):
        return False
    # With one gap as the only other sign, two amounts can add up to the next by chance.
    least_terms = 1 if piece.suspect.gaps > 1 else 3
    has_enough_terms = sum(each.terms for each in block) >= least_terms
    summed = _close(sum(each.total for each in block), piece.lowest) & has_enough_terms
    own = ~(summed | _statistics(piece, block) | _repeated(piece, block, columns))
    # A figure with decimals may be a rate, but it is no id.
    rates = own & (piece.lowest % 1 > 0)
    says_something_new = (own & ~rates).any()
    sums = summed & (piece.total != 0)
    return not says_something_new and sums.sum() > rates.sum()


def _describes(piece: Piece, block: list[Piece], columns: list[str]) -> bool:
    """Whether it is the average, the count or an extreme of a block that has just been summed."""
    extremes = np.fmin.reduce([each.lowest for each in block]), np.fmax.reduce([each.highest for each in block])
    extreme = (piece.lowest == extremes[0]) | (piece.lowest == extremes[1])
    return bool((_statistics(piece, block) | extreme | _repeated(piece, block, columns)).all())


def _statistics(piece: Piece, block: list[Piece]) -> np.ndarray:
    rows = sum(each.rows for each in block)
    return _close(sum(each.total for each in block) / rows, piece.lowest) | (piece.lowest == rows)


def _repeated(piece: Piece, block: list[Piece], columns: list[str]) -> np.ndarray:
    """The cells that are blank, or name the group that the block's rows all belong to."""
    assert piece.suspect
    blank = np.array([column not in piece.suspect.cells for column in columns])
    return blank | np.all([each.shared == piece.shared for each in block], axis=0)


def _close(computed: np.ndarray | float, shown: np.ndarray) -> np.ndarray:
    """A sum is shown to the cent, or in whole dollars."""
    return np.abs(computed - shown) < np.where(shown % 1 == 0, 0.501, 0.011)


def _beyond_chance(found: list[Sum], suspects: list[Suspect], rows: int) -> Iterator[int]:
    """Among many rows with gaps a few add up by chance, and any row may equal the one before it."""
    alike = Counter(tuple(suspect.cells) for suspect in suspects)
    summing = Counter(tuple(each.suspect.cells) for each in found)
    several = {tuple(each.suspect.cells) for each in found if each.rows > 1}
    for each in found:
        shape = tuple(each.suspect.cells)
        is_grand = each.rows > 1 and 2 * each.rows > rows
        if is_grand or (shape in several and 2 * summing[shape] > alike[shape]):
            yield each.suspect.row
