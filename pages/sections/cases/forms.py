"""A form whose button saves before the page is drawn again.

What it saves with is from the run that drew it, so a case is compared with what the person really had before them.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from engine.errors import InputError
from pages.widgets import may_edit, plain
from pages.widgets.memory import digest

WIDTH = 400


@dataclass
class Form:
    name: str  # Unique on its page, and to what the form is about
    keys: dict[str, str] = field(default_factory=dict)

    @property
    def round(self) -> str:
        """It changes with each save. That empties the fields, and leaves a second click no button to reach."""
        return f"{digest(self.name)} {st.session_state.get(f'saves of {self.name}', 0)}"

    def key(self, argument: str, stored: object = None) -> str:
        """For the field that gives `save` this argument. It starts afresh when the `stored` value changes."""
        self.keys[argument] = f"field {argument} {self.round} {digest(stored)}"
        return self.keys[argument]

    def submit(self, label: str, save: Callable[..., object]) -> None:
        if refusal := st.session_state.pop(f"refusal of {self.name}", None):
            st.warning(plain(refusal))
        st.form_submit_button(label, type="primary", disabled=not may_edit(), on_click=self._save, args=[save])

    def result(self) -> Any:
        """What `save` gave, once, on the run after it."""
        return st.session_state.pop(f"result of {self.name}", None)

    def _save(self, save: Callable[..., object]) -> None:
        state = st.session_state
        try:
            state[f"result of {self.name}"] = save(**{argument: state[key] for argument, key in self.keys.items()})
        except InputError as refusal:
            state[f"refusal of {self.name}"] = str(refusal)
        else:
            state[f"saves of {self.name}"] = state.get(f"saves of {self.name}", 0) + 1


@contextmanager
def form(name: str, width: Any = "stretch") -> Iterator[Form]:
    fields = Form(name)
    with st.form(f"form {fields.round}", border=False, width=width):
        yield fields


@contextmanager
def behind_button(label: str, name: str, icon: str, quiet: bool = False) -> Iterator[Form]:
    """A form that opens from a button, and closes once it has saved."""
    kind: Any = "tertiary" if quiet else "secondary"
    key = f"button {Form(name).round}"
    button = st.popover(label, type=kind, icon=f":material/{icon}:", disabled=not may_edit(), key=key)
    with button, form(name, WIDTH) as fields:
        yield fields


def at_once(save: Callable[[], object]) -> None:
    """For the `on_click` of a button that needs no form."""
    try:
        save()
    except InputError as refusal:
        st.toast(plain(refusal), icon=":material/warning:", duration="infinite")
