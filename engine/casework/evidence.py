"""The one shape in which every source reports to the queue."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa

from engine.core.table import Table

# `subject` tells one provider's findings of a kind apart, such as two rings. `set_aside` ones carry no weight.
FINDINGS = pa.schema(
    {
        "provider_id": pa.string(),
        "kind": pa.string(),
        "subject": pa.string(),
        "strength": pa.float64(),
        "dollars": pa.float64(),
        "sentence": pa.string(),
        "set_aside": pa.bool_(),
    }
)
# The claim lines that findings rest on.
MARKS = pa.schema(
    {
        "provider_id": pa.string(),
        "kind": pa.string(),
        "line_id": pa.int64(),
        "paid": pa.float64(),
        "detail": pa.string(),
    }
)


@dataclass(frozen=True)
class Evidence:
    findings: Table = field(default_factory=lambda: Table(FINDINGS.empty_table()))
    marks: Table = field(default_factory=lambda: Table(MARKS.empty_table()))
    notes: tuple[str, ...] = ()  # What could not be looked at, and what was left out.


def findings_table(frame: pd.DataFrame) -> Table:
    filled = frame.assign(subject=frame.get("subject", ""), set_aside=frame.get("set_aside", False))
    return Table(pa.Table.from_pandas(filled[FINDINGS.names], preserve_index=False).cast(FINDINGS))


def marks_table(lines: pa.Table) -> Table:
    return Table(lines.select(MARKS.names).cast(MARKS))


def combined(parts: Iterable[Evidence]) -> Evidence:
    parts = [Evidence(), *parts]
    return Evidence(
        Table(pa.concat_tables(part.findings.arrow("from t").cast(FINDINGS) for part in parts)),
        Table(pa.concat_tables(part.marks.arrow("from t").cast(MARKS) for part in parts)),
        tuple(note for part in parts for note in part.notes),
    )
