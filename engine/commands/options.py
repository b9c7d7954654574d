"""The arguments that commands share, and what they all do first: open the files and show progress."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.repeats import transcript
from engine.core.words import dollars, plural
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.core.runner import Runner
    from engine.data import Dataset

Files = Annotated[
    list[Path] | None,
    typer.Argument(metavar="[FILE...]", help="One or more tables, or a folder of them.", show_default=False),
]
DatasetName = Annotated[
    str | None,
    typer.Option("--dataset", metavar="NAME", help="A stored dataset, in place of files. With files, whose casework."),
]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="ROLE=NAME", help="The column that holds a role. Repeatable."),
]
Attributes = Annotated[
    list[Path] | None,
    typer.Option("--attributes", metavar="FILE", help="Provider or beneficiary attributes to join. Repeatable."),
]
Out = Annotated[Path, typer.Option("--out", metavar="DIR", file_okay=False, help="The folder for the results.")]
Seed = Annotated[int, typer.Option("--seed", min=0, help="The same seed gives the same result.")]
Scheduler = Annotated[
    str | None, typer.Option("--scheduler", metavar="ADDRESS", help="A Dask cluster for the fits that can be spread.")
]


@contextmanager
def terminal_runner(scheduler: str | None = None) -> Iterator["Runner"]:
    """A runner that shows its progress on standard error: as a bar in a terminal, otherwise a line a step."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    from engine.core.runner import Runner, cluster

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    progress = Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
    bar = progress.add_task("Starting", total=1)
    steps: set[str] = set()

    def show(label: str, fraction: float) -> None:
        progress.update(bar, description=label, completed=min(fraction, 0.999))
        if not console.is_terminal and label not in steps:
            steps.add(label)
            typer.echo(f"{label}...", err=True)

    with ExitStack() as stack:
        stack.enter_context(progress)
        yield Runner(on_progress=show, **(stack.enter_context(cluster(scheduler)) if scheduler else {}))


@contextmanager
def opened(
    files: list[Path] | None,
    name: str | None,
    columns: list[str] | None = None,
    attributes: list[Path] | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple["Dataset", "Runner"]]:
    """The dataset that the arguments name, and a runner for the work on it. Ends by saying what was left out."""
    from engine.data import open_dataset
    from engine.workspace import Workspace

    roles = column_choices(columns)
    with terminal_runner(scheduler) as runner:
        dataset = open_dataset(Workspace.open(), files or [], roles, attributes or [], runner, name)
        transcript().dataset_id = dataset.id
        yield dataset, runner
    note_reading(dataset)


def note_reading(dataset: "Dataset") -> None:
    from engine.data import ROLES
    from engine.data.suggestions import NEEDED_BY_CHECKS

    for reason, lines, paid in dataset.account.set_aside:
        note(f"Set aside: {reason} ({plural(lines, 'line') + ', ' if lines else ''}{dollars(paid)}).")
    for sentence in dataset.notes:
        note(sentence)
    for role, header in dataset.suggestions.items():
        if role in NEEDED_BY_CHECKS and dataset.has("provider_id", "paid") and not dataset.has(role):
            what = ROLES[role].label.lower()
            note(f'The column "{header}" may be the {what}, and is not used. If so, give --column {role}="{header}".')


def pairs(values: list[str] | None, option: str, form: str) -> dict[str, str]:
    """A repeated KEY=VALUE option."""
    for value in values or []:
        if "=" not in value:
            raise InputError(f"{option} takes {form}, not {value!r}.")
    return {key.strip(): rest for key, _, rest in (value.partition("=") for value in values or [])}


def column_choices(columns: list[str] | None) -> dict[str, str]:
    """Role -> header, from --column."""
    return pairs(columns, "--column", "ROLE=NAME")


def names(value: str | None) -> tuple[str, ...]:
    """An A,B,C option."""
    return tuple(name.strip() for name in (value or "").split(",") if name.strip())


def note(message: str) -> None:
    _say(message, is_note=True)


def print_json(result: object) -> None:
    _say(json.dumps(result, indent=2, allow_nan=False), is_note=False)


def _say(message: str, is_note: bool) -> None:
    transcript().said.append((message, is_note))
    typer.echo(message, err=is_note)
