"""Which lines are not the final claim. Each rule reads the views of `claim_keys` and adds to the table `aside`."""

from collections.abc import Collection, Sequence

from duckdb import DuckDBPyConnection

from engine.core.table import literal
from engine.core.words import plural
from engine.data import redelivery
from engine.data.claim_keys import CLAIM
from engine.data.input import Input
from engine.data.reading.values import PLACEHOLDER, SHORT_PLACEHOLDER, matches
from engine.data.repeated_totals import TOTAL_LINE
from engine.data.roles import HEADERS

REPEATED = "Already in an earlier file"
TWICE = "The same claim line, given twice"
DENIED = "Denied, with nothing paid"
REVERSED = "Reversed in full, or the reversal itself"
REPLACED = "Replaced by a later version of the claim"
VOIDED = "Voided, or the void itself"
TOTAL = "The total of other lines (revenue code 0001)"

FAMILY = "coalesce(original_claim_id, claim_id)"
# From the surest match to the loosest: the role needed, and what a reversal shares with its line beside the amount.
SAME_SERVICE = (
    ("claim_id", "claim_id", "code, provider_id, service_date, line_number"),
    ("claim_id", "claim_id", "code, provider_id, service_date"),
    ("claim_id", "claim_id", "code"),
    ("original_claim_id", f"if(amount < 0, {FAMILY}, claim_id)", "code"),
    ("beneficiary_id", "beneficiary_id || service_date", "code, provider_id"),
)


def set_aside(db: DuckDBPyConnection, files: Sequence[Input], filled: Collection[str]) -> list[str]:
    """Apply every rule, and give notes. `filled` names the roles that hold any value, so an idle rule reads nothing."""
    has_twins = redelivery.find_twins(db, files, filled)
    if has_twins:
        _add(db, REPEATED, redelivery.IN_AN_EARLIER_FILE)
        _add(db, TWICE, redelivery.TWICE_ON_ONE_DAY)
    if "denied" in filled:
        _denials(db)
    has_negatives = _any(db, "paid < 0") or _any(db, "claim_paid < 0")
    if has_negatives or _any(db, "adjustment = 'cancellation'"):
        for role, known, rest in SAME_SERVICE:
            if role in filled:
                _reversals(db, known, rest)
        _add(db, VOIDED, "select line_id from live where adjustment = 'cancellation'")
    # Only now, since a line that was paid, reversed and paid again is there twice by right.
    if has_twins:
        _add(db, TWICE, redelivery.TWICE_IN_A_FILE)
    if has_negatives:
        _whole_reversals(db)
    notes = []
    if {"status", "adjustment", "original_claim_id", "claim_version"} & set(filled):
        _versions(db)
        notes += _undated_versions(db)
    if "revenue_code" in filled:
        _unnumbered_totals(db)
    if any(file.kind == HEADERS for file in files):
        _follow_headers(db)
    return notes + redelivery.doubts(db) if has_twins else notes


def _any(db: DuckDBPyConnection, condition: str) -> bool:
    """Parquet's statistics answer a condition on one column without a scan."""
    return bool(db.execute(f"select 1 from parsed where {condition} limit 1").fetchall())


def _add(db: DuckDBPyConnection, reason: str, lines: str) -> None:
    db.execute(f"insert into aside select distinct line_id, {literal(reason)} from ({lines})")


def _denials(db: DuckDBPyConnection) -> None:
    """Where a claim was paid although all its lines were denied, they stay, to carry the money."""
    others = f"select hash({CLAIM}) from live where claim_paid <> 0 and denied is not true"
    unpaid = f"coalesce(paid, 0) = 0 and (coalesce(claim_paid, 0) = 0 or hash({CLAIM}) in ({others}))"
    _add(db, DENIED, f"select line_id from live where denied and {unpaid}")


def _unnumbered_totals(db: DuckDBPyConnection) -> None:
    """With no claim number to tie them, total lines are known by adding up to the patient's other lines."""
    _add(
        db,
        TOTAL,
        f"""select line_id from live where claim_id is null
        qualify {TOTAL_LINE}
            and abs(sum(if({TOTAL_LINE}, -paid, paid)) over (partition by provider_id, whose)) < 0.005""",
    )


def _follow_headers(db: DuckDBPyConnection) -> None:
    """Lines go where their claim's header went."""
    ended = ", ".join(map(literal, (DENIED, REVERSED, REPLACED, VOIDED)))
    db.execute(f"""insert into aside
        select line_id, fate from live join (
            select {CLAIM}, max(reason) filter (reason in ({ended})) as fate
            from keyed left join aside using (line_id) where header group by all having bool_and(reason is not null)
        ) using ({CLAIM})
        where fate <> {literal(DENIED)} or (fate is not null and coalesce(paid, 0) = 0)""")


def _reversals(db: DuckDBPyConnection, known: str, rest: str) -> None:
    """Each negative line cancels one positive line of the same amount, the earliest first."""
    service = f"{known}, owner, {rest}, round(abs(amount), 2)"
    order = "adjustment nulls first, claim_version, paid_date, length(claim_id), claim_id, line_number, line_id"
    _add(
        db,
        REVERSED,
        f"""select line_id from live
        where amount <> 0 and ({known}) is not null
            and hash({service}) in (select hash({service}) from live where amount < 0)
        window service as (partition by {service})
        qualify row_number() over (partition by {service}, amount > 0 order by {order})
            <= least(count(*) filter (amount > 0) over service, count(*) filter (amount < 0) over service)""",
    )


def _whole_reversals(db: DuckDBPyConnection) -> None:
    """One negative line may take back all of a claim's lines."""
    _add(
        db,
        REVERSED,
        """select line_id from live where amount <> 0 and claim_id in (select claim_id from live where amount < 0)
        qualify abs(sum(amount) over (partition by claim_id, owner, provider_id)) < 0.005""",
    )


def _versions(db: DuckDBPyConnection) -> None:
    """A replacement or a void ends the versions before it, under its own claim number or the one that it names."""
    # Warehouses write 0 or NONE where a claim replaces no other, and such claims are not versions of each other.
    stands_in = matches("original_claim_id", f"{PLACEHOLDER}|{SHORT_PLACEHOLDER}")
    named = f"""select * replace (if({stands_in} and original_claim_id not in (select claim_id from parsed
        where claim_id = '0'), null, original_claim_id) as original_claim_id) from keyed"""
    db.execute(f"""create temp view versions as
        select *, {FAMILY} as family,
            coalesce(original_claim_id <> claim_id, false) and adjustment is distinct from 'original' as names_another,
            case when 'void' in (adjustment, status) then 2
                when adjustment = 'replacement' or status in ('replacement', 'adjusted') or names_another then 1
                else 0 end as stage,
            -- A status may be one line's own, while a frequency code or another's number speaks for the claim.
            coalesce(adjustment <> 'original' or status = 'replacement' or names_another, false) as whole_claim,
            (coalesce(claim_version, 0), coalesce(paid_date, date '1900-01-01'), stage, length(claim_id), claim_id)
                as age
        from ({named})""")
    # A negative replacement, or a reversal of a part, is a correction to add. One that found its line is done.
    in_credit = f"select hash({FAMILY}, owner) from live group by 1 having sum(amount) >= 0.005"
    db.execute(f"""create temp table enders as
        select versions.* from versions left join aside using (line_id)
        where case when stage = 2 then reason is null
                and (whole_claim or not coalesce(amount < 0 and hash(family, owner) in ({in_credit}), false))
            else (stage = 1 or claim_version > (select min(claim_version) from parsed))
                and coalesce(amount, 0) >= 0 and coalesce(reason, {literal(REVERSED)}) = {literal(REVERSED)} end""")
    same_line = """coalesce(later.line_number = line.line_number,
        coalesce(later.code = line.code, true) and coalesce(later.service_date = line.service_date, true))"""
    # A line's void that states its amount leaves alone the same service billed again at another.
    same_amount = "later.stage < 2 or later.code is null or coalesce(abs(later.amount) in (0, line.amount), true)"
    db.execute(f"""create temp table ended as
        with line as not materialized (from versions anti join aside using (line_id))
        select line.line_id, later.stage, later.age = line.age as by_amount
        from line join enders later using (family, owner)
        where case when later.stage = 0 then later.claim_version > line.claim_version
            when later.age > line.age then later.whole_claim or later.claim_version > line.claim_version
                or ({same_line} and ({same_amount}))
            -- Two replacements with nothing to date them: the lower payment stands, in whatever order they came.
            else later.age = line.age and (later.amount, later.line_id) < (line.amount, line.line_id)
                and coalesce(later.line_number = line.line_number, {same_line} and later.amount <> line.amount) end
        union all
        select line.line_id, later.stage, false from line join enders later on later.original_claim_id = line.claim_id
        where later.names_another and later.owner = line.owner""")
    _add(db, VOIDED, "select line_id from enders where stage = 2 union select line_id from ended where stage = 2")
    superseded = "line_id in (select line_id from ended) or 'superseded' in (adjustment, status)"
    _add(db, REPLACED, f"select line_id from live where {superseded}")


def _undated_versions(db: DuckDBPyConnection) -> list[str]:
    guessed = "select line_id from ended group by line_id having bool_and(by_amount and stage = 1)"
    if not (lines := db.execute(f"select count(*) from ({guessed})").fetchall()[0][0]):
        return []
    return [
        f"{plural(lines, 'line')} of a claim that was replaced more than once gave way to a lower payment, since "
        "nothing dates the versions. A column for the date paid or the version would settle it."
    ]
