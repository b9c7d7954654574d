"""The demo's tour, which goes with the user from page to page, and what was planted in the demo."""

from typing import NoReturn

import streamlit as st

from engine import demo
from engine.casework.leads import Queue
from engine.data import Dataset
from engine.demo.tour import Stop, stops
from pages.widgets import current_dataset, download, open_page, recall, remember, table, when_opened
from pages.widgets.display import Columns
from pages.widgets.session import LINK

PLACE = "tour stop"
PLANTED: Columns = {
    "rank": ("Rank in the queue", "count"),
    "name": "Provider",
    "honest": ("Honest", "yes/no"),
    "what": ("What was planted", "long"),
    "at_risk": ("At risk", "dollars"),
    "overpaid": ("Truly overpaid", "dollars"),
}


def guide(page: str) -> None:
    """Above every page of the demo: the way into the tour, or the stop that the user has reached."""
    dataset = current_dataset()
    if not (dataset and demo.has_tour(dataset)):
        return
    if (place := recall(PLACE, int)) is not None:
        _card(stops(dataset), place, page)
    elif page == "leads":
        st.button("New here? Take the tour", type="primary", icon=":material/tour:", on_click=remember, args=[PLACE, 0])


def behind_the_scenes(dataset: Dataset, queue: Queue) -> None:
    when_opened("What was planted in the demo", "planted", lambda: _planted(dataset, queue), ":material/visibility:")


def _card(route: list[Stop], place: int, page: str) -> None:
    # The browser's Back and the sidebar lead to stops too.
    here = next((number for number, stop in enumerate(route) if stop.is_at(page, st.query_params)), None)
    if here is not None and here != place:
        remember(PLACE, place := here)
    place = min(place, len(route) - 1)
    stop = route[place]
    words, buttons = st.container(border=True, key="tour").columns([3, 2], vertical_alignment="center")
    words.markdown(f":primary[**{place + 1} of {len(route)}: {stop.title}.**] {stop.words}")
    with buttons, st.container(horizontal=True, horizontal_alignment="right", vertical_alignment="center"):
        st.button("End the tour", type="tertiary", on_click=remember, args=[PLACE, None])
        # Each stop has buttons of its own, so that a double click cannot pass one by.
        if st.button("Back", f"tour back {place}", disabled=not place):
            _go(route, place - 1)
        if here is None:
            if st.button("Return to the tour", f"tour return {place}", type="primary"):
                _go(route, place)
        elif stop.letter:
            download("Download the letter", "demand.docx", stop.letter, primary=True)
        elif st.button("Next stop", f"tour next {place}", type="primary", disabled=place == len(route) - 1):
            _go(route, place + 1)


def _go(route: list[Stop], place: int) -> NoReturn:
    remember(PLACE, place)
    stop = route[place]
    left_behind = {name: "" for name in st.query_params if name != LINK}
    open_page(stop.page, **{**left_behind, **stop.subject, **stop.view})


def _planted(dataset: Dataset, queue: Queue) -> None:
    table(demo.planted(queue.leads), "planted", PLANTED, provider="provider_id")
    resets = st.session_state.get("demo resets", 0)  # A new key closes the question.
    with st.popover("Reset the demo", icon=":material/restart_alt:", key=f"reset {resets}"):
        st.markdown("This forgets what you did in the demo. Casework on real data is kept.")
        if st.button("Yes, reset it", type="primary"):
            demo.reset(dataset)
            st.session_state["demo resets"] = resets + 1
            st.rerun()
