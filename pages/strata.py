"""How do I divide the population?"""

import streamlit as st

from engine.analyses.strata import method_study, strata_review, strata_study
from engine.casework.designs import save_design
from engine.core import words
from engine.figures import strata as figures
from engine.figures.strata_tree import strata_tree
from pages.sections.strata.diagnostics import diagnostics
from pages.sections.strata.saved import design_upload, saved_design
from pages.sections.strata.settings import chosen_settings, edited_rules, own_cuts, rules_in_use
from pages.widgets import (
    chart,
    dataset_with,
    download,
    fitted,
    fitted_so_far,
    heading,
    may_edit,
    notes,
    open_page,
    plain,
    table,
    with_dataset,
)
from pages.widgets.display import Columns, Kind

dataset = dataset_with("Strata")
top = st.container()
if saved_design(dataset):
    st.stop()
with st.expander("Settings", icon=":material/tune:"):
    building, cutting = st.container(), st.container()
    design_upload(dataset)
start, settings = chosen_settings(dataset, building)
study = fitted(method_study, dataset, settings)
built = fitted(strata_review, dataset, (settings, study.rules[settings.method]))
compared = st.container()

with cutting:
    own_cuts(start, settings, built.design.rules)
rules = rules_in_use(settings, built.design.rules)
group = ""
if rules.by:
    shown = with_dataset("group of strata", next(iter(rules.trees)), among=rules.trees)
    label = plain(f"Show the strata for {rules.by}")
    group = st.selectbox(label, rules.trees, format_func=lambda name: name or "Blank", **shown)
tree = st.container()
rules = edited_rules(settings, built.design.rules, group)
measured = st.container()

# Before the wait below, which would swallow a click that follows a typed threshold at once.
actions = st.container(horizontal=True, vertical_alignment="bottom")
suggested = f"{words.listing(settings.outcomes)}, {dataset.name}"
name = actions.text_input("Name of this design", width=380, **with_dataset(f"name for {suggested}", suggested))
if actions.button("Save and draw a sample", type="primary", icon=":material/arrow_forward:", disabled=not may_edit()):
    open_page("draw", design=save_design(dataset, name, strata_review(dataset, (settings, rules)).design))
# A download is served without a rerun, so its button is drawn only by a run that has seen the typed thresholds.
with actions.popover("Export", icon=":material/download:", key="export design", on_change="rerun") as export:
    if export.open:
        download(
            "Download the design", "design.json", lambda: strata_review(dataset, (settings, rules)).design.to_json()
        )

with measured:
    review = fitted(strata_review, dataset, (settings, rules))
if rules != built.design.rules:
    needed, before = review.sample.sum(), built.sample.sum()
    measured.info(f"With your thresholds the sample is {words.plural(needed, 'unit')}; as built it was {before:,}.")
with top:
    heading(
        review.finding,
        "Strata are groups of similar units, each sampled at its own rate. A shorter bar is a smaller sample for the "
        "same precision; the lower bar of each pair is what to expect next year. Read the tree from left to right.",
    )
    notes([start.note])
with tree:
    chart(strata_tree(review, group))

outcome = settings.outcomes[0]
kind: Kind = "dollars" if outcome in settings.dollars else "number"
columns: Columns = {
    "stratum": ("Stratum", "count"),
    "rule": ("Rule", "long"),
    "units": ("Units", "count"),
    "sample": ("To draw", "count"),
    "mean": (f"{outcome}: mean", kind),
    "sd": ("Standard deviation", kind),
}
with measured:
    table(review.strata, "strata", columns, height="content" if rules.count <= 12 else "auto")

# Last, so that the design is on the screen before the other method starts to compete for the processor.
with compared:
    bars = st.container()
    study = fitted_so_far(strata_study, dataset, settings) or study
with bars:
    chart(figures.units_needed(study.comparison, settings.method))
notes([*study.notes, *review.notes])
diagnostics(dataset, settings, study, review, group)
