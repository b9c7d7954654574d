"""A command that is run again, with nothing changed, gives what it gave before without loading any library.

Whatever such a command reads must be in `_surroundings` or in the records, or it could repeat an outdated result.
"""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import date
from functools import partial, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from engine.core import seals
from engine.core.resources import code_version

if TYPE_CHECKING:
    from engine.core.records import Stamp
    from engine.workspace import Workspace

REPEATABLE = ("inspect", "leads", "checks", "profile", "cocluster", "outliers", "backtest")
# A cluster may be down, a second dataset may be deleted, and the rest change the office's settings.
NEVER_WITH = ("scheduler", "place", "assignments", "on", "off", "floor")
SAID = "said.json"


@dataclass
class Transcript:
    said: list[tuple[str, bool]] = field(default_factory=list)  # Each message, and whether it went to standard error
    dataset_id: str = "office"  # The results are kept among this dataset's, and go when it does.


_TRANSCRIPT: ContextVar[Transcript] = ContextVar("transcript")


def transcript() -> Transcript:
    """That of the command under way."""
    return _TRANSCRIPT.get(Transcript())


def repeatable(command: Callable[..., None]) -> Callable[..., None]:
    if command.__name__ not in REPEATABLE:
        return command

    @wraps(command)
    def run(**arguments: Any) -> None:
        from engine.workspace import Workspace

        workspace = Workspace.at()
        may_repeat = all(arguments.get(name) in (None, []) for name in NEVER_WITH)
        if may_repeat and (surroundings := _surroundings(workspace, arguments)):
            _repeat_or_run(command, arguments, workspace, surroundings)
        else:
            command(**arguments)

    return run


def _repeat_or_run(
    command: Callable[..., None], arguments: dict[str, Any], workspace: "Workspace", surroundings: object
) -> None:
    from engine.core.delivery import delivering_with
    from engine.core.records import noting_changes

    out, changes = arguments.get("out"), _changes(workspace)
    question = f"{command.__name__}-{_digest(arguments | {'out': bool(out)})}"
    if _repeated(workspace, _entry_name(question, surroundings, changes), out):
        return
    with workspace.scratch() as folder, delivering_with(copies=folder), noting_changes() as own_changes:
        heard = _transcribed(partial(command, **arguments))
        changes |= own_changes  # Such as starting the dataset. After anyone else's, the result may be outdated.
        if (surroundings, changes) == (_surroundings(workspace, arguments), _changes(workspace)):
            _keep(workspace, folder, heard, question, _entry_name(question, surroundings, changes))


def _surroundings(workspace: "Workspace", arguments: dict[str, Any]) -> list[object] | None:
    """None where a file cannot be read, which is for the command to explain, or is a pipe."""
    from engine.workspace import OWN_FAMILIES

    values = [value for name, value in arguments.items() if name != "out"]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    paths = [item for item in items if isinstance(item, Path)]
    with suppress(OSError):
        paths += workspace.home.glob(OWN_FAMILIES)
        return [code_version(), workspace.actor, date.today(), time.tzname, *map(_content, paths)]
    return None


def _content(path: Path) -> object:
    if path.is_dir():
        return [[file, _content(file)] for file in sorted(path.rglob("*")) if file.is_file()]
    if not path.is_file():
        raise OSError
    return [seals.stamp_of(path), path.stat().st_size > seals.ALWAYS_HASHED_BYTES or seals.checksum(path)]


def _changes(workspace: "Workspace") -> set["Stamp"]:
    return workspace.records.changes() | workspace.log(workspace.catalog_file).changes()


def _entry_name(question: str, surroundings: object, changes: set["Stamp"]) -> str:
    return f"command-{question}-{_digest([surroundings, sorted(changes)])}"


def _digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, default=str, sort_keys=True).encode()).hexdigest()[:24]


def _repeated(workspace: "Workspace", name: str, out: Path | None) -> bool:
    from engine.core.delivery import deliver

    entry = next(filter(seals.is_intact, workspace.home.glob(f"cache/*/{name}")), None)
    if not entry:
        return False
    try:
        said = json.loads((entry / SAID).read_bytes())
        if out:
            deliver(out, {file: partial(shutil.copyfile, entry / file) for file in seals.sealed(entry) if file != SAID})
        os.utime(entry.parent)  # Eviction goes by last use.
    except FileNotFoundError:  # It has just been evicted.
        return False
    for message, is_note in said:
        typer.echo(message, err=is_note)
    return True


def _transcribed(command: Callable[[], None]) -> Transcript:
    before = _TRANSCRIPT.set(heard := Transcript())
    try:
        command()
    finally:
        _TRANSCRIPT.reset(before)
    return heard


def _keep(workspace: "Workspace", folder: Path, heard: Transcript, question: str, name: str) -> None:
    """In place of any earlier answer to the same question."""
    from engine.core.cache import evict

    with suppress(OSError):  # The command has done its work, whether or not it can be repeated.
        results = workspace.folder(f"cache/{heard.dataset_id}")
        (folder / SAID).write_text(json.dumps(heard.said), encoding="utf-8")
        seals.seal(folder)
        for outdated in results.glob(f"command-{question}-*"):
            shutil.rmtree(outdated)
        folder.rename(results / name)
        evict(results.parent, sparing=results)
