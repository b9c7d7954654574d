"""The cells under a header, as text, with the rows that are no data counted and left out."""

import re
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.reading import limits

TOTALS = re.compile(r"((grand|sub|report|overall)[ -]?)?(totals?|sum)( paid| amount)?\s*(\(.*\))?:?", re.IGNORECASE)
# As in "P1 Total" or "Total for Maine". A name can look the same, but its row has no gaps.
SUBTOTALS = re.compile(r".+ (sub)?totals?:?|(grand |sub-?)?totals?(:| for| of| -) .+", re.IGNORECASE)
UNIT = re.compile(r"[(\[][^\d]*[)\]]|[-=]+|[$%]|USD")
NOTE = "\0A sentence on a line of its own:"  # Marks a row that has too few delimiters to be data.
SENTENCE = re.compile(r"\S \S+ \S|\S: ")
COPYRIGHT = re.compile(r"copyright|©|all rights reserved", re.IGNORECASE)


@dataclass(frozen=True)
class Cells:
    """A table being read. Its batches hold every row below the header, blank ones too, so rows keep their numbers."""

    name: str
    headers: list[str]
    header_row: int
    batches: Generator[pa.Table, None, None]
    semicolons: bool = False
    notes: tuple[str, ...] = ()
    sheet: str = ""  # Its title, in a workbook
    ignored: Counter[str] = field(default_factory=Counter)

    @property
    def schema(self) -> pa.Schema:
        return text_schema(len(self.headers)).append(pa.field("source_row", pa.int64()))

    def data(self) -> Iterator[pa.Table]:
        """The data rows, each with its number as a spreadsheet would show it."""
        first = self.header_row + 1
        for batch in self.batches:
            if not batch.num_rows:
                continue
            keep = self._data_rows(batch, first)
            batch = batch.append_column("source_row", pa.array(np.arange(first, first + batch.num_rows)))
            first += batch.num_rows
            yield batch if keep.all() else batch.filter(keep)

    def _data_rows(self, batch: pa.Table, first: int) -> np.ndarray:
        lengths = np.stack([pc.binary_length(column).to_numpy() for column in batch.columns])
        if lengths.max() > limits.CELL_BYTES:
            column, row = np.unravel_index(lengths.argmax(), lengths.shape)
            raise limits.cell_too_long(f'{self.name}, column "{self.headers[column]}", row {first + row}')
        filled = (lengths > 0).sum(axis=0)
        keep = filled > 0
        self.ignored["blank"] += int((~keep).sum())
        # Only a few rows can be anything but data, and only those are looked at one by one.
        leading = (lengths > 0).argmax(axis=0)
        suspect = (filled <= 2) & (lengths.max(axis=0) > 20) | (lengths.max(axis=0) == 1) & (filled == 1)
        for column in np.unique(leading):
            start = rf"^\s*$|^\s*(grand|sub|report|overall|total|sum)|totals?:?$|^{re.escape(self.headers[column])}$"
            matches = pc.match_substring_regex(batch[int(column)], start, ignore_case=True).to_numpy()
            suspect |= (leading == column) & matches
        suspect[0] = True  # Units or a rule may lie under the header.
        rows = np.flatnonzero(suspect & keep)
        for row, cells in zip(rows, batch.take(rows).to_pylist(), strict=True):
            if kind := self._furniture([" ".join(cell.split()) for cell in cells.values()]):
                self.ignored[kind] += 1
                keep[row] = False
        return keep

    def _furniture(self, row: list[str]) -> str | None:
        cells = [cell for cell in row if cell]
        if not cells:
            return "blank"
        if len(cells) <= 2 and COPYRIGHT.search(cells[-1]):
            return "copyright"
        if len(cells) > 1 and all(UNIT.fullmatch(cell) for cell in cells):
            return "units"
        if cells[0].startswith(NOTE):
            return "note"
        labelled = TOTALS.fullmatch(cells[0]) or (SUBTOTALS.fullmatch(cells[0]) and len(cells) < len(row))
        if labelled and not any(map(_is_name, cells[1:])):
            return "totals"
        if all(cell == header for cell, header in zip(row, self.headers, strict=True) if cell) and len(cells) > 1:
            return "repeated header"
        return None


def _is_name(cell: str) -> bool:
    return bool(re.search("[A-Za-z]{3}", cell)) and not re.match(r"(?i)(all|totals?|null)\b", cell)


def text_schema(width: int) -> pa.Schema:
    """Columns go by position, so that no header ever reaches SQL."""
    return pa.schema([(f"c{position}", pa.string()) for position in range(width)])


def text_rows(rows: list[list[str]], width: int) -> pa.Table:
    columns = [[row[position] if position < len(row) else "" for row in rows] for position in range(width)]
    return pa.table(columns, schema=text_schema(width))
