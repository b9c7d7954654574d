"""What a user needs to see of a file to say which column is which."""

from engine.core.table import connect
from engine.data.answers import without
from engine.data.input import Input
from engine.data.mapping import assign
from engine.data.suggestions import suggest


def proposed_roles(file: Input) -> dict[str, str]:
    """Role -> header: the likeliest of each, then guesses at the roles of which the user has said nothing."""
    likeliest = assign(file.source.name, file.source.headers, file.choices, strict=False)
    guesses = suggest(file.source.headers, likeliest)
    return likeliest.named() | without(guesses, file.choices)


def sample_values(file: Input) -> dict[str, list[str]]:
    """Header -> a few of its first values."""
    with connect() as db:
        file.source.attach(db, "cells")
        cells = ", ".join(f"left(trim({column}::varchar), 24)" for column in file.source.columns.values())
        rows = db.execute(f"select {cells} from cells limit 200").fetchall()
    columns = zip(file.source.headers, zip(*rows, strict=True), strict=True)
    return {header: list(dict.fromkeys(filter(None, values)))[:2] for header, values in columns}
