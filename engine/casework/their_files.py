"""Another party's universe and results, read as they are really sent."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from engine.core.words import listing
from engine.data import read_table
from engine.data.reading.header import key
from engine.data.reading.source import read_source
from engine.errors import InputError
from engine.sampling.columns import labels
from engine.sampling.review import refuse

# Each role's usual headers, the likeliest first.
HEADERS = {
    "id": ("id", "claim id", "claim number", "claim no", "icn", "tcn", "claim", "unit id", "frame number", "frame no"),
    "stratum": ("stratum", "strata", "stratum number", "stratum no"),
    "paid": ("paid", "paid amount", "amount paid", "paid amt", "payment", "examined", "examined value"),
    "overpayment": ("overpayment", "overpayment amount", "overpaid", "amount overpaid", "difference"),
    "audited": ("audited", "audited amount", "audited value", "correct amount"),
}
KNOWN = {key(header) for headers in HEADERS.values() for header in headers}
AMOUNTS = ("paid", "overpayment", "audited")


def headers_of(path: Path, columns: Mapping[str, str] | None = None) -> list[str]:
    return read_source(path, KNOWN | {key(name) for name in (columns or {}).values()}).headers


def guessed_columns(headers: Sequence[str], columns: Mapping[str, str] | None = None) -> dict[str, str]:
    """The header of each role that a file has: the one that was named, or else a usual one."""
    by_key, named = {key(header): header for header in headers}, columns or {}
    taken = {key(name) for name in named.values()}
    found = {}
    for role, usual in HEADERS.items():
        candidates = [named[role]] if role in named else []
        candidates += [name for name in usual if key(name) not in taken]
        if header := next((by_key[key(name)] for name in candidates if key(name) in by_key), None):
            found[role] = header
    return found


def columns_in(universe: Path, results: Path, columns: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Each file's columns by role. A name holds for whichever of the two files has it."""
    if unknown := [role for role in columns if role not in HEADERS]:
        raise InputError(f"These files have no role {unknown[0]!r}. Their roles are {listing(HEADERS)}.")
    first, second = headers_of(universe, columns), headers_of(results, columns)
    if absent := [name for name in columns.values() if key(name) not in map(key, first + second)]:
        raise InputError(f'Neither {universe.name} nor {results.name} has a column "{absent[0]}".')
    return guessed_columns(first, columns), guessed_columns(second, columns)


def read_universe(path: Path, columns: Mapping[str, str]) -> pd.DataFrame:
    """`id, stratum, paid`, beside the file's own columns to sort by. Without strata, all units are in one."""
    rows = _read(path, {role: columns[role] for role in ("id", "stratum", "paid") if role in columns}, ["id", "paid"])
    rows = rows if "stratum" in columns else rows.assign(stratum="1")
    refuse(rows["stratum"] == "", f"In {path.name}, the stratum is blank")
    refuse(rows["paid"].isna(), f"In {path.name}, the payment is blank")
    return rows


def read_results(path: Path, columns: Mapping[str, str], universe: pd.DataFrame) -> pd.DataFrame:
    """`id, paid, overpayment`, and `stratum` if both files have strata."""
    rows = _read(path, columns, ["id", "audited" if "audited" in columns else "overpayment"])
    if "paid" not in columns:
        rows["paid"] = rows["id"].map(universe.groupby("id")["paid"].min())
    if "audited" in columns:
        difference = (rows["paid"] - rows["audited"]).round(6)
        rows["overpayment"] = rows["overpayment"].fillna(difference) if "overpayment" in columns else difference
    if rows["overpayment"].isna().all():
        raise InputError(f"In {path.name}, every result is blank.")
    if "stratum" not in columns:
        return rows[["id", "paid", "overpayment"]]
    if rows["stratum"].nunique() > 1 and universe["stratum"].nunique() == 1:
        raise InputError(f"{path.name} has several strata, but the universe does not say which units are in each.")
    return rows[["id", "paid", "overpayment", *(["stratum"] if universe["stratum"].nunique() > 1 else [])]]


def _read(path: Path, columns: Mapping[str, str], needed: Sequence[str]) -> pd.DataFrame:
    """Indexed by each row's number in the file."""
    if lacking := [role for role in needed if role not in columns]:
        raise InputError(
            f"{path.name} has no column for {listing(lacking)}.",
            f"Name the column with --column {lacking[0]}=NAME.",
        )
    rows = read_table(path, {header: "number" if role in AMOUNTS else "id" for role, header in columns.items()})
    rows = rows.set_axis(list(rows.attrs.pop("rows")))
    rows = rows.assign(**{role: rows[h] if role in AMOUNTS else labels(rows[h]) for role, h in columns.items()})
    refuse(rows["id"] == "", f"In {path.name}, the id is blank")
    return rows
