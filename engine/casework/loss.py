"""What deleting a dataset takes, and what it leaves, in words."""

from dataclasses import dataclass

from engine.casework.audits import DRAW, FRAME, LEFT_OUT, MANIFEST
from engine.casework.cases.evidence import CASE_LINES
from engine.core.words import listing, plural
from engine.data import stored_datasets
from engine.data.catalog import Entry
from engine.data.deletion import OUTLIVES_DELETION

MOST_NAMED = 5
NOUNS = {DRAW: "sample"}  # Any other kind of record goes by its own name, so a new kind needs no mention here.
PARTS_OF_OTHERS = (FRAME, LEFT_OUT, MANIFEST, CASE_LINES)


@dataclass(frozen=True)
class Loss:
    goes: str
    stays: str


def loss_by_deleting(entry: Entry) -> Loss:
    names = [file.name for file in (*entry.state.files, *entry.state.waiting)]
    copies = listing(names) if 0 < len(names) <= MOST_NAMED else plural(len(names), "file")
    casework = [
        plural(count, NOUNS.get(kind, kind))
        for kind, count in entry.workspace.records.of(entry.id).counts().items()
        if kind not in (*OUTLIVES_DELETION, *PARTS_OF_OTHERS)
    ]
    goes = listing([f"ClaimScope's copy of {copies}", plural(len(entry.versions), "version"), "all results", *casework])
    stays = (
        "decisions about providers, known practices and exclusion matches, which come back with any of its claims "
        "files; the access log; and your own files, downloads and backups."
    )
    if sharing := [other.name for other in stored_datasets(entry.workspace) if _shares_a_file(other, entry)]:
        stays += f" A copy of some of its files also stays in {listing(sharing)}."
    return Loss(f"{goes}.", stays)


def _shares_a_file(other: Entry, entry: Entry) -> bool:
    return other.id != entry.id and not set(other.sources.digests()).isdisjoint(entry.sources.digests())
