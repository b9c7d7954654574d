"""What is in my files, did you read them right, and what can I do with them?"""

import streamlit as st

from engine.core.permissions import Role
from engine.data.preview import previews
from pages.sections.upload import files, picker, reconciliation, status, stored
from pages.sections.upload.backup import back_up_and_restore
from pages.widgets import current_dataset, current_entry, demo_buttons, heading, is_public, plain, workspace

entry, dataset = current_entry(), current_dataset()
own = entry if entry and not entry.workspace.is_demo else None  # The demo cannot be changed.
may_add = workspace().role >= Role.AUDITOR
listed = previews(entry) if entry else []

status.show()
with st.container():
    if own and may_add:
        files.question(own, listed)
    if dataset:
        reconciliation.finding(dataset)
        reconciliation.next_steps(dataset)
        if own and may_add and not own.state.waiting:
            files.guesses(own, listed)
    elif entry:
        heading(f"No rows of {entry.name} are in use.", "Its casework is kept. Add or correct its files here.")
    else:
        heading(
            "Open claims, billing data or any table, or try the demo.",
            "Files that are opened together make one dataset, which keeps its casework as you add to it.",
        )

if is_public():
    st.caption("This is the public demo, so it takes no files. Install ClaimScope to open your own.")
elif may_add:
    picker.choose_files(own)
else:
    st.caption("Only an auditor can add files.")

with st.container():
    if entry and listed:
        files.show(entry, listed, editable=bool(own) and may_add)
    if dataset:
        reconciliation.account(dataset)
    if own and own.versions:
        with st.expander(f"Versions ({len(own.versions)})"):
            stored.versions(own)

st.subheader("Datasets", anchor=False)
with st.container():  # It keeps what follows in its place, and so open, when the first dataset arrives.
    if not is_public():
        stored.show()
demo_buttons(with_paper=True)
st.caption("The demo is fictional, and has unusual providers planted in it for you to find.")
if may_add and not is_public():
    with st.expander("Back up or restore casework"):
        back_up_and_restore()
    st.caption(f"Everything is stored in {plain(workspace().home)}, and is sent nowhere else.")
