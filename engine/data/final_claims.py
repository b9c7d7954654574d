"""Which lines are not the final claim. Each rule reads the view `parsed` and adds to the table `aside`."""

from collections.abc import Collection

from duckdb import DuckDBPyConnection

from engine.core.table import literal
from engine.data.lines import FILE_BITS
from engine.data.reading.values import PLACEHOLDER, SHORT_PLACEHOLDER, matches
from engine.data.roles import ROLES

REPEATED = "Already in an earlier file"
DENIED = "Denied, with nothing paid"
REVERSED = "Reversed in full, or the reversal itself"
REPLACED = "Replaced by a later version of the claim"
VOIDED = "Voided, or the void itself"

FAMILY = "coalesce(original_claim_id, claim_id)"
# From the surest match to the loosest: the role needed, and what a reversal shares with its line beside the amount.
SAME_SERVICE = (
    ("claim_id", "claim_id", "code, beneficiary_id, provider_id, service_date"),
    ("claim_id", "claim_id", "code, beneficiary_id"),
    ("original_claim_id", f"if(paid < 0, {FAMILY}, claim_id)", "code, beneficiary_id"),
    ("beneficiary_id", "beneficiary_id || service_date", "code, provider_id"),
)


def set_aside(db: DuckDBPyConnection, filled: Collection[str], files: int) -> None:
    """`filled` names the roles that hold any value, so that a rule with nothing to do reads nothing."""
    db.execute("create temp view live as from parsed anti join aside using (line_id)")
    if files > 1 and "provider_id" in filled and {"paid", "beneficiary_id"} & set(filled):
        _repeats(db, filled)
    if "denied" in filled and "paid" in filled:
        _add(db, DENIED, "select line_id from live where denied and coalesce(paid, 0) = 0")
    elif "denied" in filled:
        _add(db, DENIED, "select line_id from live where denied")
    if db.execute("from parsed where paid < 0 limit 1").fetchall():
        for role, known, rest in SAME_SERVICE:
            if role in filled:
                _reversals(db, known, rest)
        _whole_reversals(db)
    if {"status", "adjustment", "original_claim_id", "claim_version"} & set(filled):
        _versions(db)


def _add(db: DuckDBPyConnection, reason: str, lines: str) -> None:
    db.execute(f"insert into aside select distinct line_id, {literal(reason)} from ({lines})")


def _repeats(db: DuckDBPyConnection, filled: Collection[str]) -> None:
    """Extracts overlap. Lines with no claim number can be alike by chance, so those count only if a whole file is."""
    content = ", ".join(
        f"round({role}, 2)" if ROLES[role].kind == "number" else role for role in ROLES if role in filled
    )
    file = f"line_id >> {FILE_BITS}"
    db.execute(f"""create temp table repeats as
        select line_id, claim_id is not null or (beneficiaries is not null and year is not null) as identified
        from live
        where hash({content}) in (select hash({content}) from live group by 1 having min({file}) < max({file}))
        qualify {file} > min({file}) over (partition by {content})""")
    sizes = f"select {file} as file, count(*) from {{}} group by 1"
    whole = f"select file from ({sizes.format('repeats')} intersect {sizes.format('live')})"
    _add(db, REPEATED, f"select line_id from repeats where identified or {file} in ({whole})")


def _reversals(db: DuckDBPyConnection, known: str, rest: str) -> None:
    """Each negative line cancels one positive line of the same amount, the earliest first."""
    service = f"{known}, {rest}, round(abs(paid), 2)"
    order = "adjustment nulls first, claim_version, paid_date, length(claim_id), claim_id, line_number, line_id"
    _add(
        db,
        REVERSED,
        f"""select line_id from live
        where paid <> 0 and ({known}) is not null
            and hash({service}) in (select hash({service}) from live where paid < 0)
        window service as (partition by {service})
        qualify row_number() over (partition by {service}, paid > 0 order by {order})
            <= least(count(*) filter (paid > 0) over service, count(*) filter (paid < 0) over service)""",
    )


def _whole_reversals(db: DuckDBPyConnection) -> None:
    """One negative line may take back all of a claim's lines."""
    _add(
        db,
        REVERSED,
        """select line_id from live where paid <> 0 and claim_id in (select claim_id from live where paid < 0)
        qualify abs(sum(paid) over (partition by claim_id, beneficiary_id, provider_id)) < 0.005""",
    )


def _versions(db: DuckDBPyConnection) -> None:
    """A replacement or a void ends the versions before it, under its own claim number or the one that it names."""
    # Warehouses write 0 or NONE where a claim replaces no other, and such claims are not versions of each other.
    stands_in = matches("original_claim_id", f"{PLACEHOLDER}|{SHORT_PLACEHOLDER}")
    named = f"""select * replace (if({stands_in} and original_claim_id not in (select claim_id from parsed
        where claim_id = '0'), null, original_claim_id) as original_claim_id) from parsed"""
    db.execute(f"""create temp view versions as
        select *, {FAMILY} as family, coalesce(original_claim_id <> claim_id, false) as names_another,
            case when 'void' in (adjustment, status) then 2
                when adjustment = 'replacement' or status in ('replacement', 'adjusted') or names_another then 1
                else 0 end as stage,
            -- A status may be one line's own, while a frequency code or another's number speaks for the claim.
            coalesce(adjustment is not null or status = 'replacement' or names_another, false) as whole_claim,
            (coalesce(claim_version, 0), coalesce(paid_date, date '1900-01-01'), stage, length(claim_id), claim_id)
                as age
        from ({named})""")
    # A negative replacement, or a reversal of a part, is a correction to add. One that found its line is done.
    in_credit = f"select {FAMILY} from live where {FAMILY} is not null group by 1 having sum(paid) >= 0.005"
    db.execute(f"""create temp table enders as
        select versions.* from versions left join aside using (line_id)
        where case when stage = 2 then reason is null
                and (whole_claim or not coalesce(paid < 0 and family in ({in_credit}), false))
            else (stage = 1 or claim_version > (select min(claim_version) from parsed))
                and coalesce(paid, 0) >= 0 and coalesce(reason, {literal(REVERSED)}) = {literal(REVERSED)} end""")
    same_line = """coalesce(later.line_number = line.line_number,
        coalesce(later.code = line.code, true) and coalesce(later.service_date = line.service_date, true))"""
    # A line's void that states its amount leaves alone the same service billed again at another.
    same_amount = "later.stage < 2 or later.code is null or coalesce(abs(later.paid) in (0, line.paid), true)"
    db.execute(f"""create temp table ended as
        with line as not materialized (from versions anti join aside using (line_id))
        select line.line_id, later.stage from line join enders later using (family)
        where case when later.stage = 0 then later.claim_version > line.claim_version
            when later.age > line.age then later.whole_claim or later.claim_version > line.claim_version
                or ({same_line} and ({same_amount}))
            -- Two replacements with nothing to date them: the file's order is all there is.
            else later.age = line.age and later.line_id > line.line_id
                and coalesce(later.line_number = line.line_number, {same_line} and later.paid <> line.paid) end
        union all
        select line.line_id, later.stage from line join enders later on later.original_claim_id = line.claim_id
        where later.names_another""")
    _add(db, VOIDED, "select line_id from enders where stage = 2 union select line_id from ended where stage = 2")
    superseded = "line_id in (select line_id from ended) or 'superseded' in (adjustment, status)"
    _add(db, REPLACED, f"select line_id from live where {superseded}")
