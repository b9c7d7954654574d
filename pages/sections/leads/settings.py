"""Who is audited."""

from functools import partial

import streamlit as st

from engine.data import Dataset, correct
from pages.widgets import in_background, plain, use_dataset

AUDITED = {"billing_id": "Billing provider", "rendering_id": "Rendering provider", "attending_id": "Attending provider"}


def desk_settings(dataset: Dataset) -> None:
    if not dataset.workspace.is_demo:
        _who_is_audited(dataset)


def _who_is_audited(dataset: Dataset) -> None:
    roles = dataset.roles
    columns = {roles[role]: role for role in AUDITED if role in roles and dataset.has(role)}
    options = list(dict.fromkeys([roles["provider_id"], *columns]))
    if len(options) < 2:
        return
    column = st.radio(
        "Who is audited",
        options,
        format_func=lambda header: plain(f"{AUDITED.get(columns.get(header, ''), 'Provider')} ({header})"),
        horizontal=True,
        help="Every page then holds the same claims against these providers. Earlier decisions are kept, and "
        "show where it is plainly the same provider, or when you change back.",
        key=f"audited {dataset.version}",
    )
    if column != roles["provider_id"]:
        work = partial(correct, dataset.entry, {"provider_id": columns[column]}, None)
        if chosen := in_background(f"{dataset.id} audited as {column}", "Regrouping the claims", work):
            use_dataset(chosen)
            st.rerun()
