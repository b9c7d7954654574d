"""A sample of the office's own: opening its review, and what it shows."""

from functools import partial

import streamlit as st

from engine.casework import audits, packet, reviews
from engine.casework.audits import Sample
from engine.casework.demands import audit_of
from engine.casework.reviewed_sample import Review
from engine.casework.simulated_review import simulated_review
from engine.data import Dataset
from engine.data.demo import demo_review
from engine.data.identity import is_audited
from engine.errors import InputError
from engine.sampling.appraisal import Appraisal
from engine.sampling.manifest import Manifest
from engine.sampling.survey import Survey
from pages.sections.appraise.groups import audit_by_group, weights_for_others
from pages.sections.appraise.history import earlier_reviews
from pages.sections.appraise.results import audit_details, audit_results, unit_results
from pages.sections.appraise.survey import survey_results
from pages.sections.appraise.upload import uploaded_review
from pages.sections.draw.samples import chosen_sample, provenance
from pages.widgets import demo_buttons, download, heading, open_provider, when_opened


def our_sample(dataset: Dataset | None) -> None:
    top, chooser, opening = st.container(), st.container(), st.container()
    with opening:
        uploaded = uploaded_review(dataset)
    if uploaded:
        result = audit_results(uploaded, None, top) if uploaded.is_audit else survey_results(uploaded, top)
        name = f"{uploaded.manifest.key if uploaded.manifest else 'appraisal'}-memo.html"
        memo = partial(packet.memo_of, None, uploaded.manifest, uploaded, result)
        download("Methods memo, with these results", name, memo, primary=True)
        _details(uploaded, result)
        return
    if not (dataset and (drawn := audits.samples_of(dataset))):
        with top:
            _waiting("No sample has been reviewed yet.")
        if dataset:
            st.page_link("pages/draw.py", label="Draw a sample", icon=":material/casino:")
        else:
            demo_buttons(stay=True)
        return
    with chooser:
        sample = chosen_sample(drawn)
        if manifest := audits.stored_manifest(dataset.records, sample.key):
            provenance(dataset, sample, manifest)
    if not (review := reviews.stored_review(dataset.records, sample.key)):
        with top:
            _waiting(f"This sample is waiting for its review: {sample.sentence}")
        _offer_the_demos_review(dataset, sample)
        return
    audit = audit_of(dataset.records, sample.key)
    result = audit_results(review, audit, top) if review.is_audit else survey_results(review, top)
    _papers(dataset, sample, review, result)
    _details(review, result, manifest)
    if manifest and len(review.earlier) > 1:
        label = f"Earlier reviews ({len(review.earlier) - 1})"
        when_opened(label, "earlier reviews", partial(earlier_reviews, dataset.records, manifest))


def _waiting(sentence: str) -> None:
    heading(
        sentence, "Reviewers fill in the workbook from the Draw page. Open it here to see what it says of the whole."
    )


def _offer_the_demos_review(dataset: Dataset, sample: Sample) -> None:
    if dataset.workspace.is_demo and st.button("Fill in the review from the demo's truth", type="primary"):
        manifest = audits.stored_manifest(dataset.records, sample.key)
        if not (simulated := manifest and simulated_review(dataset, manifest, demo_review())):
            raise InputError("The demo knows the truth only for its providers and their claims.")
        reviews.save_review(dataset.entry, simulated)
        st.rerun()


def _papers(dataset: Dataset, sample: Sample, review: Review, result: Appraisal | Survey) -> None:
    with st.container(horizontal=True):
        memo = partial(packet.memo_of, dataset.records, review.manifest, review, result)
        download("Methods memo, with these results", f"{sample.key}-memo.html", memo, primary=True)
        if review.is_audit:
            download("Appeal packet", f"{sample.key}-packet.zip", partial(packet.appeal_packet, dataset, sample.key))
        provider_id = sample.provider_id if is_audited(dataset, sample.column) else None
        if provider_id and st.button("Back to the provider", icon=":material/arrow_back:"):
            open_provider(provider_id)


def _details(review: Review, result: Appraisal | Survey, drawn_here: Manifest | None = None) -> None:
    if isinstance(result, Appraisal):
        unit_results(review, drawn_here)
        when_opened("By reason, code or year", "by group", partial(audit_by_group, review))
        audit_details(result)
    weights = result.weights if isinstance(result, Survey) else review.weights
    when_opened("Weights, for R, Stata or SAS", "weights", partial(weights_for_others, weights))
