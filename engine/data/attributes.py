"""Tables about providers or patients, joined to the lines."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from duckdb import DuckDBPyConnection

from engine.core.table import quote, write_parquet
from engine.core.words import count, listing, plural
from engine.data.frames import typed_columns
from engine.data.input import Input
from engine.data.known_headers import find
from engine.data.lines import FILE_BITS, Parser
from engine.data.reading import header, values
from engine.data.roles import ATTRIBUTES, ROLES

WHO = {"beneficiary_id": "patient", "provider_id": "provider"}
# The column that dates a row, where a table has one for each span of enrolment or each year.
SPAN = re.compile(r".*(start|begin|bgn|from|eff|effective)(date|dt)|(ref|reference|enrol+ment)?(year|yr)")


def attributes_file(folder: Path, key: str) -> Path:
    """The columns that describe people, one row for each id."""
    return folder / f"{key.removesuffix('_id')}_attributes.parquet"


def joined(
    db: DuckDBPyConnection, lines: str, files: Sequence[Input], tables: Sequence[Parser], folder: Path
) -> tuple[str, list[str]]:
    """SQL for `lines` with their blanks filled from the tables, and notes on how many matched."""
    notes = []
    for key in WHO:
        roles = ATTRIBUTES[key]
        readers = [reader for reader in tables if reader.file.joined_on == key]
        if not readers:
            continue
        rows = []
        for order, reader in enumerate(readers):
            view = _attach(db, reader, key)
            notes += _conflicts(db, view, reader.file, key)
            rows.append(f"select *, {order} as __file from ({_with_claims_ids(view, reader.file, files, key)})")
        # Each value is the last file's, then the latest span's, then that of the row listed first.
        db.execute(f"""create temp table by_{key} as
            select {key}, arg_max(columns(* exclude ({key}, __file, __span, __row)), (__file, __span, -__row))
            from ({" union all by name ".join(rows)}) where {key} is not null group by {key}""")
        # A detail such as a risk score fills the lines, and still describes its people under its own header.
        details = {role: found[0] for each in readers for role, found in each.file.roles.columns.items()}
        kept = "".join(
            f", {role} as {quote(details[role])}" for role in roles if role in details and ROLES[role].detail
        )
        write_parquet(db, f"select * exclude ({', '.join(roles)}) {kept} from by_{key}", attributes_file(folder, key))
        notes.append(_matched(db, lines, key, listing(reader.file.source.name for reader in readers)))
        filled = ", ".join(f"coalesce(line.{role}, known.{role}) as {role}" for role in roles)
        lines = f"select line.* replace ({filled}) from ({lines}) line left join by_{key} known using ({key})"
    return lines, notes


def _attach(db: DuckDBPyConnection, reader: Parser, key: str) -> str:
    """Make a table of one file's roles and other columns, and give its name."""
    for role in reader.columns:
        reader.refuse(role)
    file, roles, cells = reader.file, ATTRIBUTES[key], reader.cells
    others = [name for name in file.unused if name.lower() not in (key, *roles)]
    typed = typed_columns(db, cells, file.source, others, file.roles.options)
    own = "".join(f", {value} as {quote(name)}" for name, value in typed.items())
    span = _span({name: file.source.columns[name] for name in others}, reader.date_order == "day-first")
    db.execute(f"""create temp table {cells}_typed as
        from (select source_row as __row, {key}, {", ".join(roles)} from ({reader.sql}))
        join (select source_row as __row, coalesce({span}, date '0001-01-01') as __span {own} from {cells})
        using (__row)""")
    return f"{cells}_typed"


def _span(columns: Mapping[str, str], day_first: bool) -> str:
    for name, column in columns.items():
        if SPAN.fullmatch(header.key(name)):
            cell = f"{column}::varchar"
            year = f"make_date(try_cast(regexp_extract({cell}, '^(19|20)[0-9][0-9]$') as int), 1, 1)"
            return f"coalesce({year}, {values.date(cell, day_first, False)})"
    return "null"


def _conflicts(db: DuckDBPyConnection, view: str, file: Input, key: str) -> list[str]:
    """A provider with two offices has two rows, and a patient one for each span. Neither multiplies a line."""
    ids, dated = db.execute(f"""select count(*), bool_or(spans > 1) from (
        select count(distinct __span) as spans from (select distinct * exclude (__row) from {view})
        where {key} is not null group by {key} having count(*) > 1)""").fetchall()[0]
    used = "the latest" if dated else "the first"
    differ = f"{file.source.name} has rows that differ for {plural(ids, WHO[key])}."
    return [f"{differ} Each value is taken from {used} row that gives one."] if ids else []


def _with_claims_ids(view: str, table: Input, files: Sequence[Input], key: str) -> str:
    """A table of patients may go by another of the claims' ids, such as a member's number beside a person's."""
    pairs = []
    for position, file in enumerate(files):
        if key == "beneficiary_id" and (name := find(table.roles.columns[key][0], file.unused)):
            other_id = values.person(f"cells.{file.source.columns[name]}::varchar", True)
            pairs.append(f"""select {other_id} as __other, parsed.{key} as __id
                from parsed join cells_{position}_file cells using (source_row)
                where line_id >> {FILE_BITS} = {position}""")
    if not pairs:
        return f"from {view}"
    # An id that a family shares says nothing of any one of them.
    own = f"select __other, if(min(__id) = max(__id), min(__id), null) as __id from ({' union all '.join(pairs)})"
    return f"""select {view}.* replace (if(__other is null, {key}, __id) as {key})
        from {view} left join ({own} group by __other) on __other = {key}"""


def _matched(db: DuckDBPyConnection, lines: str, key: str, names: str) -> str:
    found, everyone = db.execute(f"""select count(known.{key}), count(*)
        from (select distinct {key} from ({lines}) where {key} is not null)
        left join by_{key} known using ({key})""").fetchall()[0]
    if not found:
        return f"{names} describes none of these {WHO[key]}s: its ids may be of another kind."
    return f"Joined {names}, which describes {count(found)} of the {count(everyone)} {WHO[key]}s."
