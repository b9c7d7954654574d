"""The exclusion lists of format 1, which had one in use at a time, as today's records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from engine.core import stored
from engine.core.records import Record
from engine.exclusions import lists
from engine.exclusions.entries import ListReading, identified

# Its rulings are read as they stand.
ENTRIES, IN_USE = KINDS = ("exclusion entries", "exclusion list")
WHAT = "An exclusion list"
UNNAMED = "OIG's list"
LACKS = "Stored without birth dates, addresses or the states of waivers. Load it again to have them."


@dataclass(frozen=True)
class OldEntries:
    columns: list[str]
    data: list[list[str | None]]


@dataclass(frozen=True)
class OldChoice:
    digest: str | None
    name: str


def upgraded(old: Sequence[Record]) -> list[Record]:
    """Records of KINDS as today's, with their times and authors. Taking up a list put the one before out of use."""
    records, described = [], {}
    for record in old:
        if record.kind == ENTRIES:
            entries = _entries(stored.parse(record.body, OldEntries, WHAT))
            kept = described[record.key] = lists.described(ListReading(UNNAMED, entries, "OIG", "", {}, (LACKS,)))
            records.append(_refiled(record, lists.ENTRIES, kept, lists.StoredEntries.of(entries)))
    in_use = None
    for record in sorted((record for record in old if record.kind == IN_USE), key=lambda record: record.at):
        choice = stored.parse(record.body, OldChoice, WHAT)
        if choice.digest and choice.digest not in described:
            raise stored.Damaged(f"{WHAT} is damaged: its entries are missing.")
        chosen = replace(described[choice.digest], name=choice.name or UNNAMED) if choice.digest else None
        if in_use and not (chosen and chosen.digest == in_use.digest):
            records.append(_refiled(record, lists.LIST, in_use, lists.ListInUse(in_use, in_use=False)))
        if chosen:
            records.append(_refiled(record, lists.LIST, chosen, lists.ListInUse(chosen, in_use=True)))
        in_use = chosen
    return records


def _refiled(old: Record, kind: str, kept: lists.ExclusionList, body: object) -> Record:
    return replace(old, kind=kind, key=kept.digest, dataset=None, body=stored.to_builtins(body))


def _entries(old: OldEntries) -> pd.DataFrame:
    if not {"npi", "entry"} <= set(old.columns) or any(len(row) != len(old.columns) for row in old.data):
        raise stored.Damaged(f"{WHAT} is damaged.")
    entries = pd.DataFrame(old.data, columns=old.columns, dtype="str").replace("", None)
    npis = entries.npi.fillna("").str.findall(r"\b\d{10}\b").str.join(" ").replace("", None)
    return identified(entries.assign(npis=npis.fillna(entries.npi))).assign(entry=entries.entry)
