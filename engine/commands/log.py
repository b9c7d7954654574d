"""`claimscope log`."""

import typer


def log() -> None:
    """Print who signed in, opened, exported or ran what, as CSV."""
    from engine.core.access_log import access_log
    from engine.core.export import csv_bytes
    from engine.workspace import Workspace

    typer.echo(csv_bytes(access_log(Workspace.at()), for_excel=False), nl=False)
