"""`claimscope restore`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from engine.commands.options import note, print_json


def restore(file: Annotated[Path, typer.Argument(metavar="FILE", help="A backup, or an export of casework.")]) -> None:
    """Add a backup's casework to what is here. Nothing is overwritten."""
    from engine.casework import backup
    from engine.workspace import Workspace

    restored = backup.restore(Workspace.open(), file.read_bytes())
    for sentence in restored.sentences:
        note(sentence)
    print_json(asdict(restored))
