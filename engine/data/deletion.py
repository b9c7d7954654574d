"""Deleting a dataset, with every copy of its claims."""

import shutil

from engine.core import cache
from engine.core.choices import forget_choices
from engine.core.records import Records
from engine.data import catalog
from engine.data.catalog import Entry, State
from engine.data.versions import turn

# What people concluded about providers is the office's memory, and holds no claims.
OUTLIVES_DELETION = ("decision", "known practice", "exclusion match")


def delete_dataset(entry: Entry) -> None:
    """Remove its files, versions, results, designs, audits and cases. Its decisions stay, for when a file returns."""
    workspace = entry.workspace
    with turn(entry):
        # The catalog goes last, so that after a kill the dataset is still listed and can be deleted again.
        casework = workspace.records.of(entry.id)
        casework.delete(sparing=OUTLIVES_DELETION)
        cache.forget(entry)
        forget_choices(entry)
        _forget_format_1_copy(entry)
        shutil.rmtree(entry.folder, ignore_errors=True)
        claims = entry.current().state.claims
        catalog.records(workspace).of(entry.id).delete()
        if casework.exist():
            Entry(workspace, entry.id, State(entry.name)).changed(State(entry.name, claims=claims, deleted=True))


def _forget_format_1_copy(entry: Entry) -> None:
    """The copy that the migration made holds the same claims and samples, under the ids of the old links."""
    copy = entry.workspace.format_1_copy
    old_records = Records(copy / "records.sqlite", entry.workspace.actor)
    links = catalog.records(entry.workspace).of(entry.id).latest(catalog.SELECTION)
    for folder in copy.glob("datasets/*"):
        if folder.name in links:
            shutil.rmtree(folder)
    if old_records.format:
        for link in links:
            old_records.of(link).delete()
