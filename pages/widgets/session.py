"""Who is here, and which dataset they have open."""

import secrets
from dataclasses import dataclass
from datetime import date, timedelta
from typing import NoReturn, TypeVar

import streamlit as st

from engine.core.permissions import Role
from engine.core.records import LAST_OPENED
from engine.core.tokens import token_for, value_behind
from engine.data import Dataset
from engine.data.catalog import Entry
from engine.errors import InputError
from engine.workspace import Workspace
from pages.server import policy
from pages.server.guard import VISITOR_COOKIE

Shape = TypeVar("Shape")

DEMO_PREFIX = "demo-"
ALL_WEEKS = "all"
LINK = "dataset"  # Its name in the address
IN_USE, SWITCHING, ARRIVALS = "in use", "switching to", "pages arrived at"  # Keys of the session


@dataclass(frozen=True)
class InUse:
    """The dataset that a tab is on. It has an entry even where it has no lines, and then `problem` says why."""

    link: str = ""
    entry: Entry | None = None
    dataset: Dataset | None = None
    problem: str = ""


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
    user = st.user.to_dict()
    if not (user.get("is_logged_in") and (role := policy.role_of(user))):
        raise InputError("Your sign-in has ended. Reload the page to sign in again.")
    return Workspace.open(actor=policy.name_of(user), role=role)


def may_edit() -> bool:
    """Whether this person may change the casework in view: for `disabled=not may_edit()`. The engine enforces it."""
    entry = current_entry()
    return (entry.workspace if entry else workspace()).role >= Role.AUDITOR


def in_use() -> InUse:
    return st.session_state.get(IN_USE, InUse())


def current_dataset() -> Dataset | None:
    return in_use().dataset


def current_entry() -> Entry | None:
    """The dataset in use as the catalog has it, also where it has no files or cannot be built."""
    return in_use().entry


def use_dataset(chosen: Dataset | Entry | None) -> None:
    """Make a dataset the one that this tab shows from its next run on, and that this person's next visit opens."""
    link = link_to(chosen) if chosen else ""
    st.session_state[SWITCHING] = link
    here = workspace()
    here.records.append(LAST_OPENED, here.actor, {"link": link})


def link_to(chosen: Dataset | Entry) -> str:
    link = chosen.link if isinstance(chosen, Dataset) else chosen.id
    return f"{DEMO_PREFIX}{link}" if chosen.workspace.is_demo else link


def token(value: object) -> str:
    """What stands in an address for a value that must not."""
    entry = current_entry()
    assert entry
    return token_for(entry, value)


def behind(given: str, shape: type[Shape]) -> Shape | None:
    entry = current_entry()
    return value_behind(entry, given, shape) if entry else None


def open_page(name: str, **view: str) -> NoReturn:
    """Go to a page, such as `open_page("draw", provider=...)`, so that Back returns to this one as it is now.

    Streamlit writes the new parameters into this page's place in the history, so this page's own must be among them.
    An empty value keeps one from going along.
    """
    shown = {key: st.query_params.get_all(key) for key in st.query_params if key != LINK}
    st.switch_page(f"pages/{name}.py", query_params={key: value for key, value in {**shown, **view}.items() if value})


def open_provider(provider_id: str) -> NoReturn:
    """Go to a provider's page, at an address that a colleague can open."""
    open_page("provider", provider=provider_id)


def open_patient(patient_id: str, day: date | None = None) -> NoReturn:
    """Go to a patient's page, and there to the week of `day`. The address holds neither."""
    week = f"{day - timedelta(day.weekday()):%Y-%m-%d}" if day else ALL_WEEKS
    open_page("patient", patient=token(patient_id), week=token([week]))


def open_first_page(dataset: Dataset | None = None) -> NoReturn:
    """Claims open on their leads, links alone on their clusters, and any other table on its strata."""
    dataset = dataset or current_dataset()
    if dataset is None:
        st.switch_page("pages/upload.py")
    if dataset.has("provider_id", "paid"):
        st.switch_page("pages/leads.py")
    st.switch_page("pages/coclusters.py" if dataset.has("provider_id", "beneficiary_id") else "pages/strata.py")
