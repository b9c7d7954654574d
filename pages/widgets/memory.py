"""What a page remembers. A view is kept in the address, and a setting with the dataset, for each person.

    state = st.selectbox("State", states, None, **in_address("state", None, among=states))
    size = st.number_input("Size", 1, 500, **with_dataset("sample size", 100, between=(1, 500)))

Both give a widget its key, its callback and its value. `among` lists the options and `between` bounds a number or a
date; a list as `default` makes a choice of several. What was remembered and no longer fits gives way to `default`.
A form's widgets take no callback, so its whole result is kept with `remember` and read with `recall`.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec
import streamlit as st

from engine.core.choices import load_choice, save_choice
from pages.widgets.session import current_entry

Shape = TypeVar("Shape")
Bounds = tuple[Any, Any]


@dataclass(frozen=True)
class Choice:
    """One widget's possible values, to and from the text in which they are kept."""

    default: Any
    among: Iterable[Any] | None = None
    between: Bounds | None = None

    def texts(self, value: Any) -> list[str]:
        """Nothing for the default, and one empty text for a widget that was cleared."""
        if value == self.default:
            return []
        values = value if isinstance(value, list) else [value]
        return [str(each) for each in values if each is not None] or [""]

    def value(self, texts: list[str]) -> Any:
        fitting = [value for text in dict.fromkeys(texts) for value in self._read(text)]
        if isinstance(self.default, list):
            return fitting if fitting or texts == [""] else self.default
        return fitting[-1] if fitting else self.default

    def _read(self, text: str) -> list[Any]:
        """The one value that `text` stands for, or none."""
        if self.among is not None:
            return [option for option in self.among if str(option) == text][:1]
        with suppress(msgspec.ValidationError):
            value = msgspec.convert(text, type(self.between[0] if self.between else self.default), strict=False)
            if not self.between or self.between[0] <= value <= self.between[1]:
                return [value]
        return []


def in_address(
    name: str, default: Any, among: Iterable[Any] | None = None, between: Bounds | None = None
) -> dict[str, Any]:
    """Arguments for a widget that follows `?name=`, so that Back and a colleague's link show the same view.

    An address is kept in histories and mail: never use this for a patient's id, a claim's number or a note.
    """
    choice, key, last = Choice(default, among, between), _key(name), _key(f"{name}, last in the address")

    def write(value: Any) -> None:
        st.session_state[last] = choice.texts(value)
        if texts := choice.texts(value):
            st.query_params[name] = texts
        else:
            st.query_params.pop(name, None)

    # The sidebar's links carry no view, so a page that is come back to shows the one that it was left with.
    if key not in st.session_state and name not in st.query_params:
        write(from_address(name, default, among, between))
    st.session_state[last] = st.query_params.get_all(name)
    _show(key, choice.value(st.session_state[last]))
    return {"key": key, "on_change": lambda: write(st.session_state[key])}


def from_address(name: str, default: Any, among: Iterable[Any] | None = None, between: Bounds | None = None) -> Any:
    """What `in_address` would show, for a page that builds on another's view and has no widget for it."""
    texts = st.query_params.get_all(name) or st.session_state.get(_key(f"{name}, last in the address"), [])
    return Choice(default, among, between).value(texts)


def with_dataset(
    name: str, default: Any, among: Iterable[Any] | None = None, between: Bounds | None = None
) -> dict[str, Any]:
    """Arguments for a widget whose value outlasts a reload, a restart and a new version of the dataset."""
    choice, key = Choice(default, among, between), _key(name)
    _show(key, choice.value(recall(name, list[str]) or []))
    return {"key": key, "on_change": lambda: remember(name, choice.texts(st.session_state[key]))}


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


def _key(name: str) -> str:
    entry = current_entry()
    return f"{name} {entry.id if entry else ''}"


def _show(key: str, value: Any) -> None:
    """Setting a widget again to the value that it has would wipe out what is being typed in it."""
    if key not in st.session_state or st.session_state[key] != value:
        st.session_state[key] = value
