"""The notes and labelled totals below a table's last row."""

import re

from duckdb import DuckDBPyConnection

from engine.data.reading.cells import SENTENCE, TOTALS
from engine.data.reading.values import BLANK, loose_number

FOOTER_ROWS = 20
LABEL = re.compile(r"total|\b(sum|all|count|rows|records)\b", re.IGNORECASE)
WORD_OR_DATE = re.compile(r"[A-Za-z]|\d[-/]\d")
ROUNDING = 0.51  # A total may be shown in whole dollars.


def footer_of(db: DuckDBPyConnection, view: str, columns: list[str]) -> dict[int, str]:
    """Row number -> "note" or "totals"."""
    sql = f"select source_row, {', '.join(columns)} from {view} order by source_row desc limit {FOOTER_ROWS}"
    tail = [
        (row, {column: cell.strip() for column, cell in zip(columns, cells, strict=True) if cell.strip()})
        for row, *cells in db.execute(sql).fetchall()
    ]
    footer = {}
    for position, (row, filled) in enumerate(tail[:-1]):
        always_filled = set.intersection(*(set(above) for _, above in tail[position + 1 :]))
        is_lone_cell = len(filled) == 1 and len(columns) > 1
        if is_lone_cell and SENTENCE.search(next(iter(filled.values()))):
            footer[row] = "note"
        elif _is_totals(db, view, filled, row, [column for column in columns if column in always_filled]):
            footer[row] = "totals"
        else:
            break
    return footer


def _is_totals(db: DuckDBPyConnection, view: str, filled: dict[str, str], row: int, usual: list[str]) -> bool:
    """A totals row holds a sum, no id or date of its own, and a label."""
    filled = {column: cell for column, cell in filled.items() if not re.fullmatch(BLANK, cell)}
    blanks = len(set(usual) - set(filled))
    figures = [column for column, cell in filled.items() if not LABEL.search(cell)]
    labelled = len(figures) < len(filled)
    titled = bool(TOTALS.fullmatch(next(iter(filled.values()), "")))
    if not titled and (not labelled or any(WORD_OR_DATE.search(filled[column]) for column in figures)):
        return False
    # Two amounts can add up to the next by chance, so that takes a second sign.
    least_terms = 2 if blanks + labelled + titled > 1 else 3
    return any(_adds_up(db, view, column, row, least_terms) for column in figures)


def _adds_up(db: DuckDBPyConnection, view: str, column: str, row: int, least_terms: int) -> bool:
    sql = f"""select abs(sum(value) filter (above) - max(value) filter (not above)) < {ROUNDING}
            and count(*) filter (above and value <> 0) >= {least_terms}
        from (select {loose_number(column)} as value, source_row < {row} as above
            from {view} where source_row <= {row})"""
    return bool(db.execute(sql).fetchall()[0][0])
