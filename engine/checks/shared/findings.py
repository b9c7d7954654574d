"""The one shape in which every check reports: its findings, the lines behind them, and what it could not look at."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import pandas as pd
import pyarrow as pa

from engine.core.table import Table, total
from engine.core.words import dollars, plural

PROVIDER, PATIENT = "provider", "patient"
STRONG, MODERATE = 0.8, 0.45


@dataclass(frozen=True)
class Finding:
    """What one check says of one provider or patient: a row of `Evidence.findings`."""

    subject: str  # PROVIDER or PATIENT
    id: str
    name: str | None  # For a subject whom the dataset does not name, such as an orderer who never bills
    check: str
    key: str  # Tells one subject's findings by one check apart. It outlasts a refit and a new version.
    strength: float
    dollars: float
    headline: str  # The finding in short, for a row of the queue
    sentence: str
    figures: dict[str, float]  # The numbers that the sentence rests on
    set_aside: bool  # Explained by a known practice, so it carries no weight


IDENTITY = dict.fromkeys(["subject", "id", "check", "key"], pa.string())
FINDINGS = pa.schema(
    {
        **IDENTITY,
        "name": pa.string(),
        "strength": pa.float64(),
        "dollars": pa.float64(),
        "headline": pa.string(),
        "sentence": pa.string(),
        "figures": pa.map_(pa.string(), pa.float64()),
        "set_aside": pa.bool_(),
    }
)
# A line that a finding rests on. Its `provider_id` was paid for it, and need not be the finding's subject.
MARKS = pa.schema(
    {
        **IDENTITY,
        "line_id": pa.int64(),
        "provider_id": pa.string(),
        "paid": pa.float64(),
        "dollars": pa.float64(),  # The part of `paid` that is in question
        "detail": pa.string(),
    }
)


@dataclass(frozen=True)
class Skipped:
    """Lines that a check could not look at."""

    why: str  # Completes "12 lines ...", as "with no date of service" does
    lines: int
    dollars: float | None  # None where the file has no amounts

    @property
    def words(self) -> str:
        amount = "" if self.dollars is None else f" ({dollars(self.dollars)})"
        return f"{plural(self.lines, 'line')} {self.why}{amount}"


@dataclass(frozen=True)
class Evidence:
    findings: Table = field(default_factory=lambda: Table(FINDINGS.empty_table()))
    marks: Table = field(default_factory=lambda: Table(MARKS.empty_table()))
    notes: tuple[str, ...] = ()

    def of(self, subject_id: str, subject: str = PROVIDER) -> list[Finding]:
        rows = self.findings.where(subject=subject, id=subject_id)
        return [Finding(**row) for row in rows.astype(object).where(rows.notna(), None).to_dict("records")]


def findings_table(check: str, found: pd.DataFrame, figures: Sequence[str] = ()) -> Table:
    """`found` has id, strength, dollars, headline, sentence and the columns in `figures`; subject, key and name may
    be left out."""
    defaults = {"subject": PROVIDER, "key": "", "name": None, "set_aside": False}
    filled = found.assign(check=check, **{name: value for name, value in defaults.items() if name not in found})
    numbers = filled[list(figures)].astype(float).to_numpy()
    columns = {name: pa.array(filled[name], from_pandas=True) for name in FINDINGS.names if name != "figures"}
    pairs = [list(zip(figures, row, strict=True)) for row in numbers]
    columns["figures"] = pa.array(pairs, FINDINGS.field("figures").type)
    return Table(pa.table(columns).select(FINDINGS.names).cast(FINDINGS))


def marks_table(check: str, lines: pa.Table) -> Table:
    """`lines` has id, line_id, provider_id, paid and detail; subject and key may be left out.

    The whole payment is in question, unless a column `dollars` gives a part of it, such as the share above peers.
    """
    if "dollars" not in lines.column_names:
        lines = lines.append_column("dollars", lines["paid"])
    for name, value in {"check": check, "subject": PROVIDER, "key": ""}.items():
        if name not in lines.column_names:
            lines = lines.append_column(name, pa.repeat(value, lines.num_rows))
    return Table(lines.select(MARKS.names).cast(MARKS))


def evidence_of(
    check: str, found: pd.DataFrame, lines: Table, figures: Sequence[str] = (), notes: Iterable[str] = ()
) -> Evidence:
    """As `findings_table` and `marks_table` take them, but each finding's dollars are summed from its lines."""
    if found.empty:
        return Evidence(notes=tuple(notes))
    identity = ["subject", "id", "key"]
    found = found.assign(subject=found.get("subject", PROVIDER), key=found.get("key", ""))
    marks = marks_table(check, lines.arrow("from t"))
    marks = Table(marks.arrow("from t semi join found using (subject, id, key)", found=found[identity]).cast(MARKS))
    found = found.merge(marks.query(f"select subject, id, key, {total('dollars')} as dollars from t group by all"))
    sentences = [f"{row.sentence} In question: {dollars(row.dollars)}." for row in found.itertuples()]
    return Evidence(findings_table(check, found.assign(sentence=sentences), figures), marks, tuple(notes))


def combined(parts: Iterable[Evidence]) -> Evidence:
    parts = [Evidence(), *parts]
    return Evidence(
        Table(pa.concat_tables(_rows(part.findings, FINDINGS) for part in parts)),
        Table(pa.concat_tables(_rows(part.marks, MARKS) for part in parts)),
        tuple(note for part in parts for note in part.notes),
    )


def grade(strength: float) -> str:
    return "Strong" if strength >= STRONG else "Moderate" if strength >= MODERATE else "Weak"


def _rows(table: Table, schema: pa.Schema) -> pa.Table:
    """Most checks find nothing, and a query for each would cost more than ranking does."""
    return table.arrow("from t").cast(schema) if len(table) else schema.empty_table()
