"""The option by which a command is given tables of rules."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from engine.checks.shared.check import Check
    from engine.data import Dataset

Rules = Annotated[
    list[Path] | None,
    typer.Option(
        "--rules",
        metavar="FILE",
        help="CMS's code pairs or unit limits, or your own minutes and panels. Repeatable. "
        "By default, those that the dashboard uses.",
    ),
]


def checks_with_rules(dataset: "Dataset", files: list[Path]) -> list["Check"]:
    """Tables given here serve this run only: the dashboard keeps those that it has."""
    from engine.checks import all_checks
    from engine.checks.shared.tables.kept import keep
    from engine.checks.shared.tables.using import UsesTables

    tables = list(dict.fromkeys(keep(dataset.workspace, path) for path in files))
    checks = [check().with_tables(tables) for check in all_checks().values() if issubclass(check, UsesTables)]
    return [check for check in checks if check.tables]
