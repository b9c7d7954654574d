"""A change to a dataset, made in the background, and how it ended: in view until it is dealt with."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from engine.core.jobs import Job
from engine.core.runner import Runner
from engine.core.words import listing
from engine.data.catalog import Entry
from pages.widgets import in_use, plain, use_dataset, waiting, workspace

Change = Callable[[Runner], Entry | None]  # It gives the dataset to show next.

# Each person's last change. It is not in the session, which a reload would end.
CHANGES: dict[tuple[Path, str], Job] = {}
WATCHED, DONE = "change watched", "changes done"  # Keys of the session
IN_VIEW = """<style>div:has(> .st-key-status) {position: sticky; top: 3.75rem; z-index: 99}
.st-key-status {background: Canvas}</style>"""


def start(label: str, change: Change) -> None:
    """One change at a time, so that a double click makes one."""
    if not is_busy():
        st.session_state[WATCHED] = CHANGES[_person()] = Job(label, change)
    st.rerun()


def is_busy() -> bool:
    job = CHANGES.get(_person())
    return job is not None and not job.finished.is_set()


def changes_done() -> int:
    """In a widget's key, this empties it after each change, made or refused."""
    return st.session_state.get(DONE, 0)


def show() -> None:
    """It sticks to the top of the window, however far down the click was."""
    st.html(IN_VIEW)
    with st.container(key="status"):
        if job := st.session_state.get(WATCHED) or CHANGES.get(_person()):
            _outcome(job)
        if not is_busy():
            _standing_problem()


def _outcome(job: Job) -> None:
    is_news = WATCHED in st.session_state
    st.session_state[WATCHED] = job
    if not job.finished.wait(waiting.PATIENCE_SECONDS):
        waiting.progress(job, "change")
    elif job.failure:
        del st.session_state[WATCHED]
        if is_news:  # A refused file that stayed in the picker would be refused again with the next one.
            st.session_state[DONE] = changes_done() + 1
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            unchanged = "**Nothing was changed.** " if job.refused else ""
            st.error(unchanged + plain(job.failure), icon=":material/error:")
            st.button("Dismiss", on_click=_forget, args=[job])
    else:
        use_dataset(job.result if job.result and not job.result.state.deleted else None)
        _forget(job)
        st.session_state[DONE] = changes_done() + 1
        st.rerun()


def _standing_problem() -> None:
    found = in_use()
    if found.entry and (state := found.entry.state).waiting:
        names = [file.name for file in state.waiting]
        which = listing(names) if len(names) <= 3 else f"{len(names)} files"
        # A question names its own file.
        refusal = "Not added:" if names == [state.asked_of] else f"Not added: {plain(which)}."
        st.error(f"**{refusal}** {plain(state.question)}", icon=":material/error:")
    elif found.entry and found.problem:
        st.warning(plain(found.problem))


def _forget(job: Job) -> None:
    st.session_state.pop(WATCHED, None)
    if CHANGES.get(_person()) is job:
        del CHANGES[_person()]


def _person() -> tuple[Path, str]:
    here = workspace()
    return here.records_file, here.actor
