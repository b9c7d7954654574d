"""Backing up all casework, and restoring it. Neither needs data to be open, or ever concerns the demo."""

from datetime import date
from functools import partial

import streamlit as st

from engine.casework import backup
from engine.core.access_log import log_access
from engine.errors import InputError
from pages.widgets import download, is_public, plain, workspace

OUTCOME = "restored"


def back_up_and_restore() -> None:
    if is_public():
        return
    here = workspace()
    st.caption(
        "A backup holds every dataset's decisions, designs, samples and appraisals, the exclusion lists and the "
        "access log. It holds no claims files, but its samples may name patients. Restoring adds what is missing "
        "here, and overwrites nothing."
    )
    download("Back up all casework", f"casework-{date.today()}.json", partial(backup.export, here), of_dataset=False)
    with st.form("restore", clear_on_submit=True, border=False):
        upload = st.file_uploader("A backup, or an earlier export of casework")
        submitted = st.form_submit_button("Restore")
    if submitted and upload:
        try:
            st.session_state[OUTCOME] = backup.restore(here, upload.getvalue()).sentences
        except InputError as refusal:
            st.warning(plain(f"{refusal} Nothing was changed."))
        else:
            log_access(here, "restored", upload.name, "")
            st.rerun()  # The list of datasets above has changed.
    elif submitted:
        st.warning("Choose a backup first.")
    if sentences := st.session_state.pop(OUTCOME, None):
        st.success("\n\n".join(map(plain, sentences)))
