"""What a page remembers. A view is kept in the address, and a setting with the dataset, for each person.

    state = st.selectbox("State", states, None, **in_address("state", None, among=states))
    size = st.number_input("Size", 1, 500, **with_dataset("sample size", 100, between=(1, 500)))

Both give a widget its key, its callback and its value. `among` lists the options and `between` bounds a number or a
date; a list as `default` makes a choice of several. What was remembered and no longer fits gives way to `default`.
A form's widgets take no callback, so its whole result is kept with `remember` and read with `recall`.
Tabs and expanders come ready-made, as `display.tabs` and `display.section`.
"""

import hashlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
import streamlit as st

from engine.core.choices import load_choice, save_choice
from engine.core.tokens import is_token
from pages.widgets.session import ARRIVALS, behind, current_entry, token

Shape = TypeVar("Shape")
Bounds = tuple[Any, Any]

OUTGROWN = "Your last settings name something that this version of the data lacks, so they are not in use."


@dataclass(frozen=True)
class Choice:
    """One widget's possible values, read from the text in which they are kept."""

    default: Any
    among: Iterable[Any] | None = None
    between: Bounds | None = None

    def value(self, texts: list[str]) -> Any:
        fitting = [value for text in dict.fromkeys(texts) for value in self._read(text)]
        if isinstance(self.default, list):
            return fitting if fitting or texts == [""] else self.default
        return fitting[-1] if fitting else self.default

    def _read(self, text: str) -> list[Any]:
        """The one value that `text` stands for, or none."""
        if self.among is not None:
            return [option for option in self.among if str(option) == text][:1]
        example = self.between[0] if self.between else self.default
        if example is None:
            return [text] if text else []
        with suppress(msgspec.ValidationError):
            value = msgspec.convert(text, type(example), strict=False)
            if not self.between or self.between[0] <= value <= self.between[1]:
                return [value]
        return []


def in_address(
    name: str, default: Any, among: Iterable[Any] | None = None, between: Bounds | None = None, opaque: bool = False
) -> dict[str, Any]:
    """Arguments for a widget that follows `?name=`, so that Back and a colleague's link show the same view.

    An address is kept in histories and mail, so what may hold a patient's id or a claim's number must be `opaque`.
    """
    key, last = _key(name), _last(name)

    def write(value: Any) -> None:
        texts = [] if value == default else _texts(value)
        st.session_state[last] = [token(texts)] if opaque and texts else texts
        put_in_address(name, st.session_state[last])

    # The sidebar's links carry no view, so a page that is come back to shows the one that it was left with.
    if _just_arrived(key) and name not in st.query_params:
        write(from_address(name, default, among, between, opaque))
    st.session_state[last] = st.query_params.get_all(name)
    return _showing(key, from_address(name, default, among, between, opaque), lambda: write(st.session_state[key]))


def from_address(
    name: str, default: Any, among: Iterable[Any] | None = None, between: Bounds | None = None, opaque: bool = False
) -> Any:
    """What `in_address` would show, for a page that builds on another's view and has no widget for it."""
    texts = st.query_params.get_all(name) or st.session_state.get(_last(name), [])
    if opaque and texts and is_token(texts[-1]):  # A link written by hand holds the text itself.
        texts = behind(texts[-1], list[str]) or []
    return Choice(default, among, between).value(texts)


def token_in_address(name: str) -> str:
    """For a page whose whole subject is one token. Coming back to the page brings back the last."""
    if _just_arrived(_key(name)) and name not in st.query_params:
        put_in_address(name, st.session_state.get(_last(name), []))
    st.session_state[_last(name)] = st.query_params.get_all(name)
    return st.query_params.get(name, "")


def put_in_address(name: str, texts: list[str]) -> None:
    if texts:
        st.query_params[name] = texts
    else:
        st.query_params.pop(name, None)


def with_dataset(
    name: str, default: Any, among: Iterable[Any] | None = None, between: Bounds | None = None, linked: bool = False
) -> dict[str, Any]:
    """Arguments for a widget whose value outlasts a reload, a restart and a new version of the dataset.

    One that is `linked` is in the address too, and a link that names it changes what is remembered.
    """
    choice, key = Choice(default, among, between), _key(name)

    def write() -> None:
        texts = _texts(st.session_state[key])
        remember(name, texts)
        if linked:
            put_in_address(name, texts)

    if linked and name in st.query_params and st.query_params.get_all(name) != recall(name, list[str]):
        remember(name, st.query_params.get_all(name))
    return _showing(key, choice.value(recall(name, list[str]) or []), write)


def remember(name: str, value: object) -> None:
    """Keep a dataclass, or any value that JSON can hold, with the dataset in use. None forgets it."""
    st.session_state[_key(f"{name}, remembered")] = value
    if entry := current_entry():
        save_choice(entry, name, value)


def recall(name: str, shape: type[Shape]) -> Shape | None:
    """What was remembered, or None. It is read once, so a tab keeps what it shows whatever another tab chooses."""
    key, entry = _key(f"{name}, remembered"), current_entry()
    if key not in st.session_state:
        st.session_state[key] = load_choice(entry, name, shape) if entry else None
    return st.session_state[key]


def digest(*values: object) -> str:
    """A short name for these values that is the same after a restart, as `hash` is not."""
    return hashlib.sha256(repr(values).encode()).hexdigest()[:16]


def _texts(value: Any) -> list[str]:
    """A widget that was cleared gives one empty text."""
    values = value if isinstance(value, list) else [value]
    return [str(each) for each in values if each is not None] or [""]


def _key(name: str) -> str:
    entry = current_entry()
    return f"{name} {entry.id if entry else ''}"


def _last(name: str) -> str:
    return _key(f"{name}, last in the address")


def _just_arrived(key: str) -> bool:
    """Whether this is the widget's first drawing since the tab came to this page."""
    arrival, drawn_at = st.session_state.get(ARRIVALS, 0), f"{key}, drawn at"
    first = st.session_state.get(drawn_at) != arrival
    st.session_state[drawn_at] = arrival
    return first


def _showing(key: str, value: Any, on_change: Callable[[], None]) -> dict[str, Any]:
    # Setting a widget again to the value that it has would wipe out what is being typed in it.
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
    # Without `persist_state` the value is sent once, and is lost if the next run overtakes a slow browser.
    return {"key": key, "on_change": on_change, "persist_state": "session"}
