"""A command never writes a result over a table that it was given, and leaves no half-written one behind for good."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any


def careful(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        if not (arguments.get("out") or arguments.get("file")):
            return command(**arguments)
        from engine.core.delivery import delivering_with
        from engine.workspace import Workspace

        given = [arguments.get("file"), *(arguments.get("files") or ()), *(arguments.get("attributes") or ())]
        spared = [Path(path).resolve() for path in given if path and arguments.get("out")]  # Else FILE is the result.
        workspace = Workspace.at()
        with delivering_with(spared=spared, scratch=None if workspace.is_read_only else workspace.folder("scratch")):
            return command(**arguments)

    return run
