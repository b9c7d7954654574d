"""What a user needs to see of a dataset's files to say what each is. It works where the dataset cannot be built."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from engine.core.stored import Damaged
from engine.core.table import connect
from engine.data.answers import without
from engine.data.catalog import Entry
from engine.data.input import Input, KeptFile
from engine.data.interpret import glanced, interpreted
from engine.data.reading.header import keys_of
from engine.data.suggestions import suggest
from engine.errors import InputError


@dataclass(frozen=True)
class Preview:
    kept: KeptFile
    is_waiting: bool
    read: Input | None  # None where its stored copy is damaged or gone
    guesses: dict[str, str] = field(default_factory=dict)  # At the roles of which the user has said nothing


def previews(entry: Entry) -> list[Preview]:
    """The dataset's files, and then those that wait."""
    state, inputs = entry.state, []
    for file in (*state.files, *state.waiting):
        with suppress(Damaged):
            inputs.append(Input(file, entry.sources.source(file)))
    read = {file.kept.name: file for file in glanced(inputs)}
    with suppress(InputError):  # The likeliest reading must then do.
        read |= {file.kept.name: file for file in interpreted([each for each in inputs if each.kept in state.files])}
    listed = [Preview(file, file in state.waiting, read.get(file.name)) for file in (*state.files, *state.waiting)]
    return [replace(file, guesses=_guesses(file.read)) if file.read else file for file in listed]


def alike(file: Preview, files: Sequence[Preview]) -> int:
    """How many other files an answer about this one could apply to."""
    headers = file.read and keys_of(file.read.source.headers)
    others = [other.read for other in files if other is not file and other.is_waiting == file.is_waiting]
    return sum(keys_of(other.source.headers) == headers for other in others if other)


def sample_values(file: Input) -> dict[str, list[str]]:
    """Header -> a few of its first values."""
    with connect() as db:
        file.source.attach(db, "cells")
        cells = ", ".join(f"left(trim({column}::varchar), 24)" for column in file.source.columns.values())
        rows = db.execute(f"select {cells} from cells limit 200").fetchall()
    columns = zip(file.source.headers, zip(*rows, strict=True), strict=True)
    return {header: list(dict.fromkeys(filter(None, values)))[:2] for header, values in columns}


def _guesses(file: Input) -> dict[str, str]:
    guesses = without(suggest(file.source.headers, file.roles), file.choices)
    return {role: header for role, header in guesses.items() if file.joined_on in (None, role)}
