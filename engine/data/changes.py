"""Changing a dataset. Each change to its files or their columns makes a version, and its casework stays."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from engine.core.permissions import Role
from engine.core.runner import Runner
from engine.core.words import listing, plural
from engine.data import catalog
from engine.data.arrivals import arrivals, check_columns, claims_among, corrected, inheriting, remember
from engine.data.catalog import Entry, Files, State
from engine.data.dataset import Dataset
from engine.data.deletion import delete_dataset
from engine.data.input import KeptFile
from engine.data.paths import Paths
from engine.data.reading.columns import ColumnError
from engine.data.reading.header import keys_of
from engine.data.sources import Sources, inputs_of
from engine.data.versions import built, turn
from engine.errors import InputError
from engine.workspace import Workspace


def add_files(
    workspace: Workspace,
    name: str | None,
    paths: Paths,
    columns: Mapping[str, str] | None = None,
    attributes: Paths = (),
    runner: Runner | None = None,
    hold: bool = False,
    apart_from: Entry | None = None,
) -> Entry:
    """Start the dataset of this name, or add to it. With no name, it is the one that holds any of the files.

    With `hold`, files about which there is a question wait in the dataset for `correct`, and are not refused.
    Files that the user wants `apart_from` a dataset are never added to it.
    """
    runner, columns = runner or Runner(), dict(columns or {})
    with arrivals(workspace, paths, attributes, columns, runner) as (new, arriving):
        if not new:
            raise InputError("Choose at least one file.")
        check_columns(columns, inputs_of(new, arriving))
        entry = _destination(workspace, name, new, arriving)
        with turn(entry):
            entry = _claimed(entry.current(), name, new)
            files = _joined(entry.state.files, tuple(inheriting(entry, file, arriving) for file in new))
            added = tuple(file for file in files if file not in entry.state.files)
            if added and apart_from and apart_from.id == entry.id:
                raise InputError(
                    f"Some of these files are already in {entry.name}. Add the others to it, or give the separate "
                    "dataset a name."
                )
            # A file that is corrected and sent again takes the place of the one that waited.
            waiting = tuple(file for file in entry.state.waiting if file.name not in {each.name for each in new})
            entry = replace(entry, state=replace(entry.state, waiting=waiting))
            change = _adding(entry, added)
            try:
                dataset = commit(entry, files, change, runner, arriving)
            except ColumnError as question:
                if not (hold and added):
                    raise
                for file in added:
                    entry.sources.take(file.digest, arriving)
                return _held(entry, _joined(entry.state.waiting, added), question)
            entry = _admitted(dataset.entry, dataset.entry.state.waiting, {}, None, runner)
    remember(dataset, columns)
    return entry


def set_files(workspace: Workspace, name: str, paths: Paths, attributes: Paths = ()) -> Entry:
    """Make these the only files of the dataset of this name."""
    runner = Runner()
    with arrivals(workspace, paths, attributes, {}, runner) as (files, arriving):
        entry = catalog.named(workspace, name) or catalog.new_entry(workspace, name, ())
        with turn(entry):
            return commit(entry.current(), files, f"Started with {_names(files)}", runner, arriving).entry


def correct(
    entry: Entry,
    columns: Mapping[str, str],
    digest: str | None = None,
    runner: Runner | None = None,
    alike: bool = False,
) -> Entry:
    """Change what one file's columns mean, or every file's. With `alike`, those with that file's headers change too.

    Files that were waiting for this answer are let in.
    """
    runner = runner or Runner()
    with turn(entry):
        entry = entry.current()
        answering = digest in _digests(entry.state.waiting) or not entry.state.files
        files = entry.state.waiting if answering else entry.state.files
        chosen = tuple(file for file in files if digest in (None, file.digest))
        if not chosen:
            raise InputError(f"That file is no longer in {entry.name}.")
        if alike:
            chosen = tuple(file for file in files if _headers(entry, file) == _headers(entry, chosen[0]))
        check_columns(columns, inputs_of(chosen, entry.sources))
        files = tuple(corrected(entry, (file,), columns)[0] if file in chosen else file for file in files)
        if answering:
            return _admitted(entry, files, columns, digest, runner)
        dataset = commit(entry, files, f"Changed the columns of {_names(chosen)}", runner)
        entry = _admitted(dataset.entry, dataset.entry.state.waiting, {}, None, runner)
    remember(dataset, columns, digest)
    return entry


def remove_file(entry: Entry, digest: str, runner: Runner | None = None) -> Entry:
    """Leave a file out from now on. The earlier versions keep their copy of it.

    A dataset that never held anything but this waiting file goes with it.
    """
    runner = runner or Runner()
    with turn(entry):
        entry = entry.current()
        if digest in _digests(entry.state.waiting):
            waiting = tuple(file for file in entry.state.waiting if file.digest != digest)
            if waiting or entry.state.files or entry.state.claims or entry.workspace.records.of(entry.id).exist():
                return _admitted(entry, waiting, {}, None, runner)
            entry.workspace.role.require(Role.AUDITOR)  # Nothing is lost, so it needs no administrator.
            delete_dataset(replace(entry, workspace=replace(entry.workspace, role=Role.ADMINISTRATOR)))
            return replace(entry, state=State(entry.name, deleted=True))
        removed = tuple(file for file in entry.state.files if file.digest == digest)
        files = tuple(file for file in entry.state.files if file.digest != digest)
        if not removed:
            return entry
        if not files:
            raise InputError(f"That is the only file of {entry.name}. Add another, or delete the dataset.")
        entry = commit(entry, files, f"Removed {_names(removed)}", runner).entry
        return _admitted(entry, entry.state.waiting, {}, None, runner)


def rename(entry: Entry, name: str) -> Entry:
    with turn(entry):
        entry, other = entry.current(), catalog.named(entry.workspace, name)
        if other and other.id != entry.id:
            raise InputError(f'Another dataset is named "{other.name}".')
        return entry.changed(replace(entry.state, name=catalog.checked_name(name), implicit=False, change="Renamed"))


def commit(entry: Entry, files: Files, change: str, runner: Runner, arriving: Sources | None = None) -> Dataset:
    """Make these the dataset's files, once they are known to build. The caller holds the dataset's turn."""
    dataset = built(entry, files, runner, arriving)
    waiting = tuple(file for file in entry.state.waiting if file.digest not in _digests(files))
    state = replace(
        entry.state,
        files=files,
        claims=known_by(entry.state, dataset),
        waiting=waiting,
        question=entry.state.question if waiting else "",
        implicit=entry.state.implicit and not entry.state.files,
        change=change,
    )
    return replace(dataset, entry=entry.changed(state))


def known_by(state: State, dataset: Dataset) -> tuple[str, ...]:
    """A table that once stood alone, and is now joined to claims, has turned out to be a roster."""
    rosters = {file.digest for file in dataset.inputs if file.joined_on}
    return tuple(sorted((set(state.claims) - rosters) | {file.digest for file in dataset.files}))


def name_for(files: Files) -> str:
    others = f" and {plural(len(files) - 1, 'other')}" if len(files) > 1 else ""
    return files[0].name[: catalog.LONGEST_NAME // 2] + others


def revived(entry: Entry, name: str) -> Entry:
    """A deleted dataset whose file has come back starts again, and finds its decisions."""
    if not entry.state.deleted:
        return entry
    free = catalog.new_entry(entry.workspace, name, ()).name
    return replace(entry, state=State(free, claims=entry.state.claims, implicit=True))


def _destination(workspace: Workspace, name: str | None, files: Files, arriving: Sources) -> Entry:
    if name is not None and (entry := catalog.named(workspace, name)):
        return entry
    claims = [file.digest for file in files]
    with suppress(InputError):  # Whatever is wrong with the files is said when they are built.
        claims = claims_among(inputs_of(files, arriving))
    awaiting = catalog.awaiting(workspace, files, claims)
    if name is None:
        return catalog.holder(workspace, claims) or awaiting or catalog.new_entry(workspace, name_for(files), claims)
    # Casework that was done on these files, before they had a name or on another machine, comes along.
    unclaimed = [
        entry
        for entry in catalog.holders(workspace, claims)
        if entry.state.implicit or not (entry.state.files or entry.state.waiting)
    ]
    unclaimed.sort(key=lambda entry: not workspace.records.of(entry.id).exist())
    return unclaimed[0] if unclaimed else awaiting or catalog.new_entry(workspace, name, claims)


def _claimed(entry: Entry, name: str | None, new: Files) -> Entry:
    """A dataset that gets its name now holds just the files that came with the name."""
    state = revived(entry, name_for(new)).state
    if name is not None and catalog.checked_name(name).casefold() != state.name.casefold():
        state = replace(state, name=catalog.checked_name(name), files=())
    return replace(entry, state=replace(state, implicit=False))


def _admitted(entry: Entry, waiting: Files, columns: Mapping[str, str], digest: str | None, runner: Runner) -> Entry:
    """Try the waiting files again. They are let in, or wait with the question that remains."""
    if not waiting:
        return entry.changed(replace(entry.state, waiting=(), question="")) if entry.state.waiting else entry
    change = _adding(entry, waiting)
    entry = replace(entry, state=replace(entry.state, waiting=waiting))
    try:
        dataset = commit(entry, _joined(entry.state.files, waiting), change, runner)
    except ColumnError as question:
        return _held(entry, waiting, question)
    remember(dataset, columns, digest)
    return dataset.entry


def _held(entry: Entry, waiting: Files, question: ColumnError) -> Entry:
    asked = replace(entry.state, question=str(question), asked_of=question.file, asked_for=question.about)
    return entry.changed(replace(asked, waiting=waiting))


def _joined(files: Files, new: Files) -> Files:
    """A file that is sent again keeps its place and its name. Two files of one name are told apart."""
    joined = {file.digest: file for file in files}
    for file in new:
        if kept := joined.get(file.digest):
            joined[file.digest] = kept if kept.choices == file.choices else replace(file, name=kept.name)
        else:
            joined[file.digest] = replace(file, name=catalog.unused(file.name, [each.name for each in joined.values()]))
    return tuple(joined.values())


def _headers(entry: Entry, file: KeptFile) -> set[str]:
    receipt = entry.sources.receipt(file.digest)
    return keys_of(receipt.sheet.headers if receipt else ())


def _digests(files: Files) -> set[str]:
    return {file.digest for file in files}


def _adding(entry: Entry, files: Files) -> str:
    return f"{'Added' if entry.state.files else 'Started with'} {_names(files)}"


def _names(files: Files) -> str:
    return listing(file.name for file in files) if len(files) <= 3 else name_for(files)
