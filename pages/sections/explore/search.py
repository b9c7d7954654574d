"""The search box, and what it finds."""

from typing import Any, Literal

import streamlit as st

from engine.data import Dataset
from engine.explore.search import Hit, billers, on_lines
from engine.explore.selection import Selection
from engine.explore.view import View
from pages.sections.explore.address import open_explore
from pages.widgets import open_patient, open_provider, plain

ICONS = {"provider_id": "badge", "beneficiary_id": "person", "claim_id": "receipt_long", "code": "query_stats"}


def search_box(width: int | Literal["stretch"] = "stretch", **memory: Any) -> str:
    looks: dict[str, Any] = {"icon": ":material/search:", "label_visibility": "collapsed", "width": width}
    return st.text_input("Search", placeholder="Provider, patient, claim or code", **looks, **memory)


def search(dataset: Dataset, subject: str = "") -> None:
    """The box and its hits, for a page with no queue to filter. It empties when the page's `subject` changes."""
    if text := search_box(key=f"find {dataset.id} {subject}").strip():
        hits = [*on_lines(dataset, text), *billers(dataset, text)]
        show_hits(dataset, hits)
        if not hits:
            st.info("Nothing matches. A patient and a claim are found by their whole id.")


def show_hits(dataset: Dataset, hits: list[Hit]) -> None:
    with st.container(gap=None):
        for hit in hits:
            label, icon = f":primary[{plain(hit.words)}]", f":material/{ICONS[hit.role]}:"
            if st.button(label, key=f"hit {hit.role} {hit.id}", icon=icon, type="tertiary"):
                _open(dataset, hit)


def _open(dataset: Dataset, hit: Hit) -> None:
    if hit.role == "provider_id":
        open_provider(hit.id)
    if hit.role == "beneficiary_id":
        open_patient(hit.id)
    selection = Selection.of(**{hit.role: hit.id})
    open_explore(dataset, View(selection) if hit.role == "claim_id" else selection)
