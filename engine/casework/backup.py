"""All of an office's casework as one file, and that file merged back."""

from dataclasses import replace

from engine.casework import audits, decisions
from engine.errors import InputError
from engine.exclusions import lists, rulings
from engine.workspace import Workspace

# The kinds of record that are exported, and the fields without which a page could not show one.
FIELDS = {
    decisions.DECISION: {"format", "status", "reason", "owner", "note", "evidence"},
    decisions.KNOWN_PRACTICE: {"providers", "known", "reason"},
    lists.ENTRIES: {"parquet"},
    lists.LIST: {"list", "in_use"},
    rulings.RULING: {"provider_id", "entry", "same"},
    audits.DRAW: {"description", "sentence", "provider_id", "frame_hash"},
    audits.MANIFEST: {"json"},
    audits.APPRAISAL: {"estimate", "sentence"},
    audits.REVIEW: {"columns"},
}


def export(workspace: Workspace) -> bytes:
    """Every decision, known practice, exclusion list, sample and appraisal, with its history."""
    return workspace.records.export(list(FIELDS))


def restore(workspace: Workspace, exported: bytes) -> int:
    """Merge an export, and count the revisions that were new. Records cannot be taken back, so it is tried first."""
    with workspace.scratch() as folder:
        trial = replace(workspace, records_file=folder / "trial.sqlite")
        trial.records.restore(exported)
        for kind, fields in FIELDS.items():
            if any(not fields <= set(record.body) for record in trial.records.history(kind)):
                raise InputError(f"This export is damaged: a record of kind “{kind}” is incomplete.")
        for record in trial.records.history(decisions.DECISION):
            decisions.read(record.body)
        return workspace.records.restore(export(trial))
