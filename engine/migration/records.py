"""Records of format 1, from a folder or an export: their bodies in today's shapes, and the datasets they go to."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from engine.casework import audits, designs
from engine.casework.decisions import DECISION
from engine.core.records import Record
from engine.core.stored import parse
from engine.data import catalog
from engine.migration import exclusion_lists
from engine.migration.decisions import from_format_1
from engine.sampling.design import Design
from engine.sampling.manifest import Manifest
from engine.sampling.projection import Projection
from engine.workspace import Workspace


@dataclass(frozen=True)
class _Evidence:
    dataset: str = ""
    data_hash: str | None = None


@dataclass(frozen=True)
class _Decision:
    format: Literal[1]
    evidence: _Evidence


@dataclass(frozen=True)
class _Manifest:
    json: str


@dataclass(frozen=True)
class _Design:
    name: str
    design: str


@dataclass(frozen=True)
class _Review:
    columns: dict[str, list[Any]]


SHAPES: dict[str, type] = {audits.DRAW: audits.Drawn, audits.APPRAISAL: Projection, audits.REVIEW: _Review}


def upgraded(workspace: Workspace, old: Sequence[Record], deleted: bool = False) -> list[Record]:
    """Everything is checked before the catalog gains a dataset. `deleted`: one that is not here had been deleted."""
    old = [replace(record, dataset=reading_of(record)) for record in old]
    names = {record.dataset: name for record in old if (name := _dataset_name(record))}
    for record in old:
        _check(record)
    lists = [record for record in old if record.kind in exclusion_lists.KINDS]
    others = [record for record in old if record.kind not in exclusion_lists.KINDS]
    records = [*exclusion_lists.upgraded(lists), *(new for record in others for new in from_format_1(record))]
    readings = dict.fromkeys(record.dataset for record in records if record.dataset)
    homes = {old_id: _home(workspace, old_id, names.get(old_id), deleted) for old_id in readings}
    return [replace(record, dataset=homes[record.dataset]) if record.dataset else record for record in records]


def reading_of(record: Record) -> str | None:
    """The old id of the dataset that a record was made on. A decision had it only in its evidence."""
    return _evidence(record).data_hash if record.kind == DECISION else record.dataset


def manifest_in(record: Record) -> Manifest:
    return Manifest.from_json(parse(record.body, _Manifest, "A sample").json)


def _evidence(decision: Record) -> _Evidence:
    return parse(decision.body, _Decision, "A decision").evidence


def _dataset_name(record: Record) -> str:
    if record.kind == audits.MANIFEST:
        return manifest_in(record).source
    return _evidence(record).dataset if record.kind == DECISION else ""


def _check(record: Record) -> None:
    if record.kind == designs.DESIGN:
        Design.from_json(parse(record.body, _Design, "A design").design)
    elif record.kind in SHAPES:
        parse(record.body, SHAPES[record.kind], f"A sample's {record.kind}")


def _home(workspace: Workspace, old_id: str, name: str | None, deleted: bool) -> str | None:
    """The dataset that this reading became here. Failing that, a record knows only its name: its first file's."""
    if selection := catalog.records(workspace).get(catalog.SELECTION, old_id):
        return selection.dataset
    if not name:
        return None  # Only designs, which serve any dataset that they fit
    file_name = re.sub(r" and [\d,]+ others?$", "", name)
    namesakes = [entry for entry in catalog.entries(workspace) if file_name in _claims_file_names(entry)]
    waiting = [entry for entry in namesakes if not entry.state.claims]
    if waiting or len(namesakes) == 1:
        entry = (waiting or namesakes)[0]
    else:
        entry = catalog.new_entry(workspace, file_name[: catalog.LONGEST_NAME], [old_id], implicit=True)
        entry = entry.changed(replace(entry.state, awaits=file_name, deleted=deleted, change="Holds casework"))
    catalog.keep_selection(entry, old_id, ())
    return entry.id


def _claims_file_names(entry: catalog.Entry) -> set[str]:
    if not entry.state.claims:
        return {entry.state.awaits}
    return {file.name for version in entry.versions for file in version.files if file.digest in entry.state.claims}


def is_demo_export(records: Sequence[Record]) -> bool:
    """An export did not say, but the demo always had its own exclusion list."""
    return any(record.body.get("name") == "The demo's fictional list" for record in records)
