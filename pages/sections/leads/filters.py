"""The queue's filters, which are kept in the address. The Provider page steps through the leads that they leave."""

from collections.abc import Callable

import streamlit as st

from engine.casework.decisions import STATUSES
from engine.casework.queue_words import CHANGES
from engine.casework.worklist import Filters, Worklist
from engine.checks import all_checks
from pages.sections.explore.search import search_box
from pages.widgets import from_address, in_address

SEARCH, SEARCH_WIDTH = "lead_search", 235


def lead_filters(whole: Worklist, changes: tuple[str, ...]) -> Filters:
    options = _options(whole)

    def pick(label: str, name: str, shown: Callable[[str], str] = str) -> tuple[str, ...]:
        if not options[name]:
            return ()
        chosen = st.multiselect(
            label,
            options[name],
            format_func=shown,
            placeholder=label,
            select_all=False,
            label_visibility="collapsed",
            **in_address(name, [], among=options[name]),
        )
        return tuple(chosen)

    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        return Filters(
            search_box(SEARCH_WIDTH, **in_address(SEARCH, "", opaque=True)),  # It may be a patient's id.
            pick("Specialty", "lead_specialty"),
            pick("Place", "lead_place"),
            pick("Reason", "check", lambda name: all_checks()[name].label),
            pick("Status", "status", str.capitalize),
            st.toggle("By dollars", **in_address("by_dollars", False)),
            changes,
        )


def filters_in_use(whole: Worklist) -> Filters:
    chosen = {name: tuple(from_address(name, [], among)) for name, among in _options(whole).items()}
    return Filters(
        from_address(SEARCH, "", opaque=True),
        chosen["lead_specialty"],
        chosen["lead_place"],
        chosen["check"],
        chosen["status"],
        from_address("by_dollars", False),
        tuple(change for change in changes_in_use() if whole.changes[change]),
    )


def changes_in_use() -> tuple[str, ...]:
    return tuple(from_address("change", [], CHANGES))


def _options(whole: Worklist) -> dict[str, list[str]]:
    """By each filter's name in the address."""
    held = whole.choices()
    return {
        "lead_specialty": held["specialties"],
        "lead_place": held["places"],
        "check": held["checks"],
        "status": list(STATUSES),
    }
