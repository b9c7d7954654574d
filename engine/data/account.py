"""Where every row and dollar of the files went."""

from collections.abc import Sequence
from dataclasses import dataclass

from duckdb import DuckDBPyConnection

from engine.core.table import total
from engine.core.words import dollars, plural
from engine.data.input import Input
from engine.data.lines import SLOT_BITS

REPEATED_TOTALS = "Claim totals repeated on further lines"
# The role that a caution needs, the lines that it counts, and what it says of them.
CAUTIONS = (
    ("provider_id", "provider_id is null", "a blank or placeholder provider: in the total, but against no one"),
    ("beneficiary_id", "beneficiary_id is null", "a blank or placeholder patient, which links no providers"),
    ("paid", "paid < 0", "a negative amount that cancels no other line: it lowers the total"),
    ("paid", "paid is null and not claim_total", "a blank or suppressed amount, which is not taken as zero"),
    ("denied", "denied", "a denial and yet a payment: money that was paid always counts"),
    ("revenue_code", "revenue_code = '0001' and claim_id is null", "code 0001, which may be the totals of other lines"),
    ("managed_care", "managed_care", "managed-care encounters, which are priced only against each other"),
    ("beneficiaries", "beneficiaries is null", "a blank or suppressed number of patients, which is not taken as zero"),
)


@dataclass(frozen=True)
class Account:
    """Rows read = rows used + rows set aside, and likewise the dollars."""

    rows_read: int
    rows_used: int
    lines: int
    providers: int
    paid_read: float | None
    paid: float | None
    set_aside: list[tuple[str, int, float]]  # Reason, lines, dollars
    filled: list[str]  # The roles that hold any value
    notes: list[str]


def account_for(
    db: DuckDBPyConnection, files: Sequence[Input], paid_read: float | None, filled: list[str], notes: list[str]
) -> Account:
    lines, providers, paid = db.execute(
        f"select count(*), count(distinct provider_id), {total('paid')} from lines"
    ).fetchall()[0]
    paid = None if paid_read is None else paid or 0.0
    set_aside = db.execute(
        f"select reason, count(*), coalesce({total('paid')}, 0) from reasons group by all order by 2 desc, 1"
    ).fetchall()
    if abs(repeated := (paid_read or 0) - (paid or 0) - sum(amount for *_, amount in set_aside)) >= 0.005:
        set_aside.append((REPEATED_TOTALS, 0, round(repeated, 6)))
    row = f"line_id >> {SLOT_BITS}"
    unused = f"select {row} from reasons except select {row} from lines where {row} in (select {row} from reasons)"
    rows_read = sum(file.source.rows for file in files)
    rows_used = rows_read - db.execute(f"select count(*) from ({unused})").fetchall()[0][0]
    notes = [*notes, *_cautions(db, files, filled)]
    return Account(rows_read, rows_used, lines, providers, paid_read, paid, set_aside, filled, notes)


def _cautions(db: DuckDBPyConnection, files: Sequence[Input], filled: list[str]) -> list[str]:
    """What was kept, and yet the reader should know about."""
    notes = []
    if "paid" not in filled and "provider_id" in filled and {"claim_id", "code"} & set(filled):
        notes.append("No column is known to hold an amount paid, so these claims have no dollars.")
    for role, condition, what in CAUTIONS:
        if role in filled:
            lines, paid = db.execute(f"select count(*), {total('paid')} from lines where {condition}").fetchall()[0]
            if lines:
                notes.append(f"{plural(lines, 'line')}{f' ({dollars(paid)})' if paid else ''} with {what}.")
    for file in files:
        if ignored := file.source.ignored:
            kinds = ", ".join(plural(rows, f"{kind} row") for kind, rows in ignored.items())
            notes.append(f"{file.source.name}: passed over {kinds}.")
    return notes + [note for file in files for note in file.source.notes]
