"""Backing up all casework, and restoring it. Neither needs data to be open, or ever concerns the demo."""

from datetime import date
from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from engine.casework import backup
from engine.core.access_log import log_access
from engine.core.permissions import Role
from engine.errors import InputError
from engine.workspace import Workspace
from pages.widgets import download, plain, workspace

OUTCOME = "restored"


def back_up_and_restore() -> None:
    here = workspace()
    st.caption(
        "A backup holds every dataset's decisions, designs, samples and appraisals, the exclusion lists and the "
        "access log. It holds no claims files, but its samples may name patients. Restoring adds what is missing "
        "here, and overwrites nothing."
    )
    download("Back up all casework", f"casework-{date.today()}.json", partial(backup.export, here), of_dataset=False)
    if here.role < Role.ADMINISTRATOR:
        st.caption("Only an administrator can restore one.")
        return
    outcome = st.container()
    with st.form("restore", clear_on_submit=True, border=False):
        upload = st.file_uploader("A backup, or an earlier export of casework")
        submitted = st.form_submit_button("Restore")
    if submitted and upload:
        st.session_state[OUTCOME] = _restored(here, upload)
        st.rerun()  # The list of datasets above may have changed.
    if OUTCOME in st.session_state:
        succeeded, message = st.session_state[OUTCOME]
        (outcome.success if succeeded else outcome.warning)(message)
    elif submitted:
        outcome.warning("Choose a backup first.")


def _restored(here: Workspace, upload: UploadedFile) -> tuple[bool, str]:
    """Whether it was restored, and what to say."""
    try:
        sentences = backup.restore(here, upload.getvalue()).sentences
    except InputError as refusal:
        return False, plain(f"{refusal} Nothing was changed.")
    log_access(here, "restored", upload.name, "")
    return True, "\n\n".join(map(plain, sentences))
