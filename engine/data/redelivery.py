"""Lines that were delivered more than once. The same service under another claim number is no such line."""

from collections.abc import Collection, Sequence

from duckdb import DuckDBPyConnection

from engine.core.table import total
from engine.core.words import dollars, plural
from engine.data.claim_keys import FILE
from engine.data.input import Input
from engine.data.roles import CLAIMS

NUMBER = "ltrim(line_number, '0')"
LINE = f"claim_id, {NUMBER}, code, service_date, round(amount, 2)"
# A narrow hash finds the few candidates, and only those are compared in full.
SKETCH = (
    f"if(claim_id is null or line_number is null, hash({LINE}, provider_id), hash(claim_id, {NUMBER}, provider_id))"
)
ALWAYS = f"""{LINE}, whose, header, provider_id, round(paid, 2), year, service_month, status,
    nullif(adjustment, 'original')"""
# Extracts gain and lose columns, so these tell lines apart only where every file has them. Names and the like never do.
WHERE_GIVEN = (
    *("modifier", "services", "beneficiaries", "place_of_service", "revenue_code", "end_date", "billing_id"),
    *("rendering_id", "paid_date", "claim_version", "original_claim_id", "denied", "managed_care", "supplemental"),
)

_SIZES = f"select {FILE} as file, count(*) from {{}} group by 1"
# Lines with no claim number can be alike by chance, so those count as repeats only if their whole file is.
IN_AN_EARLIER_FILE = f"""
    with repeats as (from twins qualify {FILE} > min({FILE}) over (partition by first_line, copy))
    select line_id from repeats
    where identified or {FILE} in (select file from ({_SIZES.format("repeats")} intersect {_SIZES.format("live")}))"""
_COPIES = """from twins anti join aside using (line_id)
    qualify row_number() over (partition by first_line order by line_id) > 1"""
# A line that was paid, reversed and paid again is there twice by right. Where lines are dated, that takes a reversal
# on the same day.
TWICE_ON_ONE_DAY = f"""select line_id from ({_COPIES}) copy anti join live opposite
        on (opposite.claim_id, opposite.whose, opposite.paid_date) = (copy.claim_id, copy.whose, copy.paid_date)
        and opposite.amount = -copy.amount
    where numbered and paid_date is not null"""
# What reversals have left. No line is taken back twice.
TWICE_IN_A_FILE = f"""select line_id from ({_COPIES}) where numbered
    union select line_id from twins anti join aside using (line_id)
    where numbered and amount < 0 and line_id > first_line"""
_RESTATED = f"""select count(*) - 1 as lines, sum(paid) - max(paid) as paid from live
    where {SKETCH} in (from sketches) and claim_id is not null and line_number is not null and paid > 0
    group by claim_id, whose, {NUMBER}, provider_id, code, service_date, header, supplemental having count(*) > 1"""


def find_twins(db: DuckDBPyConnection, files: Sequence[Input], filled: Collection[str]) -> bool:
    """Make the table `twins`, of the lines that are alike in all that matters, and say whether it has any."""
    overlapping = len(files) > 1 and "provider_id" in filled and {"paid", "beneficiary_id"} & set(filled)
    if not overlapping and "claim_id" not in filled:
        return False
    of_lines = [file for file in files if file.kind == CLAIMS]
    given = [role for role in WHERE_GIVEN if all(role in file.roles.columns for file in of_lines)]
    content = ", ".join([ALWAYS, *given])
    candidates = f"from live where {'true' if overlapping else 'claim_id is not null'}"
    several = f"count(*) > 1 and (count(claim_id) > 0 or min({FILE}) < max({FILE}))" if overlapping else "count(*) > 1"
    db.execute(f"create temp table sketches as select {SKETCH} as sketch {candidates} group by 1 having {several}")
    if not db.execute("from sketches limit 1").fetchall():
        return False
    db.execute(f"""create temp table twins as
        select line_id, claim_id, paid, amount, paid_date, whose,
            claim_id is not null or (beneficiaries is not null and year is not null) as identified,
            claim_id is not null and (line_number is not null or header) as numbered,
            min(line_id) over (partition by {content}) as first_line,
            row_number() over (partition by {content}, {FILE} order by line_id) as copy
        {candidates} and {SKETCH} in (from sketches)
        qualify count(*) over (partition by {content}) > 1""")
    return True


def doubts(db: DuckDBPyConnection) -> list[str]:
    """Notes on the lines that count, and yet may be repeats."""
    suspects = {
        f"select 1 as lines, paid from ({_COPIES}) where claim_id is not null and paid <> 0": (
            "just like another of the same claim. With no line numbers to show a repeat, each is kept."
        ),
        _RESTATED: (
            "with the claim and line number of another, but with another amount, date paid or detail. "
            "Nothing marks either as replaced, so each is kept."
        ),
    }
    notes = []
    for sql, doubt in suspects.items():
        lines, paid = db.execute(f"select sum(lines), {total('paid')} from ({sql})").fetchall()[0]
        if lines:
            notes.append(f"{plural(lines, 'line')} ({dollars(paid)}) {doubt}")
    return notes
