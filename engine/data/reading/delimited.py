"""Delimited text, plain or packed, streamed by pyarrow with every column as text."""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Callable, Container, Generator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import IO

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from engine.core.runner import read_ahead
from engine.core.words import plural
from engine.data.reading import limits
from engine.data.reading.cells import NOTE, SENTENCE, TOTALS, Cells, text_rows, text_schema
from engine.data.reading.header import HEAD_ROWS, column_names, find_header, known_count
from engine.data.reading.loan import Loan
from engine.data.reading.packing import survey_text, unpacked
from engine.errors import InputError

DELIMITERS = ",\t|;"
DOS_END_OF_FILE = "\x1a"
BLOCK = 2 << 20  # Larger blocks parse at half the speed.


def read_delimited(path: Path, known: Container[str], on_progress: Callable[[float], None]) -> Cells:
    survey = survey_text(path, on_progress)
    heads = {delimiter: _head(path.name, survey.opening, delimiter) for delimiter in DELIMITERS}
    delimiter = max(heads, key=lambda candidate: _fit([row for row, _ in heads[candidate]], known))
    rows = [row for row, _ in heads[delimiter]]
    limits.check_columns(path.name, max(map(len, rows), default=0))
    position = find_header(path.name, rows, known)
    header, lines_above = heads[delimiter][position]
    width = _width(header, rows[position + 1 :])
    headers = column_names((header + [""] * width)[:width])

    def batches() -> Generator[pa.Table, None, None]:
        row = position + 1
        with path.open("rb") as file:
            parsed = _parse(path.name, unpacked(path, file), survey.encoding, delimiter, headers, lines_above, row)
            with closing(read_ahead(parsed)) as tables:
                for batch in tables:
                    on_progress(file.tell() / path.stat().st_size)
                    row += len(batch)
                    yield batch
        if survey.ends_in_quotes:
            raise InputError(
                f'{path.name}, column "{headers[-1]}", row {row}: the file is cut off inside quotation marks.'
            )

    return Cells(path.name, headers, position + 1, batches(), semicolons=delimiter == ";")


def _head(name: str, text: str, delimiter: str) -> list[tuple[list[str], int]]:
    """The first rows, each with the number of the line that it ends on."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    head: list[tuple[list[str], int]] = []
    with suppress(csv.Error):  # An endless cell: the wrong delimiter, or one that the full read will place.
        head.extend((row, reader.line_num) for row in islice(reader, HEAD_ROWS))
    if text and not head and delimiter not in text:
        raise limits.cell_too_long(f"{name}, row 1")
    return head


def _fit(rows: list[list[str]], known: Container[str]) -> tuple[int, int, int]:
    """How well a delimiter splits the rows: by the headers that it shows, then by the rows of one length."""
    lengths = Counter(len(row) for row in rows if row)
    length, agreeing = lengths.most_common(1)[0] if lengths else (0, 0)
    recognised = max((known_count(row, known) for row in rows[:30] if len(row) > 1), default=0)
    return recognised if recognised > 1 else 0, agreeing if length > 1 else 0, length


def _width(header: list[str], below: list[list[str]]) -> int:
    """The header's width, give or take the delimiters that some programs leave at the end of each row."""
    named = max(position for position, cell in enumerate(header) if cell.strip()) + 1
    usual = Counter(len(row) for row in below if row).most_common(1)
    if usual and usual[0][0] >= named and not any(any(row[len(header) :]) for row in below):
        return usual[0][0]
    return len(header)


def _parse(
    name: str, stream: IO[bytes], encoding: str, delimiter: str, headers: list[str], lines_above: int, row: int
) -> Generator[pa.Table, None, None]:
    """Every row below row number `row`. One of the wrong length is padded if it is no data, and otherwise refused."""
    schema = text_schema(len(headers))
    shift = row - lines_above
    odd: deque[tuple[int, list[str]]] = deque()
    refusals: list[InputError] = []

    def on_odd_row(found: arrow_csv.InvalidRow) -> str:
        cells = next(csv.reader([found.text[: limits.CELL_BYTES]], delimiter=delimiter))
        if fitted := _fitted(cells, len(headers)):
            odd.append((found.number + shift, fitted))
            return "skip"
        refusals.append(_ragged(name, found.number + shift, found.actual_columns, headers))
        return "error"

    loan = Loan(stream)
    try:
        reader = arrow_csv.open_csv(
            loan.lend(),
            read_options=arrow_csv.ReadOptions(
                use_threads=False, block_size=BLOCK, skip_rows=lines_above, column_names=schema.names, encoding=encoding
            ),
            parse_options=arrow_csv.ParseOptions(
                delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=on_odd_row
            ),
            convert_options=arrow_csv.ConvertOptions(column_types=schema),
        )
        for batch in reader:
            table, pieces = pa.table(batch), []
            while odd and odd[0][0] <= row + len(table) + 1:
                number, cells = odd.popleft()
                pieces += [table.slice(0, number - row - 1), text_rows([cells], len(headers))]
                table, row = table.slice(number - row - 1), number
            row += len(table)
            table = pa.concat_tables([*pieces, table]).combine_chunks()
            _check_quotes(name, table, delimiter, headers, row - len(table) + 1)
            yield table
        yield text_rows([cells for _, cells in odd], len(headers))
    except (pa.ArrowInvalid, UnicodeError) as error:
        if refusals:
            raise refusals[0] from None
        if "straddl" in str(error):
            raise limits.cell_too_long(f"{name}, after row {row}") from None
        if "Empty CSV" not in str(error) and "Could not skip" not in str(error):
            raise InputError(f"{name} is damaged or mixes encodings after row {row}. Save it again as UTF-8.") from None
    finally:
        reader = None
        loan.recall()


def _fitted(cells: list[str], width: int) -> list[str] | None:
    """A row of the wrong length, made to fit where no value could land in the wrong column."""
    filled = [cell.strip() for cell in cells if cell.strip()]
    if len(cells) > width and not any(cell.strip() for cell in cells[width:]):
        return cells[:width]
    if not filled or TOTALS.fullmatch(filled[0]):
        return cells[:width]
    words_only = len(filled) < max(width - 1, 2) and all(re.search(r"\w \w", cell) for cell in filled)
    if filled == [DOS_END_OF_FILE] or (words_only and SENTENCE.search(" ".join(filled))):
        return [" ".join([NOTE, *filled])]
    return None


def _ragged(name: str, row: int, cells: int, headers: list[str]) -> InputError:
    cause = (
        f'It stops at column "{headers[cells - 1]}": the file is cut off, or a quotation mark is never closed.'
        if cells < len(headers)
        else "A value probably holds the delimiter without quotation marks around it."
    )
    return InputError(f"{name} is ragged: row {row} has {plural(cells, 'cell')} and the header {len(headers)}. {cause}")


def _check_quotes(name: str, table: pa.Table, delimiter: str, headers: list[str], first: int) -> None:
    """A stray quotation mark swallows the rows after it into one cell, and the row may still look whole."""
    swallowed = rf"[\r\n]([^\r\n{delimiter}]*[{delimiter}]){{{min(len(headers) - 1, 500)}}}"
    for header, column in zip(headers, table.columns, strict=True):
        text = b"".join(chunk.buffers()[2] or b"" for chunk in column.chunks)
        if b"\n" in text or b"\r" in text:
            position = pc.index(pc.match_substring_regex(column, swallowed), True).as_py()
            if position >= 0:
                raise InputError(
                    f'{name}, column "{header}", row {first + position}: a quotation mark opens here and is not '
                    "closed, so the next rows run into this cell. Remove it."
                )
