"""The demo in five stops, what was planted in it, and a way to start again."""

import streamlit as st

from engine import demo
from engine.casework.leads import Queue
from engine.data import Dataset
from pages.widgets import open_page, open_provider, table
from pages.widgets.display import Columns

STOPS = {
    "A ring found": "Strangers who bill the same list of patients, far beyond chance.",
    "An upcoder explained": "One provider's visit levels beside its peers', in a sentence and a picture.",
    "A look-alike cleared": "Colleagues share patients too. See the signs, and dismiss them as a known practice.",
    "A sample halved": "Strata built for precision, beside the usual ways to sample.",
    "An overpayment appraised": "Draw from the upcoder's claims, have them reviewed, and extrapolate.",
}
PLANTED: Columns = {
    "rank": ("Rank in the queue", "count"),
    "name": "Provider",
    "honest": ("Honest", "yes/no"),
    "what": ("What was planted", "long"),
    "at_risk": ("At risk", "dollars"),
    "overpaid": ("Truly overpaid", "dollars"),
}


def tour(dataset: Dataset, queue: Queue) -> None:
    clicked = []
    for column, (stop, line) in zip(st.columns(len(STOPS)), STOPS.items(), strict=True):
        clicked.append(column.button(f":primary[**{stop}**]", type="tertiary", wrap=True))
        column.caption(line)
    if any(clicked):
        _go(clicked.index(True), queue)
    with st.container(horizontal=True, vertical_alignment="center"):
        reveal = st.toggle("Reveal what was planted")
        # A new key closes the question.
        resets = st.session_state.get("demo resets", 0)
        with st.popover("Reset the demo", type="tertiary", icon=":material/restart_alt:", key=f"reset {resets}"):
            st.markdown("This forgets the demo's decisions, samples and appraisals. Those on real data are kept.")
            if st.button("Yes, reset it", type="primary"):
                demo.reset(dataset)
                st.session_state["demo resets"] = resets + 1
                st.rerun()
    if reveal:
        table(demo.planted(queue.leads), "planted", PLANTED, provider="provider_id")


def _go(stop: int, queue: Queue) -> None:
    first = demo.planted(queue.leads).groupby("scheme").provider_id.first()
    match stop:
        case 0:
            open_provider(first["ring"])
        case 1:
            open_provider(first["upcoding"])
        case 2:
            open_provider(first["group practice"])
        case 3:
            open_page("strata")
        case 4:
            open_page("draw", provider=first["upcoding"])
