"""The datasets kept between visits: their versions, and switching, renaming and deleting them."""

import pandas as pd
import streamlit as st

from engine.casework.loss import loss_by_deleting
from engine.core.access_log import log_access
from engine.core.permissions import Role
from engine.core.runner import Runner
from engine.core.words import plural
from engine.data import delete_dataset, rename, stored_datasets
from engine.data.catalog import Entry
from pages.sections.upload import status
from pages.widgets import current_entry, plain, table, use_dataset, workspace

VERSIONS: dict = {
    "number": ("Version", "count"),
    "change": ("Change", "long"),
    "files": ("Files", "count"),
    "who": "By",
    "when": "When (UTC)",
}


def versions(entry: Entry) -> None:
    rows = [
        (each.number, each.change, len(each.files), each.who, f"{pd.Timestamp(each.when):%Y-%m-%d %H:%M}")
        for each in reversed(entry.versions)
    ]
    table(pd.DataFrame(rows, columns=list(VERSIONS)), "versions", VERSIONS)


def show() -> None:
    here, in_use = workspace(), current_entry()
    entries = {entry.id: entry for entry in stored_datasets(here)}
    if not entries:
        return
    ids = list(entries)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        chosen = entries[
            st.selectbox(
                "Stored datasets",
                ids,
                ids.index(in_use.id) if in_use and in_use.id in ids else 0,
                lambda dataset_id: _described(entries[dataset_id]),
                key=f"stored {in_use and in_use.id} {status.changes_done()}",
            )
        ]
        is_open = bool(in_use and in_use.id == chosen.id)
        st.button("Switch to it", disabled=is_open, on_click=use_dataset, args=[chosen])
        key = f"{chosen.id} {status.changes_done()}"
        with st.popover("Rename", icon=":material/edit:", key=f"rename {key}"):
            _rename(chosen, in_use)
        with st.popover("Delete", icon=":material/delete:", key=f"delete {key}"):
            _delete(chosen, None if is_open else in_use)


def _described(entry: Entry) -> str:
    state = entry.state
    held = [plural(len(state.files), "file") if state.files else "no files"]
    if state.waiting:
        held.append(f"{len(state.waiting)} not added")
    return f"{entry.name} ({', '.join(held)})"


def _rename(entry: Entry, shown_next: Entry | None) -> None:
    with st.form(f"name {entry.id}", border=False):
        name = st.text_input("New name", entry.name)
        submitted = st.form_submit_button("Save the name", disabled=entry.workspace.role < Role.AUDITOR)

    def change(_: Runner) -> Entry | None:
        rename(entry, name)
        return shown_next

    if submitted:
        status.start("Renaming", change)


def _delete(entry: Entry, shown_next: Entry | None) -> None:
    if entry.workspace.role < Role.ADMINISTRATOR:
        st.markdown("Only an administrator can delete a dataset, since its samples and appraisals go with it.")
        return
    loss = loss_by_deleting(entry)
    st.markdown(
        f"Deleting **{plain(entry.name)}** is for everyone, and cannot be undone.\n\n"
        f"**What goes:** {plain(loss.goes)}\n\n**What stays:** {plain(loss.stays)}"
    )

    def change(_: Runner) -> Entry | None:
        delete_dataset(entry)
        log_access(entry.workspace, "deleted", "dataset", entry.name)
        return shown_next

    if st.button("Delete it", type="primary", key=f"delete it {entry.id}"):
        status.start(f"Deleting {entry.name}", change)
