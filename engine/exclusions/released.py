"""What the first release stored, which had one list in use, as today's records."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from engine.core import stored
from engine.core.records import Record
from engine.exclusions import lists
from engine.exclusions.entries import Reading, identified

# Its rulings are read as they stand.
ENTRIES, IN_USE = KINDS = ("exclusion entries", "exclusion list")


@dataclass(frozen=True)
class Entries:
    columns: list[str]
    data: list[list[str | None]]


@dataclass(frozen=True)
class InUse:
    digest: str | None
    name: str


def upgraded(old: Sequence[Record]) -> list[Record]:
    """Records of KINDS as today's, with their times and authors. Only the list that was last in use is carried over."""
    choices = sorted((record for record in old if record.kind == IN_USE), key=lambda record: record.at)
    if not choices:
        return []
    chosen = stored.parse(choices[-1].body, InUse, "The exclusion list in use")
    if chosen.digest is None:
        return []
    body = next((record.body for record in old if (record.kind, record.key) == (ENTRIES, chosen.digest)), {})
    entries = _entries(stored.parse(body, Entries, "The exclusion list in use"))
    notes = ("Stored without birth dates, addresses or the states of waivers. Load it again to have them.",)
    kept = lists.described(Reading(chosen.name or "OIG's list", entries, "OIG", "", {}, notes))
    bodies = {lists.ENTRIES: lists.StoredEntries.of(entries), lists.LIST: lists.Listing(kept, True)}
    return [
        replace(choices[-1], kind=kind, key=kept.digest, revision=1, dataset=None, body=stored.to_builtins(body))
        for kind, body in bodies.items()
    ]


def _entries(old: Entries) -> pd.DataFrame:
    if not {"npi", "entry"} <= set(old.columns) or any(len(row) != len(old.columns) for row in old.data):
        raise stored.Damaged("The exclusion list in use is damaged.")
    entries = pd.DataFrame(old.data, columns=old.columns, dtype="str").replace("", None)
    npis = entries.npi.fillna("").str.findall(r"\b\d{10}\b").str.join(" ").replace("", None)
    return identified(entries.assign(npis=npis.fillna(entries.npi))).assign(entry=entries.entry)
