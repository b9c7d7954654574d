"""The office's exclusion lists: keeping them, and which are in use."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from engine.core import stored
from engine.core.records import Record
from engine.core.words import count, plural
from engine.exclusions.entries import ListReading, read_entries
from engine.exclusions.fields import Answers
from engine.exclusions.sheets import open_list
from engine.exclusions.states import STATES
from engine.workspace import Workspace

# Both are filed under the list's digest. The entries are large, so pages read only the small record.
ENTRIES, LIST = "exclusion list entries", "exclusion list in use"
ISSUERS = {"OIG": "OIG", "CMS": "CMS"} | {code: name for code, (name, _, _) in STATES.items()}


@dataclass(frozen=True)
class ExclusionList:
    """What a page or a report says of a list."""

    digest: str  # Of its entries and its issuer
    name: str
    issuer: str | None  # One of ISSUERS
    layout: str
    entries: int
    without_npi: int
    ended: int
    oldest: str | None  # Its first and last dates of exclusion
    newest: str | None
    notes: tuple[str, ...]

    @property
    def series(self) -> str:
        """Lists of one series speak of the same exclusions, so one can end or replace another's."""
        return self.issuer or self.layout

    @property
    def summary(self) -> str:
        whose = f" from {ISSUERS[self.issuer]}" if self.issuer else ""
        if not self.newest:
            dates = "with no dates"
        elif self.oldest == self.newest:
            dates = f"excluded on {self.newest}"
        else:
            dates = f"excluded from {self.oldest} to {self.newest}"
        ended = f"; {count(self.ended)} with an end date" if self.ended else ""
        return f"{plural(self.entries, 'entry', 'entries')}{whose}, {dates}{ended}."

    @property
    def limits(self) -> list[str]:
        """What it cannot tell."""
        limits = []
        if self.without_npi:
            limits.append(
                f"Entries with no NPI: {count(self.without_npi)}. They count only once a person confirms a match."
            )
        if not self.ended:
            limits.append("It gives no reinstatements, so it cannot show anyone whose exclusion has ended.")
        if self.issuer == "CMS":
            limits.append("A revocation bars billing Medicare, and is not an exclusion from other programs.")
        return [*limits, *self.notes]


@dataclass(frozen=True)
class ListInUse:
    """The body of a LIST record."""

    list: ExclusionList
    in_use: bool


@dataclass(frozen=True)
class StoredEntries:
    """The body of an ENTRIES record. As JSON, OIG's list would be large enough to slow every read of the log."""

    parquet: str  # In base64

    @classmethod
    def of(cls, entries: pd.DataFrame) -> "StoredEntries":
        return cls(stored.table_to_text(entries))


def described(reading: ListReading) -> ExclusionList:
    entries = reading.entries
    dates = entries.excluded.dropna()
    content = f"{reading.issuer}\n{entries.to_json(orient='values')}"
    return ExclusionList(
        digest=hashlib.sha256(content.encode()).hexdigest(),
        name=reading.name,
        issuer=reading.issuer,
        layout=reading.layout,
        entries=len(entries),
        without_npi=int(entries.npis.isna().sum()),
        ended=int(entries.reinstated.count()),
        oldest=dates.min() if len(dates) else None,
        newest=dates.max() if len(dates) else None,
        notes=reading.notes,
    )


def keep(workspace: Workspace, path: Path, answers: Answers | None = None, name: str | None = None) -> ExclusionList:
    """Read a list and store its entries. It is not yet in use."""
    return store(workspace, read_entries(open_list(path, name), answers or Answers()))


def store(workspace: Workspace, reading: ListReading) -> ExclusionList:
    kept = described(reading)
    if workspace.records.get(ENTRIES, kept.digest) is None:
        workspace.records.append(ENTRIES, kept.digest, stored.to_builtins(StoredEntries.of(reading.entries)))
    return kept


def entries_of(workspace: Workspace, kept: ExclusionList) -> pd.DataFrame:
    record = workspace.records.get(ENTRIES, kept.digest)
    body = stored.parse(record.body if record else {}, StoredEntries, f"The exclusion list {kept.name}")
    try:
        return stored.table_from_text(body.parquet, "It").astype("str")
    except stored.Damaged:
        raise stored.Damaged(f"The exclusion list {kept.name} is damaged. Remove it, and load it again.") from None


def use(workspace: Workspace, kept: ExclusionList, replacing: Iterable[ExclusionList] = ()) -> None:
    """Match every dataset against this list too, from now on."""
    workspace.records.append(LIST, kept.digest, stored.to_builtins(ListInUse(kept, True)))
    for old in replacing:
        if old.digest != kept.digest:
            remove(workspace, old)


def remove(workspace: Workspace, kept: ExclusionList) -> None:
    workspace.records.append(LIST, kept.digest, stored.to_builtins(ListInUse(kept, False)))


def loaded(workspace: Workspace) -> dict[ExclusionList, Record]:
    """The lists in use, each with the record that says who loaded it and when."""
    records = workspace.records.latest(LIST).values()
    listings = [(stored.parse(record.body, ListInUse, "An exclusion list"), record) for record in records]
    return {listing.list: record for listing, record in listings if listing.in_use}


def in_use(workspace: Workspace) -> tuple[ExclusionList, ...]:
    return tuple(loaded(workspace))


def superseded_by(workspace: Workspace, reading: ListReading) -> list[ExclusionList]:
    """The lists in use that this one is a later edition of: those of its series, most of whose entries it has.

    OIG takes the reinstated off its list, so an old edition left in use would keep them excluded.
    """
    new = described(reading)
    rivals = [old for old in in_use(workspace) if old.series == new.series and old.digest != new.digest]
    open_entries = reading.entries.entry[reading.entries.reinstated.isna()]
    superseded = []
    for old in rivals:
        entries = entries_of(workspace, old)
        # A file of reinstatements is news that an edition which lacks it does not replace, and replaces nothing.
        shared = entries.entry.isin(reading.entries.entry).mean()
        undone = entries.entry[entries.reinstated.notna()].isin(open_entries).any()
        if shared > 0.5 and len(open_entries) and not undone:
            superseded.append(old)
    return superseded
