"""How many, and which ones?"""

from dataclasses import asdict
from functools import partial

import pandas as pd
import streamlit as st

from engine.analyses import samples
from engine.casework import audits
from engine.casework.demands import beside_earlier_audits
from engine.core import words
from engine.errors import InputError
from engine.figures.samples import precision_curve, rate_curve
from engine.sampling.draw import description
from engine.sampling.generator import new_seed, read_seed, seed_text
from engine.sampling.programmes import OURS
from engine.sampling.sizing import margin_for
from pages.sections.draw.samples import chosen_sample, sample_files
from pages.sections.draw.settings import chosen_request
from pages.widgets import chart, dataset_with, fitted, heading, may_edit, notes, plain, table
from pages.widgets.display import Columns

# A button is true for one run, which the rerun for a number typed just before can cut short. So the click is kept.
ASKED = "asked to draw"

dataset = dataset_with("Drawing a sample")
top = st.container()
try:
    request, confidence, spares = chosen_request(dataset)
except InputError:
    st.session_state.pop(ASKED, None)  # Or else mending the settings would draw with no further click.
    raise

# Above the plan, whose wait and redrawing would swallow a click that follows a typed number at once.
with st.form("draw", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
    suggested = st.session_state.setdefault("suggested seed", seed_text(new_seed()))
    repeatable = "Generated for you. The same seed gives the same sample."
    seed = st.text_input("Seed", suggested, help=repeatable, width=200, key="seed")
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
recipe, size = request.recipe, int(plan.strata["sampled"].sum())
paid: Columns = {"paid": ("Paid", "cents")} if recipe.audit else {}

finding = f"Draw {words.count(size)} of {words.plural(plan.strata['size'].sum(), recipe.unit)}"
sizing, psus = request.sizing, int(plan.strata["psus"].sum()) if recipe.psu else 0
if psus:
    finding = f"Draw {words.plural(psus, recipe.primary_unit)}, then about {words.plural(size, recipe.unit)} of theirs,"
if sizing.is_attribute and size < plan.strata["size"].sum():
    finding += f" {sizing.purpose}"
elif plan.cv:
    margin = words.percent(margin_for(plan.cv, confidence, plan.degrees), 1)
    finding += f" to estimate the {'overpayment' if recipe.audit else 'total'} within ±{margin}"
    finding += f", with {words.percent(confidence)} confidence"
elif size == plan.strata["size"].sum():
    finding = f"Review all {words.plural(size, recipe.unit)}, which leaves no sampling error"
forecast = "" if sizing.is_attribute else f" The margin is a forecast from {plan.sized_from}."
with top:
    heading(
        f"{finding.rstrip(',')}.",
        f"{description(recipe)}.{forecast} {sizing.basis}"
        + (f" {recipe.programme.label} apply." if recipe.programme != OURS else ""),
    )
counts: Columns = {"size": (f"{recipe.unit.capitalize()}s", "count"), **paid, "sampled": ("To draw", "count")}
if psus:
    groups = f"{recipe.primary_unit.capitalize()}s"
    counts = {"psu_count": (groups, "count"), "psus": (f"{groups} to draw", "count"), **counts}
with planned:
    notes(plan.notes)
    if sizing.is_attribute:
        chart(rate_curve(plan.curve, size, sizing, recipe.unit))
    elif plan.cv:
        chart(precision_curve(plan.curve, psus or size, confidence, recipe.primary_unit if psus else recipe.unit))
    table(plan.strata, "allocation", {"number": ("Stratum", "count"), "rule": ("Rule", "long"), **counts})

drawn = audits.samples_of(dataset, recipe.universe.provider_id if recipe.universe else None)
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
    steps = pd.DataFrame(map(asdict, plan.reconciliation))
    steps.loc[steps.index[1:-1], "label"] = "Left out: " + steps["label"].iloc[1:-1].str.lower()
    table(
        steps,
        "reconciliation",
        {"label": ("Part", "long"), "rows": ("Lines" if recipe.universe else "Rows", "count"), **paid},
    )
