"""What can be done with a view: download it, audit it, or keep it as a check."""

import streamlit as st

from engine.analyses.samples import units_available
from engine.core.export import csv_bytes
from engine.core.filters import DATE_RANGE
from engine.core.words import count
from engine.data import Dataset
from engine.errors import InputError
from engine.explore import saved
from engine.explore.selection import Selection, Totals
from engine.explore.view import MOST_ROWS, View
from pages.sections.cases.starting import attach_button, open_case_button
from pages.sections.draw.view import SENT_LINES
from pages.sections.explore.address import show
from pages.widgets import download, may_edit, open_page, open_patient, open_provider, plain, section
from pages.widgets.memory import digest
from pages.widgets.session import token


def actions(dataset: Dataset, selection: Selection, totals: Totals) -> None:
    with st.container(horizontal=True):
        label = "Download the source rows" if totals.lines <= MOST_ROWS else f"Download the first {count(MOST_ROWS)}"
        download(label, "source-rows.csv", lambda: csv_bytes(selection.source_rows(dataset, MOST_ROWS)))
        if selection.filters and totals.providers and units_available(dataset):
            if st.button("Send to Draw", icon=":material/casino:", help="An audit is of one provider at a time."):
                best_paid = View(selection, ("provider_id",)).groups(dataset, 2).key_0.dropna().iloc[0]
                open_page("draw", provider=best_paid, design="", **{SENT_LINES: token(selection)})
            with st.popover("Keep as a check", icon=":material/rule:", disabled=not may_edit()):
                _save_form(dataset, selection)
        if selection.filters:
            attach_button(dataset, lambda: selection, selection.only("provider_id"))
        if provider := selection.only("provider_id"):
            open_case_button(dataset, [provider])
            if st.button("Its page", icon=":material/badge:"):
                open_provider(provider)
        if (patient := selection.only("beneficiary_id")) and st.button("Their timeline", icon=":material/person:"):
            open_patient(patient)


def saved_checks_section(dataset: Dataset) -> None:
    if not (checks := saved.saved_checks(dataset)):
        return
    with section(f"This office's own checks: {len(checks)}", "own_checks", ":material/rule:"):
        for check in checks:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{plain(check.name)}**, as {check.grade.lower()} evidence", width="stretch")
                st.button(
                    "Show its lines", f"show {check.key}", on_click=show, args=[View.of(dataset, check.selection)]
                )
                stop = {"on_click": saved.stop_using, "args": [dataset, check], "disabled": not may_edit()}
                st.button("Stop using it", f"stop {check.key}", **stop)  # type: ignore[arg-type]


def _save_form(dataset: Dataset, selection: Selection) -> None:
    with st.form(f"check {digest(dataset.id, selection)}", border=False, width=360):
        st.caption("These lines will count as dollars at risk in the queue, now and in each new version of the data.")
        if any(each.test == DATE_RANGE or each.column == "year" for each in selection.filters):
            st.caption("This view is limited by date, so later months may fall outside it.")
        name = st.text_input("Name of the check", max_chars=saved.LONGEST_NAME, help="It appears in reports.")
        grade = st.radio("Weigh it as evidence that is", saved.STRENGTHS, 1, horizontal=True)
        if st.form_submit_button("Save the check", type="primary", disabled=not may_edit()):
            try:
                saved.save_check(dataset, saved.SavedCheck(name, selection, grade))
            except InputError as refusal:
                st.warning(plain(refusal))
            else:
                st.success("Saved. Its lines now count on Leads.")
