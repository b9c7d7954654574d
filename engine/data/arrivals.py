"""Files on their way into a dataset, each with what the user has said of it, now or before."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from pathlib import Path

from engine.core.permissions import Role
from engine.core.runner import Runner
from engine.core.words import listing
from engine.data import answers, catalog
from engine.data.catalog import Entry, Files
from engine.data.dataset import Dataset
from engine.data.input import Input, KeptFile
from engine.data.interpret import interpreted
from engine.data.known_headers import KNOWN, ROLES_AND_AVERAGES, columns_are, find
from engine.data.paths import Paths, tables
from engine.data.reading.header import key, keys_of
from engine.data.roles import KIND, OPTIONS, PROVIDERS, ROLES
from engine.data.sources import Sources
from engine.errors import InputError
from engine.workspace import Workspace


@contextmanager
def arrivals(
    workspace: Workspace, paths: Paths, attributes: Paths, columns: Mapping[str, str], runner: Runner
) -> Iterator[tuple[Files, Sources]]:
    """Files read into scratch. Claims are in the order of their names, so the order given does not matter."""
    workspace.role.require(Role.AUDITOR)
    known = KNOWN | {key(header) for header in columns.values() if header}
    stored = [entry.sources for entry in catalog.stored_datasets(workspace)]
    with workspace.scratch() as folder:
        arriving = Sources(folder)

        def arrived(path: Path, name: str, kind: dict[str, str]) -> KeptFile:
            file = KeptFile(arriving.read(path, known, stored, runner), name)
            headers = arriving.source(file).headers
            remembered = answers.recalled(workspace, headers, columns)
            return replace(file, choices=remembered | _concerning(headers, columns) | kind, remembered=remembered)

        claims = sorted(tables(paths, partial(arrived, kind={})), key=lambda file: file.name)
        yield (*claims, *tables(attributes, partial(arrived, kind={KIND: "attributes"}))), arriving


def check_columns(columns: Mapping[str, str], inputs: Sequence[Input]) -> None:
    """Refuse a choice that names no role, or nothing that these files have."""
    headers, choices = [header for file in inputs for header in file.source.headers], (*ROLES_AND_AVERAGES, *OPTIONS)
    for role, value in columns.items():
        if role not in choices:
            close = get_close_matches(role, choices, 1)
            hint = f"Did you mean {close[0]}?" if close else f"The roles are {listing(ROLES)}."
            raise InputError(f"There is no role called {role}. {hint}")
        if not value or (role == "provider_id" and value in PROVIDERS):
            continue
        if role in OPTIONS and value not in OPTIONS[role]:
            raise InputError(f"{role} is {listing(OPTIONS[role], 'or')}, not {value}.")
        if role not in OPTIONS and not find(value, headers):
            raise InputError(f'There is no column "{value}" for {role}. {columns_are(headers)}')


def corrected(entry: Entry, files: Files, columns: Mapping[str, str]) -> Files:
    """Kept files with some choices changed. An empty header takes a role away, and an empty option undoes it."""
    return tuple(_with(file, _concerning(entry.sources.source(file).headers, columns)) for file in files)


def inheriting(entry: Entry, file: KeptFile, arriving: Sources) -> KeptFile:
    """Next month's file is read like the last one with its headers, and held against the same providers."""
    headers = keys_of(arriving.source(file).headers)
    inherited: dict[str, str] = {}
    for kept in entry.state.files:
        if kept.choices.get("provider_id") in PROVIDERS:
            inherited["provider_id"] = kept.choices["provider_id"]
    for kept in reversed(entry.state.files):
        if (receipt := entry.sources.receipt(kept.digest)) and keys_of(receipt.sheet.headers) == headers:
            inherited |= kept.choices
            break
    if not entry.sources.receipt(file.digest):  # A restored dataset's file is read as it was on the other machine.
        earlier = {kept.digest: kept.choices for version in entry.versions for kept in version.files}
        inherited = earlier.get(file.digest, {}) | inherited
    said = {role: header for role, header in file.choices.items() if role not in file.remembered}
    return _with(_with(file, inherited), said)


def claims_among(inputs: Sequence[Input]) -> list[str]:
    """The digests of the files that hold lines, as against rosters."""
    return [file.digest for file in interpreted(inputs) if not file.joined_on]


def remember(dataset: Dataset, columns: Mapping[str, str], digest: str | None = None) -> None:
    for file in dataset.files:
        if digest in (None, file.digest):
            answers.remember(dataset.workspace, file.source.headers, columns)


def _concerning(headers: Sequence[str], columns: Mapping[str, str]) -> dict[str, str]:
    """The choices that can apply to a file with these headers."""
    return {
        role: header
        for role, header in columns.items()
        if role in OPTIONS or not header or header in PROVIDERS or find(header, headers)
    }


def _with(file: KeptFile, columns: Mapping[str, str]) -> KeptFile:
    said = {role: header for role, header in columns.items() if header or role not in OPTIONS}
    return replace(
        file,
        choices=answers.without(file.choices, columns) | said,
        remembered=answers.without(file.remembered, columns),
    )
