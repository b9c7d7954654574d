"""One case: its allegation, its four figures, and a tab for each thing that it holds."""

from datetime import date
from functools import partial

import streamlit as st

from engine.casework.cases import events
from engine.casework.cases.books import Books
from engine.casework.cases.case import Case
from engine.casework.cases.cautions import cautions
from engine.casework.cases.subjects import Subject, paid_since, subjects_named
from engine.data import Dataset, catalog
from engine.workspace import Workspace
from pages.sections.cases.desk import Desk, side
from pages.sections.cases.findings import findings_tab
from pages.sections.cases.forms import behind_button
from pages.sections.cases.letters import letters_tab
from pages.sections.cases.money import four_figures, money_tab
from pages.sections.cases.starting import ONE_A_LINE, day_field
from pages.widgets import current_dataset, current_entry, heading, open_provider, plain, tabs, use_dataset


def one_case(workspace: Workspace, case: Case) -> None:
    desk = _desk(workspace, case)
    case, subjects = desk.case, list(desk.case.subjects.values())
    about, back = st.columns([6, 1])
    with back:
        link_to_all_cases()
    with about, st.container(gap=None):
        st.subheader(plain(f"{case.number}: {case.about}"), anchor=False)
        st.caption(plain(f"{case.standing} · {case.identity}"))
    paid = paid_since(desk.dataset, subjects, case.opened).sentence
    heading(case.allegation, f"An allegation is not a finding of wrongdoing. {paid}")
    four_figures(desk.books.dollars(case), cents=True)
    with st.container():
        if said := list(cautions(desk.books, case)):
            st.info("  \n".join(map(plain, said)))
    held, beside = st.columns([2, 1])
    with beside:
        side(desk)
    views = {
        "Findings": findings_tab,
        "Audits and dollars": money_tab,
        "Letters": letters_tab,
        "Subjects": _subjects_tab,
        "History": _history_tab,
    }
    with held:
        tabs("case_tab", {label: partial(draw, desk) for label, draw in views.items()})


def link_to_all_cases() -> None:
    st.page_link("pages/cases.py", label="All cases", icon=":material/arrow_back:")


def _desk(workspace: Workspace, case: Case) -> Desk:
    """The case's dataset becomes the one in use, so that its links, and the access log, go by the right one."""
    entry = catalog.entry_of(workspace, case.records.dataset or "")
    in_use, dataset = current_entry(), current_dataset()
    if not (in_use and in_use.id == entry.id):
        use_dataset(entry)
        st.rerun()
    books = Books.around(entry, dataset if dataset and dataset.is_current else None)
    return Desk(books, next(each for each in books.cases if each.key == case.key))


def _subjects_tab(desk: Desk) -> None:
    for subject in desk.case.subjects.values():
        with st.container(border=True, horizontal=True, vertical_alignment="center"):
            _subject(desk, subject)
    if dataset := desk.dataset:
        with behind_button("Add subjects", f"subjects {desk.case.key}", "person_add") as fields:
            st.text_area("Whom to add", placeholder=ONE_A_LINE, key=fields.key("typed"))
            fields.submit("Save the subjects", partial(_add_subjects, desk, dataset))


def _subject(desk: Desk, subject: Subject) -> None:
    is_provider = subject.is_provider_in(desk.dataset)
    remark = "" if is_provider else f", under {subject.column}" if subject.id else ", who is not in the claims"
    st.markdown(f"**{plain(subject.label)}**{plain(remark)}", width="stretch")
    if is_provider and st.button("Its page", f"page of {subject.key}", type="tertiary", icon=":material/badge:"):
        open_provider(subject.id)
    with behind_button("Remove", f"remove {desk.case.key} {subject.key}", "person_remove", quiet=True) as fields:
        st.caption("Its findings and audits leave the case with it. The history keeps that it was a subject.")
        fields.submit("Remove this subject", partial(desk.record, events.Left(subject)))


def _add_subjects(desk: Desk, dataset: Dataset, typed: str) -> None:
    desk.record(events.Joined(subjects_named(dataset, typed.splitlines())))


def _history_tab(desk: Desk) -> None:
    with st.container(horizontal=True):
        with behind_button("Add a note", f"note {desk.case.key}", "edit_note") as fields:
            st.text_area("Note", help="It is in the case report, and in no letter.", key=fields.key("text"))
            fields.submit("Save the note", lambda text: desk.record(events.Noted(text.strip())))
        with behind_button("Record a contact", f"contact {desk.case.key}", "call") as fields:
            day_field("On", date.today(), fields.key("on"))
            st.text_area("The letter, call or visit", help="A referral lists it.", key=fields.key("text"))
            fields.submit("Save the contact", lambda text, on: desk.record(events.Contacted(text.strip(), on)))
    for when, who, what in desk.case.history().to_numpy()[::-1]:
        st.markdown(f":gray[:small[{plain(when)}, {plain(who)}]]  \n{plain(what)}")
