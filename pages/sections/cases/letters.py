"""A case's three letters, and the office's templates for them."""

from functools import partial

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from engine.casework.cases.subjects import Subject
from engine.casework.letters import word
from engine.casework.letters.letter import letter, values_of
from engine.casework.letters.matter import DEADLINES, Matter, deadline_of
from engine.casework.letters.templates import Template, office_template, placeholders, template_for, use_template
from engine.casework.letters.wording import KINDS
from engine.casework.letters.writing import ToComplete
from engine.errors import InputError
from engine.workspace import Workspace
from pages.sections.cases.desk import Desk, due_date_button
from pages.sections.cases.forms import at_once, behind_button
from pages.widgets import download, is_public, may_edit, notes, plain

SAYS = {
    "records": "Asks for the records of {sampled}, by {deadline}. It names their patients.",
    "demand": "Asks for {amount}, by {deadline}. {balance}",
}


def letters_tab(desk: Desk) -> None:
    with st.container(border=True, gap="xsmall"):
        st.markdown("**Referral**")
        st.caption(
            "For another agency: the subjects, allegation, findings, exposure and contacts. It names no patient."
        )
        _download(desk, "referral", None)
    if subject := desk.chosen_provider():
        for kind in DEADLINES:
            with st.container(border=True, gap="xsmall"):
                _to_provider(desk, kind, subject)
    notes(["Complete what is highlighted in Word. Once a letter has gone, record that under History, or as a demand."])


def templates_section(workspace: Workspace) -> None:
    st.caption(
        "Download a template, add your letterhead, citations and appeal rights in Word, and bring it back. "
        "It then serves every dataset. Placeholders in double braces are filled in, and nothing else is changed."
    )
    for kind in KINDS:
        with st.container(border=True, gap="xsmall"):
            _template(workspace, kind)


def _to_provider(desk: Desk, kind: str, subject: Subject) -> None:
    st.markdown(f"**{KINDS[kind].label}**")
    matter = Matter.of_case(desk.books, desk.case, subject)
    try:
        values = dict(values_of(kind, matter))
    except InputError as refusal:
        st.caption(plain(refusal))
        return
    if isinstance(values["deadline"], ToComplete):
        values["deadline"] = "a deadline that has passed" if matter.deadline(kind) else "a deadline that is not set yet"
    st.caption(plain(SAYS[kind].format_map(values)))
    with st.container(horizontal=True, vertical_alignment="center"):
        _download(desk, kind, subject)
        is_alone = len(desk.case.subjects) == 1 and deadline_of(kind, subject) not in desk.case.due
        due_date_button(desk, "Set its deadline", DEADLINES[kind] if is_alone else deadline_of(kind, subject))


def _download(desk: Desk, kind: str, subject: Subject | None) -> None:
    name = f"{kind}-{desk.case.number}" + (f"-{subject.id}" if subject else "")
    label = f"Download the {KINDS[kind].label.lower()}"
    download(label, f"{name}.docx", lambda: letter(kind, Matter.of_case(*desk.afresh(), subject)))


def _template(workspace: Workspace, kind: str) -> None:
    def save(upload: UploadedFile | None) -> None:
        if upload is None:
            raise InputError("Choose a Word file.")
        use_template(workspace, kind, Template(upload.name, upload.getvalue()))

    own = office_template(workspace, kind)
    st.markdown(f"**{KINDS[kind].label}**: {plain(own.name) if own else 'the built-in template'}")
    st.caption(plain(placeholders(kind)))
    with st.container(horizontal=True, vertical_alignment="center"):
        name = f"{kind}-template.docx"
        download("Download the template", name, lambda: word.saved(template_for(workspace, kind)), of_dataset=False)
        if may_edit() and not is_public():
            with behind_button("Use your own", f"template {kind}", "upload") as fields:
                st.file_uploader("A Word file", "docx", key=fields.key("upload"))
                fields.submit("Save the template", save)
        if own:
            stop = partial(at_once, partial(use_template, workspace, kind, None))
            st.button("Stop using it", f"stop template {kind}", on_click=stop, type="tertiary", disabled=not may_edit())
