"""The options by which a command is given exclusion lists."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import InputError

if TYPE_CHECKING:
    from engine.checks.shared.check import Check
    from engine.data import Dataset
    from engine.exclusions.fields import Answers

Exclusions = Annotated[
    list[Path] | None,
    typer.Option(
        "--exclusions",
        metavar="FILE",
        help="An exclusion list: OIG's, CMS's or a state's. Repeatable. By default, those that the dashboard uses.",
    ),
]
ListColumns = Annotated[
    list[str] | None,
    typer.Option(
        "--list-column",
        metavar="[FILE:]FIELD=NAME",
        help="What a column of an exclusion list holds, where that is unclear. Repeatable.",
    ),
]


def exclusion_check(dataset: "Dataset", files: list[Path], columns: list[str]) -> "Check":
    """Lists given here serve this run only: the dashboard keeps those that it has."""
    from engine.checks.exclusion import Exclusion
    from engine.exclusions import lists
    from engine.exclusions.matching import ExclusionSettings

    answers = _answers([path.name for path in files], columns)
    kept = [lists.keep(dataset.workspace, path, answers[path.name]) for path in files]
    return Exclusion(ExclusionSettings.current(dataset, kept))


def _answers(names: list[str], columns: list[str]) -> dict[str, "Answers"]:
    """By the name of the file that they are about. One that names no file is about them all."""
    from engine.exclusions.fields import Answers

    said: dict[str, list[tuple[str, str]]] = {name: [] for name in names}
    for option in columns:
        target, equals, value = option.partition("=")
        file, _, field = target.rpartition(":")
        about = [name for name in said if not file or name == Path(file).name]
        if not (equals and about):
            raise InputError(
                f"--list-column takes [FILE:]FIELD=NAME for a list given with --exclusions, not {option!r}."
            )
        for name in about:
            said[name].append((field.strip(), value))
    answers = {}
    for name, given in said.items():
        headers = {value: field for field, value in given if field not in ("dates", "issuer")}
        by_field = dict(given)
        answers[name] = Answers(headers, by_field.get("dates"), by_field.get("issuer", "").upper() or None)
    return answers
