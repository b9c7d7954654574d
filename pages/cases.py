"""What do we have in hand, what is due, and what came back?"""

import streamlit as st

from engine.casework.cases.case import cases_in
from pages.sections.cases.caseload import caseload_view
from pages.sections.cases.letters import templates_section
from pages.sections.cases.one_case import one_case
from pages.widgets import current_entry, when_opened, workspace

entry = current_entry()
office = entry.workspace if entry else workspace()  # The demo's cases are never mixed with real ones.

if found := cases_in(office.records, st.query_params.get("case", "")):
    one_case(office, found[0])
else:
    if "case" in st.query_params:
        st.warning("The case in this link is not stored here. Its dataset may have been deleted.")
    caseload_view(office)
    when_opened("Letter templates", "letter templates", lambda: templates_section(office))
