"""Opening files as a dataset, and the datasets that a workspace keeps."""

import shutil
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from engine.core import cache
from engine.core.runner import Runner
from engine.core.words import plural
from engine.data import answers
from engine.data.attributes import with_keys
from engine.data.build import build
from engine.data.dataset import FORMAT, Damaged, Dataset, load_dataset
from engine.data.inputs import Paths, digest_of, expanded, moved_to, read_input, without_copies
from engine.data.lines import Input, year_in_name
from engine.data.mapping import KNOWN, assign, check_choices
from engine.data.reading.header import key
from engine.data.roles import AVERAGE, PROVIDERS, ROLES
from engine.errors import InputError
from engine.workspace import Workspace


def open_dataset(
    workspace: Workspace,
    paths: Paths,
    columns: Mapping[str, str] | None = None,
    attributes: Paths = (),
    runner: Runner | None = None,
    name: str | None = None,
    recognise: bool = True,
) -> Dataset:
    """Files or folders as one stored dataset. `columns` (role -> header) corrects what the headers show.

    Without `recognise` no column gets a role, so any table opens, and `with_roles` can settle the rest.
    """
    runner, choices = runner or Runner(), dict(columns or {})
    known = KNOWN | {key(header) for header in choices.values() if header}
    stored = [file for dataset in stored_datasets(workspace) for file in dataset.inputs]
    with workspace.scratch() as folder:
        files, tables = (
            [read_input(path, root, folder, known, stored, runner) for path, root in expanded(group)]
            for group in (paths, attributes)
        )
        if not files:
            raise InputError("Choose at least one file.")
        name = name or files[0].source.name + (f" and {plural(len(files) - 1, 'other')}" if len(files) > 1 else "")
        return _assembled(workspace, folder, name, files, tables, choices, runner, recognise)


def with_roles(dataset: Dataset, columns: Mapping[str, str], runner: Runner | None = None) -> Dataset:
    """The same files with some roles changed, as a dataset of its own. An empty header takes a role away."""
    changed = {role.removeprefix(AVERAGE) for role in columns}
    choices = {role: header for role, header in dataset.choices.items() if role.removeprefix(AVERAGE) not in changed}
    tables = [file for file in dataset.inputs if file.joined_on]
    with dataset.workspace.scratch() as folder:
        choices |= columns
        return _assembled(dataset.workspace, folder, dataset.name, dataset.files, tables, choices, runner or Runner())


def audited_as(dataset: Dataset, role: str, runner: Runner | None = None) -> Dataset:
    """The same claims, held against the billing_id, rendering_id or attending_id."""
    return with_roles(dataset, {"provider_id": role}, runner)


def stored_datasets(workspace: Workspace) -> list[Dataset]:
    """Those that this release can read, newest first."""
    datasets = []
    for folder in workspace.folder("datasets").iterdir():
        with suppress(InputError):
            datasets.append(load_dataset(workspace, folder.name))
    return sorted(datasets, key=lambda dataset: dataset.created, reverse=True)


def other_readings(dataset: Dataset) -> list[Dataset]:
    """The stored datasets that hold just the same files, under other roles."""
    digests = {file.digest for file in dataset.inputs}
    stored = stored_datasets(dataset.workspace)
    return [other for other in stored if other.id != dataset.id and {file.digest for file in other.inputs} == digests]


def delete_dataset(dataset: Dataset) -> None:
    """Remove the data under every reading of it, with cached results and samples. Decisions are not tied to it."""
    for reading in [*other_readings(dataset), dataset]:
        _delete(reading)


def _delete(dataset: Dataset) -> None:
    workspace = dataset.workspace
    # The dataset goes last, so that after a kill it is still listed and can be deleted again.
    workspace.records.delete(dataset.id)
    cache.forget(dataset)
    with workspace.scratch() as folder, suppress(FileNotFoundError):
        dataset.folder.rename(folder / "deleted")


def _assembled(
    workspace: Workspace,
    folder: Path,
    name: str,
    files: list[Input],
    tables: list[Input],
    choices: dict[str, str],
    runner: Runner,
    recognise: bool = True,
) -> Dataset:
    """The dataset of these files under these choices: the stored one, or one built in `folder` and moved into place."""
    files, notes = without_copies(files)
    inputs = [*files, *(replace(table, joined_on="provider_id") for table in tables)]
    remembered: dict[str, str] = {}
    if recognise:
        check_choices(choices, [header for file in inputs for header in file.source.headers])
        inputs = _with_every_role(workspace, files, tables, choices)
        for file in inputs:
            remembered |= answers.recalled(workspace, file.source.headers, choices)
    identity = [
        [file.digest, year_in_name(file.source.name), file.source.columns, asdict(file.roles), file.joined_on]
        for file in inputs
    ]
    dataset_id = digest_of([FORMAT, identity, notes])[:24]
    with FileLock(workspace.folder("locks") / f"{dataset_id}.lock"):
        try:
            dataset = load_dataset(workspace, dataset_id)
        except Damaged:
            inputs = [moved_to(file, folder) for file in inputs]
            account = build(folder, inputs if recognise else inputs[: len(files)], runner)
            account = replace(account, notes=notes + account.notes)
            created = datetime.now(UTC).isoformat(timespec="microseconds")
            dataset = Dataset(workspace, dataset_id, name, created, tuple(inputs), choices, account, remembered)
            dataset.save(folder)
            shutil.rmtree(dataset.folder, ignore_errors=True)
            folder.rename(dataset.folder)
            dataset = load_dataset(workspace, dataset_id)
        if (dataset.choices, dataset.remembered) != (choices, remembered):  # The same roles, from other answers
            dataset = replace(dataset, choices=choices, remembered=remembered)
            dataset.save(dataset.folder)
    for file in files:
        answers.remember(workspace, file.source.headers, choices)
    return dataset


def _with_every_role(
    workspace: Workspace, files: list[Input], tables: list[Input], choices: dict[str, str]
) -> list[Input]:
    """A choice such as provider_id=billing_id says whom to audit, and must not change a table of attributes' key."""
    audited = choices.get("provider_id")
    others = {role: header for role, header in choices.items() if role != "provider_id" or header not in PROVIDERS}
    inputs = with_keys(*([_with_roles(workspace, file, others) for file in group] for group in (files, tables)))
    if audited not in PROVIDERS:
        return inputs
    if not any(audited in file.roles.columns for file in inputs if not file.joined_on):
        raise InputError(f"These claims have no column for the {ROLES[audited].label.lower()} ({audited}).")
    return [file if file.joined_on else _with_roles(workspace, file, choices) for file in inputs]


def _with_roles(workspace: Workspace, file: Input, choices: dict[str, str]) -> Input:
    choices = answers.recalled(workspace, file.source.headers, choices) | choices
    return replace(file, roles=assign(file.source.name, file.source.headers, choices))
