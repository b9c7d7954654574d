"""The case that is on the screen, and what can be changed beside it: its stage, due dates and details."""

from dataclasses import dataclass
from datetime import date
from functools import partial

import streamlit as st

from engine.casework.cases import changes, events
from engine.casework.cases.books import Books
from engine.casework.cases.case import Case
from engine.casework.cases.subjects import Subject
from engine.casework.letters.matter import DEADLINES
from engine.casework.report import whole_case_report
from engine.core.words import day, plural
from engine.data import Dataset
from engine.data.catalog import Entry
from engine.errors import InputError
from pages.sections.cases.forms import at_once, behind_button, form
from pages.sections.cases.starting import SOURCES, choose_or_type, day_field
from pages.widgets import download, in_address, may_edit, plain

DUE = [*DEADLINES.values(), "Review due", "Referral due", "Appeal window ends"]


@dataclass(frozen=True)
class Desk:
    books: Books
    case: Case

    @property
    def entry(self) -> Entry:
        return self.books.entry_of(self.case)

    @property
    def dataset(self) -> Dataset | None:
        return self.books.dataset_of(self.case)

    def record(self, event: events.Event) -> None:
        changes.record(self.entry, self.case, event)

    def button(self, label: str, key: str, event: events.Event) -> None:
        """One that records an event."""
        save = partial(at_once, partial(self.record, event))
        st.button(label, f"{label} {key} {self.case.key}", type="tertiary", on_click=save, disabled=not may_edit())

    def afresh(self) -> tuple[Books, Case]:
        """For a download, which is made when it is clicked."""
        return Books.around(self.entry, self.dataset), self.case.current()

    def chosen_provider(self) -> Subject | None:
        """The subject whose audits and letters are shown. Only one with an id can have any."""
        providers = {subject.key: subject for subject in self.case.subjects.values() if subject.id}
        if len(providers) < 2:
            return next(iter(providers.values()), None)
        remembered = in_address("subject", next(iter(providers)), among=providers)
        return providers[st.selectbox("Subject", providers, format_func=lambda key: providers[key].label, **remembered)]


def side(desk: Desk) -> None:
    case = desk.case
    with st.container(border=True):
        _stage(desk)
    with st.container(border=True, gap="xsmall"):
        _due_dates(desk)
    _details(desk)
    unmasked = st.session_state.get(f"unmasked {case.key}", False)
    download(
        "Download the case report", f"case-{case.number}.html", lambda: whole_case_report(*desk.afresh(), unmasked)
    )
    st.checkbox("Show patient ids in the report", key=f"unmasked {case.key}")


def due_date_button(desk: Desk, label: str, likely: str | None = None) -> None:
    def save(what: str | None, on: date | None) -> None:
        if not (what and on):
            raise InputError("Say what is due, and when.")
        desk.record(events.Due(what.strip(), on))

    with behind_button(label, f"due {likely} {desk.case.key}", "event", quiet=True) as fields:
        with st.container(horizontal=True):
            choose_or_type("What is due", DUE, likely, fields.key("what"))
            day_field("Due on", None, fields.key("on"))
        fields.submit("Save the date", save)


def _stage(desk: Desk) -> None:
    case = desk.case

    def save(stage: events.Stage, outcome: str | None) -> None:
        is_left_over = stage != "closed" and outcome == case.outcome
        desk.record(events.Moved(stage, "" if is_left_over else (outcome or "").strip()))

    with form(f"stage {case.key}") as fields:
        place = events.STAGES.index(case.stage)
        st.selectbox("Stage", events.STAGES, place, str.capitalize, key=fields.key("stage", case.stage))
        choose_or_type("Outcome", events.OUTCOMES, case.outcome, fields.key("outcome", case.outcome), "Needed to close")
        fields.submit("Save the stage", save)


def _due_dates(desk: Desk) -> None:
    for what, on in desk.case.deadlines():
        late = (date.today() - on).days
        overdue = f" :red-badge[{plural(late, 'day')} late]" if late > 0 else ""
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            st.markdown(f"**{plain(what)}**: {day(on)}{overdue}", width="stretch")
            desk.button("Mark as done", what, events.Due(what, None))
    if desk.case.is_open:
        due_date_button(desk, "Add a due date")
    else:
        st.caption("A closed case has nothing due.")


def _details(desk: Desk) -> None:
    case = desk.case

    def save(source: str | None, allegation: str, owner: str, opened: date) -> None:
        desk.record(changes.edits(case, source or "", allegation, owner, opened))

    with behind_button("Change the details", f"details {case.key}", "edit") as fields:
        st.text_area("Allegation", case.allegation, key=fields.key("allegation", case.allegation))
        choose_or_type("Source", SOURCES, case.source, fields.key("source", case.source))
        with st.container(horizontal=True):
            st.text_input("Case owner", case.owner, key=fields.key("owner", case.owner))
            day_field("Opened on", case.opened, fields.key("opened", case.opened))
        fields.submit("Save the details", save)
