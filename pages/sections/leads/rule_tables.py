"""The tables of rules in use, and loading more."""

from functools import partial

import streamlit as st

from engine.checks.shared.tables import kept
from engine.checks.shared.tables.using import BUILT_IN
from engine.errors import InputError
from engine.workspace import Workspace
from pages.widgets import download, is_public, may_edit, notes, plain
from pages.widgets.uploads import uploaded_path

ROUND, REFUSALS = "rule uploads round", "rule uploads refused"


def rule_table_section(workspace: Workspace) -> None:
    tables = kept.in_use(workspace)
    st.markdown(
        "**Tables in use, for every dataset**"
        if tables
        else "No table is in use, so units and unbundling are judged against peers alone."
    )
    for table in tables:
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{plain(table.name)}**: {plain(table.summary)}.", width="stretch")
            stop = partial(kept.set_in_use, workspace, table, False)
            st.button("Stop using it", key=f"remove {table.digest}", on_click=stop, disabled=not may_edit())
    if is_public():
        return
    if may_edit():
        _load_more(workspace)
    download(
        "Download the built-in minutes and panels", BUILT_IN.name, BUILT_IN.read_bytes, quiet=True, of_dataset=False
    )


def _load_more(workspace: Workspace) -> None:
    key = f"rule uploads {st.session_state.setdefault(ROUND, 0)}"
    st.file_uploader(
        "Add CMS's NCCI code pairs (PTP) or unit limits (MUE), or your own minutes and panels",
        accept_multiple_files=True,
        key=key,
    )
    st.button(
        "Use these tables", type="primary", disabled=not st.session_state[key], on_click=partial(_use, workspace, key)
    )
    for refusal in st.session_state.get(REFUSALS, []):
        st.warning(plain(refusal))
    notes(["Your own table has the columns of the built-in one, and its rows add to those or replace them."])


def _use(workspace: Workspace, key: str) -> None:
    st.session_state[ROUND] += 1
    st.session_state[REFUSALS] = []
    for upload in st.session_state.get(key) or []:
        try:
            with uploaded_path(workspace, upload) as path:
                kept.set_in_use(workspace, kept.keep(workspace, path, upload.name), True)
        except InputError as refusal:
            st.session_state[REFUSALS].append(str(refusal))
