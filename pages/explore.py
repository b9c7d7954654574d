"""Where does the money go? Who bills this code, and since when?"""

from dataclasses import replace

import streamlit as st

from engine.core.words import count
from engine.explore import shortcuts
from engine.explore.columns import period
from engine.explore.names import with_providers
from engine.explore.selection import Selection
from engine.explore.view import MOST_ROWS, View, measures_of
from engine.explore.wording import cautions, finding
from pages.sections.explore.actions import actions, saved_checks_section
from pages.sections.explore.address import VIEW
from pages.sections.explore.builder import controls, filters_in_force
from pages.sections.explore.lines import lines_table
from pages.sections.explore.overview import HEIGHT, overview_charts
from pages.sections.explore.results import groups_table, view_chart
from pages.sections.explore.search import search
from pages.widgets import dataset_with, heading, notes
from pages.widgets.display import SHOWN_ROWS
from pages.widgets.session import behind

dataset = dataset_with("Exploring", "provider_id")
top = st.container()
if (view := behind(st.query_params.get(VIEW, ""), View)) is None:
    view = View(Selection())
    if VIEW in st.query_params:
        top.warning("This dataset does not know the view in this link, so here is its overview.")
if view.measure not in measures_of(dataset):
    view = replace(view, measure=measures_of(dataset)[0])
selection = view.selection

with st.container():
    if view.is_overview:
        search(dataset)
    else:
        filters_in_force(dataset, view)
controls(dataset, view)

if shortcuts.apply_to(dataset):
    with top, st.spinner("Summing up the lines, once for this version…"):
        shortcuts.copies(dataset)
totals = selection.totals(dataset)
with top:
    heading(
        finding(dataset, view, totals),
        "Click a bar, or Open beside a row, to look inside it, as far as the source rows. Back undoes a step."
        if view.by or view.is_overview
        else "Click a patient or a provider to open their page. Back undoes a step.",
    )
if not totals.lines:
    st.stop()

if view.is_overview:
    overview_charts(dataset, view.measure)
elif not view.by:
    rows = with_providers(dataset, selection.rows(dataset, SHOWN_ROWS))
    lines_table(dataset, rows, "lines", lambda: with_providers(dataset, selection.rows(dataset, MOST_ROWS)))
    if totals.lines > SHOWN_ROWS:
        notes([f"The first {SHOWN_ROWS} of {count(totals.lines)} lines are shown."])
else:
    when = period(dataset)
    if when and selection.only("code") and when.name not in view.by and totals.first != totals.last:
        for place, each in zip(st.columns(2), (view, replace(view, by=(when.name,))), strict=True):
            with place:
                view_chart(dataset, each, HEIGHT, has_table=each == view)
    else:
        view_chart(dataset, view, has_table=True)
    groups_table(dataset, view)

notes(cautions(dataset, view, totals))
actions(dataset, selection, totals)
saved_checks_section(dataset)
