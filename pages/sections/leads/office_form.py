"""Saving one of the office's settings from a form, without overwriting a colleague's change unseen."""

from collections.abc import Callable

import streamlit as st

from engine.casework.decisions import when
from engine.core.records import Record
from engine.errors import InputError
from pages.widgets import plain


def field_key(form: str, record: Record | None, field: str) -> str:
    """It changes with each save, anyone's, so that the field then shows what is stored."""
    return f"{form} {record.revision if record else 0} {field}"


def finish(form: str, record: Record | None, save: Callable[[], None] | None) -> None:
    """Say who last changed the setting and, where the form was submitted, `save` it and rank the queue again."""
    last_shown = st.session_state.get(f"{form}, last shown", record)
    st.session_state[f"{form}, last shown"] = record
    if record:
        st.caption(plain(f"Last changed by {record.actor}, {when(record)}."))
    if not save:
        return
    if last_shown != record:
        st.warning("This was changed while you had it open, so yours was not saved. The fields now show that change.")
        return
    try:
        save()
    except InputError as refusal:
        st.warning(plain(refusal))
        return
    del st.session_state[f"{form}, last shown"]
    st.toast("Saved for the whole office.", icon=":material/check:")
    st.rerun()
