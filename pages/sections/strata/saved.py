"""Designs that were saved or uploaded: opening one, and how it falls on this list."""

import streamlit as st

from engine.analyses.strata import carried_over
from engine.casework.designs import saved_designs, upload_design
from engine.core import words
from engine.data import Dataset
from pages.sections.strata.settings import edit_design
from pages.widgets import download, fitted, heading, in_address, is_public, may_edit, notes, open_page, table
from pages.widgets.display import Columns

SAVED = "saved"  # in the address


def design_upload(dataset: Dataset) -> None:
    if is_public() or not may_edit():
        return
    turn = st.session_state.get("designs uploaded", 0)  # A new key empties the box.
    if file := st.file_uploader("Or open a design.json", "json", key=f"design {turn} {dataset.id}"):
        st.query_params[SAVED] = upload_design(dataset, file.name, file.getvalue())
        st.session_state["designs uploaded"] = turn + 1
        st.rerun()


def saved_design(dataset: Dataset) -> bool:
    """A choice of the saved designs, and the one chosen. False where new strata are to be built."""
    top, saved = st.container(), saved_designs(dataset)
    if not saved:
        return False
    key = st.selectbox(
        "Open a saved design",
        list(saved),
        None,
        format_func=lambda key: saved[key].name,
        placeholder="None: build new strata",
        width=380,
        **in_address(SAVED, None, among=saved),
    )
    if key is None:
        return False
    here = fitted(carried_over, dataset, saved[key].design)
    strata = words.plural((here.strata["units"] > 0).sum(), "stratum", "strata")
    with top:
        heading(
            f"“{saved[key].name}” places these {words.plural(here.strata['units'].sum(), 'unit')} in {strata}.",
            f"Its rules were built to estimate {words.listing(here.design.outcomes)}, and are applied unchanged.",
        )
    notes(here.notes)
    columns: Columns = {
        "stratum": ("Stratum", "count"),
        "rule": ("Rule", "long"),
        "units": ("Units", "count"),
        "units_as_built": ("When it was built", "count"),
    }
    table(here.strata, "strata", columns)
    with st.container(horizontal=True):
        if st.button("Draw a sample", type="primary", icon=":material/arrow_forward:"):
            open_page("draw", design=key)
        if st.button("Change its thresholds", help="The saved design stays as it is."):
            edit_design(dataset, here.design)
            st.query_params.pop(SAVED, None)
            st.rerun()
        download("Download the design", "design.json", saved[key].design.to_json)
    return True
