"""Tables about providers, beneficiaries or claims, joined to the lines."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from duckdb import DuckDBPyConnection

from engine.core.table import quote, write_parquet
from engine.core.words import count, listing
from engine.data.frames import typed_columns
from engine.data.input import Input
from engine.data.layouts import LAYOUTS
from engine.data.lines import parser
from engine.data.mapping import CLAIM_SIGNS, columns_are
from engine.data.roles import ATTRIBUTES
from engine.errors import InputError

WHO = {"claim_id": "claims", "beneficiary_id": "patients", "provider_id": "providers"}


def attributes_file(folder: Path, key: str) -> Path:
    """The columns with no role, one row for each id."""
    return folder / f"{key.removesuffix('_id')}_attributes.parquet"


def with_keys(files: Sequence[Input], attributes: Sequence[Input]) -> list[Input]:
    """Every input, each table of attributes with its key. Beside claims, any other table is about people."""
    present = {file.roles.layout for file in files}
    headers = {layout.name for layout in LAYOUTS if present.intersection(layout.header_of)}
    beside_claims = any(map(_is_claims, files))
    inputs = []
    for position, file in enumerate([*files, *attributes]):
        key = None
        if file.roles.layout in headers:
            key = "claim_id"
        elif position >= len(files) or (beside_claims and not _is_claims(file)):
            key = next((role for role in ("beneficiary_id", "provider_id") if role in file.roles.columns), None)
            if not key:
                raise InputError(
                    f"{file.source.name} cannot be joined to the claims: it has no provider_id or beneficiary_id "
                    f"column. Name it with --column provider_id=NAME. {columns_are(file.source.headers)}"
                )
        if key:
            kept = {role: found for role, found in file.roles.columns.items() if role in (key, *ATTRIBUTES[key])}
            file = replace(file, roles=replace(file.roles, columns=kept, averages=[]))
        inputs.append(replace(file, joined_on=key))
    return inputs


def _is_claims(file: Input) -> bool:
    return (
        "provider_id" in file.roles.columns and any(role in file.roles.columns for role in CLAIM_SIGNS)
    ) or "claim_id" in file.roles.columns


def joined(db: DuckDBPyConnection, lines: str, inputs: Sequence[Input], folder: Path) -> tuple[str, list[str]]:
    """SQL for `lines` with their blanks filled from the tables of attributes, and notes on how many matched."""
    notes = []
    for key, roles in ATTRIBUTES.items():
        tables = {position: file for position, file in enumerate(inputs) if file.joined_on == key}
        if not tables:
            continue
        # Positions past the claims' own, so that no view's name is taken twice.
        rows = [_rows(db, len(inputs) + position, file, key) for position, file in tables.items()]
        # Yearly tables repeat their people, and the last file to give a value wins.
        db.execute(f"""create temp table by_{key} as
            select {key}, arg_max(columns(* exclude ({key}, __file)), __file)
            from ({" union all by name ".join(rows)}) where {key} is not null group by {key}""")
        if key != "claim_id":
            write_parquet(db, f"select * exclude ({', '.join(roles)}) from by_{key}", attributes_file(folder, key))
        notes.append(_matched(db, lines, key, listing(file.source.name for file in tables.values())))
        filled = ", ".join(f"coalesce(line.{role}, known.{role}) as {role}" for role in roles)
        lines = f"select line.* replace ({filled}) from ({lines}) line left join by_{key} known using ({key})"
    return lines, notes


def _rows(db: DuckDBPyConnection, position: int, file: Input, key: str) -> str:
    """One table's roles and other columns, checked to say one thing about each id."""
    reader = parser(db, position, file)
    for role in reader.columns:
        reader.refuse(role)
    view, roles = f"attributes_{position}", ATTRIBUTES[key]
    file.source.attach(db, f"{view}_file")
    used = {header for headers in file.roles.columns.values() for header in headers}
    others = (
        []
        if key == "claim_id"
        else [h for h in file.source.headers if h not in used and h.lower() not in (key, *roles)]
    )
    typed = typed_columns(db, f"{view}_file", file.source, others, file.roles.options)
    own = "".join(f", {value} as {quote(header)}" for header, value in typed.items())
    db.execute(f"""create temp table {view} as
        from (select source_row as __row, {key}, {", ".join(roles)} from ({reader.sql}))
        join (select source_row as __row {own} from {view}_file) using (__row)""")
    clash = db.execute(f"""select min(__row), max(__row)
        from (select min(__row) as __row, * exclude (__row) from {view} where {key} is not null group by all)
        group by {key} having count(*) > 1 order by 1 limit 1""").fetchall()
    for first, last in clash:
        raise InputError(
            f'{file.source.name}, column "{file.roles.columns[key][0]}": rows {first} and {last} have the same '
            "id and different values. A table of attributes has one row for each id."
        )
    return f"select * exclude (__row), {position} as __file from {view}"


def _matched(db: DuckDBPyConnection, lines: str, key: str, names: str) -> str:
    found, everyone, listed = db.execute(f"""select count(known.{key}), count(*), (select count(*) from by_{key})
        from (select distinct {key} from ({lines}) where {key} is not null)
        left join by_{key} known using ({key})""").fetchall()[0]
    if not found:
        return f"{names} describes none of these {WHO[key]}: its ids may be of another kind."
    unused = (
        f" The {count(listed - found)} with no lines are not counted." if key == "claim_id" and listed > found else ""
    )
    return f"Joined {names}, which describes {count(found)} of the {count(everyone)} {WHO[key]}.{unused}"
