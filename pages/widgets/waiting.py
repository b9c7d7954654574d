"""Long work behind a progress bar. It goes on through clicks and page changes, and can be cancelled."""

from collections.abc import Callable
from typing import Any, TypeVar

import streamlit as st

from engine.core.cache import Analysis
from engine.core.jobs import Job, Jobs
from engine.core.runner import Runner
from engine.data import Dataset
from engine.errors import InputError
from pages.widgets.memory import digest
from pages.widgets.text import plain

Result = TypeVar("Result")

PATIENCE_SECONDS = 0.4  # Work quicker than this shows no bar.
JOBS = Jobs()


def fitted(analysis: Analysis[Dataset, Any, Result], dataset: Dataset, settings: object) -> Result:
    """An analysis's result. Until it is ready the page shows its progress and stops here."""
    if (result := fitted_so_far(analysis, dataset, settings)) is None:
        st.stop()
    return result


def fitted_so_far(analysis: Analysis[Dataset, Any, Result], dataset: Dataset, settings: object) -> Result | None:
    """Like `fitted`, but gives None meanwhile, so that the rest of the page is drawn."""
    key = str(analysis.entry(dataset, settings))
    if (result := analysis.peek(dataset, settings)) is not None:
        JOBS.forget(key)
        return result
    if in_background(key, analysis.label, lambda runner: analysis(dataset, settings, runner)) is None:
        return None
    return analysis(dataset, settings)


def in_background(key: str, label: str, work: Callable[[Runner], Result]) -> Result | None:
    """The result of `work`, or None while it runs or if it failed. Call it on every run until it gives one.

    `key` is shared by all sessions, so it must name the work in full. `work` must not call Streamlit.
    """
    try:
        return attempted(key, label, work)
    except InputError as refusal:
        st.warning(plain(refusal))
        return None


def attempted(key: str, label: str, work: Callable[[Runner], Result]) -> Result | None:
    """`in_background`, but a refusal of the input is raised. Trying that again cannot help, so it is not offered."""
    refusals = st.session_state.setdefault("refusals", {})
    if key in refusals:
        raise InputError(refusals[key])
    job = JOBS.start(key, label, work)
    name = digest(key)  # A widget's key reaches the browser, and this may be a path.
    if not job.finished.wait(PATIENCE_SECONDS):
        progress(job, name)
    elif job.failure and job.refused:
        JOBS.forget(key)
        refusals[key] = job.failure
        raise InputError(job.failure)
    elif job.failure:
        st.warning(plain(job.failure))
        st.button("Try again", key=f"retry {name}", on_click=JOBS.forget, args=[key])
    else:
        JOBS.forget(key)
        return job.result
    return None


@st.fragment(run_every=0.4)
def progress(job: Job, name: str) -> None:
    if job.finished.is_set():
        st.rerun()
    st.progress(job.fraction, f"{plain(job.label)}…")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Cancel", key=f"cancel {name}", on_click=job.cancel)
        st.caption("This goes on if you open another page.")
