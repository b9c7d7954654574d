"""Format 1 stored each reading of some files as a dataset of its own. Readings of the same claims become one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from engine.core.records import Record
from engine.core.stored import Damaged, parse, to_builtins
from engine.data import catalog
from engine.data.arrivals import corrected
from engine.data.catalog import SELECTION, STATE, Entry, Files, State
from engine.data.input import Input, KeptFile
from engine.data.interpret import interpreted
from engine.data.mapping import DECISIVE
from engine.data.reading.source import Sheet
from engine.data.roles import AVERAGE, KIND
from engine.data.sources import digest_of, inputs_of, link_or_copy
from engine.errors import InputError
from engine.workspace import Workspace

MANIFEST = "dataset.json"


@dataclass(frozen=True)
class OldRoles:
    columns: dict[str, list[str]]
    averages: tuple[str, ...] = ()

    def named(self) -> dict[str, str]:
        return {role: headers[0] for role, headers in self.columns.items() if headers}


@dataclass(frozen=True)
class OldInput:
    source: Sheet
    roles: OldRoles
    digest: str
    joined_on: str | None


@dataclass(frozen=True)
class OldReading:
    name: str
    created: str
    inputs: tuple[OldInput, ...]
    choices: dict[str, str]
    remembered: dict[str, str] = field(default_factory=dict)
    id: str = ""  # Its folder's name, which links and records cite

    @property
    def provider_column(self) -> str:
        return self.inputs[0].roles.named().get("provider_id", "")


@dataclass(frozen=True)
class Adopted:
    """A reading as part of today's dataset. It has no files where they cannot be read without a question."""

    folder: Path
    entry: Entry
    files: Files
    provider_column: str

    @property
    def lines(self) -> Path:
        return self.folder / "lines.parquet"


def adopt_readings(workspace: Workspace, old_datasets: Path) -> dict[str, Adopted]:
    """Enter the readings in the catalog, and give them by their old ids. Doing it again changes nothing."""
    readings = []
    for path in old_datasets.glob(f"*/{MANIFEST}"):
        with suppress(Damaged):  # Format 1 could not open it either. Its casework is kept under its name.
            readings.append(replace(parse(path.read_bytes(), OldReading, "A dataset"), id=path.parent.name))
    adopted: dict[str, Adopted] = {}
    for claims, group in _sharing_claims(readings):
        adopted |= _adopt(workspace, old_datasets, claims, group)
    return adopted


def _sharing_claims(readings: Sequence[OldReading]) -> list[tuple[set[str], list[OldReading]]]:
    """Groups joined by a claims file, never by a roster, each with its claims files' digests. Oldest first."""
    rosters = {file.digest for reading in readings for file in reading.inputs if file.joined_on}
    groups: list[tuple[set[str], list[OldReading]]] = []
    for reading in readings:
        unjoined = {file.digest for file in reading.inputs if not file.joined_on}
        claims, members = unjoined - rosters or unjoined, [reading]
        for group in [group for group in groups if group[0] & claims]:
            groups.remove(group)
            claims, members = claims | group[0], members + group[1]
        groups.append((claims, sorted(members, key=lambda member: member.created)))
    return sorted(groups, key=lambda group: group[1][0].created)


def _adopt(workspace: Workspace, old_datasets: Path, claims: set[str], group: list[OldReading]) -> dict[str, Adopted]:
    """Each reading is a version, in the order in which they were made, and its old link still opens it."""
    name = catalog.unused(group[0].name, [entry.name for entry in catalog.stored_datasets(workspace)])
    # Nobody chose its name, so `add --dataset NAME` may give it one and keep its casework.
    state = State(name, claims=tuple(sorted(claims)), implicit=True)
    entry = Entry(workspace, digest_of(["format 1", group[0].id])[:12], state)
    history, files_of = [], {}
    for reading in group:
        _keep_cells(entry, reading, old_datasets / reading.id)
        files = tuple(map(_as_kept, reading.inputs))
        try:
            files_of[reading.id] = files = _with_choices(entry, reading, files)
            change = f"Opened as {reading.name} in release 1.0"
            state = replace(state, files=files, waiting=(), question="", change=change)
        except InputError as question:
            files_of[reading.id] = ()
            if not state.files:
                state = replace(state, waiting=files, question=str(question))
        selection = {"files": [to_builtins(file) for file in files_of[reading.id]]}
        for kind, key, body in ((STATE, entry.id, to_builtins(state)), (SELECTION, reading.id, selection)):
            history.append(Record(kind, key, 0, reading.created, workspace.actor, entry.id, body))
    log = catalog.records(workspace)
    if not log.get(SELECTION, group[-1].id):
        log.merge(history)
    entry = catalog.entry_of(workspace, entry.id)
    return {each.id: Adopted(old_datasets / each.id, entry, files_of[each.id], each.provider_column) for each in group}


def _keep_cells(entry: Entry, reading: OldReading, folder: Path) -> None:
    sources = entry.sources
    sources.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for file in reading.inputs:
        cells = folder / f"source-{file.digest[:20]}.parquet"
        if cells.exists() and not sources.receipt(file.digest):
            link_or_copy(cells, sources.cells(file.digest))
            # A partition's column was stored as a quoted value. It is now read from the file's name.
            own = {header: column for header, column in file.source.columns.items() if not column.startswith("'")}
            sources.keep(file.digest, replace(file.source, columns=own))


def _as_kept(file: OldInput) -> KeptFile:
    is_roster = file.joined_on in ("provider_id", "beneficiary_id")
    return KeptFile(file.digest, file.source.name, {KIND: "attributes"} if is_roster else {})


def _with_choices(entry: Entry, reading: OldReading, files: Files) -> Files:
    """Raises `InputError` where the files cannot be read as they stand."""
    files = corrected(entry, files, reading.remembered | reading.choices)
    try:
        today = interpreted(inputs_of(files, entry.sources))
    except InputError:
        # More headers are known today, so a role may have two candidates. It keeps the column that it had.
        files = tuple(_keeping(file, old, DECISIVE) for file, old in zip(files, reading.inputs, strict=True))
        today = interpreted(inputs_of(files, entry.sources))
    # A layout may now audit another party, but the decisions and audits name those who were audited then.
    return tuple(
        _keeping(file, old, ["provider_id"]) if _audits_another(now, old) else file
        for file, now, old in zip(files, today, reading.inputs, strict=True)
    )


def _audits_another(now: Input, old: OldInput) -> bool:
    return not now.joined_on and now.roles.named().get("provider_id") != old.roles.named().get("provider_id")


def _keeping(file: KeptFile, old: OldInput, roles: Sequence[str]) -> KeptFile:
    """The file with these roles in the columns that they had."""
    had = old.roles.named()
    columns = {(AVERAGE + role if role in old.roles.averages else role): had[role] for role in roles if role in had}
    return replace(file, choices=columns | file.choices)
