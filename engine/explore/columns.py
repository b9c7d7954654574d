"""Every column that can filter or group lines: the roles, a few that follow from them, and the files' own."""

import hashlib
import re
from dataclasses import dataclass
from datetime import date
from typing import Any, Literal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from engine.core import words
from engine.core.filters import BLANK, DATE_RANGE, NUMBER_RANGE, TEXT_RANGE, Filter
from engine.core.table import Table
from engine.data import ROLES, Dataset
from engine.data.attributes import WHO, attributes_file
from engine.data.roles import LISTS
from engine.data.view_cache import cached_view
from engine.errors import InputError
from engine.explore.own_cells import OWN, own_cells

Kind = Literal["text", "list", "number", "year", "date", "month"]

DATES = ("service_date", "admission_date", "service_month")
MONTH = f"date_trunc('month', coalesce({', '.join(DATES)}))::date"
KINDS: dict[str, Kind] = {"number": "number", "year": "year", "date": "date", "birth": "date"}
RANGE_TESTS = {"number": NUMBER_RANGE, "year": NUMBER_RANGE, "date": DATE_RANGE, "month": DATE_RANGE}
FIRST = ("provider_id", "code", "month", "year", "specialty", "state", "city", "beneficiary_id")
LABELS = {"provider_id": "Provider", "code": "Code", "state": "State", "city": "City", "referring_id": "Orderer"}
TWINS = ("setting", "service_month")  # The type of claim and the month say the same.
PRIVATE = (
    *("beneficiary_id", "previous_beneficiary_id", "claim_id", "original_claim_id"),
    *("birth_date", "death_date", "beneficiary_zip"),
)
PRIVATE_HEADER = re.compile(
    r"name|member|mbr|patient|pat_|bene|person|subscr|insured|mrn|ssn|mbi|hic|birth|dob|addr|phone|mail|claim|clm"
    r"|note|account|acct|(id|no|num|number|nbr|key)$",
    re.IGNORECASE,
)
MOST_CATEGORIES = 200  # A file's own text with more values than this may be names, ids or notes, whatever its header.


@dataclass(frozen=True)
class Column:
    name: str
    label: str
    kind: Kind
    sql: str  # Over the lines, and `join` where it has one
    is_private: bool = False  # By its role or header, its values may point to one patient.
    table: Table | None = None  # Where its cells are, unless among the lines. In SQL the table goes by `sql`.
    join: str = ""

    def shown(self, value: Any) -> str:
        """One of its values, as people read it."""
        if pd.isna(value) or value == "":
            return "(blank)"
        if self.kind in ("date", "month"):
            day: date = pd.Timestamp(value).date()
            return f"{day:%b %Y}" if self.kind == "month" else f"{day.day} {day:%b %Y}"
        if self.kind == "year":
            return f"{float(value):.0f}"
        return words.number(float(value), digits=12) if self.kind == "number" else str(value)

    @property
    def may_name_a_patient(self) -> bool:
        if self.is_private or self.table is None or self.kind != "text":
            return self.is_private
        return bool(self.table.query(f"select count(distinct {self.sql}) from t").iloc[0, 0] > MOST_CATEGORIES)

    @property
    def is_time(self) -> bool:
        return self.kind in ("year", "date", "month")

    @property
    def range_test(self) -> str:
        return RANGE_TESTS.get(self.kind, TEXT_RANGE)

    def holding(self, value: Any) -> Filter:
        """The filter for the lines that have this value, as a query gave it."""
        if pd.isna(value):
            return Filter(self.name, (BLANK,))
        if self.range_test == TEXT_RANGE:
            return Filter(self.name, (str(value),))
        end = str(pd.Timestamp(value).date()) if self.range_test == DATE_RANGE else repr(float(value))
        return Filter(self.name, (end, end), self.range_test)


# Each with the roles of which it needs one
DERIVED = (
    (Column("month", "Month", "month", MONTH), DATES),
    (Column("weekday", "Day of the week", "text", "dayname(service_date)"), ("service_date",)),
    (Column("first_diagnosis", "First diagnosis", "text", "split_part(diagnosis, ' ', 1)"), ("diagnosis",)),
)
SOURCE_FILE = Column("source_file", "File", "text", "source_file")
LINE_ID = Column("line_id", "Line", "text", "line_id", is_private=True)  # It holds in one version only.


def labels(dataset: Dataset) -> dict[str, str]:
    """The columns that this dataset offers, by name, the most asked for first."""
    standard = {name: each.label for name, each in _standard(dataset).items()}
    own = {f"{OWN}:{header}": f"{header} (in the file)" for file in dataset.files for header in file.unused}
    for key, who in WHO.items():
        if (path := attributes_file(dataset.folder, key)).exists():
            own |= {f"{key}:{header}": f"{header} (of the {who})" for header in Table(path).columns if header != key}
    return {name: standard[name] for name in FIRST if name in standard} | standard | own


def column(dataset: Dataset, name: str) -> Column:
    if known := (_standard(dataset) | {LINE_ID.name: LINE_ID}).get(name):
        return known
    place, _, header = name.partition(":")
    if name not in (offered := labels(dataset)):
        raise InputError(f"This version of the data has no column for {header or _label(name).lower()}.")
    alias = f"own_{hashlib.sha256(name.encode()).hexdigest()[:16]}"
    table = cached_view(dataset, alias, lambda db: own_cells(db, dataset, place, header, alias))
    join = f"left join {alias} on {alias}_key = t.{'line_id' if place == OWN else place}"
    is_private = place == "beneficiary_id" or bool(PRIVATE_HEADER.search(header))
    return Column(name, offered[name], _kind(pq.read_schema(table.source)[1].type), alias, is_private, table, join)


def period(dataset: Dataset) -> Column | None:
    """The month or else the year, where lines have one."""
    standard = _standard(dataset)
    return standard.get("month") or standard.get("year")


def extreme_period(dataset: Dataset, extreme: Literal["min", "max"]) -> str:
    """SQL for the first or last `period` of a group of lines. Only that one day is turned into a month."""
    if held := [role for role in DATES if dataset.has(role)]:
        return f"date_trunc('month', {extreme}(coalesce({', '.join(held)})))::date"
    return f"{extreme}({'year' if dataset.has('year') else 'null'})"


def _standard(dataset: Dataset) -> dict[str, Column]:
    found = [_of_role(role) for role in ROLES if dataset.has(role) and role not in TWINS]
    found += [each for each, roles in DERIVED if any(map(dataset.has, roles))]
    return {each.name: each for each in (*found, SOURCE_FILE)}


def _of_role(role: str) -> Column:
    kind: Kind = "list" if role in LISTS else KINDS.get(ROLES[role].kind, "text")
    sql = _yes_or_no(role) if ROLES[role].kind == "flag" else role
    return Column(role, _label(role), kind, sql, role in PRIVATE)


def _label(name: str) -> str:
    return LABELS.get(name) or (ROLES[name].label if name in ROLES else name.replace("_", " "))


def _yes_or_no(flag: str) -> str:
    return f"case {flag} when true then 'Yes' when false then 'No' end"


def _kind(stored: pa.DataType) -> Kind:
    if pa.types.is_date(stored):
        return "date"
    return "number" if pa.types.is_integer(stored) or pa.types.is_floating(stored) else "text"
