"""One file's cells as typed lines, with every role as a column."""

import re
from dataclasses import asdict, dataclass

from duckdb import DuckDBPyConnection

from engine.core.table import literal
from engine.data import codes, placeholders, summaries
from engine.data.derived import combined, derived
from engine.data.input import Input
from engine.data.mapping import DECISIVE, Roles
from engine.data.reading import values
from engine.data.reading.columns import CAUSES, FAMILY, Columns, FileColumn, Reading
from engine.data.reading.source import Source
from engine.data.roles import AMOUNTS, ROLES, sql_type
from engine.data.sources import digest_of

LARGEST_AMOUNT = 1e12  # Sums are exact in DECIMAL(18, 6), and no real line comes near.
SAMPLE_ROWS = 1000
MOST_CODES = 50  # With more, comparing a cell with each is no quicker than matching it.
FILE_BITS, SLOT_BITS = 44, 6  # line_id packs the file, the row and the place in the row.
REMAINDER_SLOT = (1 << SLOT_BITS) - 1  # For the part of a claim's payment that is on none of its lines
# A year beside one of these words is when the file was made.
MADE = re.compile(r"export|extract|download|pull|dump|copy|backup|snapshot|as.?of|(?<![a-z])run(?![a-z])", re.I)


@dataclass(frozen=True)
class ParsingPlan:
    """How to read one file, as a scan of its cells showed."""

    sql: str  # For its lines
    columns: dict[str, FileColumn]
    readings: dict[str, Reading]
    roles: list[str]  # Those that may hold a value
    notes: list[str]
    date_order: str | None


@dataclass(frozen=True)
class Parser(ParsingPlan):
    """A plan with its file at hand, and so the means to explain a cell that it could not read."""

    key: str  # Of all that the plan follows from
    file: Input
    planner: Columns

    @property
    def cells(self) -> str:
        """The view of the file's own columns."""
        return f"{self.planner.view}_file"

    def refuse(self, role: str) -> None:
        if error := self.planner.unreadable(self.columns[role], self.readings[role]):
            raise error

    def reason(self, role: str) -> str:
        kind = self.columns[role].kind
        return f"{self.columns[role].header} {CAUSES[FAMILY.get(kind, kind)]}"


def year_in_name(name: str) -> int | None:
    """The year of mohs_2013.csv, or of CMS's MUP_PHY_R24_P05_V10_D22_Prov_Svc.csv."""
    years = {2000 + int(year) for year in re.findall(r"_DY?(\d\d)_", name)}
    years = years or {int(year) for year in re.findall(r"(?<!\d)(?:199\d|20[0-4]\d)(?!\d|-\d\d-\d\d)", name)}
    return years.pop() if len(years) == 1 and not MADE.search(name.rpartition("/")[2]) else None


def fingerprint(file: Input) -> str:
    """The same wherever the same cells are read in the same way."""
    return digest_of([file.digest, repr(file.source), asdict(file.roles)])


def parser(
    db: DuckDBPyConnection, position: int, file: Input, year: int | None, plans: dict[str, ParsingPlan]
) -> Parser:
    """`year` is that of every line, for a file with no dates. `plans` holds those made before, and gains this one."""
    source, view = file.source, f"cells_{position}"
    _attach_by_role(db, view, source, file.roles)
    planner = Columns(db, view, source.name, file.roles.options, source.semicolons)
    key = digest_of([position, fingerprint(file), year])
    if key not in plans:
        plans[key] = _plan(planner, position, file, year)
    return Parser(**vars(plans[key]), key=key, file=file, planner=planner)


def _plan(planner: Columns, position: int, file: Input, year: int | None) -> ParsingPlan:
    source, roles = file.source, file.roles
    own_codes = {role: codes.meanings(role, headers[0]) for role, headers in roles.columns.items()}
    columns = {
        role: FileColumn(role, headers[0], "text" if own_codes[role] else ROLES[role].kind)
        for role, headers in roles.columns.items()
    }
    readings, notes = _readings(planner, columns, roles)
    read = "".join(f", {reading.value} as read_{role}" for role, reading in readings.items())
    final = dict.fromkeys(ROLES, "null")
    for role, column in columns.items():
        if patterns := own_codes[role]:
            final[role] = _decoded(planner, role, readings[role], patterns)
        else:
            value = _real(role, f"read_{role}", planner)
            final[role] = codes.standard(role, column.header, value, roles.provider_digits)
    final |= derived(final, roles)
    if year:
        final["year"] = str(year)
        notes.append(f"{source.name} has no dates. Its year, {year}, is taken from its name.")
    if "claim_paid" in columns:
        # A line with no claim number is a claim by itself.
        numbered, whole = f"({final['claim_id']}) is not null", final["claim_paid"]
        final["paid"] = f"if({numbered}, {final['paid']}, coalesce({final['paid']}, {whole}))"
        final["claim_paid"] = f"if({numbered}, {whole}, null)"
    sql = f"""select {", ".join(f"({value})::{sql_type(role)} as {role}" for role, value in final.items())},
            claim_total, {literal(source.name)} as source_file, source_row,
            ({position}::bigint << {FILE_BITS}) + (source_row << {SLOT_BITS}) + slot as line_id,
            (case when false then null {summaries.exclusions(final)} {_failures(readings)} end)::varchar as unreadable
        from (select * {read} from {planner.view})"""
    checked = {role: Reading(_bounded(role, reading.value), reading.absent) for role, reading in readings.items()}
    return ParsingPlan(
        sql, columns, checked, [role for role in final if final[role] != "null"], notes, planner.date_order
    )


def _readings(planner: Columns, columns: dict[str, FileColumn], roles: Roles) -> tuple[dict[str, Reading], list[str]]:
    """How to read each role's cells, and notes on those that go unused or are not understood."""
    readings = planner.plan(columns)
    misnamed = [role for role in columns if _misnamed(planner, role, readings[role], roles)]
    notes = [
        f'{planner.name}: "{columns[role].header}" does not hold the {ROLES[role].label.lower()}, and is not used.'
        for role in misnamed
    ]
    readings |= {role: Reading(f"null::{sql_type(role)}") for role in misnamed}
    for role in columns:
        if ROLES[role].detail:
            notes += _left_blank(planner, columns[role], readings[role])
            readings[role] = Reading(readings[role].value)
    for role in codes.DECIDING:
        if role in columns and codes.meanings(role, columns[role].header) is codes.MEANINGS[role]:
            notes += _unknown_codes(planner, columns[role], readings[role])
    return readings, notes


def _failures(readings: dict[str, Reading]) -> str:
    """The `when` clauses that name the role of a line's unreadable cell, people's and claims' ids first."""
    ids_first = sorted(readings, key=lambda role: ROLES[role].kind not in ("id", "person"))
    return "".join(
        f" when {Reading(_bounded(role, f'read_{role}'), readings[role].absent).failed} then '{role}'"
        for role in ids_first
        if readings[role].absent != "true"
    )


def _misnamed(planner: Columns, role: str, reading: Reading, roles: Roles) -> bool:
    """Whether a header only happens to be a role's name, as when `drug` holds the names of drugs."""
    if role == "adjustment":
        return _any_value(planner, role, values.matches(f"{role}::varchar", codes.DOLLARS)) is not None
    needed = "provider_id" in roles.columns and role in DECISIVE
    if needed or reading.absent == "true" or ROLES[role].kind in ("id", "person"):
        return False
    readable, failed = planner.db.execute(
        f"select count({reading.value}), bool_or({reading.failed}) from (from {planner.view} limit {SAMPLE_ROWS})"
    ).fetchall()[0]
    return failed and not readable and not planner.first(f"({reading.value}) is not null")


def _left_blank(planner: Columns, column: FileColumn, reading: Reading) -> list[str]:
    error = reading.absent != "true" and planner.unreadable(column, reading)
    return [f"{error} Such cells are left blank, and their lines count."] if error else []


def _unknown_codes(planner: Columns, column: FileColumn, reading: Reading) -> list[str]:
    """A void in a warehouse's own code would otherwise count as paid, and no one would know."""
    known = "|".join([*codes.MEANINGS[column.sql].values(), codes.ORDINARY])
    row = _any_value(planner, column.sql, f"not {values.matches(reading.value, f'(?i)({known})([.]0)?')}")
    cause = "a code that ClaimScope does not know. Lines with such codes count as ordinary claims."
    return [f'{planner.name}, column "{column.header}", row {row}: {cause}'] if row else []


def _any_value(planner: Columns, role: str, condition: str) -> int | None:
    """The first row that meets a condition, which is tested once for each distinct value."""
    distinct = f"select {role}, min(source_row) as first_row from {planner.view} group by 1"
    return planner.db.execute(f"select min(first_row) filter ({condition}) from ({distinct})").fetchall()[0][0]


def _decoded(planner: Columns, role: str, reading: Reading, patterns: dict[str, str]) -> str:
    """What a coded cell means. Matching each distinct value once is far quicker than matching every row."""
    distinct = f"select distinct {reading.value} as code from (select distinct {role} from {planner.view})"
    meanings = planner.db.execute(f"""select code, {codes.decoded("code", patterns)} as meaning from ({distinct})
        where meaning is not null limit {MOST_CODES + 1}""").fetchall()
    if not 0 < len(meanings) <= MOST_CODES:
        return codes.decoded(f"read_{role}", patterns)
    cases = " ".join(f"when {literal(code)} then {literal(meaning)}" for code, meaning in meanings)
    return f"case read_{role} {cases} end"


def _real(role: str, value: str, planner: Columns) -> str:
    """A value, unless it only stands in for one."""
    if role == "claim_id":
        return placeholders.real_claim_number(value, planner)
    kind = ROLES[role].kind
    return placeholders.real_date(value, kind) if kind in ("date", "birth") else _bounded(role, value)


def _bounded(role: str, value: str) -> str:
    return values.bounded(value, LARGEST_AMOUNT) if ROLES[role].kind == "number" else value


def _attach_by_role(db: DuckDBPyConnection, view: str, source: Source, roles: Roles) -> None:
    """A view of the raw cells, with a column for each role and a row for each line."""
    source.attach(db, f"{view}_file")
    cells = {role: [source.columns[header] for header in headers] for role, headers in roles.columns.items()}
    shared = {role: combined(role, found) for role, found in cells.items() if role not in roles.side_by_side}
    if not roles.side_by_side:
        selected = "".join(f", {cell} as {role}" for role, cell in shared.items())
        rows = f"select source_row, 1 as slot, false as claim_total {selected} from {view}_file"
        db.execute(f"create or replace temp view {view} as {rows}")
        return

    slots = [
        {role: cells[role][slot] if slot < len(cells[role]) else "null" for role in roles.side_by_side}
        for slot in range(max(len(cells[role]) for role in roles.side_by_side))
    ]
    used = [
        " or ".join(
            f"not {values.matches(f'{cell}::varchar', f'{values.NO_FIGURE}|[ $0.,]*')}" for cell in slot.values()
        )
        for slot in slots
    ]
    # An amount that the row gives once belongs to the whole claim, and goes on its first line.
    claim_total = f"coalesce({used[1]}, false)" if "paid" in shared else "false"
    parts = []
    for number, slot in enumerate(slots):
        own = shared | slot | {role: "null" for role in AMOUNTS if role in shared and number}
        selected = ", ".join(f"{own[role]}::varchar as {role}" for role in cells)
        parts.append(
            f"""select source_row, {number + 1} as slot, {claim_total} as claim_total, {selected}
            from {view}_file where {used[number] if number else "true"}"""
        )
    db.execute(f"create or replace temp table {view} as {' union all '.join(parts)}")
