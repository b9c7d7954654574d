"""Who is here, and which dataset they have open."""

import os
import secrets
from contextlib import suppress
from typing import NoReturn

import streamlit as st

from engine.core.access_log import log_access
from engine.data import Dataset, load_dataset
from engine.errors import InputError
from engine.workspace import Workspace
from pages.server import policy
from pages.server.guard import VISITOR_COOKIE
from pages.widgets.text import plain

DEMO_PREFIX = "demo-"
LAST_OPENED = "last_opened"


def is_public() -> bool:
    """Whether this is the public demo, which takes no uploads and shows no stored dataset."""
    return policy.mode() == "demo"


def workspace() -> Workspace:
    """The workspace as this person may see it. A dataset's own records are in `dataset.workspace`."""
    if is_public():
        visitor = st.session_state.setdefault("visitor", secrets.token_hex(16))
        return Workspace.open(actor="Visitor").demo(str(st.context.cookies.get(VISITOR_COOKIE, visitor)))
    if policy.mode() == "laptop":
        return Workspace.open()
    if not (st.user.get("is_logged_in") and policy.is_allowed(st.user.to_dict())):
        raise InputError("Your sign-in has ended. Reload the page to sign in again.")
    name, email = st.user.get("name"), st.user["email"]
    return Workspace.open(actor=f"{name} ({email})" if name else str(email))


def current_dataset() -> Dataset | None:
    return st.session_state.get("dataset_in_use")


def use_dataset(dataset: Dataset | None) -> None:
    """Make a dataset the one that every page shows, now and on this person's next visit."""
    st.session_state["dataset_in_use"] = dataset
    st.query_params.pop("dataset", None)
    here = workspace()
    here.records.append(LAST_OPENED, here.actor, {"link": _link(dataset) if dataset else ""})


def open_provider(provider_id: str) -> NoReturn:
    """Go to a provider's page, at an address that a colleague can open."""
    dataset = current_dataset()
    link = {"dataset": _link(dataset)} if dataset else {}
    st.switch_page("pages/provider.py", query_params={**link, "provider": provider_id})


def open_first_page(dataset: Dataset | None = None) -> NoReturn:
    """Claims open on their leads, links alone on their clusters, and any other table on its strata."""
    dataset = dataset or current_dataset()
    if dataset is None:
        st.switch_page("pages/upload.py")
    if dataset.has("provider_id", "paid"):
        st.switch_page("pages/leads.py")
    st.switch_page("pages/coclusters.py" if dataset.has("provider_id", "beneficiary_id") else "pages/strata.py")


def begin(title: str) -> None:
    """Before every page: find the dataset in use, name it, and log the visit."""
    here = workspace()
    dataset = None
    if link := st.query_params.get("dataset"):
        dataset = _follow(here, link)
    else:
        with suppress(InputError):
            dataset = _load(here, _link_in_use(here))
    st.session_state["dataset_in_use"] = dataset
    if title == "ClaimScope":
        return
    st.title(title, anchor=False)
    with st.sidebar:
        if dataset:
            kind = "Fictional data" if dataset.workspace.is_demo else "Dataset"
            st.caption(f"{kind}: **{plain(dataset.name)}**")
        if policy.mode() == "team":
            st.caption(f"Signed in as {plain(here.actor)}")
            st.button("Sign out", on_click=st.logout)
    visit = f"{title} {st.query_params.get('provider', '')}".strip()
    if dataset and st.session_state.get("visit") != (dataset.id, visit):
        st.session_state["visit"] = (dataset.id, visit)
        log_access(dataset.workspace, "opened", visit, dataset.name)


def _link(dataset: Dataset) -> str:
    return f"{DEMO_PREFIX}{dataset.link}" if dataset.workspace.is_demo else dataset.link


def _link_in_use(here: Workspace) -> str:
    if "dataset_in_use" in st.session_state:
        dataset = current_dataset()
        return _link(dataset) if dataset else ""
    last = here.records.get(LAST_OPENED, here.actor)
    return os.environ.get("CLAIMSCOPE_DATASET") or (last.body["link"] if last else "")


def _follow(here: Workspace, link: str) -> Dataset:
    """A link that cannot open stops the page, which would otherwise show another dataset in its place."""
    try:
        return _load(here, link)
    except InputError as refusal:
        st.warning(plain(f"This link cannot be opened. {refusal}"))
        st.page_link("pages/upload.py", label="Open other data, or try the demo", icon=":material/upload:")
        st.stop()


def _load(here: Workspace, link: str) -> Dataset:
    """Read afresh on every run, since someone else may have deleted it."""
    return load_dataset(here.demo() if link.startswith(DEMO_PREFIX) else here, link.removeprefix(DEMO_PREFIX))
