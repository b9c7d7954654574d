"""How many, and which ones?"""

from functools import partial

import streamlit as st

from engine.analyses import samples
from engine.casework import audits
from engine.casework.demands import beside_earlier_audits
from engine.errors import InputError
from engine.sampling.generator import new_seed, read_seed, seed_text
from pages.sections.draw.plan import plan_heading, show_plan, show_reconciliation
from pages.sections.draw.samples import chosen_sample, sample_files
from pages.sections.draw.settings import chosen_request
from pages.widgets import dataset_with, fitted, may_edit, notes, plain

# A button is true for one run, which the rerun for a number typed just before can cut short. So the click is kept.
ASKED = "asked to draw"

dataset = dataset_with("Drawing a sample")
top = st.container()
try:
    request, confidence, spares = chosen_request(dataset)
except InputError:
    st.session_state.pop(ASKED, None)  # Or else mending the settings would draw with no further click.
    raise
recipe = request.recipe
provider_id = recipe.universe.provider_id if recipe.universe else None

# Above the plan, whose wait and redrawing would swallow a click that follows a typed number at once.
with st.form("draw", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
    suggested = st.session_state.setdefault(f"seed for {dataset.id} {provider_id}", seed_text(new_seed()))
    repeatable = "Generated for you. The same seed gives the same sample."
    seed = st.text_input("Seed", suggested, help=repeatable, width=200, key=f"seed {suggested}")
    ask = partial(st.session_state.update, {ASKED: True})
    st.form_submit_button("Draw the sample", type="primary", disabled=not may_edit(), on_click=ask)
    if ASKED in st.session_state:
        with st.spinner("Drawing…"):
            del st.session_state[ASKED]
            manifest, _ = audits.draw_sample(dataset, request, read_seed(seed), spares, seed != suggested)
            st.query_params["sample"] = manifest.key
        st.rerun()

results, planned = st.container(), st.container()
with planned:
    plan = fitted(samples.plan, dataset, request)
    show_plan(plan, request, confidence)
with top:
    plan_heading(plan, request, confidence)

drawn = audits.samples_of(dataset, provider_id)
with results:
    if (again := sum(sample.frame_hash == plan.frame_hash for sample in drawn)) > 1:
        notes([f"{again} samples have been drawn from this frame. Expect to be asked why the one reviewed was chosen."])
    if recipe.universe:
        notes(beside_earlier_audits(dataset, recipe.universe))

    if drawn:
        st.subheader("Drawn", anchor=False)
        sample = chosen_sample(drawn)
        st.markdown(plain(f"{sample.sentence} Recorded under {sample.who}."))
        sample_files(dataset, sample)

with st.expander("How the frame reconciles with the file"):
    show_reconciliation(plan, recipe)
