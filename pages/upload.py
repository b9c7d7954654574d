"""What is in my file, did you read it right, and what can I do with it?"""

import streamlit as st

from pages.sections.upload import opening, reconciliation, role_editor, stored
from pages.widgets import current_dataset, demo_buttons, heading, is_public

opening.finish_pending()
dataset = current_dataset()

if dataset:
    reconciliation.finding(dataset)
    reconciliation.next_steps(dataset)
    if not dataset.workspace.is_demo:
        role_editor.show(dataset)
    reconciliation.account(dataset)
    st.subheader("Open other data", anchor=False)
else:
    heading(
        "Open claims, billing data or any table, or try the demo.",
        "The demo is fictional, and has unusual providers planted in it for you to find.",
    )

demo_buttons()
if is_public():
    st.caption("This is the public demo, so it takes no files. Install ClaimScope to open your own.")
else:
    opening.choose_files()
    stored.show(dataset)
