"""What happened to this patient, across providers?"""

from datetime import date

import pandas as pd
import streamlit as st

from engine.casework.leads import QueueSettings, queue
from engine.checks.shared.findings import PATIENT
from engine.core import words
from engine.figures.profiles import timeline
from engine.profiles.patient import Story, monday_of
from pages.sections.explore.lines import lines_table
from pages.sections.explore.search import search
from pages.widgets import chart, dataset_with, fitted_so_far, heading, in_address, notes, plain, table, tabs
from pages.widgets.display import Columns, chart_with_clicks
from pages.widgets.memory import put_in_address
from pages.widgets.session import ALL_WEEKS, behind, token

DAYS: Columns = {"first_day": ("From", "date"), "last_day": ("To", "date")}
PROVIDERS: Columns = {
    "provider": "Provider",
    "specialty": "Specialty",
    **DAYS,
    "lines": ("Lines", "count"),
    "paid": ("Paid", "dollars"),
    "codes": "Codes",
}
STAYS: Columns = {"provider": "Provider", "kind": "Kind", **DAYS, "paid": ("Paid", "dollars")}
DIAGNOSES: Columns = {
    "diagnosis": "Diagnosis",
    **DAYS,
    "providers": ("Providers", "count"),
    "lines": ("Lines", "count"),
}


def show_week(clicked: list) -> None:
    put_in_address("week", [token([str(monday_of(date.fromisoformat(clicked[0])))])] if clicked else [])


dataset = dataset_with("A patient's page", "beneficiary_id", "provider_id")
given = st.query_params.get("patient", "")
if (patient_id := behind(given, str)) is None:
    unknown = "This dataset does not know the patient in this link. " if given else ""
    st.info(f"{unknown}Search for a patient's id, or click one in any table.")
    search(dataset)
    st.stop()

about, searching = st.columns([5, 3])
about.subheader(plain(patient_id), anchor=False)
with searching:
    search(dataset, given)
with st.container():
    ranked = fitted_so_far(queue, dataset, QueueSettings.current(dataset))
story = Story.open(dataset, patient_id, ranked.evidence if ranked else None)
heading(story.finding, "Click a dot to see that week. A patient may know nothing of what is billed in their name.")

weeks = {str(week): week for week in story.weeks()} if story.has_days else {}
remembered = in_address("week", ALL_WEEKS, among=[ALL_WEEKS, *weeks], opaque=True)
week = weeks.get(st.session_state[remembered["key"]])
if week:
    st.markdown(plain(story.week_in_words(week)))
if figure := timeline(story.lines, story.stays, story.death, pd.Timestamp(week) if week else None):
    chart_with_clicks(figure, f"timeline {given} {week}", show_week)
notes(story.cautions())

for finding in ranked.evidence.of(patient_id, PATIENT) if ranked else ():
    assert ranked
    for exhibit in ranked.settings.of(finding.check).exhibits(dataset, finding, ranked.evidence):
        st.markdown(f"**{plain(exhibit.title)}.** {plain(exhibit.sentence)}")
        if figure := exhibit.figure():
            chart(figure)
        st.caption(f"**To rule out:** {plain(exhibit.innocent)}")

if weeks:
    labels = {ALL_WEEKS: "The whole period", **{key: f"The week of {words.day(day)}" for key, day in weeks.items()}}
    st.selectbox("Providers and lines in", labels, format_func=labels.__getitem__, width=300, **remembered)
views = {
    "Providers": lambda: table(story.providers(week), "patient-providers", PROVIDERS, provider="provider_id"),
    "Lines": lambda: lines_table(dataset, story.lines_in(week), "patient-lines", without=("beneficiary_id",)),
}
if len(story.stays):
    views["Stays"] = lambda: table(story.stays, "patient-stays", STAYS, provider="provider_id")
if len(story.diagnoses):
    views["Diagnoses"] = lambda: table(story.diagnoses, "patient-diagnoses", DIAGNOSES)
tabs("patient_tab", views)
