"""One version of a dataset: its lines, the role of each column, and the account of how it was read."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from engine.core.records import Records
from engine.core.table import Table
from engine.core.words import listing
from engine.data.account import Account
from engine.data.catalog import Entry, Files
from engine.data.input import Input
from engine.data.line_files import lines_in
from engine.data.roles import AVERAGE, KIND, ROLES
from engine.data.suggestions import suggest
from engine.errors import InputError
from engine.workspace import Workspace


@dataclass(frozen=True, eq=False)
class Dataset:
    entry: Entry
    version: str  # A hash of the files and their choices. Results are cached by it.
    kept: Files
    folder: Path  # Of this version's lines
    inputs: tuple[Input, ...]
    account: Account

    @property
    def workspace(self) -> Workspace:
        return self.entry.workspace

    @property
    def id(self) -> str:
        """The same in every version. Casework belongs to it."""
        return self.entry.id

    @property
    def name(self) -> str:
        return self.entry.name

    @property
    def records(self) -> Records:
        """This dataset's casework."""
        return self.workspace.records.of(self.id)

    @property
    def number(self) -> int | None:
        """Its place among the dataset's versions, from 1. None for files that a command named, and nobody added."""
        return next((each.number for each in reversed(self.entry.versions) if each.files == self.kept), None)

    @property
    def previous_files(self) -> Files:
        """Those of the version before. Empty for a first version, and for files that are no version."""
        return self.entry.versions[self.number - 1].previous if self.number else ()

    @property
    def is_current(self) -> bool:
        return self.kept == self.entry.state.files

    @property
    def link(self) -> str:
        """For an address. A link to the current version follows the dataset as it grows."""
        return self.id if self.is_current else f"{self.id}-{self.version}"

    @property
    def choices(self) -> dict[str, str]:
        """What the user said of the columns, in any of the files."""
        return {role: header for file in self.kept for role, header in file.choices.items() if role != KIND}

    @property
    def remembered(self) -> dict[str, str]:
        return {role: header for file in self.kept for role, header in file.remembered.items()}

    @property
    def lines(self) -> Table:
        """One row for each final claim line or billing row, with a column for every role."""
        return lines_in(self.folder)

    @property
    def files(self) -> list[Input]:
        """The inputs that hold lines, as against attributes."""
        return [file for file in self.inputs if not file.joined_on]

    @property
    def notes(self) -> list[str]:
        """What the reader should know about how the files were read."""
        answers = listing(f'"{header}" as {role}' for role, header in sorted(self.remembered.items()))
        caution = f"Read {answers}, as remembered from an earlier file with these headers. Name another to change it."
        notes = [caution] if self.remembered else []
        if waiting := listing(file.name for file in self.entry.state.waiting):
            notes.append(f"Not counted until a question is answered on the Upload page: {waiting}.")
        if self.is_current and (missing := listing(file.name for file in self.entry.missing)):
            notes.append(f"Not counted until added: {missing}, which {self.name} also had when it was backed up.")
        return notes + [file.beside for file in self.kept if file.beside] + self.account.notes

    @cached_property
    def roles(self) -> dict[str, str]:
        """Role -> column, from the first file that has it. An amount per service is also under its `average_` twin."""
        roles: dict[str, str] = {}
        for file in self.inputs:
            roles |= {
                role: header for role, header in file.roles.named().items() if role.removeprefix(AVERAGE) not in roles
            }
        return roles

    @cached_property
    def suggestions(self) -> dict[str, str]:
        """Guesses at the roles that no known header filled."""
        first = self.files[0]
        guesses = suggest(first.source.headers, first.roles)
        return {role: header for role, header in guesses.items() if role.removeprefix(AVERAGE) not in self.choices}

    def has(self, *roles: str) -> bool:
        """Whether each of these columns of `lines` holds any value."""
        return all(role in self.account.filled for role in roles)

    def require(self, purpose: str, *roles: str) -> None:
        """Refuse `purpose`, such as "Co-clustering", naming the columns that it lacks."""
        if not (missing := [role for role in roles if not self.has(role)]):
            return
        lacking = listing(f"{ROLES[role].label.lower()} ({role})" for role in missing)
        role = missing[0]
        if role in self.roles:
            fix, option = f'The column "{self.roles[role]}" holds no usable value.', ""
        else:
            role = AVERAGE + role if AVERAGE + role in self.suggestions else role
            fix = "If the file has it under another name, say so on the Upload page."
            option = f"Or give --column {role}={self.suggestions.get(role, 'NAME')}."
        raise InputError(f"{purpose} needs a column that {self.name} lacks: {lacking}. {fix}", option)
