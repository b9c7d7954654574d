"""Loading exclusion lists: how each file was read, any question that it raises, and which list it replaces."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from engine.errors import InputError
from engine.exclusions import lists
from engine.exclusions.entries import ListReading, read_entries, settled_columns
from engine.exclusions.fields import FIELDS, Answers, Question
from engine.exclusions.sheets import ListFile, open_list
from engine.workspace import Workspace
from pages.widgets import notes, plain
from pages.widgets.memory import digest
from pages.widgets.uploads import uploaded_path

Result = TypeVar("Result")

ROUND, USED, READ = "exclusion uploads round", "exclusion uploads used", "exclusion uploads read"
GRID = 3


def load_lists(workspace: Workspace) -> None:
    state = st.session_state
    uploads = st.file_uploader(
        "Add a list, or next month's edition of one: OIG's, its supplements, CMS's revoked list or a state's",
        accept_multiple_files=True,
        key=f"exclusion uploads {state.setdefault(ROUND, 0)}",
    )
    waiting = [upload for upload in uploads if upload.file_id not in state.setdefault(USED, set())]
    state[READ] = {key: value for key, value in state.get(READ, {}).items() if key[0] in {u.file_id for u in waiting}}
    readings = []
    for upload in waiting:
        with st.container(border=True):
            st.markdown(f"**{plain(upload.name)}**")
            if chosen := _one_file(workspace, upload):
                readings.append((upload, *chosen))
    if not readings:
        return
    if st.button("Use this list" if len(readings) == 1 else f"Use these {len(readings)} lists", type="primary"):
        for upload, reading, replaced in readings:
            lists.use(workspace, lists.store(workspace, reading), replaced)
            state[USED].add(upload.file_id)
        if len(readings) == len(waiting):
            state[ROUND] += 1
        st.rerun()


def _one_file(workspace: Workspace, upload: UploadedFile) -> tuple[ListReading, list[lists.ExclusionList]] | None:
    """The file as read and the lists that it replaces, or None while it is refused or a question is open."""
    outcome, choices = st.container(), st.container()
    try:
        file = _once(upload, "file", lambda: _opened(workspace, upload))
        with choices:
            answers = _corrections(upload, file)
        with outcome:
            if (reading := _answered(upload, file, answers)) is None:
                return None
    except InputError as error:
        outcome.warning(plain(error))
        return None
    new, superseded = _once(
        upload, id(reading), lambda: (lists.described(reading), lists.superseded_by(workspace, reading))
    )
    in_use = lists.in_use(workspace)
    others = {kept.digest: kept for kept in in_use if kept.digest != new.digest}
    with outcome:
        st.markdown(plain(new.summary + (" It is in use already." if len(others) < len(in_use) else "")))
        notes([" ".join(new.limits)] if new.limits else [])
        if not others:
            return reading, []
        replaced = st.multiselect(
            "It replaces",
            list(others),
            [kept.digest for kept in superseded if kept.digest in others],
            format_func=lambda key: f"{list(others).index(key) + 1}. {others[key].name}",
            placeholder="None: use it beside the others",
            key=f"replaces {upload.file_id} {digest(new.digest, *others)}",
            select_all=False,
        )
    return reading, [others[key] for key in replaced]


def _opened(workspace: Workspace, upload: UploadedFile) -> ListFile:
    with uploaded_path(workspace, upload) as path:
        return open_list(path)


def _corrections(upload: UploadedFile, file: ListFile) -> Answers:
    guessed = _once(upload, "columns", lambda: settled_columns(file))
    with st.expander("How its columns are read"):
        issuer = st.selectbox(
            "Whose list it is",
            list(lists.ISSUERS),
            None,
            lists.ISSUERS.__getitem__,
            key=f"issuer {upload.file_id}",
            help="For a state's list, this keeps candidates by name to that state's providers.",
        )
        columns = st.columns(GRID)
        chosen = {
            header: columns[place % GRID].selectbox(
                plain(header),
                list(FIELDS),
                list(FIELDS).index(field),
                FIELDS.__getitem__,
                key=f"field {upload.file_id} {place}",
            )
            for place, (header, field) in enumerate(guessed.items())
        }
    return Answers({header: field for header, field in chosen.items() if field != guessed[header]}, issuer=issuer)


def _answered(upload: UploadedFile, file: ListFile, answers: Answers) -> ListReading | None:
    try:
        return _once(upload, repr(answers), lambda: read_entries(file, answers))
    except Question as question:
        key = f"answer {upload.file_id} {digest(question.header, *question.choices)}"
        answer = st.radio(plain(question), list(question.choices), None, question.choices.__getitem__, key=key)
        if answer is None:
            return None
        if question.header is None:
            return _answered(upload, file, replace(answers, dates=answer))
        return _answered(upload, file, replace(answers, columns={**answers.columns, question.header: answer}))


def _once(upload: UploadedFile, step: object, work: Callable[[], Result]) -> Result:
    """OIG's list takes seconds to read, and every click runs the page again."""
    done = st.session_state[READ]
    if (upload.file_id, step) not in done:
        with st.spinner("Reading the list…"):
            done[upload.file_id, step] = work()
    return done[upload.file_id, step]
