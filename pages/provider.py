"""Why this provider, against whom, and for how much?"""

from functools import partial

import streamlit as st

from engine.analyses.samples import units_available
from engine.casework.audits import samples_of
from engine.casework.dossier import Dossier
from engine.casework.leads import QueueSettings, queue
from engine.casework.report import current_report
from engine.casework.worklist import Filters, Worklist
from engine.core.words import count
from pages.sections.leads.filters import filters_in_use
from pages.sections.provider import tabs
from pages.sections.provider.decision import decision_form
from pages.widgets import dataset_with, download, fitted, heading, open_provider, plain

TABS = {
    "Why": tabs.why,
    "Billing": tabs.billing,
    "Source rows": tabs.source_rows,
    "History": tabs.history,
}


def show(provider_id: str) -> None:
    st.query_params["provider"] = provider_id


dataset = dataset_with("A provider's case", "provider_id")
ranked = fitted(queue, dataset, QueueSettings.current(dataset))
worklist = Worklist(dataset, ranked, filters_in_use(dataset))

last_opened = f"provider {dataset.id}"
if not (provider_id := st.query_params.get("provider")):
    if first := st.session_state.get(last_opened) or next(iter(worklist.rows(1).provider_id), None):
        open_provider(first)
    st.info("No lead is waiting. Search on the Leads page to open any provider.")
    st.stop()
case = Dossier.open(dataset, ranked, provider_id)
st.session_state[last_opened] = provider_id
position = worklist.position(provider_id)

about, steps = st.columns([5, 3])
with about, st.container(gap=None):
    st.subheader(plain(case.name), anchor=False)
    st.caption(plain(case.identity))
with steps, st.container(horizontal=True, horizontal_alignment="right"):
    # Letters, because a tab or a table that has the focus keeps the arrow keys for itself.
    for label, neighbour, key in (("Previous", position.previous, "P"), ("Next", position.following, "N")):
        st.button(label, shortcut=key, on_click=show, args=[neighbour], disabled=not neighbour)
if position.number and worklist.filters != Filters():
    steps.caption(f"{count(position.number)} of {count(position.total)} in your filter", text_alignment="right")

heading(case.summary, "Read each finding, rule out its innocent explanations, then record a decision.")

evidence, desk = st.columns([2, 1])
with desk:
    decision_form(case, partial(show, position.following) if position.following else None)
    if units_available(dataset) and st.button("Draw a sample of claims", icon=":material/casino:"):
        st.switch_page("pages/draw.py", query_params={"provider": provider_id})
    unmasked = st.session_state.get(f"unmasked {provider_id}", False)
    download(
        "Download the case report", f"case-{provider_id}.html", partial(current_report, dataset, provider_id, unmasked)
    )
    if dataset.has("beneficiary_id"):
        st.checkbox("Show patient ids in the report", key=f"unmasked {provider_id}")

with evidence:
    for sample in samples_of(dataset, provider_id):
        if sample.appraisal:
            st.info(plain(f"Appraised on {sample.appraisal.when.date()}. {sample.appraisal.sentence}"))
        else:
            st.caption(plain(f"Awaiting review since {sample.when.date()}. {sample.sentence}"))
    for tab, draw in zip(st.tabs(list(TABS), key="case tab", on_change="rerun"), TABS.values(), strict=True):
        if tab.open:
            with tab:
                draw(case)
