"""The two ways into a case from any page: opening one, and attaching lines to one."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from typing import NoReturn

import streamlit as st

from engine.casework.cases import changes
from engine.casework.cases.case import Case, cases_in
from engine.casework.cases.subjects import providers_as_subjects, subjects_named
from engine.casework.leads import QueueSettings, queue
from engine.core.words import plural
from engine.data import Dataset
from engine.errors import InputError
from engine.explore.selection import Selection
from engine.workspace import Workspace
from pages.sections.cases.forms import Form, behind_button
from pages.widgets import current_entry, open_page, plain, workspace

SOURCES = ["Analysis of claims", "Hotline tip", "Patient's complaint", "Employee's complaint", "Another agency"]
FIRST_DAY = date(1990, 1, 1)
ONE_A_LINE = "A provider's id or full name on each line. Anyone who is not in the claims goes by name."


def office_in_view() -> Workspace:
    """The demo's cases are never mixed with real ones."""
    entry = current_entry()
    return entry.workspace if entry else workspace()


def open_case_button(dataset: Dataset, provider_ids: Sequence[str] = (), source: str | None = None) -> None:
    """On these providers or, with none, on whoever is typed. Their cases so far are listed first."""
    name = f"open a case {dataset.id} {sorted(provider_ids)}"
    if opened := Form(name).result():
        open_the_case(opened.key)
    theirs = _cases_on(dataset, provider_ids)
    for case in theirs:
        if st.button(plain(f"Case {case.number}: {case.standing}"), f"go to {case.key}", icon=":material/folder_open:"):
            open_the_case(case.key)
    label = "Open another case" if theirs else "Open a case"
    with behind_button(label, name, "create_new_folder", quiet=bool(theirs)) as fields:
        if not provider_ids:
            st.text_area("Whom it is about", placeholder=ONE_A_LINE, height=68, key=fields.key("typed"))
        elif len(provider_ids) > 1:
            st.caption(f"On all {plural(len(provider_ids), 'provider')}. You can add or remove subjects afterwards.")
        st.text_area("Allegation", placeholder="What is said to have happened", height=68, key=fields.key("allegation"))
        choose_or_type("Source", SOURCES, source, fields.key("source"))
        with st.container(horizontal=True):
            st.text_input("Case owner", dataset.workspace.actor, key=fields.key("owner"))
            day_field("Opened on", date.today(), fields.key("opened"))
        fields.submit("Open the case", partial(_open, dataset, provider_ids))


def attach_button(dataset: Dataset, lines: Callable[[], Selection], provider_id: str | None) -> None:
    """`lines` is called only on saving. The open case of `provider_id` is chosen to begin with."""
    cases = {case.key: case for case in reversed(cases_in(dataset.records)) if case.is_open}
    likely = [key for key, case in cases.items() if provider_id and case.subject_for(dataset, provider_id)]

    def attach(key: str | None, sentence: str, claims: str = "") -> str:
        if key is None:
            raise InputError("Choose the case. If there is none yet, open one first.")
        finding = changes.attach(dataset, cases[key], sentence, lines(), claims.split(","))
        return f"Attached {plural(finding.line_count, 'line')} to case {cases[key].number}."

    with behind_button("Attach to a case", f"attach lines {dataset.id} {provider_id}", "attach_file") as fields:
        place = list(cases).index(likely[0]) if likely else None
        labels = {key: f"{case.number}: {case.about}" for key, case in cases.items()}
        st.selectbox("Case", labels, place, labels.__getitem__, key=fields.key("key", likely))
        st.text_area("What these lines show", height=68, key=fields.key("sentence"))
        if dataset.has("claim_id"):
            hint = "Claim numbers, with commas between. Empty for all."
            st.text_input("Only these claims", placeholder=hint, key=fields.key("claims"))
        st.caption("The case keeps a copy of the lines as they are now, and all that they paid counts as at risk.")
        fields.submit("Attach the lines", attach)
    if done := fields.result():
        st.toast(plain(done), icon=":material/check:")


def open_the_case(key: str) -> NoReturn:
    open_page("case", case=key, case_tab="Findings")


def choose_or_type(label: str, usual: Sequence[str], value: str | None, key: str, hint: str = "Choose or type") -> None:
    options = list(dict.fromkeys(filter(None, [value, *usual])))
    st.selectbox(label, options, 0 if value else None, placeholder=hint, accept_new_options=True, key=key)


def day_field(label: str, value: date | None, key: str) -> None:
    st.date_input(label, value, FIRST_DAY, date(date.today().year + 20, 12, 31), format="YYYY-MM-DD", key=key)


def _cases_on(dataset: Dataset, provider_ids: Sequence[str]) -> list[Case]:
    cases = reversed(cases_in(dataset.records))
    return [case for case in cases if any(case.subject_for(dataset, each) for each in provider_ids)]


def _open(
    dataset: Dataset,
    provider_ids: Sequence[str],
    source: str | None,
    allegation: str,
    owner: str,
    opened: date,
    typed: str = "",
) -> Case:
    named = subjects_named(dataset, typed.splitlines())
    subjects = providers_as_subjects(dataset, provider_ids) if provider_ids else named
    # Nobody should wait here for the checks to run. Where they have not, the case offers their findings later.
    ranked = queue.peek(dataset, QueueSettings.current(dataset)) if dataset.has("provider_id") else None
    return changes.open_case(dataset, subjects, source or "", allegation, owner, opened, ranked)
