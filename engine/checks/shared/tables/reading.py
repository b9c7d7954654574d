"""A file of rules as typed rows. Its headers say which kind it is."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from engine.core.table import connect
from engine.data.reading import values
from engine.data.reading.header import key
from engine.data.reading.source import Source, read_sheets
from engine.errors import InputError

PAIRS, LIMITS, FACTS = "code pairs", "unit limits", "minutes and panels"
PRACTITIONERS, SUPPLIERS, HOSPITALS = "practitioners", "suppliers", "outpatient hospitals"
# Field -> the pattern of its header's key
HEADERS = {
    "first": "column(1|one)(code)?",
    "second": "column(2|two)(code)?",
    "effective": "effective(date)?",
    "deleted": "deletion(date)?(nodata)?",
    "modifier": "modifier(indicator|0notallowed.*)?",
    "code": "(hcpcs|cpt|hcpcscpt)?code|hcpcs|cpt",
    "most": ".*muevalues?",
    "adjudication": "mueadjudicationindicator|mai",
    "minutes": "minutes",
    "components": "components",
}
CODE = "[0-9A-Z]{5}"


@dataclass(frozen=True)
class TableReading:
    name: str
    kind: str
    billers: str  # Whom it is for. Empty for minutes and panels.
    rows: pd.DataFrame


class TableHeaders:
    def __contains__(self, header_key: object) -> bool:
        return any(re.fullmatch(pattern, str(header_key)) for pattern in HEADERS.values())


def read_table(path: Path, name: str | None = None) -> TableReading:
    name = name or path.name
    for source in read_sheets(path, TableHeaders()):
        headers = {
            field: header
            for field, pattern in HEADERS.items()
            for header in reversed(source.headers)
            if re.fullmatch(pattern, key(header))
        }
        if kind := _kind(set(headers)):
            rows = READERS[kind](TableCells(name, source, headers)).drop_duplicates()
            if rows.empty:
                raise InputError(f"{name} has the headers of {kind}, and no rows.")
            billers = "" if kind == FACTS else _billers(headers.get("most", ""), name)
            return TableReading(name, kind, billers, rows.reset_index(drop=True))
    raise InputError(
        f'{name} is no table of rules. CMS\'s code pairs have the columns "Column 1", "Column 2" and "Modifier", and '
        'its unit limits "HCPCS/CPT Code" and "MUE Values". Your own table has "code", and "minutes" or "components".'
    )


class TableCells:
    """A table's cells by field. Each reader refuses the first cell that is not of its sort, by row and column."""

    def __init__(self, name: str, source: Source, headers: dict[str, str]) -> None:
        self.name, self.headers = name, headers
        texts = {field: values.trimmed(f"{source.columns[header]}::varchar") for field, header in headers.items()}
        selected = [f"upper(coalesce({text}, '')) as \"{field}\"" for field, text in texts.items()]
        for field in {"effective", "deleted"} & set(texts):
            selected.append(f"{values.date(texts[field], False, False)} as {field}_date")
        with connect() as db:
            source.attach(db, "cells")
            rows = db.execute(f"select source_row, {', '.join(selected)} from cells order by source_row").df()
        rows = rows.set_index("source_row").assign(**{field: "" for field in HEADERS if field not in headers})
        # CMS's header runs on for three rows that have no codes.
        self.rows = rows[(rows[["first", "second", "code"]] != "").any(axis="columns")]

    def text(self, field: str, pattern: str, sort: str) -> pd.Series:
        cells = self.rows[field].astype("str").str.replace(r"\.0+$", "", regex=True)
        self._refuse(field, ~cells.str.fullmatch(pattern), sort)
        return cells

    def codes(self, field: str) -> pd.Series:
        """A spreadsheet drops the zeros of an anaesthetic's code."""
        return self.text(field, rf"{CODE}|\d{{3,4}}", "a billing code of five characters").str.zfill(5)

    def dates(self, field: str) -> pd.Series:
        read = pd.to_datetime(self.rows.get(f"{field}_date", pd.Series(pd.NaT, self.rows.index)))
        self._refuse(field, read.isna() & ~self.rows[field].isin(["", "*"]), "a date such as 20240101")
        return read

    def numbers(self, field: str, pattern: str, sort: str) -> pd.Series:
        return pd.to_numeric(self.text(field, pattern, sort).str.replace(",", "").replace("", None))

    def _refuse(self, field: str, wrong: pd.Series, sort: str) -> None:
        if wrong.any():
            raise InputError(f'{self.name}, column "{self.headers[field]}", row {wrong.idxmax()}: this is not {sort}.')


def _pairs(cells: TableCells) -> pd.DataFrame:
    """With modifier 1 a permitted modifier lifts the rule, with 0 none does, and 9 marks a pair that never applied."""
    return pd.DataFrame(
        {
            "first": cells.codes("first"),
            "second": cells.codes("second"),
            "effective": cells.dates("effective"),
            "deleted": cells.dates("deleted"),
            "modifier": cells.numbers("modifier", "[019]", "0, 1 or 9"),
        }
    )


def _limits(cells: TableCells) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "code": cells.codes("code"),
            "most": cells.numbers("most", r"\d{1,9}|\d{1,3}(,\d{3}){1,2}", "a whole number of units"),
            "by_line": cells.rows.adjudication.astype("str").str.startswith("1"),
        }
    )


def _facts(cells: TableCells) -> pd.DataFrame:
    if (says_nothing := (cells.rows.minutes == "") & (cells.rows.components == "")).any():
        raise InputError(f"{cells.name}, row {says_nothing.idxmax()}: a code needs its minutes or its components.")
    components = cells.text("components", rf"({CODE}([ ,;]+{CODE})+)?", "two or more codes with spaces between them")
    return pd.DataFrame(
        {
            "code": cells.codes("code"),
            "minutes": cells.numbers("minutes", r"(\d{1,4}(\.\d+)?)?", "a number of minutes").astype(float),
            "components": components.str.replace("[ ,;]+", " ", regex=True),
        }
    )


READERS: dict[str, Callable[[TableCells], pd.DataFrame]] = {PAIRS: _pairs, LIMITS: _limits, FACTS: _facts}


def _kind(fields: set[str]) -> str | None:
    if {"first", "second", "modifier"} <= fields:
        return PAIRS
    if {"code", "most"} <= fields:
        return LIMITS
    return FACTS if "code" in fields and fields & {"minutes", "components"} else None


def _billers(header: str, name: str) -> str:
    """Limits say so in their header, and pairs only in their file's name: ccioph is for hospitals."""
    words = {
        PRACTITIONERS: "practitioner|ccipra",
        SUPPLIERS: "(?<![a-z])dme|supplier|durable",
        HOSPITALS: "hospital|facility|ccioph",
    }
    said = (billers for text in (header, name) for billers in words if re.search(words[billers], text, re.IGNORECASE))
    return next(said, PRACTITIONERS)
