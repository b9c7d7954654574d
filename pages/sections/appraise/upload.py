"""Opening a filled workbook, and recording it with the dataset that its sample was drawn from."""

import streamlit as st

from engine.casework import reviews
from engine.casework.reviews import Review
from engine.core.words import listing
from engine.data import Dataset
from engine.errors import InputError
from engine.sampling.manifest import Manifest
from engine.workspace import Workspace
from pages.widgets import is_public, notes, workspace
from pages.widgets.uploads import uploaded_path

TURN = "reviews recorded"


def uploaded_review(dataset: Dataset | None) -> Review | None:
    """A review of a sample of this dataset is not returned: the page turns to the sample, and reads its record."""
    if is_public():
        return None
    turn = st.session_state.get(TURN, 0)
    files = st.file_uploader(
        "Open a filled workbook, or any table with stratum, stratum_size, paid and audited",
        accept_multiple_files=True,
        help="For a sample drawn on another computer, add its manifest.json to have the rows checked against the draw.",
        key=f"review {turn} {dataset and dataset.id}",  # A new key empties the box.
    )
    if not files:
        return None
    manifests = [Manifest.from_json(file.getvalue()) for file in files if file.name.lower().endswith(".json")]
    tables = [file for file in files if not file.name.lower().endswith(".json")]
    if len(tables) != 1 or len(manifests) > 1:
        raise InputError("Open one reviewed sample at a time, with its manifest if you like.")
    # With the demo open, a real workbook must still find its sample.
    for place in dict.fromkeys([dataset.workspace if dataset else workspace(), workspace()]):
        with uploaded_path(place, tables[0]) as path:
            review = reviews.read_review(place, path, manifest=next(iter(manifests), None))
        if review.manifest and reviews.drawn_in(place, review.manifest):
            break
    notes([_record(review, place, dataset)])
    return review


def _record(review: Review, place: Workspace, dataset: Dataset | None) -> str:
    """Says what became of it."""
    if review.manifest is None:
        return "No manifest was found for these rows, so they were not checked against their draw, or recorded."
    holders = reviews.drawn_in(place, review.manifest)
    if dataset and place == dataset.workspace and dataset.id in {entry.id for entry in holders}:
        reviews.save_review(dataset.entry, review)
        st.session_state[TURN] = st.session_state.get(TURN, 0) + 1
        st.query_params["sample"] = review.manifest.key
        st.rerun()
    names = listing(entry.name for entry in holders)
    if len(holders) == 1:
        reviews.save_review(holders[0], review)
        return f"This sample was drawn from {names}, and its review is recorded there."
    if holders:
        return f"Not recorded: this sample was drawn in {names}. Open one of them, then this file again."
    return "Not recorded: these rows match their manifest, but the sample was not drawn here."
