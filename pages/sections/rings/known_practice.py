"""Dismissing a ring as a known practice, on the Rings page and on each member's own."""

from collections.abc import Iterable

import streamlit as st

from engine.casework.decisions import when
from engine.casework.practices import mark_practice, practice_of
from engine.data import Dataset
from engine.errors import InputError
from pages.widgets import may_edit, plain


def known_practice(dataset: Dataset, provider_ids: Iterable[str]) -> None:
    members = sorted(provider_ids)
    key = f"practice {dataset.id} {members}"
    if mark := practice_of(dataset, members):
        elsewhere = "" if mark.is_own else f", in {mark.practice.origin.dataset or 'another dataset'}"
        said = f"by {mark.record.actor}, {when(mark.record)}{elsewhere}: {mark.practice.reason}"
        st.success(plain(f"Dismissed as a known practice {said}"))
        if st.button("Put this ring back in the queue", key=key, disabled=not may_edit()):
            _mark(dataset, members, False, "")
        return
    with st.popover("Dismiss as a known practice", icon=":material/verified:"), st.form(f"{key} form", border=False):
        st.caption("The ring stops counting against its members, in later versions too, unless someone new joins it.")
        reason = st.text_input("Which practice is it?", key=f"{key} reason")
        if st.form_submit_button("Dismiss this ring", disabled=not may_edit()):
            _mark(dataset, members, True, reason)


def _mark(dataset: Dataset, members: list[str], known: bool, reason: str) -> None:
    try:
        mark_practice(dataset, members, known, reason)
    except InputError as error:
        st.warning(plain(error))
    else:
        st.rerun()
