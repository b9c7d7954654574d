import typer


def log() -> None:
    """Print who opened or exported what in the dashboard, as CSV."""
    from engine.core.access_log import access_log
    from engine.core.export import csv_bytes
    from engine.workspace import Workspace

    typer.echo(csv_bytes(access_log(Workspace.open()), for_excel=False), nl=False)
