"""Why this provider, against whom, and for how much?"""

from functools import partial

import streamlit as st

from engine.analyses.samples import units_available
from engine.casework.comparison import ComparisonSettings, comparison
from engine.casework.dossier import Dossier
from engine.casework.leads import QueueSettings, queue
from engine.casework.report import current_report
from engine.casework.worklist import Filters, Worklist
from engine.core.words import count
from pages.sections.appraise.summary import audit_figures
from pages.sections.cases.starting import SOURCES, open_case_button
from pages.sections.leads.filters import changes_in_use, filters_in_use
from pages.sections.provider.decision import decision_form, has_unsaved
from pages.sections.provider.profile import profile_tab
from pages.sections.provider.tabs import history, source_rows, why
from pages.widgets import dataset_with, download, fitted, heading, open_page, open_provider, plain, tabs


def show(provider_id: str) -> None:
    st.query_params["provider"] = provider_id


dataset = dataset_with("A provider's page", "provider_id")
ranked = fitted(queue, dataset, QueueSettings.current(dataset))
to_compare = ComparisonSettings.of(dataset, ranked.settings) if changes_in_use() else None
whole = Worklist.open(dataset, ranked, fitted(comparison, dataset, to_compare) if to_compare else None)
worklist = whole.filtered(filters_in_use(whole))

last_opened = f"provider {dataset.id}"
if not (provider_id := st.query_params.get("provider")):
    if first := st.session_state.get(last_opened) or next(iter(worklist.rows(1).provider_id), None):
        open_provider(first)
    st.info("No lead is waiting. Search on the Leads page to open any provider.")
    st.stop()
dossier = Dossier.open(dataset, ranked, provider_id)
st.session_state[last_opened] = provider_id
position = worklist.position(provider_id)

about, steps = st.columns([5, 3])
with about, st.container(gap=None):
    st.subheader(plain(dossier.name), anchor=False)
    st.caption(plain(dossier.identity))
with steps, st.container(horizontal=True, horizontal_alignment="right"):
    # Letters, because a tab or a table that has the focus keeps the arrow keys for itself.
    back = st.button("Previous", shortcut="P", disabled=not position.previous) and position.previous
    onward = st.button("Next", shortcut="N", disabled=not position.following) and position.following
if position.number and worklist.filters != Filters():
    steps.caption(f"{count(position.number)} of {count(position.total)} in your filter", text_alignment="right")

heading(
    dossier.summary,
    "Read each finding, rule out its innocent explanations, then record a decision."
    if dossier.lead
    else "The checks look for particular schemes. Its profile shows how it compares with its peers all the same.",
)

evidence, desk = st.columns([2, 1])
with desk:
    decision_form(dossier, partial(show, position.following) if position.following else None)
    if neighbour := back or onward:  # After the form, which has kept what was typed.
        if has_unsaved(dossier):
            kept = f"What you typed for {dossier.name} is not saved yet. It will be there when you go back."
            st.toast(plain(kept), icon=":material/edit_note:", duration="long")
        show(neighbour)
        st.rerun()
    open_case_button(dataset, [provider_id], SOURCES[0] if dossier.lead else None)
    if dossier.bills and units_available(dataset) and st.button("Draw a sample of claims", icon=":material/casino:"):
        open_page("draw", provider=provider_id, lines="")
    unmasked = st.session_state.get(f"unmasked {provider_id}", False)
    download(
        "Download the case report", f"case-{provider_id}.html", partial(current_report, dataset, provider_id, unmasked)
    )
    if dataset.has("beneficiary_id"):
        st.checkbox("Show patient ids in the report", key=f"unmasked {provider_id}")

with evidence:
    audit_figures(dataset, provider_id)
    leading = {"Why": partial(why, dossier), "Profile": partial(profile_tab, dossier)}
    views = leading if dossier.lead else dict(reversed(leading.items()))
    tabs("provider_tab", views | {"Source rows": partial(source_rows, dossier), "History": partial(history, dossier)})
