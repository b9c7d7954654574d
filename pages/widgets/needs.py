"""What a page shows when it lacks data: what is missing, and the demos."""

import streamlit as st

from engine import demo
from engine.data import Dataset
from engine.data.demo import paper_dataset
from engine.errors import InputError
from pages.widgets.session import current_dataset, is_public, open_first_page, use_dataset, workspace
from pages.widgets.text import plain

PAPER = "The small example in the paper on co-clustering, by Ekin and colleagues (2013)."


def dataset_with(purpose: str, *roles: str) -> Dataset:
    """The dataset in use. If there is none, or it lacks a role, the page says so, offers the demo and stops."""
    dataset = current_dataset()
    try:
        if dataset is None:
            raise InputError("No data is open yet. Try the demo, which is fictional, or open a file of your own.")
        dataset.require(purpose, *roles)
    except InputError as missing:
        st.info(plain(missing))
        demo_buttons(stay=True)
        if not is_public():
            label = "Say which column is which, or open another file" if dataset else "Open a file"
            st.page_link("pages/upload.py", label=label, icon=":material/upload:")
        st.stop()
    return dataset


def demo_buttons(stay: bool = False, with_paper: bool = False) -> None:
    """One click opens a demo, on its first page unless told to `stay`."""
    with st.container(horizontal=True):
        claims = st.button(
            "Try the demo", type="secondary" if current_dataset() else "primary", icon=":material/play_arrow:"
        )
        paper = with_paper and st.button("The paper's 20 × 300 example", help=PAPER)
    if claims or paper:
        with st.spinner("Simulating fictional claims…"):
            dataset = demo.opened(workspace()) if claims else paper_dataset(workspace().demo())
        use_dataset(dataset)
        if stay:
            st.rerun()
        open_first_page(dataset)
