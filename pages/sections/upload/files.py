"""A dataset's files: what each is, the one that waits for an answer, and removing one."""

import pandas as pd
import streamlit as st

from engine.core.words import short_listing
from engine.data import preview, remove_file
from engine.data.catalog import Entry
from engine.data.preview import Preview
from pages.sections.upload import columns, status
from pages.widgets import plain, section, table

MOST_NAMED = 8
COLUMNS: dict = {
    "file": "File",
    "kind": "Read as",
    "rows": ("Rows", "count"),
    "used": ("Columns with a role", "count"),
    "unused": ("Columns with no role, which are kept", "long"),
}


def question(entry: Entry, files: list[Preview]) -> None:
    """What must be said before the waiting files count. It may be about a file that is already in."""
    if waiting := [file for file in files if file.is_waiting]:
        asked = next((file for file in files if file.kept.name == entry.state.asked_of), waiting[0])
        with st.container(border=True):
            if role := entry.state.asked_for:
                columns.edit(entry, asked, preview.alike(asked, files), "question", role)
            else:
                st.markdown("Correct the file and add it again, or leave it out.")
                with st.expander("Or was the wrong column read?"):
                    columns.edit(entry, asked, preview.alike(asked, files), "question")
            _remove(entry, asked if asked.is_waiting else waiting[0], "question")


def guesses(entry: Entry, files: list[Preview]) -> None:
    """Guesses at unknown headers are never used until they are confirmed."""
    if guessed := next((file for file in files if file.guesses and not file.is_waiting), None):
        with st.expander(f"Confirm these guesses at the columns of {plain(guessed.kept.name)}", expanded=True):
            columns.edit(entry, guessed, preview.alike(guessed, files), "guesses")


def show(entry: Entry, files: list[Preview], editable: bool) -> None:
    st.subheader("Files", anchor=False)
    table(pd.DataFrame(map(_row, files)), "files", COLUMNS)
    if not editable:
        return
    box = section("See or correct a file's kind and columns, or remove it", "correcting")
    if box.open:
        with box:
            by_name = {file.kept.name: file for file in files}
            chosen = by_name[st.selectbox("File", by_name, key=f"file {entry.id}")]
            columns.edit(entry, chosen, preview.alike(chosen, files), "file")
            _remove(entry, chosen, "file")


def _row(file: Preview) -> dict[str, object]:
    if not (read := file.read):
        return {"file": file.kept.name, "kind": "Damaged: add it again", "rows": None, "used": None, "unused": None}
    kind = columns.KINDS[read.kind] + (f": {read.roles.layout}" if read.roles.layout else "")
    return {
        "file": file.kept.name,
        "kind": "Not added" if file.is_waiting else kind,
        "rows": read.source.rows,
        "used": len(read.source.headers) - len(read.unused),
        "unused": short_listing(read.unused, MOST_NAMED) or None,
    }


def _remove(entry: Entry, file: Preview, place: str) -> None:
    name, key = plain(file.kept.name), f"remove {place} {file.kept.digest}"
    if file.is_waiting:
        removing = st.button(f"Leave out {name}", key=key, icon=":material/close:")
    else:
        with st.popover(f"Remove {name}", icon=":material/delete:", key=f"ask {key} {status.changes_done()}"):
            st.markdown("Its rows leave the totals and the leads from the next version on. Casework stays.")
            removing = st.button("Remove it", key=key, type="primary")
    if removing:
        status.start(f"Removing {file.kept.name}", lambda runner: remove_file(entry, file.kept.digest, runner))
