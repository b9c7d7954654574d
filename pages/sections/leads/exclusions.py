"""The exclusion lists in use, and whom they match in this dataset."""

import streamlit as st

from engine.checks.exclusion import summary, worded_matches
from engine.data import Dataset
from engine.exclusions import lists
from engine.exclusions.matching import ExclusionSettings, matching
from engine.workspace import Workspace
from pages.sections.leads.exclusion_candidates import candidate_section
from pages.sections.leads.exclusion_loading import load_lists
from pages.widgets import fitted_so_far, is_public, may_edit, notes, plain, table
from pages.widgets.display import Columns

MATCHES: Columns = {
    "id": "Provider id",
    "listed_name": "On the list as",
    "dollars": ("Paid while excluded", "dollars"),
    "sentence": ("Finding", "long"),
}


def exclusion_section(dataset: Dataset) -> None:
    settings = ExclusionSettings.current(dataset)
    if not settings.lists:
        st.markdown("No list is in use, so nobody has been checked for exclusion.")
    elif result := fitted_so_far(matching, dataset, settings):
        st.markdown(plain(summary(dataset, settings, result)))
        # Candidates come first, so that their buttons are in view and stay put as the matches grow.
        if not result.candidates.empty:
            candidate_section(dataset, result.candidates)
        if not result.matches.empty:
            st.markdown("**On a list**")
            table(worded_matches(result), "exclusion-matches", MATCHES, provider="id")
    # A container keeps its place, and so the uploader its files, whatever is drawn above.
    with st.container(key="exclusion lists"):
        _lists_in_use(dataset.workspace)
        if may_edit() and not is_public():
            load_lists(dataset.workspace)


def _lists_in_use(workspace: Workspace) -> None:
    if loaded := lists.loaded(workspace):
        st.markdown("**Lists in use, for every dataset**")
    for kept, record in loaded.items():
        with st.container(border=True, gap="xsmall"):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{plain(kept.name)}**: {plain(kept.summary)}", width="stretch")
                with st.popover("Remove", disabled=not may_edit()):
                    st.button(
                        "Stop using it in every dataset",
                        key=f"remove {kept.digest}",
                        on_click=lists.remove,
                        args=[workspace, kept],
                        disabled=not may_edit(),
                    )
            notes([" ".join([f"Loaded on {record.at[:10]} by {record.actor}.", *kept.limits])])
