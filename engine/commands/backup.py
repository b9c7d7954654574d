"""`claimscope backup`."""

from pathlib import Path
from typing import Annotated

import typer

from engine.commands.options import note


def backup(file: Annotated[Path, typer.Argument(metavar="FILE", dir_okay=False, help="The file to write.")]) -> None:
    """Write all casework to one file. It holds no claims files, but its samples may name patients."""
    from engine.casework.backup import check_replaceable, export
    from engine.core.export import write_results
    from engine.workspace import Workspace

    check_replaceable(file)
    write_results(file.parent, {file.name: export(Workspace.open())})
    note(f"All casework is in {file}. Guard it: its samples may name patients.")
