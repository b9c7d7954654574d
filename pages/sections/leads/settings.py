"""The floor under a lead, and who is audited."""

from functools import partial

import streamlit as st

from engine.casework.office import Office
from engine.data import Dataset, correct
from pages.sections.leads.office_form import field_key, finish
from pages.widgets import in_background, may_edit, plain, use_dataset

AUDITED = {"billing_id": "Billing provider", "rendering_id": "Rendering provider", "attending_id": "Attending provider"}


def desk_settings(dataset: Dataset) -> None:
    _floor(Office.open(dataset.workspace))
    if not dataset.workspace.is_demo:
        _who_is_audited(dataset)


def _floor(office: Office) -> None:
    with st.form("floor", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        floor = st.number_input(
            "Smallest sum that makes a lead, in dollars",
            value=office.floor,
            step=100.0,
            format="%g",
            help="For the whole office. Smaller sums are listed for recoupment. An exclusion is always a lead.",
            key=field_key("floor", office.floor_record, "dollars"),
            width=320,
        )
        is_saved = st.form_submit_button("Save the floor", disabled=not may_edit())
    finish("floor", office.floor_record, partial(office.save_floor, floor) if is_saved else None)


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
        disabled=not may_edit(),
    )
    if column != roles["provider_id"]:
        work = partial(correct, dataset.entry, {"provider_id": columns[column]}, None)
        if chosen := in_background(f"{dataset.id} audited as {column}", "Regrouping the claims", work):
            use_dataset(chosen)
            st.rerun()
