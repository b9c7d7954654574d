"""Dismissing a ring as a known practice, on the Rings page and on each member's own."""

from collections.abc import Iterable

import streamlit as st

from engine.casework.decisions import mark_practice, practice_of, when
from engine.data import Dataset
from engine.errors import InputError
from pages.widgets import plain


def known_practice(dataset: Dataset, provider_ids: Iterable[str]) -> None:
    members = sorted(provider_ids)
    key = f"practice {members}"
    record = practice_of(dataset.workspace, members)

    def mark(providers: list[str], known: bool) -> None:
        reason = st.session_state[f"{key} reason"] if known else ""
        try:
            mark_practice(dataset.workspace, providers, known, reason, after=record.revision if record else 0)
        except InputError as error:
            st.toast(plain(error), icon=":material/warning:", duration="long")

    if record and record.body["known"]:
        st.success(plain(f"Dismissed as a known practice by {record.actor}, {when(record)}: {record.body['reason']}"))
        st.button("Put this ring back in the queue", key=key, on_click=mark, args=[record.body["providers"], False])
        return
    with st.popover("Dismiss as a known practice", icon=":material/verified:"), st.form(f"{key} form", border=False):
        st.caption("The ring stops counting against all its members, in later files too, unless someone new joins it.")
        st.text_input("Which practice is it?", key=f"{key} reason")
        st.form_submit_button("Dismiss this ring", on_click=mark, args=[members, True])
