"""What a check that reads rule tables has in common with the others that do."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar, Self

import pandas as pd
import plotly.graph_objects as go

from engine.checks.shared.check import Check
from engine.checks.shared.findings import Evidence, Finding
from engine.checks.shared.tables.kept import RuleTable, in_use, rows_of
from engine.checks.shared.tables.reading import FACTS, HOSPITALS, PRACTITIONERS, SUPPLIERS
from engine.core.table import total
from engine.core.words import listing
from engine.data import Dataset
from engine.figures.schemes import parts

BUILT_IN = Path(__file__).with_name("minutes_and_panels.csv")
BY_TABLE = "table"  # The key of a finding that rests on one of CMS's tables
MOST_CODES_SHOWN = 10
# SQL over a line and its provider's peer group: whose table applies. Where the claim's type is not stated, a biller
# that is paid mostly for supplies is a supplier.
BILLERS = f"""case
    when claim_type = 'equipment' or (claim_type is null and supplier) then '{SUPPLIERS}'
    when claim_type = 'outpatient' then '{HOSPITALS}'
    when professional then '{PRACTITIONERS}' end"""


@dataclass(frozen=True)
class UsesTables(Check):
    table_kinds: ClassVar[tuple[str, ...]]

    tables: tuple[RuleTable, ...] = ()

    @classmethod
    def current(cls, dataset: Dataset, seed: int) -> Self:
        return cls().with_tables(in_use(dataset.workspace))

    def with_tables(self, tables: Iterable[RuleTable]) -> Self:
        return replace(self, tables=tuple(table for table in tables if table.kind in self.table_kinds))

    def inputs(self) -> str:
        named = listing(f"{table.name} ({table.summary}, hash {table.digest})" for table in self.tables)
        return f"{named}." if named else ""

    def rules(self, dataset: Dataset, kind: str) -> pd.DataFrame:
        """The rows of all its tables of one kind, each with the `billers` that it is for."""
        chosen = [table for table in self.tables if table.kind == kind]
        rows = [rows_of(dataset.workspace, table).assign(billers=table.billers) for table in chosen]
        return pd.concat(rows, ignore_index=True) if rows else pd.DataFrame()

    def minutes_and_panels(self, dataset: Dataset) -> pd.DataFrame:
        """The built-in ones, and users' own. The last row for a code stands."""
        built_in = pd.read_csv(BUILT_IN, dtype={"code": "str", "components": "str"}).fillna({"components": ""})
        return pd.concat([built_in, self.rules(dataset, FACTS)]).drop_duplicates("code", keep="last")


def breaches_by_code(dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure:
    """The picture of a finding by a table: what was paid for each code, and the part that breaks a rule."""
    rows = dataset.lines.query(
        f"""
        select code as label, {total("coalesce(dollars, 0)")} as marked, {total("paid - coalesce(dollars, 0)")} as rest
        from t left join (select line_id, dollars from marks where "check" = $2 and id = $1 and key = $3)
            using (line_id)
        where provider_id = $1 group by code having marked > 0 order by marked desc, code limit {MOST_CODES_SHOWN}""",
        [finding.id, finding.check, finding.key],
        marks=evidence.marks,
    )
    return parts(rows, finding.headline.removesuffix("."), "Paid, by code", ("Against the table", "Other payments"))
