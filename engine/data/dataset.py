"""A stored dataset: its lines, the role of each column, and the account of how it was read."""

import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

from engine.core.table import Table, connect
from engine.core.words import listing
from engine.data.account import Account
from engine.data.build import LINES
from engine.data.lines import Input
from engine.data.mapping import Roles, assign
from engine.data.reading.source import Source
from engine.data.roles import AVERAGE, ROLES
from engine.data.suggestions import suggest
from engine.errors import InputError, require_version
from engine.workspace import Workspace

FORMAT = 1
MANIFEST = "dataset.json"


def source_file(folder: Path, digest: str) -> Path:
    return folder / f"source-{digest[:20]}.parquet"


@dataclass(frozen=True, eq=False)
class Dataset:
    workspace: Workspace
    id: str
    name: str
    created: str  # ISO 8601, in UTC
    inputs: tuple[Input, ...]
    choices: dict[str, str]  # What the user said of the columns
    account: Account
    remembered: dict[str, str] = field(default_factory=dict)  # What they had said of an earlier file's

    @property
    def folder(self) -> Path:
        return self.workspace.home / "datasets" / self.id

    @property
    def lines(self) -> Table:
        """One row for each final claim line or billing row, with a column for every role."""
        return Table(self.folder / LINES)

    @property
    def files(self) -> list[Input]:
        """The inputs that hold lines, as against attributes."""
        return [file for file in self.inputs if not file.joined_on]

    @property
    def notes(self) -> list[str]:
        """What the reader should know about how the files were read."""
        answers = listing(f'"{header}" as {role}' for role, header in sorted(self.remembered.items()))
        caution = f"Read {answers}, as remembered from an earlier file with these headers. Name another to change it."
        return [caution] * bool(self.remembered) + self.account.notes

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

    @cached_property
    def proposed_roles(self) -> dict[str, str]:
        """`roles` with the suggestions, or with the likeliest of each for files that were opened with no roles."""
        if self.roles or self.choices:
            return self.roles | self.suggestions
        source = self.files[0].source
        likeliest = assign(source.name, source.headers, {}, strict=False)
        return likeliest.named() | suggest(source.headers, likeliest)

    def sample_values(self) -> dict[str, list[str]]:
        """Header -> a few of its first values."""
        samples: dict[str, list[str]] = {}
        with connect(self.folder) as db:
            for source in {tuple(file.source.headers): file.source for file in self.inputs}.values():
                source.attach(db, "cells")
                cells = ", ".join(f"left(trim({column}::varchar), 24)" for column in source.columns.values())
                rows = db.execute(f"select {cells} from cells limit 200").fetchall()
                for header, values in zip(source.headers, zip(*rows, strict=True), strict=True):
                    samples.setdefault(header, list(dict.fromkeys(filter(None, values)))[:2])
        return samples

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
            fix = f'The column "{self.roles[role]}" holds no usable value.'
        else:
            role = AVERAGE + role if AVERAGE + role in self.suggestions else role
            fix = (
                "If the file has it under another name, say so on the Upload page, or with "
                f"--column {role}={self.suggestions.get(role, 'NAME')}."
            )
        raise InputError(f"{purpose} needs a column that {self.name} lacks: {lacking}. {fix}")

    def save(self, folder: Path) -> None:
        inputs = [asdict(replace(file, source=replace(file.source, data=Path()))) for file in self.inputs]
        for file in inputs:
            del file["source"]["data"]
        sizes = {path.name: path.stat().st_size for path in folder.glob("*.parquet")}
        content = {"format": FORMAT, "name": self.name, "created": self.created, "choices": self.choices}
        content |= {"inputs": inputs, "account": asdict(self.account), "remembered": self.remembered, "sizes": sizes}
        partial = folder / f"{MANIFEST}.partial"
        partial.write_text(json.dumps(content, indent=1), encoding="utf-8")
        partial.replace(folder / MANIFEST)


class Damaged(InputError):
    """A stored dataset is absent or not whole. Opening its files again rebuilds it."""


def load_dataset(workspace: Workspace, dataset_id: str) -> Dataset:
    """A stored dataset. The id may come from a link, so it is never taken as a path."""
    folder = workspace.home / "datasets" / dataset_id
    if not (dataset_id.isascii() and dataset_id.isalnum() and folder.is_dir()):
        raise Damaged("That dataset is not stored here. It may have been deleted.")
    try:
        content = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        require_version("dataset", content["format"], FORMAT)
        if any((folder / name).stat().st_size != size for name, size in content["sizes"].items()):
            raise ValueError
        inputs = tuple(
            Input(
                **file
                | {"source": Source(**file["source"], data=source_file(folder, file["digest"]))}
                | {"roles": Roles(**file["roles"])}
            )
            for file in content["inputs"]
        )
        account = Account(**content["account"])
        name, created, choices = content["name"], content["created"], content["choices"]
        return Dataset(workspace, dataset_id, name, created, inputs, choices, account, content.get("remembered", {}))
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError):
        raise Damaged("That stored dataset is damaged. Open its files again.") from None
