"""A case's findings as they stood when added, and what today's claims would add."""

from functools import partial

import streamlit as st

from engine.casework.cases import changes, events
from engine.casework.cases.events import HeldFinding
from engine.casework.cases.evidence import lines_of, own_finding
from engine.casework.leads import QueueSettings, queue
from engine.core.words import count, dollars, plural
from engine.data import Dataset
from pages.sections.cases.desk import Desk
from pages.sections.cases.forms import at_once, behind_button
from pages.sections.provider.tabs import BADGES
from pages.widgets import current_entry, fitted_so_far, may_edit, notes, plain, table, when_opened
from pages.widgets.display import Columns
from pages.widgets.memory import digest

LINES: Columns = {
    "service_date": ("Date", "date"),
    "beneficiary_id": "Patient",
    "provider_id": "Paid to",
    "claim_id": "Claim",
    "code": "Code",
    "paid": ("Paid", "cents"),
    "dollars": ("In question", "cents"),
    "detail": "Why it is marked",
    "source_file": "File",
    "source_row": ("Row in the file", "count"),
}


def findings_tab(desk: Desk) -> None:
    news = st.container()
    for number, finding in enumerate(desk.case.findings.values(), 1):
        with st.container(border=True, gap="xsmall"):
            _finding(desk, finding, number)
    if not desk.case.findings:
        notes(["This case holds no finding yet."])
    if dataset := desk.dataset:
        with behind_button("Add a finding of your own", f"own finding {desk.case.key}", "add") as fields:
            st.text_area("What you found", key=fields.key("sentence"))
            st.caption("To add one with its lines, press Attach to a case on Explore, or on a provider's Source rows.")
            fields.submit("Save the finding", partial(_add_own, desk, dataset))
        if desk.case.is_open and any(each.is_provider_in(dataset) for each in desk.case.subjects.values()):
            with news:  # Last, so that the case is on the screen while the checks run.
                _news(desk, dataset)


def _finding(desk: Desk, finding: HeldFinding, number: int) -> None:
    name = digest(desk.case.key, finding.key)
    grade = f":{BADGES.get(finding.grade, 'gray')}-badge[{finding.grade}] " if finding.grade else ""
    whose = f": {finding.subject.label}" if finding.subject else ""
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.markdown(f"{grade}**{plain(finding.title)}**{plain(whose)}", width="stretch")
        with behind_button("Withdraw", f"withdraw {name}", "undo", quiet=True) as fields:
            st.text_input("Why it no longer stands", key=fields.key("reason"))
            fields.submit(
                "Withdraw it", lambda reason: desk.record(events.Withdrawn(finding.key, finding.title, reason))
            )
    st.markdown(plain(finding.sentence))
    innocent = f" To rule out: {finding.innocent}" if finding.innocent else ""
    st.caption(plain(f"As it stood in {finding.version}.{innocent}"))
    if finding.line_count:
        label = plain(f"{plural(finding.line_count, 'line')}, with {dollars(finding.dollars)} in question")
        when_opened(label, f"lines {name}", partial(_lines, desk, finding, number))


def _lines(desk: Desk, finding: HeldFinding, number: int) -> None:
    is_in_use = (entry := current_entry()) and entry.id == desk.entry.id  # A patient's page is of the dataset in use.
    name = f"case-{desk.case.number}-finding-{number}"
    table(lines_of(desk.case.records, finding), name, LINES, patient="beneficiary_id" if is_in_use else None)


def _add_own(desk: Desk, dataset: Dataset, sentence: str) -> None:
    desk.record(events.Found((own_finding(dataset, sentence).finding,)))


def _news(desk: Desk, dataset: Dataset) -> None:
    ranked = fitted_so_far(queue, dataset, QueueSettings.current(dataset))
    if not (ranked and (news := changes.news_for(desk.case, dataset, ranked))):
        return
    are = "is" if len(news) == 1 else "are"
    label = f"{count(len(news))} of today's findings {are} new or changed"
    with st.expander(label, expanded=not desk.case.findings, icon=":material/update:"):
        for subject, finding in news:
            st.markdown(plain(f"{subject.label}: {finding.sentence} In question: {dollars(finding.dollars or 0)}."))
        st.caption("A changed finding takes the place of the earlier one, which stays in the history.")
        add = partial(at_once, partial(changes.add_news, desk.case, dataset, ranked))
        st.button("Add to the case", on_click=add, type="primary", disabled=not may_edit())
