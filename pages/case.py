"""What is alleged, what does the case hold, and what comes next?"""

import streamlit as st

from engine.casework.cases.case import cases_in
from pages.sections.cases.one_case import link_to_all_cases, one_case
from pages.sections.cases.starting import office_in_view

office = office_in_view()
if found := cases_in(office.records, st.query_params.get("case", "")):
    one_case(office, found[0])
else:
    st.warning("The case in this link is not stored here. Its dataset may have been deleted.")
    link_to_all_cases()
