"""Choosing files, and saying which dataset they are for."""

import os
from contextlib import ExitStack
from pathlib import Path

import streamlit as st

from engine.core.runner import Runner
from engine.data import catalog, changes
from engine.data.catalog import Entry
from engine.data.paths import is_hidden
from engine.errors import InputError
from pages.sections.upload import status
from pages.widgets import current_dataset, plain, workspace
from pages.widgets.uploads import uploaded_path

LONGEST_LABEL = 40
FOUND_BY_FILES = "With no name, files that a stored dataset already holds open that dataset, with its casework."


def choose_files(entry: Entry | None) -> None:
    """`entry` is the dataset that the files may be added to."""
    here, inbox, busy = workspace(), _inbox(), status.is_busy()
    is_whole = current_dataset() is not None  # A damaged dataset is mended by adding its files again.
    with st.form(f"files {status.changes_done()}", enter_to_submit=False, border=False):
        uploads = st.file_uploader(
            "Claims, or a table about providers or patients: CSV, text, Excel, Parquet, SAS or Stata, zipped or not",
            accept_multiple_files=True,
            key=f"uploads {status.changes_done()}",
        )
        picked = st.multiselect("Or files too large to upload, from the inbox folder", inbox) if inbox else []
        with st.container(horizontal=True, vertical_alignment="center"):
            adding = entry and st.form_submit_button(f"Add to {_short(entry.name)}", type="primary", disabled=busy)
            if entry:
                st.markdown("or", width="content")
            hint = "Name of the new dataset (optional)"
            name = st.text_input(hint, placeholder=hint, label_visibility="collapsed", width=270).strip()
            label = "Open as a separate dataset" if entry else "Open"
            opening = st.form_submit_button(label, help=FOUND_BY_FILES, disabled=busy)

    def change(runner: Runner) -> Entry:
        if not (uploads or picked):
            raise InputError("Choose at least one file first.")
        with ExitStack() as saved:
            paths = [saved.enter_context(uploaded_path(here, upload)) for upload in uploads]
            paths += [inbox[each] for each in picked]
            if entry and adding:
                grown = changes.add_files(here, entry.current().name, paths, runner=runner, hold=True)
                if is_whole and grown.state.files == entry.state.files and not grown.state.waiting:
                    raise InputError(f"{grown.name} already has every file that you chose, whatever its name.")
                return grown
            if name and (taken := catalog.named(here, name)):
                raise InputError(f'A dataset is already named "{taken.name}". Choose another name, or add to that one.')
            return changes.add_files(here, name or None, paths, runner=runner, hold=True, apart_from=entry)

    if adding or opening:
        status.start("Reading the files", change)


def _short(name: str) -> str:
    return plain(name if len(name) <= LONGEST_LABEL else f"{name[: LONGEST_LABEL - 1]}…")


def _inbox() -> dict[str, Path]:
    """What is in the one configured folder. Nothing typed in the browser is ever taken as a path."""
    folder = os.environ.get("CLAIMSCOPE_INBOX")
    entries = sorted(Path(folder).iterdir()) if folder and Path(folder).is_dir() else []
    return {path.name: path for path in entries if not is_hidden(Path(path.name))}
