"""The office's rule tables: keeping them, and which are in use."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from engine.checks.shared.tables.reading import TableReading, read_table
from engine.core import stored
from engine.core.words import plural
from engine.workspace import Workspace

# Both are filed under the table's digest. The rows are many, so pages read only the small record.
ROWS, IN_USE = "rule table rows", "rule table in use"


@dataclass(frozen=True)
class RuleTable:
    digest: str
    name: str
    kind: str
    billers: str
    rows: int

    @property
    def summary(self) -> str:
        return f"{plural(self.rows, 'row')} of {self.kind}{f' for {self.billers}' if self.billers else ''}"


@dataclass(frozen=True)
class Use:
    """The body of an IN_USE record."""

    table: RuleTable
    in_use: bool


@dataclass(frozen=True)
class Rows:
    """The body of a ROWS record."""

    parquet: str


def keep(workspace: Workspace, path: Path, name: str | None = None) -> RuleTable:
    """Read a table and store its rows. It is not yet in use."""
    reading = read_table(path, name)
    table = RuleTable(_digest(reading), reading.name, reading.kind, reading.billers, len(reading.rows))
    if workspace.records.get(ROWS, table.digest) is None:
        workspace.records.add_once(ROWS, table.digest, stored.to_builtins(Rows(stored.table_to_text(reading.rows))))
    return table


def rows_of(workspace: Workspace, table: RuleTable) -> pd.DataFrame:
    what = f"The rule table {table.name}"
    record = workspace.records.get(ROWS, table.digest)
    return stored.table_from_text(stored.parse(record.body if record else {}, Rows, what).parquet, what)


def set_in_use(workspace: Workspace, table: RuleTable, used: bool) -> None:
    workspace.records.append(IN_USE, table.digest, stored.to_builtins(Use(table, used)))


def in_use(workspace: Workspace) -> tuple[RuleTable, ...]:
    """For every dataset, in the order in which they were loaded."""
    records = sorted(workspace.records.latest(IN_USE).values(), key=lambda record: record.at)
    uses = [stored.parse(record.body, Use, "A rule table") for record in records]
    return tuple(use.table for use in uses if use.in_use)


def _digest(reading: TableReading) -> str:
    rows = pd.util.hash_pandas_object(reading.rows, index=False).to_numpy()
    return hashlib.sha256(f"{reading.kind} {reading.billers}".encode() + rows.tobytes()).hexdigest()[:20]
