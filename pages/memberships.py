"""How sure is each assignment?"""

import streamlit as st

from engine.core.words import percent, plural
from engine.figures.coclusters import membership_bars, share_densities
from pages.sections.coclusters.settings import chosen_settings, clusterable_dataset, found_clusters
from pages.sections.memberships.tools import LEAST_CERTAIN, changed_cluster, least_certain, out_of_place, place_newcomer
from pages.widgets import chart, heading, in_address, notes, tabs, with_dataset

dataset = clusterable_dataset()
body = st.container()
settings = chosen_settings(dataset)

with body:
    result = found_clusters(dataset, settings)
    rows, columns = result.sides
    odd = f" {plural(rows.out_of_place, f'{rows.noun} looks', f'{rows.noun}s look')} out of place."
    heading(
        f"We are at least 90% sure of the cluster for {percent(rows.sure)} of {rows.noun}s and {percent(columns.sure)} "
        f"of {columns.noun}s.{odd if rows.out_of_place else ''}",
        "On the left, the probability that one member belongs to each cluster. On the right, each cluster's share "
        "of all members: a wider hill means less certainty.",
    )
    notes(result.remarks)

    with st.container(horizontal=True, vertical_alignment="bottom"):
        switch = in_address("side", 0, among=(0, 1))
        # The browser knows a choice by its label, which a refit can change, so the choice is always sent again.
        st.session_state[switch["key"]] = st.session_state[switch["key"]]
        labels = [f"{side.noun.capitalize()}s" for side in result.sides]
        axis = st.radio("Show", (0, 1), format_func=labels.__getitem__, horizontal=True, **switch)
        side = result.sides[axis]
        looked_up = with_dataset(f"{side.noun} looked up", "")  # It may be a patient's id, so not in the address.
        typed = st.text_input(
            f"Look up a {side.noun}", placeholder="An id; the least certain is shown", width=320, **looked_up
        )
    member = typed.strip() or side.members.query(f"{LEAST_CERTAIN} limit 1")["id"][0]

    left, right = st.columns(2)
    with left:
        if (probabilities := side.posterior(member)) is None:
            st.info(f"No {side.noun} with that id has a link in this dataset.")
        else:
            chart(membership_bars(side, f"{side.noun.capitalize()} {member}", probabilities))
    with right:
        chart(share_densities(side))

    views = {
        "Out of place": lambda: out_of_place(dataset, side, result.trust.quotable),
        "Least certain": lambda: least_certain(side),
        "Changed cluster": lambda: changed_cluster(dataset, settings, axis),
        "Place a newcomer": lambda: place_newcomer(dataset, settings, result, axis),
    }
    tabs("membership_tab", views)
