"""Whether a file's amount is each line's own, or the claim's total repeated, where nothing says which."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from engine.core.words import listing, plural
from engine.data.claim_keys import CLAIM, FILE
from engine.data.input import Input
from engine.data.reading.header import key

TOTAL_LINE = "coalesce(revenue_code = '0001', false)"
LINES_TO_LOOK_AT = 500_000
# Totals repeat where nearly every claim of several lines shows one amount, and it is not always the same one.
LEAST_SHARE_ALIKE = 0.95
LEAST_AMOUNTS = 2
LEAST_AMOUNTS_APART = 3  # For one file or source to be read otherwise than those around it
# One code billed twice proves nothing, nor do the days of a claim that is paid by the day.
DIFFERENT_LINES = """count(distinct coalesce(code, line_number, '')) > 1
    or (count(code) = 0 and min(service_date) is not distinct from max(service_date))"""
ALIKE = "the lines of a claim all show one amount."
AS_TOTALS = f"{ALIKE} It counts once, as the claim's total. If it is each line's own, choose amounts=per-line."
AS_LINES = f"{ALIKE} Every line counts. If the amount is the claim's total, choose amounts=per-claim."
# One file can hold professional claims, paid by the line, and institutional ones, paid as a whole.
PROFESSIONAL = "coalesce(setting = 'professional' or claim_type in ('professional', 'equipment', 'pharmacy'), false)"


def repeating(db: DuckDBPyConnection, files: Sequence[Input]) -> tuple[list[str], list[str]]:
    """Conditions, any of which shows that a line's amount is its claim's total, and a note on each guess."""
    said = [file.roles.options.get("amounts") for file in files]
    per_claim = [position for position, amounts in enumerate(said) if amounts == "per-claim"]
    conditions = [f"list_contains({per_claim}, {FILE})"] if per_claim else []
    if all(said):
        return conditions, []
    unsaid, extract = in_doubt(files)
    parts = {f"hash({extract}, {PROFESSIONAL})": LEAST_AMOUNTS}
    parts[f"hash({extract}, source, claim_type)"] = LEAST_AMOUNTS_APART
    if len(files) > 1:
        parts[f"hash({FILE}, {PROFESSIONAL})"] = LEAST_AMOUNTS_APART
    db.execute(f"""create temp table sampled as
        select line_id, {CLAIM}, source, setting, claim_type, code, line_number, service_date, paid from live
        where {in_sample(files)} and claim_id is not null and paid >= 0 and claim_paid is null
            and not header and not {TOTAL_LINE} and {unsaid}""")
    verdicts: dict[int, bool] = {}
    for part, least_amounts in parts.items():
        for value, amounts, positions in _alike(db, part):
            lines = f"{part} = {value}::ubigint"
            totals = amounts >= least_amounts and not _follows_fees(db, lines)
            if totals:
                conditions.append(f"({unsaid} and {lines})")
                db.execute(f"delete from sampled where {lines}")
            if totals or least_amounts == LEAST_AMOUNTS:
                verdicts |= {position: totals or verdicts.get(position, False) for position in positions}
    notes = []
    for totals, note in ((True, AS_TOTALS), (False, AS_LINES)):
        if names := [files[position].source.name for position in sorted(verdicts) if verdicts[position] == totals]:
            notes.append(f"{listing(names) if len(names) <= 3 else plural(len(names), 'file')}: {note}")
    return conditions, notes


def in_doubt(files: Sequence[Input]) -> tuple[str, str]:
    """SQL for whether nothing says what a line's amount is, and for the extract that the line is judged with.

    Files with the same headers are one extract, so that it does not matter where it was cut.
    """
    unsaid = [position for position, file in enumerate(files) if not file.roles.options.get("amounts")]
    headers = [sorted(map(key, file.source.headers)) for file in files]
    return f"list_contains({unsaid}::int[], {FILE})", f"{[headers.index(own) for own in headers]}[{FILE} + 1]"


def in_sample(files: Sequence[Input]) -> str:
    """SQL for whole claims, chosen whatever their order, that are enough to show how a large extract is written."""
    return f"hash(claim_id) % {sum(file.source.rows for file in files) // LINES_TO_LOOK_AT + 1} = 0"


def _alike(db: DuckDBPyConnection, part: str) -> list[tuple[int, int, list[int]]]:
    """The parts in which nearly every claim shows one amount: how many amounts there are, and in which files."""
    return db.execute(f"""
        select part, count(distinct most) filter (least = most), list(distinct file) from (
            select {part} as part, min(paid) as least, max(paid) as most, min({FILE}) as file
            from sampled group by part, {CLAIM}
            having most > least or (most > 0 and count(*) > 1 and ({DIFFERENT_LINES})))
        group by part having avg((least = most)::int) >= {LEAST_SHARE_ALIKE} order by part""").fetchall()


def _follows_fees(db: DuckDBPyConnection, lines: str) -> bool:
    """Whether the codes that recur each have one price, as a line's own amount does and a claim's total does not."""
    prices = f"""select min(paid) = max(paid) as one_price
        from (select *, count(*) over (partition by {CLAIM}) as lines from sampled where {lines} and paid > 0)
        where code is not null group by code having count(distinct ({CLAIM})) > 1 and max(lines) > 1"""
    return bool(db.execute(f"select bool_and(one_price) from ({prices})").fetchall()[0][0])
