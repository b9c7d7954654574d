"""How to read whole columns: what their values show about the file's way of writing, and which cannot be read."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from engine.core.table import literal
from engine.data.reading import values
from engine.data.reading.values import matches
from engine.errors import InputError

# What a file cannot always show, given like a role: --column dates=day-first.
OPTIONS = {"dates": ("month-first", "day-first"), "decimal": ("point", "comma")}
NUMERIC_TYPES = ("DOUBLE", "FLOAT", "DECIMAL", "BIGINT", "INTEGER", "SMALLINT", "TINYINT", "UINTEGER", "UBIGINT")
CAUSES = {
    "id": "has lost digits to scientific notation, as Excel does to long ids. Export the file again with it as text",
    "number": "is not a number",
    "date": "is not a date",
    "year": "is not a year",
    "flag": "is neither yes nor no",
}
TELLING_ROWS = 100_000
AS_TEXT = "::varchar"
FAMILY = {"person": "id", "birth": "date"}


class ColumnError(InputError):
    """The file is a table, but a column cannot be read as the role that it was given.

    `file` is its name, and `about` the role or option that an answer would set. The Upload page asks for that.
    """

    def __init__(self, message: str, command_line: str = "", file: str = "", about: str = "") -> None:
        super().__init__(message, command_line)
        self.file, self.about = file, about


@dataclass(frozen=True)
class FileColumn:
    sql: str
    header: str
    kind: str  # text, id, person, number, date, birth, year or flag


@dataclass(frozen=True)
class Reading:
    """A column as SQL."""

    value: str
    absent: str = "true"  # Where the value is NULL and this is false, the cell cannot be read.

    @property
    def failed(self) -> str:
        return f"case when ({self.value}) is null then not ({self.absent}) end"


class Columns:
    """Plans the reading of some columns of the view `view`, which also has source_row."""

    def __init__(
        self, db: DuckDBPyConnection, view: str, name: str, options: Mapping[str, str], semicolons: bool = False
    ) -> None:
        self.db, self.view, self.name, self.options, self.semicolons = db, view, name, options, semicolons
        self.date_order = options.get("dates")  # As said, or as `plan` finds that the values show

    def plan(self, columns: Mapping[str, FileColumn]) -> dict[str, Reading]:
        """How to read each column. A number still has to be `bounded`, where that costs least."""
        selected = ", ".join(column.sql for column in columns.values()) or "1"
        described = self.db.execute(f"describe select {selected} from {self.view}").fetchall()
        types = {name: row[1] for name, row in zip(columns, described, strict=False)}
        typed = {name: reading for name in columns if (reading := _typed(columns[name], types[name]))}
        textual = {
            name: FileColumn(column.sql + AS_TEXT, column.header, column.kind)
            for name, column in columns.items()
            if name not in typed
        }
        commas = self._decimal_commas([column for column in textual.values() if column.kind == "number"])
        day_first = self._day_first([column for column in textual.values() if column.kind in ("date", "birth")])
        parsed = {name: self._reading(column, column in commas, day_first) for name, column in textual.items()}
        return {name: (typed | parsed)[name] for name in columns}

    def first(self, condition: str, cell: str = "null") -> tuple[int, str] | None:
        """The number of the first row that meets a condition, and a cell of it."""
        found = self.db.execute(f"select source_row, {cell} from {self.view} where {condition} limit 1").fetchall()
        return found[0] if found else None

    def unreadable(self, column: FileColumn, reading: Reading) -> ColumnError | None:
        """The message for a column's first cell that cannot be read."""
        if not (found := self.first(reading.failed, f"{column.sql}::varchar")):
            return None
        if re.fullmatch(values.FORMULA_ERROR, found[1].strip()):
            cause = f"{found[1].strip()} is the error of a formula in the spreadsheet. Correct it, and save again."
            return self._error(column, found[0], cause)
        # An id is never quoted, nor is a column with no readable value: it may be a column of ids.
        quotable = FAMILY.get(column.kind) is None and column.kind != "id"
        value = f'"{found[1][:40]}"' if quotable and self.first(f"({reading.value}) is not null") else "the value"
        return self._error(column, found[0], f"{value} {CAUSES[FAMILY.get(column.kind, column.kind)]}.")

    def _error(self, column: FileColumn, row: int, cause: str, fix: str = "", about: str = "") -> ColumnError:
        return ColumnError(f'{self.name}, column "{column.header}", row {row}: {cause}', fix, self.name, about)

    def _reading(self, column: FileColumn, decimal_comma: bool, day_first: bool) -> Reading:
        cell = column.sql
        blank = f"coalesce({matches(cell, values.NO_FIGURE)}, true)"
        match column.kind:
            case "id" | "person":
                whole = f"not coalesce({matches(cell, f' *({values.SCIENTIFIC}|{values.FORMULA_ERROR}) *')}, false)"
                if column.kind == "id":
                    return self._unless_clean(cell, Reading(values.identifier(cell), whole), values.PLAIN_ID)
                small = self.first(f"strlen({cell}) < 7 and {matches(cell, ' *0*[1-5]([.]0)? *')}")
                return self._unless_clean(cell, Reading(values.person(cell, bool(small)), whole), values.PLAIN_PERSON)
            case "number":
                return Reading(values.number(cell, decimal_comma), blank)
            case "date" | "birth":
                absent = f"{blank} or {matches(cell, values.NO_DATE)}"
                return Reading(values.date(cell, day_first, column.kind == "birth"), absent)
            case "year":
                return Reading(f"try_cast(regexp_extract({cell}, '(19|20)[0-9][0-9]') as int)", blank)
            case "flag":
                return Reading(values.flag(cell), blank)
        return self._unless_clean(cell, Reading(values.text(cell)))

    def _unless_clean(self, cell: str, reading: Reading, plain: str | None = None) -> Reading:
        """Each distinct value is tested once, and a column with nothing to clean is copied as it is.

        Where values seldom repeat, those that are `plain` are passed over first.
        """
        unplain = f"where not {matches(cell, plain)}" if plain and self._seldom_repeats(cell) else ""
        distinct = f"select distinct {cell.removesuffix(AS_TEXT)} from {self.view} {unplain}"
        (doubtful,) = self.db.execute(f"create or replace temp table doubtful as {distinct}").fetchall()[0]
        changed = f"({reading.value}) is distinct from nullif({cell}, '')"
        if doubtful and self.db.execute(f"select bool_or({changed}) from doubtful").fetchall()[0][0]:
            return reading
        return Reading(f"nullif({cell}, '')" if doubtful and self.first(f"{cell} = ''") else cell)

    def _seldom_repeats(self, cell: str) -> bool:
        first_rows = f"select {cell} as cell from {self.view} limit {TELLING_ROWS}"
        distinct, rows = self.db.execute(f"select count(distinct cell), count(*) from ({first_rows})").fetchall()[0]
        return distinct > rows / 4

    def _decimal_commas(self, columns: list[FileColumn]) -> list[FileColumn]:
        """The columns that write 1.234,50. A column that shows neither style follows the rest of the file."""
        if "decimal" in self.options or not columns:
            return columns if self.options.get("decimal") == "comma" else []
        point, comma = (
            {column: matches(values.unsigned(column.sql), style) for column in columns}
            for style in (values.POINT_NUMBER, values.COMMA_NUMBER)
        )
        commas = {c: self._count(f"contains({c.sql}, ',')", f"{comma[c]} and not {point[c]}") for c in columns}
        if not any(commas.values()) and not self.semicolons:
            return []
        points = {c: self._count(f"contains({c.sql}, '.')", f"{point[c]} and not {comma[c]}") for c in columns}
        silent = [column for column in columns if commas[column] == points[column]]
        if self.semicolons and not any(commas.values()) and not any(points.values()):
            for column in silent:
                if found := self.first(f"regexp_matches({column.sql}, '[.,]') and {point[column]}", column.sql):
                    fix = "Say which with --column decimal=point or decimal=comma."
                    raise self._error(
                        column, found[0], f'"{found[1]}" could be thousands or a decimal.', fix, "decimal"
                    )
        mostly_commas = sum(commas.values()) > sum(points.values())
        return [c for c in columns if commas[c] > points[c] or (c in silent and mostly_commas)]

    def _count(self, quick: str, condition: str) -> int:
        sql = f"select count(*) filter ({condition}) from {self.view} where {quick}"
        return self.db.execute(sql).fetchall()[0][0]

    def _day_first(self, columns: list[FileColumn]) -> bool:
        """Whether the file writes 31/12/2014. Any date past the twelfth of a month shows it."""
        if "dates" in self.options:
            return self.options["dates"] == "day-first"
        found: dict[str, tuple[FileColumn, int]] = {}
        for column in columns:
            cell = values.trimmed(column.sql)
            numeric = f"substr({column.sql}, 5, 1) <> '-' or not {matches(column.sql, values.ISO_DATE)}"
            one, two = (
                f"try_cast(regexp_extract({cell}, {literal(values.DAY_AND_MONTH)}, {part}) as int)" for part in (1, 2)
            )
            tests = {"day": "one > 12 and two <= 12", "month": "two > 12 and one <= 12", "either": "one <> two"}
            rows = self.db.execute(
                f"""select {", ".join(f"min(first_row) filter ({test})" for test in tests.values())} from (
                    select {one} as one, {two} as two, first_row from (
                        select {column.sql.removesuffix(AS_TEXT)}, min(source_row) as first_row
                        from {self.view} where {numeric} group by all))"""
            ).fetchall()[0]
            found = {order: (column, row) for order, row in zip(tests, rows, strict=True) if row} | found
        if "day" in found and "month" in found:
            other = f'row {found["month"][1]} of "{found["month"][0].header}"'
            raise self._error(*found["day"], f"the day comes first here, and the month in {other}. Use one order.")
        if list(found) == ["either"]:
            fix = "Say which with --column dates=month-first or dates=day-first, or write dates as 2014-01-31."
            raise self._error(*found["either"], "day and month could be either way round.", fix, "dates")
        self.date_order = next((f"{part}-first" for part in ("day", "month") if part in found), None)
        return "day" in found


def _typed(column: FileColumn, sql_type: str) -> Reading | None:
    """A Parquet column that already has the right type needs no parsing."""
    if column.kind == "number" and sql_type.startswith(NUMERIC_TYPES):
        # A float's own digits, not those of the nearest double: 12.34 and not 12.340000152.
        value = f"{column.sql}::varchar::double" if sql_type == "FLOAT" else f"{column.sql}::double"
        return Reading(value, f"{column.sql} is null")
    if column.kind in ("date", "birth") and sql_type.startswith(("DATE", "TIMESTAMP")):
        value = f"make_timestamp(epoch_us({column.sql}))" if "ZONE" in sql_type else column.sql
        return Reading(f"case when {value}::date between '1800-01-01' and '2999-01-01' then {value}::date end")
    return None
