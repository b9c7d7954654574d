"""Opening a filled workbook, and recording it with the dataset that its sample was drawn from."""

from dataclasses import replace

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from engine.casework import reviews
from engine.casework.outside_samples import RECOGNISED, remembered
from engine.casework.review_files import read_review
from engine.casework.reviewed_sample import Review
from engine.core.words import dollars, listing, plural
from engine.data import Dataset
from engine.data.catalog import Entry
from engine.errors import InputError
from engine.sampling.manifest import Manifest
from engine.workspace import Workspace
from pages.sections.appraise.results import appraised
from pages.sections.appraise.units import units_table
from pages.sections.draw.programme import chosen_programme
from pages.widgets import is_public, may_edit, notes, plain, workspace
from pages.widgets.display import Columns
from pages.widgets.uploads import uploaded_path

TURN, READ = "reviews recorded", "reviews read"
CHANGES: Columns = {"id": "Unit", "column": "Column", "before": "On record", "now": "In this file"}


def uploaded_review(dataset: Dataset | None) -> Review | None:
    """A review of a sample of this dataset is not returned: the page turns to the sample, and reads its record."""
    if is_public() or not may_edit():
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
    tables = _newest([file for file in files if not file.name.lower().endswith(".json")])
    if not tables:
        raise InputError("A manifest holds no results. Add the filled workbook to the box.")
    if len(tables) > 1 or len(manifests) > 1:
        raise InputError(
            f"The box holds {listing(file.name for file in files)}. Keep one reviewed sample, with its manifest if you "
            "like, and remove the rest with the cross beside each name."
        )
    st.session_state[READ] = st.session_state.get(READ, set()) | {tables[0].file_id}
    if len(files) > 1 + len(manifests):
        notes([f"This reads {tables[0].name}, in place of what was in the box before."])
    # With the demo open, a real workbook must still find its sample.
    for place in dict.fromkeys([dataset.workspace if dataset else workspace(), workspace()]):
        with uploaded_path(place, tables[0]) as path:
            review = read_review(place, path, manifest=next(iter(manifests), None))
        if review.manifest and reviews.drawn_in(place, review.manifest):
            break
    if not review.is_audit:
        reviews.require_filled(review)
    if review.manifest is None:
        notes(["No manifest was found for these rows, so they were not checked against their draw, and join no case."])
        return _outside(_with_terms(review), place) if review.is_audit else review
    return _recorded(review, place, dataset)


def _newest(tables: list[UploadedFile]) -> list[UploadedFile]:
    """A file stays in the box once it has been read or refused, so the next one takes its place."""
    return [file for file in tables if file.file_id not in st.session_state.get(READ, ())] or tables[-1:]


def _with_terms(review: Review) -> Review:
    """What a manifest would have said."""
    why = "No more is demanded than this."
    paid = st.number_input("What the whole universe was paid, $", 0.0, value=None, format="%.2f", help=why, width=260)
    with st.expander("Settings"):
        return replace(review, universe_paid=paid, programme=chosen_programme("programme"))


def _outside(review: Review, place: Workspace) -> Review:
    """An audit that no dataset holds follows the earlier reviews of the same rows, unless the user denies them."""
    following = remembered(place.records, review)
    if not appraised(following).held:
        return following
    notes([RECOGNISED])
    return review if st.checkbox("This is another sample: appraise it afresh") else following


def _recorded(review: Review, place: Workspace, dataset: Dataset | None) -> Review:
    """Says what became of it."""
    assert review.manifest
    holders = reviews.drawn_in(place, review.manifest)
    if dataset and place == dataset.workspace and dataset.id in {entry.id for entry in holders}:
        _save(dataset.entry, review, is_in_use=True)
        st.query_params["sample"] = review.manifest.key
        _empty_the_box()
    names = listing(entry.name for entry in holders)
    if len(holders) == 1:
        _save(holders[0], review, is_in_use=False)
        notes([f"This sample was drawn from {names}, and its review is recorded there."])
        return reviews.with_earlier_reviews(review, place.records.of(holders[0].id))
    if holders:
        notes([f"Not recorded: this sample was drawn in {names}. Open one of them, then this file again."])
    else:
        notes(["These rows match their manifest, but the sample was not drawn here, so they join no case."])
    return _outside(review, place) if review.is_audit and not holders else review


def _save(entry: Entry, review: Review, is_in_use: bool) -> None:
    """A review that changes the one on record stops the page until the user agrees."""
    review = reviews.with_earlier_reviews(review, entry.workspace.records.of(entry.id))
    if review.earlier and len(changes := review.changes):
        assert review.manifest
        question = f"Sample {review.manifest.key} already has a review, and this one changes "
        question += f"{plural(changes['id'].nunique(), 'result')}."
        if review.recorded and review.is_audit:
            before, now = (dollars(each.demand, cents=True) for each in (review.recorded, review.audit().projection))
            question += f" The sample's figure would {'stay at' if before == now else f'go from {before} to'} {now}."
        st.markdown(f"**{plain(question)}**")
        with st.container(horizontal=True):
            # Its key holds the revision, so a click counts only for the review that was compared.
            agreed = st.button("Record the new review", type="primary", key=f"replace review {len(review.earlier)}")
            if st.button("Keep the one on record"):
                _empty_the_box()
        if not agreed:
            st.caption("The earlier review is kept either way.")
            units_table(changes, "changes", CHANGES, review.manifest if is_in_use else None)
            st.stop()
    reviews.save_review(entry, review, seen=len(review.earlier))


def _empty_the_box() -> None:
    st.session_state[TURN] = st.session_state.get(TURN, 0) + 1
    st.rerun()
