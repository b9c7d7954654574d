"""Opening a dataset: as it stands, as it stood before, or with just the files that a command names."""

from collections.abc import Mapping
from dataclasses import replace

from engine.core.runner import Runner
from engine.data import catalog
from engine.data.arrivals import arrivals, check_columns, claims_among, corrected, remember
from engine.data.catalog import Entry, Files
from engine.data.changes import commit, known_by, name_for, revived
from engine.data.dataset import Dataset
from engine.data.lines import year_in_name
from engine.data.paths import Paths
from engine.data.sources import Sources, inputs_of
from engine.data.versions import as_built, built, turn
from engine.errors import InputError
from engine.workspace import Workspace


def open_dataset(
    workspace: Workspace,
    paths: Paths = (),
    columns: Mapping[str, str] | None = None,
    attributes: Paths = (),
    runner: Runner | None = None,
    name: str | None = None,
) -> Dataset:
    """Just these files, with the casework of the dataset that is named, or else of the one that holds any of them.

    With a name and no files, the dataset as it stands. `columns` (role -> header) corrects what the headers show.
    No stored dataset is changed, but files that none holds start one.
    """
    runner, columns = runner or Runner(), dict(columns or {})
    entry = catalog.require_named(workspace, name) if name is not None else None
    if not (paths or entry):
        raise InputError("Give one or more files, or --dataset NAME.")
    with arrivals(workspace, paths, attributes, columns, runner) as (files, arriving):
        if entry and not paths:
            files = (*corrected(entry, _files_of(entry, entry.state.files), columns), *files)
        inputs = inputs_of(files, arriving, entry.sources if entry else None)
        check_columns(columns, inputs)
        claims = claims_among(inputs)
        entry = entry or catalog.holder(workspace, claims) or catalog.awaiting(workspace, files, claims)
        entry = entry or catalog.new_entry(workspace, name_for(files), claims, implicit=True)
        dataset = _selected(entry, files, arriving, runner)
    remember(dataset, columns)
    return dataset


def load_dataset(workspace: Workspace, link: str, runner: Runner | None = None) -> Dataset:
    """The dataset that `Dataset.link` names, rebuilt first if need be."""
    entry, files = catalog.follow(workspace, link)
    return as_built(entry, files) or built(entry, _files_of(entry, files), runner or Runner())


def ready_dataset(workspace: Workspace, link: str) -> Dataset | None:
    """`load_dataset` for those who cannot wait: None where it must be rebuilt."""
    entry, files = catalog.follow(workspace, link)
    return as_built(entry, _files_of(entry, files))


def previous_version(dataset: Dataset, runner: Runner | None = None) -> Dataset | None:
    """None where there is none, or it can no longer be read."""
    if not (files := dataset.previous_files):
        return None
    try:
        return as_built(dataset.entry, files) or built(dataset.entry, files, runner or Runner())
    except InputError:
        return None


def _selected(entry: Entry, files: Files, arriving: Sources, runner: Runner) -> Dataset:
    with turn(entry):
        entry = entry.current()
        if not entry.state.files:
            return commit(revived(entry, name_for(files)), files, f"Started with {name_for(files)}", runner, arriving)
        files = _as_a_version(entry, files)
        dataset = built(entry, files, runner, arriving)
        entry = entry.changed(replace(entry.state, claims=known_by(entry.state, dataset)))
        dataset = replace(dataset, entry=entry)
        if not dataset.is_current:
            catalog.keep_selection(entry, dataset.link, files)
        return dataset


def _as_a_version(entry: Entry, files: Files) -> Files:
    """Files that the dataset has held together are listed as it listed them, so that their results are found."""
    given = {file.digest: file for file in files}
    listed = next((version.files for version in reversed(entry.versions) if _same(version.files, files)), files)
    return tuple(replace(given[file.digest], name=file.name) for file in listed)


def _same(one: Files, other: Files) -> bool:
    """The same content read the same way, in any order. Of a name, only its folders and its year can matter."""

    def content(files: Files) -> list[tuple]:
        return sorted(
            (file.digest, sorted(file.choices.items()), file.name.rpartition("/")[0], year_in_name(file.name) or 0)
            for file in files
        )

    return content(one) == content(other)


def _files_of(entry: Entry, files: Files) -> Files:
    if entry.state.question and not files:
        raise InputError(f"{entry.name} is waiting for an answer on the Upload page. {entry.state.question}")
    if not files:
        raise InputError(f"{entry.name} holds casework but no claims here. Add its files to it.")
    return files
