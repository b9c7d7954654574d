"""A view that was sent from Explore, as the limits of an audit's universe."""

from dataclasses import replace

import streamlit as st

from engine.data import Dataset
from engine.explore.selection import Selection
from engine.sampling.universe import Universe
from pages.widgets import plain, recall, remember
from pages.widgets.session import behind

SENT_LINES = "lines"  # Its name in the address


def sent_selection() -> Selection | None:
    return behind(st.query_params.get(SENT_LINES, ""), Selection)


def limited_to_view(dataset: Dataset, universe: Universe, scope: str) -> Universe:
    """The view stays with its provider, as dates and codes do, so that a second sample continues the same audit."""
    name = f"{scope} view"

    def drop() -> None:
        remember(name, None)
        st.query_params.pop(SENT_LINES, None)

    if sent := sent_selection():
        limits = sent.without(*(each for each in sent.filters if each.column == "provider_id"))
        if limits != recall(name, Selection):
            remember(name, limits)
    elif SENT_LINES in st.query_params:
        st.warning("This dataset does not know the view in this link. Send it from Explore again.")
        st.button("Go on without it", on_click=drop)
        st.stop()
    if not (selection := recall(name, Selection)) or not selection.filters:
        return universe
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Audit all its lines", on_click=drop)
        st.markdown(f":material/filter_alt: Only the lines of this view: {plain(selection.words(dataset))}")
    return replace(universe, filters=selection.filters, filters_in_words=selection.words(dataset, discreet=True))
