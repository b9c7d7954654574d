"""A claim's total, repeated on each of its lines, counts once."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from engine.data.input import Input
from engine.data.lines import FILE_BITS
from engine.data.roles import AMOUNTS

CLAIMS_TO_LOOK_AT = 500_000
# Totals repeat where nearly every claim of several lines shows one amount, and it is not always the same one.
LEAST_SHARE_ALIKE = 0.95
LEAST_AMOUNTS = 2
# One code billed twice proves nothing, nor do the days of a claim that is paid by the day.
DIFFERENT_LINES = """count(distinct coalesce(code, line_number, '')) > 1
    or (count(code) = 0 and min(service_date) is not distinct from max(service_date))"""
ALIKE = "the lines of a claim all show one amount."
CHANGE = "say so on the Upload page, or with --column amounts="
AS_TOTALS = f"{ALIKE} It counts once, as the claim's total. If it is each line's own, {CHANGE}per-line."
AS_LINES = f"{ALIKE} Every line counts. If the amount is the claim's total, {CHANGE}per-claim."
# One file can hold professional claims, paid by the line, and institutional ones, paid as a whole.
PART = f"2 * (line_id >> {FILE_BITS}) + coalesce(setting = 'professional', false)::int"


def counted_once(db: DuckDBPyConnection, parts: list[int]) -> str | None:
    """SQL for the view `live` with each repeated total left on one line only, or None where none repeats."""
    repeats = f"list_contains({parts}, {PART}) and claim_id is not null"
    amounts = ", ".join(f"min({role}) = max({role}) as one_{role}" for role in AMOUNTS)
    db.execute(f"""create temp table totals as
        select {PART} as part, claim_id as claim, beneficiary_id as patient, paid as total, {amounts},
            arg_min(line_id, (try_cast(line_number as int), code, line_id)) as first_line
        from live where {repeats} group by all having count(*) > 1""")
    if not db.execute("from totals limit 1").fetchall():
        return None
    once = ", ".join(f"if(one_{role} and line_id <> first_line, null, {role}) as {role}" for role in AMOUNTS)
    # A stay is paid for its diagnosis-related group, so that is the first line's code, and it has a price.
    return f"""select live.* replace ({once},
            claim_total or (first_line is not null and (line_id <> first_line or drg is null)) as claim_total,
            case when line_id = first_line then coalesce(drg, code) when first_line is null then code
                else nullif(code, drg) end as code,
            if(line_id = first_line and drg is not null and services is not null, 1, services) as services)
        from live left join totals on part = {PART} and claim = claim_id and total = paid
            and patient is not distinct from beneficiary_id"""


def parts_with_totals(db: DuckDBPyConnection, files: Sequence[Input]) -> tuple[list[int], list[str]]:
    """The parts whose totals repeat, and a note on each file where neither the layout nor the user said."""
    said = [file.roles.options.get("amounts") for file in files]
    parts = [2 * position + half for position, amounts in enumerate(said) if amounts == "per-claim" for half in (0, 1)]
    if all(said):
        return parts, []
    every = sum(file.source.rows for file in files) // CLAIMS_TO_LOOK_AT + 1
    sample = f"""select {PART} as part, claim_id, beneficiary_id, code, line_number, service_date, paid
        from live where hash(claim_id) % {every} = 0 and claim_id is not null and paid >= 0"""
    alike = db.execute(f"""
        select part, count(distinct most) filter (least = most) from (
            select part, min(paid) as least, max(paid) as most from ({sample}) group by part, claim_id, beneficiary_id
            having most > least or (most > 0 and count(*) > 1 and ({DIFFERENT_LINES})))
        group by part having avg((least = most)::int) >= {LEAST_SHARE_ALIKE} order by part""").fetchall()
    notes = []
    for part, amounts in alike:
        if not said[part // 2]:
            totals = amounts >= LEAST_AMOUNTS and not _follows_fees(db, f"from ({sample}) where part = {part}")
            parts += [part] * totals
            notes.append(f"{files[part // 2].source.name}: {AS_TOTALS if totals else AS_LINES}")
    return parts, list(dict.fromkeys(notes))


def _follows_fees(db: DuckDBPyConnection, lines: str) -> bool:
    """Whether the codes that recur each have one price, as a line's own amount does and a claim's total does not."""
    prices = f"""select min(paid) = max(paid) as one_price
        from (select *, count(*) over (partition by claim_id) as lines from ({lines}) where paid > 0)
        where code is not null group by code having count(distinct claim_id) > 1 and max(lines) > 1"""
    return bool(db.execute(f"select bool_and(one_price) from ({prices})").fetchall()[0][0])
