"""Choosing files, and importing them behind a progress bar."""

import os
import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from engine.core.runner import Runner
from engine.data import Dataset, add_files, load_dataset
from engine.data.catalog import Entry
from engine.data.paths import TABLE_SUFFIXES, is_hidden
from engine.errors import Cancelled, InputError
from engine.workspace import Workspace
from pages.widgets import in_background, plain, use_dataset, workspace


@dataclass(frozen=True)
class Outcome:
    dataset: Dataset | None = None
    problem: str | None = None


def start(work: Callable[[Runner], Outcome]) -> None:
    """Begin an import. It is kept in the session, so that it is picked up again after a visit to another page."""
    st.session_state["importing"] = (secrets.token_hex(16), work)
    st.rerun()


def finish_pending() -> None:
    """Show the import under way, or what stopped the last one."""
    if pending := st.session_state.get("importing"):
        key, work = pending
        if outcome := in_background(key, "Reading the files", lambda runner: _attempt(work, runner)):
            del st.session_state["importing"]
            if outcome.dataset:
                use_dataset(outcome.dataset)
                st.session_state["imports"] = st.session_state.get("imports", 0) + 1  # Empties the file pickers.
            st.session_state["import_problem"] = outcome.problem
            st.rerun()
    elif problem := st.session_state.pop("import_problem", None):
        # The command line's way to answer is an option; the page's is the form below.
        st.warning(plain(re.sub(r"(Say which|Name it) with --column.*", r"\1 under Columns, below.", problem)))


def choose_files() -> None:
    round_ = st.session_state.get("imports", 0)
    uploads = st.file_uploader(
        "Claims or any other table: CSV, text, Excel or Parquet, zipped or not",
        type=list(TABLE_SUFFIXES),
        accept_multiple_files=True,
        key=f"uploads {round_}",
        help="Several files make one dataset: years, states, or claims with a table about their providers or patients.",
    )
    picked = []
    if inbox := _inbox():
        picked = st.multiselect("Or files too large to upload, from the inbox folder", inbox, key=f"inbox {round_}")
    if st.button("Open", type="primary" if uploads or picked else "secondary", disabled=not (uploads or picked)):
        here, paths = workspace(), [inbox[name] for name in picked]
        start(lambda runner: _open(here, uploads, paths, runner))


def _inbox() -> dict[str, Path]:
    """The tables and folders in the one configured folder. Nothing typed in the browser is ever taken as a path."""
    folder = os.environ.get("CLAIMSCOPE_INBOX")
    entries = sorted(Path(folder).iterdir()) if folder and Path(folder).is_dir() else []
    return {path.name: path for path in entries if not is_hidden(Path(path.name))}


def _open(here: Workspace, uploads: Sequence[UploadedFile], picked: list[Path], runner: Runner) -> Outcome:
    with here.scratch() as folder:
        paths = list(picked)
        for position, upload in enumerate(uploads):
            paths.append(
                folder / str(position) / (re.sub(r'[\\/:*?"<>|\0-\x1f]', "-", upload.name).lstrip(".") or "file")
            )
            paths[-1].parent.mkdir()
            paths[-1].write_bytes(upload.getbuffer())
        return outcome_of(add_files(here, None, paths, runner=runner, hold=True))


def outcome_of(entry: Entry) -> Outcome:
    dataset = load_dataset(entry.workspace, entry.id) if entry.state.files else None
    return Outcome(dataset, entry.state.question or None)


def _attempt(work: Callable[[Runner], Outcome], runner: Runner) -> Outcome:
    try:
        return work(runner)
    except InputError as refusal:
        return Outcome(problem=str(refusal))
    except Cancelled:
        return Outcome()
