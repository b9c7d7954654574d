"""What each file of a version is, and the role of each of its columns, from its headers and the user's choices."""

from collections.abc import Sequence
from dataclasses import replace

from engine.data.attributes import with_keys
from engine.data.input import Input
from engine.data.mapping import assign
from engine.data.roles import KIND, PROVIDERS, ROLES
from engine.errors import InputError


def interpreted(inputs: Sequence[Input]) -> list[Input]:
    """Raises `ColumnError` where only the user can say. No cell is read, so this is quick."""
    files = [_with_own_provider(file) for file in inputs if file.choices.get(KIND) != "attributes"]
    tables = [_with_own_provider(file) for file in inputs if file.choices.get(KIND) == "attributes"]
    if not files:
        raise InputError("A table of attributes needs claims to describe. Add those first.")
    return _audited(with_keys(files, tables))


def _with_own_provider(file: Input) -> Input:
    """A choice such as provider_id=billing_id says whom to audit, and must not change a table of attributes' key."""
    choices = {role: header for role, header in file.choices.items() if not _names_the_audited(role, header)}
    return replace(file, roles=assign(file.source.name, file.source.headers, choices))


def _audited(inputs: list[Input]) -> list[Input]:
    files = [file for file in inputs if not file.joined_on]
    for role in {file.choices.get("provider_id", "") for file in files} & set(PROVIDERS):
        if not any(role in file.roles.columns for file in files):
            raise InputError(f"These claims have no column for the {ROLES[role].label.lower()} ({role}).")
    return [
        file if file.joined_on else replace(file, roles=assign(file.source.name, file.source.headers, file.choices))
        for file in inputs
    ]


def _names_the_audited(role: str, header: str) -> bool:
    return role == "provider_id" and header in PROVIDERS
