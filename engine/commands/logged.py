"""A command leaves a line in the access log, as a page does."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

from engine.core.safekeeping import DamagedLog
from engine.errors import InputError

READ_ONLY = ("log", "datasets", "backup")  # These work where nothing can be written, not even the log.
UNLOGGED = ("simulate", "random", "recover")  # The first two read nothing, and the last logs itself once it can.


def logged(command: Callable[..., None]) -> Callable[..., None]:
    """Only the arguments named here are kept. Any other may hold a patient's id or a password."""
    if command.__name__ in UNLOGGED:
        return command

    @wraps(command)
    def run(**arguments: Any) -> None:
        from engine.core.access_log import log_access
        from engine.workspace import Workspace

        words = ["claimscope", command.__name__]
        if file := arguments.get("file"):
            words.append(str(file))
        if provider := arguments.get("provider"):
            words += ["--provider", provider]
        if out := arguments.get("out"):
            words += ["--out", str(Path(out).resolve())]
        data = arguments.get("dataset_name") or ", ".join(file.name for file in arguments.get("files") or [])
        if not (workspace := Workspace.at()).is_read_only:
            try:
                log_access(Workspace.open(), "ran", " ".join(words), data)
            except DamagedLog:
                if command.__name__ != "serve":  # The dashboard must start, to offer the backup.
                    raise
        elif command.__name__ not in READ_ONLY:
            raise InputError(
                f"The storage folder {workspace.home} is read-only, so it gives only its log, its list of datasets "
                "and a backup. Make it writable, or work on a copy."
            )
        command(**arguments)

    return run
