"""A command never writes a result over a file that it was given, as `outliers providers.csv --out .` would."""

from collections.abc import Callable
from functools import wraps
from typing import Any


def sparing_its_input(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: Any) -> None:
        if not arguments.get("out"):
            return command(**arguments)
        from engine.core.export import sparing

        given = [arguments.get("file"), *(arguments.get("files") or ()), *(arguments.get("attributes") or ())]
        with sparing(path for path in given if path):
            return command(**arguments)

    return run
