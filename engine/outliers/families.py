"""Code families: which codes are levels of one service, add-ons, timed, drugs, or counted in odd units."""

import csv
import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from engine.core.words import listing
from engine.errors import InputError

BUILT_IN = Path(__file__).with_name("families.csv")
KINDS = ("levels", "add-on", "timed", "drug", "units", "several fees")


@dataclass(frozen=True)
class Family:
    name: str
    kind: str
    codes: tuple[str, ...]  # Codes, or ranges such as 99211-99215. An add-on family's first is its base code.
    unit: str = "service"

    @property
    def code(self) -> str:
        """What stands for the family where a code would: the base code, or the span of its codes."""
        if self.kind == "add-on":
            return self.codes[0]
        return f"{self.codes[0].partition('-')[0]}-{self.codes[-1].rpartition('-')[2]}"


def read_families(path: Path = BUILT_IN) -> tuple[Family, ...]:
    """The families in a CSV file with the columns name, kind, codes and, optionally, unit."""
    try:
        # Excel writes UTF-8 with a mark, or Windows-1252; codes and kinds are ASCII in both.
        text = path.read_text(encoding="utf-8-sig", errors="replace")
        reader = csv.DictReader(io.StringIO(text), restval="")
        rows = [(reader.line_num, row) for row in reader if any(row.values())]
    except (OSError, csv.Error):
        raise InputError(f"The code families in {path.name} cannot be read as CSV.") from None
    if missing := [name for name in ("name", "kind", "codes") if name not in (reader.fieldnames or ())]:
        raise InputError(f"{path.name} has no column called {listing(missing, 'or')}.")
    return tuple(_family(row, f"Line {line} of {path.name}") for line, row in rows)


def _family(row: dict[str, str], where: str) -> Family:
    name, kind, codes = row["name"].strip(), row["kind"].strip().lower(), tuple(row["codes"].upper().split())
    if kind not in KINDS:
        raise InputError(f"{where}: the kind must be {listing(KINDS, 'or')}, not {kind!r}.")
    if not name or not codes:
        raise InputError(f"{where}: a family needs a name and its codes.")
    if kind == "add-on" and (len(codes) < 2 or "-" in codes[0]):
        raise InputError(f"{where}: an add-on family lists one base code, then its add-on codes.")
    for first, last in map(_span, codes):
        if len(first) != len(last) or first > last:
            raise InputError(f"{where}: {first}-{last} is no range. Write it like 99211-99215.")
    return Family(name, kind, codes, row.get("unit", "").strip() or "service")


def _span(code: str) -> tuple[str, str]:
    first, _, last = code.partition("-")
    return first, last or first


def family_of(codes: pd.Series, families: tuple[Family, ...]) -> np.ndarray:
    """The position of the first family that holds each code, or -1."""
    index, distinct = pd.factorize(codes.fillna("").astype("str").str.upper())
    text = distinct.to_numpy(dtype=str)
    found = np.full(len(text), -1)
    for position, family in reversed(list(enumerate(families))):
        for first, last in map(_span, family.codes):
            found[(np.char.str_len(text) == len(first)) & (text >= first) & (text <= last)] = position
    return found[index]
