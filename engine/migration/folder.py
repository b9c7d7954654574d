"""Upgrading a storage folder in place, after copying it.

Every step can be repeated, and the folder counts as old until the last is done. So after a kill it starts again.
"""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import duckdb
from filelock import FileLock

from engine.casework import audits
from engine.casework.decisions import DECISION
from engine.core.records import LAST_OPENED, Record, Records
from engine.core.table import Table
from engine.data.sources import link_or_copy
from engine.migration.frames import rebuilt_frame
from engine.migration.readings import Adopted, adopt_readings
from engine.migration.records import manifest_in, reading_of, upgraded
from engine.workspace import Workspace


def migrate(workspace: Workspace) -> None:
    with FileLock(workspace.folder("locks") / "migration.lock"):
        if not workspace.is_format_1:  # Another process has done it while this one waited.
            return
        old_folders = workspace.format_1_datasets
        _copy(workspace, old_folders)
        readings = adopt_readings(workspace, workspace.format_1_copy / "datasets")
        visitors = [Records(path, workspace.actor) for path in workspace.home.glob("scratch/visitor-*/records.sqlite")]
        for log in (*visitors, workspace.records):
            if log.format == 1:
                log.rewrite(upgraded(workspace, _completed(log.everything(), readings), deleted=True))
        for folder in old_folders:
            shutil.rmtree(workspace.home / "cache" / folder.name, ignore_errors=True)
            with workspace.scratch() as scratch:
                folder.rename(scratch / "migrated")


def _copy(workspace: Workspace, old_folders: list[Path]) -> None:
    """The copy is itself a folder that release 1.0 opens."""
    copy = workspace.folder(workspace.format_1_copy.name)
    for folder in old_folders:
        shutil.copytree(folder, copy / "datasets" / folder.name, copy_function=link_or_copy, dirs_exist_ok=True)
    if workspace.records.format == 1:
        with workspace.scratch() as scratch:
            workspace.records.copy_to(scratch / "records")
            (scratch / "records").replace(copy / workspace.records_file.name)


def _completed(records: list[Record], readings: Mapping[str, Adopted]) -> list[Record]:
    """With what only the folder can tell, and an export lacks."""
    return [completed for record in records for completed in _complete(record, readings)]


def _complete(record: Record, readings: Mapping[str, Adopted]) -> Iterator[Record]:
    body = record.body
    if record.kind == LAST_OPENED:
        opened = readings.get(body["link"])
        if opened and opened.files == opened.entry.state.files:  # It then follows the dataset as that grows.
            body = {"link": opened.entry.id}
    elif reading := readings.get(reading_of(record) or ""):
        if record.kind == DECISION:
            provider = {"name": _provider_name(reading, record.key), "column": reading.provider_column}
            body = body | {"evidence": body["evidence"] | provider}
        elif record.kind == audits.DRAW:
            body = body | audits.citation(reading.entry, reading.files) | {"column": reading.provider_column}
        elif record.kind == audits.MANIFEST:
            manifest = manifest_in(record)
            if (units := rebuilt_frame(reading, manifest)) is not None:
                yield replace(record, kind=audits.FRAME, key=manifest.frame_hash, body=audits.frame_body(units))
    yield replace(record, body=body)


def _provider_name(reading: Adopted, provider_id: str) -> str | None:
    """A decision needs it to follow its provider into another dataset."""
    sql = """select nullif(concat_ws(' ', provider_first_name, provider_name), '') as name from t
        where provider_id = ? and name is not null group by name order by count(*) desc, name limit 1"""
    with suppress(duckdb.Error):  # Its lines are damaged or gone.
        return next(iter(Table(reading.lines).query(sql, [provider_id])["name"]), None)
    return None
