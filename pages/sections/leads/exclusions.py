"""Loading the exclusion list, its matches, and the candidates that a person must rule on."""

import pandas as pd
import streamlit as st

from engine.checks.exclusion import ExclusionSettings, exclusions
from engine.checks.lists.exclusion_list import rule, rulings, store_list, use_list
from engine.data import Dataset
from engine.errors import InputError
from pages.widgets import fitted_so_far, is_public, plain, table
from pages.widgets.display import Columns
from pages.widgets.uploads import uploaded_path

MATCHES: Columns = {
    "provider_id": "Provider id",
    "name": "On the list as",
    "dollars": ("Paid while excluded", "dollars"),
    "sentence": ("Finding", "long"),
}
CANDIDATES: Columns = {
    "ruling": "Ruling",
    "name": "Provider",
    "specialty": "Specialty",
    "city": "City",
    "listed_name": "On the list as",
    "listed_specialty": "Listed specialty",
    "listed_city": "Listed city",
    "state": "State",
    "excluded": "Excluded on",
}
RULINGS = {True: "The same", False: "Someone else"}


def exclusion_section(dataset: Dataset, settings: ExclusionSettings | None) -> None:
    if settings and (result := fitted_so_far(exclusions, dataset, settings)):
        st.markdown(plain(result.summary))
        if not result.matches.empty:
            table(result.matches, "exclusion-matches", MATCHES, provider="provider_id")
        if not result.candidates.empty:
            _candidates(dataset, result.candidates)
        st.button("Stop using this list", on_click=use_list, args=[dataset.workspace, None])
    if not is_public():
        _load(dataset)


def _candidates(dataset: Dataset, candidates: pd.DataFrame) -> None:
    ruled = rulings(dataset.workspace)
    pairs = list(zip(candidates.provider_id, candidates.entry, strict=True))
    st.markdown("**Same name and state.** Check the date of birth and address with OIG before you confirm one.")
    ruling = [
        f"{RULINGS[last.body['same']]} ({last.actor})" if (last := ruled.get(pair)) else "To check" for pair in pairs
    ]
    table(candidates.assign(ruling=ruling), "exclusion-candidates", CANDIDATES, provider="provider_id")
    labels = {
        pair: f"{row.name} ({row.provider_id}) and {row.listed_name} of {row.listed_city}, excluded {row.excluded}"
        for pair, row in zip(pairs, candidates.itertuples(), strict=True)
    }

    def record(pair: tuple[str, str], same: bool) -> None:
        try:
            rule(dataset.workspace, *pair, same, after=ruled[pair].revision if pair in ruled else 0)
        except InputError as error:
            st.toast(plain(error), icon=":material/warning:", duration="long")

    with st.container(horizontal=True, vertical_alignment="bottom"):
        pair = st.selectbox("Candidate", pairs, format_func=labels.__getitem__)
        st.button("Confirm the match", on_click=record, args=[pair, True])
        st.button("Someone else", on_click=record, args=[pair, False])


def _load(dataset: Dataset) -> None:
    with st.form("exclusion list", clear_on_submit=True, border=False):
        upload = st.file_uploader("OIG's List of Excluded Individuals and Entities, as it is published")
        if not (st.form_submit_button("Use this list") and upload):
            return
    with uploaded_path(dataset.workspace, upload) as path:
        try:
            use_list(dataset.workspace, store_list(dataset.workspace, path), upload.name)
        except InputError as error:
            st.warning(plain(error))
            return
    st.rerun()
