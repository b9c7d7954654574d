"""What does the reviewed sample say about the whole?"""

import streamlit as st

from engine.analyses import reviews, samples
from engine.data.demo import demo_review
from engine.errors import InputError
from engine.sampling.appraisal import Appraisal
from engine.sampling.manifest import Manifest
from engine.sampling.memo import methods_memo
from pages.sections.appraise.results import audit_details, audit_results, survey_results
from pages.sections.draw.samples import chosen_sample
from pages.widgets import current_dataset, demo_buttons, download, heading, is_public, notes, open_provider, workspace
from pages.widgets.uploads import uploaded_path

dataset = current_dataset()
here = dataset.workspace if dataset else workspace()
top, chooser = st.container(), st.container()

# A recorded review is shown from its record, and a new key then empties the box that it came in.
turn = st.session_state.get("reviews recorded", 0)
files = not is_public() and st.file_uploader(
    "Open a filled workbook, or any table with stratum, stratum_size, paid and audited",
    accept_multiple_files=True,
    help="For a sample drawn on another computer, add its manifest.json to have the rows checked against the draw.",
    key=f"review {turn}",
)
review, sample = None, None
if files:
    manifests = [Manifest.from_json(file.getvalue()) for file in files if file.name.lower().endswith(".json")]
    tables = [file for file in files if not file.name.lower().endswith(".json")]
    if len(tables) != 1 or len(manifests) > 1:
        raise InputError("Open one reviewed sample at a time, with its manifest if you like.")
    with uploaded_path(here, tables[0]) as path:
        review = reviews.read_review(here, path, manifest=next(iter(manifests), None))

drawn = samples.samples_of(dataset) if dataset else []
if review and reviews.save_review(here, review) and review.manifest:
    if review.manifest.key in (each.key for each in drawn):
        st.session_state["reviews recorded"] = turn + 1
        st.query_params["sample"] = review.manifest.key
        st.rerun()
elif drawn and not review:
    with chooser:
        sample = chosen_sample(drawn)
    review = reviews.stored_review(here, sample.key)

if review is None:
    with top:
        heading(
            f"This sample is waiting for its review: {sample.sentence}"
            if sample
            else "No sample has been reviewed yet.",
            "Reviewers fill in the workbook from the Draw page. Open it here to see what it says about the whole.",
        )
    if dataset and sample and here.is_demo and st.button("Fill in the review from the demo's truth", type="primary"):
        manifest = samples.stored_manifest(here, sample.key)
        if not (simulated := manifest and reviews.simulated_review(dataset, manifest, demo_review())):
            raise InputError("The demo knows the truth only for its providers and their claims.")
        reviews.save_review(here, simulated)
        st.rerun()
    if dataset is None:
        demo_buttons(stay=True)
    else:
        st.page_link("pages/draw.py", label="Draw a sample", icon=":material/casino:")
    st.stop()

result = audit_results(review, top) if review.is_audit else survey_results(review, top)
manifest = review.manifest
if manifest is None:
    notes(["No manifest was found for these rows, so they were not checked against their draw, or recorded."])
with st.container(horizontal=True):
    name = f"{manifest.key if manifest else 'appraisal'}-memo.html"
    download("Methods memo, with these results", name, lambda: methods_memo(manifest, result), primary=True)
    if sample and sample.provider_id and st.button("Back to the provider's case", icon=":material/arrow_back:"):
        open_provider(sample.provider_id)
if isinstance(result, Appraisal):
    audit_details(result)
