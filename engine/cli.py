"""The `claimscope` command."""

import importlib
import os
import sys

import typer

from engine import __version__
from engine.commands import interrupts
from engine.commands.careful import careful
from engine.commands.logged import logged
from engine.commands.repeats import repeatable
from engine.core.faults import log_fault
from engine.errors import Cancelled, InputError, explain

COMMANDS = [
    "serve",
    "simulate",
    "inspect",
    "add",
    "remove",
    "datasets",
    "leads",
    "checks",
    "decide",
    "profile",
    "report",
    "letter",
    "cocluster",
    "outliers",
    "backtest",
    "strata",
    "draw",
    "random",
    "appraise",
    "recheck",
    "backup",
    "restore",
    "recover",
    "log",
]


def build() -> typer.Typer:
    app = typer.Typer(
        help=f"ClaimScope {__version__}: from healthcare claims to a defensible audit. "
        "With no command, opens the dashboard.",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in COMMANDS:
        command = getattr(importlib.import_module(f"engine.commands.{name}"), name)
        app.command(name)(logged(careful(repeatable(command))))
    app.callback()(lambda: None)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Bad input exits with status 2, Ctrl-C with 130 and any other failure with 1, in one message."""
    # The runner already fills every core, and BLAS's own threads would only fight it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with interrupts.interruptible():
            build()(arguments or ["serve"], prog_name="claimscope")
    except Cancelled as stopped:
        typer.echo(explain(stopped), err=True)
        sys.exit(interrupts.STATUS)
    except Exception as error:
        if not isinstance(error, FileNotFoundError | IsADirectoryError):  # A mistyped path is no fault of ours.
            log_fault(error)
        fix = error.command_line if isinstance(error, InputError) else ""
        typer.echo(f"Error: {explain(error)} {fix}".rstrip(), err=True)
        # A streamed query reports its faults as OSError too, but with no number from the system.
        sys.exit(2 if isinstance(error, InputError) or getattr(error, "errno", None) else 1)
