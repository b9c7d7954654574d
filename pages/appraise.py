"""What does the reviewed sample say about the whole?"""

import streamlit as st

from engine.casework import audits, reviews
from engine.data.demo import demo_review
from engine.errors import InputError
from engine.sampling.appraisal import Appraisal
from engine.sampling.memo import methods_memo
from pages.sections.appraise.results import audit_details, audit_results, survey_results
from pages.sections.appraise.upload import uploaded_review
from pages.sections.draw.samples import chosen_sample, provenance
from pages.widgets import current_dataset, demo_buttons, download, heading, open_provider

dataset = current_dataset()
top, chooser = st.container(), st.container()
review, sample = uploaded_review(dataset), None

if dataset and not review and (drawn := audits.samples_of(dataset)):
    with chooser:
        sample = chosen_sample(drawn)
        if manifest := audits.stored_manifest(dataset.records, sample.key):
            provenance(dataset, sample, manifest)
    review = reviews.stored_review(dataset.records, sample.key)

if review is None:
    with top:
        heading(
            f"This sample is waiting for its review: {sample.sentence}"
            if sample
            else "No sample has been reviewed yet.",
            "Reviewers fill in the workbook from the Draw page. Open it here to see what it says about the whole.",
        )
    in_demo = dataset and sample and dataset.workspace.is_demo
    if dataset and in_demo and st.button("Fill in the review from the demo's truth", type="primary"):
        if not (simulated := manifest and reviews.simulated_review(dataset, manifest, demo_review())):
            raise InputError("The demo knows the truth only for its providers and their claims.")
        reviews.save_review(dataset.entry, simulated)
        st.rerun()
    if dataset is None:
        demo_buttons(stay=True)
    else:
        st.page_link("pages/draw.py", label="Draw a sample", icon=":material/casino:")
    st.stop()

result = audit_results(review, top) if review.is_audit else survey_results(review, top)
manifest = review.manifest
with st.container(horizontal=True):
    name = f"{manifest.key if manifest else 'appraisal'}-memo.html"
    download("Methods memo, with these results", name, lambda: methods_memo(manifest, result), primary=True)
    if sample and sample.provider_id and st.button("Back to the provider's case", icon=":material/arrow_back:"):
        open_provider(sample.provider_id)
if isinstance(result, Appraisal):
    audit_details(result)
