"""A claim's total counts once, wherever it is given: in a header, on a total line, or on each of the claim's lines."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from duckdb import DuckDBPyConnection

from engine.core.table import total
from engine.core.words import count, dollars, listing, plural
from engine.data import first_line_totals
from engine.data.claim_keys import CLAIM
from engine.data.input import Input
from engine.data.lines import REMAINDER_SLOT
from engine.data.mapping import NAMES
from engine.data.repeated_totals import TOTAL_LINE, repeating
from engine.data.roles import AMOUNTS, HEADERS

# What only a line can say of itself. A header fills any other blank.
OF_A_LINE = (*AMOUNTS, "line_number", "code", "modifier", "description", "revenue_code", "services")
HALF_CENT = 0.005
AS_THEY_ARE = "from live"
REWRITTEN = ("paid", "claim_paid", "code", "services")  # The roles to which settling may give a value
# Some extracts put revenue codes among the billing codes, or the header on line 0. Those must also add up.
MAY_BE_TOTAL = (
    "coalesce(coalesce(revenue_code, code) = '0001' or (code is null and trim(line_number, '0') = ''), false)"
)


@dataclass
class Settled:
    lines: str = AS_THEY_ARE  # SQL
    unlisted: float = 0.0  # What the files' claim payments hold beyond their lines' own
    notes: list[str] = field(default_factory=list)


def settled(db: DuckDBPyConnection, files: Sequence[Input], filled: Collection[str]) -> Settled:
    """The view `live`, with each claim's lines adding up to what was paid for it."""
    if "claim_id" not in filled:
        return Settled()
    claims = _counted_once(db, files, filled)
    if "paid" not in filled:
        return claims
    lines, notes = first_line_totals.marked(db, files, claims.lines)
    return Settled(lines, claims.unlisted, claims.notes + notes)


def _counted_once(db: DuckDBPyConnection, files: Sequence[Input], filled: Collection[str]) -> Settled:
    headers = [file for file in files if file.kind == HEADERS]
    conditions, notes = repeating(db, files) if "paid" in filled else ([], [])
    has_total_lines = db.execute(f"select 1 from parsed where {MAY_BE_TOTAL} limit 1").fetchall()
    if not (headers or conditions or has_total_lines or "claim_paid" in filled):
        return Settled(notes=notes)
    lines = f"""select *, claim_paid is not null as in_column,
        claim_paid is null and claim_id is not null and ({" or ".join([*conditions, "false"])}) as repeats from live"""
    if headers:
        lines = _with_headers(db, lines, filled)
        notes.append(_headers_note(db, listing(file.source.name for file in headers)))
    if has_total_lines:
        lines = _without_total_lines(db, lines, notes)
    db.execute(f"""create temp view stated as
        select * replace (coalesce(claim_paid, if(repeats, paid, null)) as claim_paid) from ({lines})""")
    _compare_with_lines(db)
    unlisted, claims, remainder = db.execute(f"""select {total("if(from_column, claim_paid - listed, 0)")},
        count(*) filter (partly), {total("if(partly, claim_paid - listed, 0)")} from totals""").fetchall()[0]
    if claims:
        notes.append(
            f"The payment for {plural(claims, 'claim')} exceeds the lines' own by {dollars(remainder)}. "
            "That counts for the claim, and for no billing code."
        )
    return Settled(_adding_up(bool(claims)), unlisted or 0.0, notes)


def _with_headers(db: DuckDBPyConnection, lines: str, filled: Collection[str]) -> str:
    """A header fills its lines' blanks and states their total. One with no lines is itself the claim."""
    shared = [role for role in filled if role not in (*OF_A_LINE, "claim_id", "claim_paid")]
    latest = "".join(f", arg_max({role}, (paid_date, line_id)) as {role}" for role in shared)
    db.execute(f"""create temp table headers as
        select {CLAIM}, sum(distinct amount::decimal(18, 6))::double as claim_paid {latest}
        from live semi join (from live where not header) using ({CLAIM}) where header group by {CLAIM}""")
    values = {role: f"coalesce(line.{role}, head.{role})" for role in shared}
    # The header's names are its own provider's.
    same_provider = "coalesce(line.provider_id = head.provider_id, true)" if "provider_id" in shared else "true"
    values |= {role: f"if({same_provider}, {values[role]}, line.{role})" for role in NAMES if role in shared}
    values["claim_paid"] = "coalesce(line.claim_paid, nullif(head.claim_paid, 0))"
    return f"""select line.* replace ({", ".join(f"{value} as {role}" for role, value in values.items())})
        from ({lines}) line left join headers head using ({CLAIM}) where not line.header or head.claim_id is null"""


def _headers_note(db: DuckDBPyConnection, names: str) -> str:
    joined, alone = db.execute(f"""select (select count(*) from headers), count(distinct ({CLAIM}))
        from live anti join headers using ({CLAIM}) where header""").fetchall()[0]
    rest = f" The {count(alone)} with no lines count as they stand." if alone else ""
    return f"Joined {names} to the lines of {plural(joined, 'claim')}.{rest}"


def _without_total_lines(db: DuckDBPyConnection, lines: str, notes: list[str]) -> str:
    """Revenue code 0001 is the sum of a claim's other lines. Where there are none, it is the claim."""
    db.execute(f"""create temp table total_lines as
        select {CLAIM}, (sum(distinct paid::decimal(18, 6)) filter ({MAY_BE_TOTAL}))::double as total_line
        from ({lines}) where claim_id in (select claim_id from parsed where {MAY_BE_TOTAL}) group by {CLAIM}
        having bool_or(not {MAY_BE_TOTAL}) and (bool_or({TOTAL_LINE})
            or (total_line <> 0 and abs(total_line - sum(paid) filter (not {MAY_BE_TOTAL})) < {HALF_CENT}))""")
    if claims := db.execute("select count(*) from total_lines").fetchall()[0][0]:
        notes.append(
            f"Revenue code 0001, or line 0, gives the total of {plural(claims, 'claim')}, and is not counted as a line."
        )
    return f"""select line.* replace (coalesce(claim_paid, nullif(total_line, 0)) as claim_paid)
        from ({lines}) line left join total_lines using ({CLAIM})
        where total_lines.claim_id is null or not {MAY_BE_TOTAL}"""


def _compare_with_lines(db: DuckDBPyConnection) -> None:
    """Make the table `totals`, of the claims whose lines do not add up to their total.

    Where the lines come to less, `partly`, they keep their own payments. Otherwise only the total is known.
    """
    alike = ", ".join(f"bool_and(repeats) and min({role}) = max({role}) as one_{role}" for role in AMOUNTS[1:])
    db.execute(f"""create temp table totals as
        select {CLAIM}, claim_paid, bool_or(in_column) as from_column, {alike},
            coalesce({total("if(repeats, null, paid)")}, 0) as listed,
            listed > 0 and listed < claim_paid as partly,
            -- A lone line with a later number shows that the extract left others out.
            count(*) > 1 or (not bool_or(repeats) and coalesce(min(try_cast(line_number as int)), 1) > 1) as several,
            arg_min(line_id, (try_cast(line_number as int), code, service_date, provider_id, line_id)) as first_line
        from stated where claim_paid is not null group by {CLAIM}, claim_paid
        having if(bool_and(repeats), count(*) > 1 or min(paid) is distinct from claim_paid,
            abs(listed - claim_paid) >= {HALF_CENT})""")


def _adding_up(with_remainders: bool) -> str:
    """SQL for the lines of `stated`, with a total that no line can claim put on the first, or on a line of its own."""
    lines = f"from stated line left join totals using ({CLAIM}, claim_paid)"
    whole, first = "coalesce(not partly, false)", "line_id = first_line"
    values = {role: f"if(one_{role} and not {first}, null, {role})" for role in AMOUNTS[1:]}
    values["paid"] = f"if({whole}, if({first}, line.claim_paid, null), paid)"
    # A stay is paid for its diagnosis-related group, so that is the first line's code, and it has a price.
    values["claim_total"] = f"claim_total or ({whole} and several and not ({first} and drg is not null))"
    values["code"] = f"case when not {whole} then code when {first} then coalesce(drg, code) else nullif(code, drg) end"
    values["services"] = f"if({whole} and {first} and drg is not null and services is not null, 1, services)"
    own = f"{_replacing(values)} {lines}"
    if not with_remainders:
        return own
    remainder = dict.fromkeys(OF_A_LINE, "null")
    remainder |= {"paid": "round(line.claim_paid - listed, 6)", "services": "0", "claim_total": "true"}
    remainder["line_id"] = f"line_id | {REMAINDER_SLOT}"
    return f"{own} union all {_replacing(remainder)} {lines} where partly and {first}"


def _replacing(values: dict[str, str]) -> str:
    return f"select line.* replace ({', '.join(f'{value} as {name}' for name, value in values.items())})"
