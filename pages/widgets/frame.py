"""Around every page: finding the tab's dataset, naming it in the address and the sidebar, and logging the visit."""

import os
import time
from dataclasses import replace

import streamlit as st

from engine import demo
from engine.casework.cases.case import cases_in
from engine.core.access_log import log_access
from engine.core.permissions import Role
from engine.core.records import LAST_OPENED
from engine.core.resources import resource
from engine.core.words import listing, plural
from engine.data import Dataset, catalog, load_dataset
from engine.data.catalog import Entry
from engine.data.store import ready_dataset
from engine.errors import InputError
from engine.workspace import Workspace
from pages.server import policy
from pages.widgets.memory import token_in_address
from pages.widgets.session import (
    ARRIVALS,
    DEMO_PREFIX,
    IN_USE,
    LINK,
    SWITCHING,
    InUse,
    behind,
    in_use,
    use_dataset,
    workspace,
)
from pages.widgets.text import plain
from pages.widgets.waiting import attempted

START, UPLOAD, CASES, CASE = "ClaimScope", "Upload", "Cases", "Case"  # The titles of the pages that need no dataset
BY_TOKEN = {"Patient": "patient", "Explore": "view"}  # By page, the name in the address of the token that it shows
WATCH_SECONDS, IN_FLIGHT_SECONDS = 20, 3
LEFT = "dataset just left"  # A key of the session


def begin(title: str) -> None:
    """Before every page. The dataset is read afresh on every run, since a colleague may have changed it."""
    here, before = workspace(), in_use()
    if st.session_state.get("page") != title:
        st.session_state.update({"page": title, ARRIVALS: st.session_state.get(ARRIVALS, 0) + 1})
    # In a place of its own, so that a bar or a warning here never moves the page's widgets, which would reset them.
    with st.container():
        st.html(resource("pages") / "style.css")
        if title != START:
            st.title(title, anchor=False)
        found = st.session_state[IN_USE] = _find(here)
        with st.sidebar:
            _sidebar(here, found)
        if found.entry and not (found.dataset or found.problem):
            found = st.session_state[IN_USE] = _rebuilt(found, found.entry)
        if found.link and not found.dataset:
            _explain(found, title)
    if found.dataset and title != START:
        _announce_new_version(before.dataset, found.dataset)
        _log_visit(found.dataset, title)


def _find(here: Workspace) -> InUse:
    """The dataset just chosen, or else the address's, or else the one that this tab or this person last had."""
    if SWITCHING in st.session_state:
        st.session_state[LEFT] = (st.query_params.get(LINK), st.session_state.get(ARRIVALS), time.monotonic())
        return _follow(here, st.session_state.pop(SWITCHING))
    if (link := st.query_params.get(LINK)) and not _was_just_left(link):
        return _follow(here, link)
    if IN_USE in st.session_state:
        link = in_use().link
    else:
        last = here.records.get(LAST_OPENED, here.actor)
        link = os.environ.get("CLAIMSCOPE_DATASET") or (last.body["link"] if last else "")
    found = _follow(here, link)
    return found if found.entry else InUse()  # Nobody asked for it, so its absence is no news.


def _was_just_left(link: str) -> bool:
    """A click that was on its way during a switch, such as a double click's second, still has the old address."""
    left, arrival, when = st.session_state.get(LEFT, (None, None, 0.0))
    return (link, st.session_state.get(ARRIVALS)) == (left, arrival) and time.monotonic() - when < IN_FLIGHT_SECONDS


def _follow(here: Workspace, link: str) -> InUse:
    if not link:
        return InUse()
    store = demo.store(here) if link.startswith(DEMO_PREFIX) else here
    try:
        entry, _ = catalog.follow(store, link.removeprefix(DEMO_PREFIX))
    except InputError as refusal:
        return InUse(link, problem=f"This link cannot be opened. {refusal}")
    try:
        return InUse(link, entry, ready_dataset(store, link.removeprefix(DEMO_PREFIX)))
    except InputError as refusal:
        return InUse(link, entry, problem=str(refusal))


def _rebuilt(found: InUse, entry: Entry) -> InUse:
    """After an upgrade the lines are built again from the kept files."""
    link = found.link.removeprefix(DEMO_PREFIX)
    try:
        dataset = attempted(
            f"rebuild {entry.folder} {link} {entry.revision}",
            f"Reading {entry.name} again from its kept files",
            lambda runner: load_dataset(entry.workspace, link, runner),
        )
    except InputError as refusal:
        return replace(found, problem=f"{entry.name} cannot be read from its kept files. {refusal}")
    return replace(found, dataset=dataset)


def _explain(found: InUse, title: str) -> None:
    """Say why there are no lines, and stop, lest another dataset show in their place. Upload opens, to mend it."""
    if title in (UPLOAD, CASES, CASE):
        if not found.entry:
            st.warning(plain(found.problem))
        return
    if found.problem and title == START:
        return
    if found.problem:
        st.warning(plain(found.problem))
        label = "Put this right on Upload" if found.entry else "Open other data, or try the demo"
        st.page_link("pages/upload.py", label=label, icon=":material/upload:")
    st.stop()


def _sidebar(here: Workspace, found: InUse) -> None:
    with st.container():
        if found.entry:
            _describe(found.entry, found.dataset)
        if policy.mode() == "team":
            st.caption(f"Signed in as {plain(here.actor)}, {here.role.in_words}")
            if here.role is Role.VIEWER:
                st.caption("You can read and download, but not change anything.")
            st.button("Sign out", on_click=st.logout)
    _keep_in_address(found.link)
    _watch()


def _keep_in_address(link: str) -> None:
    """Through a hidden widget: only a bound parameter goes along with every link, and adds no step to Back."""
    if LINK not in st.session_state and link:
        st.query_params[LINK] = link  # A widget writes nothing to the address on its first run.
    if st.session_state.get(LINK) != link:
        st.session_state[LINK] = link
    st.text_input("Link to the dataset", key=LINK, bind="query-params")


def _describe(entry: Entry, dataset: Dataset | None) -> None:
    lines = [f"{'Fictional data' if entry.workspace.is_demo else 'Dataset'}: **{plain(entry.name)}**"]
    if dataset and not dataset.is_current:
        shown = plain(listing(file.name for file in dataset.kept))
        lines.append(f":orange[Not the dataset as it stands.] Only these files are shown: {shown}")
    elif entry.state.files:
        lines.append(f"Version {len(entry.versions)}, {plural(len(entry.state.files), 'file')}")
    if entry.state.waiting:
        lines.append(f":orange[Not counted yet:] {plural(len(entry.state.waiting), 'file')} waiting on Upload")
    st.caption("  \n".join(lines))
    if dataset and not dataset.is_current and entry.state.files:
        st.button("Show the whole dataset", on_click=use_dataset, args=[entry])


@st.fragment(run_every=WATCH_SECONDS)
def _watch() -> None:
    """Redraw a page left open when its dataset changes.

    A page with a timer also runs again as soon as it reconnects. Without one, the first click after a restart would
    reach a session that has no callbacks yet.
    """
    if entry := in_use().entry:
        states = catalog.records(entry.workspace).history(catalog.STATE, entry.id)
        if len(states) != entry.revision:
            st.rerun()


def _announce_new_version(before: Dataset | None, dataset: Dataset) -> None:
    if before and before.link == dataset.link and before.version != dataset.version:
        latest = dataset.entry.versions[-1]
        st.toast(plain(f"Now showing version {latest.number}, by {latest.who}: {latest.change}"), duration="long")


def _log_visit(dataset: Dataset, title: str) -> None:
    subject = st.query_params.get("provider", "") if title in ("Provider", "Draw") else ""
    if title in BY_TOKEN:
        given = token_in_address(BY_TOKEN[title])
        subject = "" if behind(given, object) is None else given  # What was typed there by hand may be an id.
    if title == CASE and (found := cases_in(dataset.records, st.query_params.get("case", ""))):
        subject = found[0].number
    visit = f"{title} {subject}".strip()
    if st.session_state.get("visit") != (dataset.id, visit):
        st.session_state["visit"] = (dataset.id, visit)
        log_access(dataset.workspace, "opened", visit, dataset.name)
