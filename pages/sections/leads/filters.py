"""The queue's filters. The Provider page steps through the leads that they leave."""

from collections.abc import Callable, Sequence

import streamlit as st

from engine.casework.decisions import STATUSES
from engine.casework.worklist import Filters, Worklist
from engine.checks import all_checks
from engine.data import Dataset


def lead_filters(whole: Worklist) -> Filters:
    choices, prefix = whole.choices(), f"filter {whole.dataset.id}"

    def pick(label: str, options: Sequence[str], shown: Callable[[str], str] = str) -> tuple[str, ...]:
        if not options:
            return ()
        chosen = st.multiselect(
            label,
            options,
            format_func=shown,
            placeholder=label,
            label_visibility="collapsed",
            key=f"{prefix} {label}",
            persist_state="session",
        )
        return tuple(chosen)

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        filters = Filters(
            st.text_input(
                "Search",
                placeholder="Name, id or owner",
                icon=":material/search:",
                label_visibility="collapsed",
                key=f"{prefix} search",
                persist_state="session",
            ),
            pick("Specialty", choices["specialties"]),
            pick("Place", choices["places"]),
            pick("Reason", choices["kinds"], lambda kind: all_checks()[kind].label),
            pick("Status", STATUSES, str.capitalize),
            st.toggle("By dollars", key=f"{prefix} order", persist_state="session"),
        )
    st.session_state[prefix] = filters
    return filters


def filters_in_use(dataset: Dataset) -> Filters:
    return st.session_state.get(f"filter {dataset.id}", Filters())
