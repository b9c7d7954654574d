"""The datasets of a workspace: each one's name, its versions, and the claims files that it is known by."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from engine.core.records import Record, Records
from engine.core.stored import Damaged, parse, to_builtins
from engine.core.words import listing
from engine.data.input import KeptFile
from engine.data.sources import FORMAT, Sources, digest_of
from engine.errors import InputError, require_version
from engine.workspace import Workspace

# A dataset's states, and the files that a command or a link names where those are not its current ones.
STATE, SELECTION = "dataset", "selection"
LONGEST_NAME = 200

Files = tuple[KeptFile, ...]


@dataclass(frozen=True)
class State:
    """A dataset at one time. One with no files holds only casework, until its files come back."""

    name: str
    files: Files = ()
    claims: tuple[str, ...] = ()  # The digest of every claims file ever read under it, and of no roster
    waiting: Files = ()  # Files that are not counted until `question` is answered
    question: str = ""
    asked_of: str = ""  # The name of the file that the question is about
    asked_for: str = ""  # The role or option that would answer it
    awaits: str = ""  # The name of its claims file, where an export of format 1 gave no digest
    implicit: bool = False  # A command made it for its files, and nobody has named or changed it.
    deleted: bool = False  # Its decisions wait for one of its files.
    change: str = ""  # What led to this state, in words
    format: int = FORMAT


@dataclass(frozen=True)
class Version:
    number: int
    files: Files
    change: str
    who: str
    when: str  # ISO 8601, in UTC
    previous: Files  # What it is compared with. Nothing, for the files that a dataset was started or named with.


@dataclass(frozen=True)
class Entry:
    """A dataset as the catalog has it. It opens even where its files cannot be read."""

    workspace: Workspace
    id: str
    state: State
    versions: tuple[Version, ...] = ()
    revision: int = 0
    missing: Files = ()  # Those that it had when it was backed up, and that have not been added since its restoring

    @property
    def name(self) -> str:
        return self.state.name

    @property
    def folder(self) -> Path:
        return self.workspace.home / "datasets" / self.id

    @property
    def sources(self) -> Sources:
        return Sources(self.folder / "sources")

    def current(self) -> "Entry":
        """As it stands now. One that was never recorded stays as it is."""
        is_recorded = self.revision or records(self.workspace).get(STATE, self.id)
        return entry_of(self.workspace, self.id) if is_recorded else self

    def changed(self, state: State) -> "Entry":
        """Record a new state. Raises `Conflict` if someone else has since this entry was read."""
        stored = records(self.workspace).get(STATE, self.id)
        if not stored or replace(parse(stored.body, State, "A stored dataset"), change="") != replace(state, change=""):
            records(self.workspace).of(self.id).append(STATE, self.id, to_builtins(state), after=self.revision)
        return entry_of(self.workspace, self.id)


def records(workspace: Workspace) -> Records:
    """Apart from the casework, since the public demo's visitors share datasets and nothing else."""
    return workspace.log(workspace.catalog_file)


def entries(workspace: Workspace) -> list[Entry]:
    """Every dataset, the deleted ones that left decisions too. The last changed is first."""
    return entries_in(workspace, records(workspace).history(STATE))


def entries_in(workspace: Workspace, states: list[Record]) -> list[Entry]:
    histories: dict[str, list[Record]] = {}
    for record in states:
        histories[record.key] = [*histories.pop(record.key, []), record]
    return [_entry(workspace, history) for history in reversed(histories.values())]


def stored_datasets(workspace: Workspace) -> list[Entry]:
    return [entry for entry in entries(workspace) if not entry.state.deleted]


def entry_of(workspace: Workspace, dataset_id: str) -> Entry:
    if not (history := records(workspace).history(STATE, dataset_id)):
        raise Damaged("That dataset is not stored here. It may have been deleted.")
    return _entry(workspace, history)


def new_entry(workspace: Workspace, name: str, digests: Collection[str], implicit: bool = False) -> Entry:
    """Not recorded until it is changed. Two processes that start the same dataset get one id, and so take turns."""
    stored = entries(workspace)
    name = unused(checked_name(name), [entry.name for entry in stored if not entry.state.deleted])
    dataset_id = digest_of([name, sorted(digests)])[:12]
    while dataset_id in {entry.id for entry in stored}:
        dataset_id = digest_of(dataset_id)[:12]
    return Entry(workspace, dataset_id, State(name, implicit=implicit))


def named(workspace: Workspace, name: str) -> Entry | None:
    wanted = checked_name(name).casefold()
    return next((entry for entry in stored_datasets(workspace) if entry.name.casefold() == wanted), None)


def require_named(workspace: Workspace, name: str) -> Entry:
    if entry := named(workspace, name):
        return entry
    names = listing(f'"{entry.name}"' for entry in stored_datasets(workspace)[:20])
    raise InputError(f'No dataset is named "{name}". Stored here: {names or "none"}.')


def holders(workspace: Workspace, digests: Collection[str]) -> list[Entry]:
    return [entry for entry in entries(workspace) if set(entry.state.claims) & set(digests)]


def holder(workspace: Workspace, digests: Collection[str]) -> Entry | None:
    """The dataset that holds any of these claims files. It is asked for by name where casework could go astray."""
    holding = holders(workspace, digests)
    worked_on = [entry for entry in holding if not entry.state.implicit or workspace.records.of(entry.id).exist()]
    candidates = worked_on or holding
    matches: dict[str, Entry] = {}
    for digest in digests:
        # A file that was moved from one dataset to another belongs to the one that has it now.
        ever = [entry for entry in candidates if digest in entry.state.claims]
        now = [entry for entry in ever if digest in {file.digest for file in entry.state.files}]
        matches |= {entry.id: entry for entry in now or ever}
    if worked_on and len(matches) > 1:
        names = listing(sorted(f'"{entry.name}"' for entry in matches.values()))
        raise InputError(f"These files are in several datasets: {names}.", "Say which with --dataset NAME.")
    return min(matches.values(), key=lambda entry: entry.name, default=None)


def awaiting(workspace: Workspace, files: Files, claims: Collection[str]) -> Entry | None:
    """The dataset that has never had a file here, and knows one of these claims files by its name alone."""
    names = {file.name for file in files if file.digest in claims}
    return next((entry for entry in entries(workspace) if entry.state.awaits in names and not entry.state.claims), None)


def keep_selection(entry: Entry, link: str, files: Files) -> None:
    own = records(entry.workspace).of(entry.id)
    if not own.get(SELECTION, link):
        own.append(SELECTION, link, {"files": [to_builtins(file) for file in files]})


def follow(workspace: Workspace, link: str) -> tuple[Entry, Files]:
    """The dataset and the files that a link names. It comes from an address, so it is never taken as a path."""
    if selection := records(workspace).get(SELECTION, link):
        files = tuple(parse(file, KeptFile, "A stored dataset") for file in selection.body["files"])
        entry = entry_of(workspace, selection.dataset or "")
        return entry, (files if files and entry.state.files else entry.state.files)
    entry = entry_of(workspace, link)
    if entry.state.deleted:
        raise Damaged("That dataset has been deleted.")
    return entry, entry.state.files


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise InputError(f"Give the dataset a name of 1 to {LONGEST_NAME} characters.")
    return name


def unused(name: str, taken: Collection[str]) -> str:
    """`name`, or else the first of "name (2)", "name (3)" and so on that is free."""
    folded = {each.casefold() for each in taken}
    candidates = [name, *(f"{name} ({number})" for number in range(2, len(folded) + 2))]
    return next(candidate for candidate in candidates if candidate.casefold() not in folded)


def _entry(workspace: Workspace, history: list[Record]) -> Entry:
    versions: list[Version] = []
    missing: Files = ()
    state = State("")
    for record in history:
        require_version("dataset", record.body.get("format"), FORMAT)
        before, state = state, parse(record.body, State, "A stored dataset")
        last_files = versions[-1].files if versions else ()
        if state.files and state.files != last_files:
            previous = () if before.implicit and before.name != state.name else last_files
            versions.append(Version(len(versions) + 1, state.files, state.change, record.actor, record.at, previous))
        if state.files or state.waiting:
            missing = tuple(file for file in missing if file.digest not in {each.digest for each in state.files})
        else:
            missing = last_files
    return Entry(workspace, history[0].key, state, tuple(versions), len(history), missing)
