"""Every check in one list, and one form that changes any of them for the whole office."""

import streamlit as st

from engine.casework.check_list import check_list
from engine.casework.leads import Queue
from engine.casework.office import CheckSettings, Office, allowed_values
from engine.checks.shared.check import Threshold
from engine.checks.shared.runs import Run
from engine.core.words import number
from engine.data import Dataset
from pages.sections.leads.office_form import field_key, finish
from pages.widgets import in_address, may_edit, notes, plain, section, table
from pages.widgets.display import Columns

CHECKS: Columns = {
    "Check": "Check",
    "Ran": "Ran",
    **{header: (header, "count") for header in ("Findings", "Leads", "Escalated", "Dismissed")},
    "Thresholds": "Thresholds",
}
FIELDS_A_ROW = 3


def checks_section(dataset: Dataset, queue: Queue) -> None:
    ran = sum(not run.obstacle for run in queue.runs)
    box = section(f"Checks and their thresholds: {ran} of {len(queue.runs)} ran", "checks")
    if not box.open:
        return
    with box:
        st.caption("Findings and leads are this dataset's. Escalated and dismissed count all of the office's datasets.")
        table(check_list(dataset, queue), "checks", CHECKS, height="content")
        runs = {run.check.name: run for run in queue.runs}
        name = st.selectbox(
            "Read about a check, change its thresholds or switch it off",
            runs,
            None,
            format_func=lambda name: runs[name].check.label,
            placeholder="Choose a check",
            width=420,
            **in_address("about_check", None, among=runs),
        )
        if name:
            _form(Office.open(dataset.workspace), runs[name])
        if queue.evidence.notes:
            st.markdown("**What was not checked**")
            notes(queue.evidence.notes)


def _form(office: Office, run: Run) -> None:
    check = run.check
    record = office.check_records.get(check.name)
    form = f"check {check.name}"
    with st.form(form):
        st.markdown(plain(check.method))
        st.caption(f"**To rule out:** {plain(check.innocent)}")
        notes([text for text in (run.coverage, *run.remarks, check.inputs()) if text])
        is_on = st.toggle("Run this check", office.settings(check.name).is_on, key=field_key(form, record, "is on"))
        values = {}
        # The run's own may be the earlier ones, while the queue is ranked again.
        for place, threshold in enumerate(office.thresholds(check.name)):
            if place % FIELDS_A_ROW == 0:
                columns = st.columns(FIELDS_A_ROW, vertical_alignment="bottom")
            with columns[place % FIELDS_A_ROW]:
                values[threshold.name] = _field(threshold, field_key(form, record, threshold.name))
        with st.container(horizontal=True):
            is_saved = st.form_submit_button("Save for the office", type="primary", disabled=not may_edit())
            is_reset = st.form_submit_button("Back to the defaults", type="tertiary", disabled=not may_edit())

    def save() -> None:
        office.save(check.name, CheckSettings() if is_reset else office.revised(check.name, is_on, values))

    finish(form, record, save if is_saved or is_reset else None)


def _field(threshold: Threshold, key: str) -> float:
    """It has no bounds of its own, so that a value outside them is refused in words, not silently left unsaved."""
    return st.number_input(
        plain(threshold.meaning),
        value=float(threshold.value),
        step=1.0 if isinstance(threshold.default, int) else (threshold.default or 1.0) / 10,
        format="%g",
        help=f"The default is {number(threshold.default, digits=6)}. It must be {allowed_values(threshold)}.",
        key=key,
    )
