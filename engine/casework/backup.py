"""All of an office's casework as one file, and that file merged back. It holds no claims files."""

import hashlib
import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from filelock import FileLock

from engine.casework.homes import rehomed
from engine.core.permissions import Role
from engine.core.records import Record, in_utc
from engine.core.stored import Damaged, document, parse
from engine.core.words import listing, plural
from engine.data import catalog
from engine.errors import InputError, require_version
from engine.exclusions import lists
from engine.migration.records import is_demo_export, upgraded
from engine.workspace import Workspace

FORMAT = 2
WHAT = "This backup"
OPENING = re.compile(rb'\{\s*"format": \d+,\s*"(demo|records)"')  # Of a backup, and of an export of format 1


@dataclass(frozen=True)
class Backup:
    """The two logs, whole, so that a new kind of record needs no mention here. Format 1 had only `records`."""

    records: list[Record]
    catalog: tuple[Record, ...] = ()
    demo: bool = False


@dataclass(frozen=True)
class Restored:
    added: int
    already_here: int
    waiting: dict[str, list[str]]  # Each dataset whose claims are not here, with the files that it had
    exclusion_lists: list[str]  # The names of those that it has put in use

    @property
    def sentences(self) -> list[str]:
        already = f" {self.already_here:,} of the backup's were here already." if self.already_here else ""
        sentences = [f"Restored {plural(self.added, 'record')}.{already}"]
        for name, files in self.waiting.items():
            sentences.append(f'"{name}" holds casework but no claims here. Add {listing(files) or "its files"} to it.')
        if self.exclusion_lists:
            sentences.append(f"Now in use for exclusions: {listing(self.exclusion_lists)}.")
        return sentences


def export(workspace: Workspace) -> bytes:
    """Every record with its history, and the names, versions and file digests of the datasets that they belong to."""
    records = workspace.records.everything()  # First, so that the catalog has every dataset that they cite
    content = {
        "format": FORMAT,
        "demo": workspace.is_demo,
        "catalog": [vars(record) for record in catalog.records(workspace).everything()],
        "records": [vars(record) for record in records],
    }
    return json.dumps(content | {"sha256": _checksum(content)}, indent=1).encode()


def restore(workspace: Workspace, content: bytes) -> Restored:
    """Merge a backup, or an export of format 1. Nothing is overwritten, and a file that is refused changes nothing."""
    workspace.role.require(Role.ADMINISTRATOR)
    if workspace.is_demo:
        raise InputError("Casework cannot be restored into the demo.")
    version, backup = _read(content)
    if backup.demo or (version == 1 and is_demo_export(backup.records)):
        raise InputError("This is the demo's casework, which is fictional and is never mixed with yours.")
    with FileLock(workspace.folder("locks") / "restore.lock"):
        lists_before = lists.in_use(workspace)
        if version == 1:
            records = upgraded(workspace, backup.records)
        else:
            records = rehomed(workspace, backup.catalog, backup.records)
        added = workspace.records.merge(records)
    worked_on = {record.dataset for record in records}
    waiting = {
        entry.name: _awaited(entry)
        for entry in catalog.stored_datasets(workspace)
        if entry.id in worked_on and not entry.state.files
    }
    new_lists = [kept.name for kept in lists.in_use(workspace) if kept not in lists_before]
    return Restored(added, len(records) - added, waiting, new_lists)


def check_replaceable(path: Path) -> None:
    """Most commands' FILE is a file of claims, and one that is named by mistake must not be written over."""
    if path.is_file() and path.stat().st_size:
        with path.open("rb") as file:
            if not OPENING.match(file.read(100)):
                raise InputError(f"{path} is already there and is not a backup. Name a new file to write.")


def _read(content: bytes) -> tuple[int, Backup]:
    body = document(content, WHAT)
    require_version("backup", body.get("format"), FORMAT)
    stated_checksum = body.pop("sha256", None)
    if body["format"] != 1 and stated_checksum != _checksum(body):
        raise Damaged(f"{WHAT} is damaged: it was changed after it was made.")
    backup = parse(body, Backup, WHAT)
    try:
        records = [replace(record, at=in_utc(record.at)) for record in backup.records]
    except (ValueError, OverflowError):
        raise Damaged(f"{WHAT} is damaged: a record's time cannot be read.") from None
    return body["format"], replace(backup, records=records)


def _checksum(content: dict) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def _awaited(entry: catalog.Entry) -> list[str]:
    if entry.missing:
        return [file.name for file in entry.missing]
    return [entry.state.awaits] if entry.state.awaits else []
