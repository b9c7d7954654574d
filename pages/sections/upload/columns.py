"""What one file is and which column is which: shown with sample values, and open to correction."""

from collections.abc import Callable
from dataclasses import dataclass

import streamlit as st

from engine.core.words import listing, plural
from engine.data import ROLES, correct, preview, roles
from engine.data.catalog import Entry
from engine.data.input import Input
from engine.data.preview import Preview
from engine.data.roles import AMOUNTS, ATTRIBUTES, AVERAGE, JOINED_ON, KIND
from pages.sections.upload import status
from pages.widgets import notes, plain

KINDS = {
    roles.CLAIMS: "Claims or other rows",
    roles.HEADERS: "Claim headers",
    roles.PROVIDER_TABLE: "Table about providers",
    roles.PATIENTS: "Table about patients",
}
ALWAYS_SHOWN = ("provider_id", "beneficiary_id", "paid", "code", "service_date", "services")
OPTIONS = {
    "dates": ("Dates such as 01/02/2014", {"month-first": "Month first", "day-first": "Day first"}),
    "decimal": ("Numbers such as 1.234", {"point": "The point marks decimals", "comma": "The comma marks decimals"}),
    "amounts": (
        "An amount on every line of a claim",
        {"per-line": "Is that line's", "per-claim": "Is the claim's total"},
    ),
}
PER_ROW = 3


def edit(entry: Entry, file: Preview, alike: int, place: str, asked: str = "") -> None:
    """With a role or an option that is `asked` for, just that is shown until the user wants more."""
    if not file.read:
        return
    key = f"{place} {entry.id} {entry.revision} {file.kept.digest}"
    editor = Editor(file.read, file.guesses, preview.sample_values(file.read), key, asked)
    choices = editor.choices()
    is_shared = KIND not in choices or file.is_waiting  # A file that is called a roster is so by itself.
    also = f"Also for {plural(alike, 'other file')} with these headers"
    every = alike > 0 and st.checkbox(also, is_shared, key=f"alike {is_shared} {key}")
    if st.button("Use these columns", type="primary", key=f"use {key}", disabled=status.is_busy() or not choices):
        digest = file.kept.digest
        status.start("Reading the values", lambda runner: correct(entry, choices, digest, runner, alike=every))


@dataclass(frozen=True)
class Editor:
    """Each box gives its choice where that differs from how the file is read now."""

    file: Input
    guesses: dict[str, str]
    samples: dict[str, list[str]]
    key: str
    asked: str

    def choices(self) -> dict[str, str]:
        first, second, third = st.columns(PER_ROW, vertical_alignment="bottom")
        kind = first.selectbox(
            f"What {plain(self.file.kept.name)} is",
            KINDS,
            list(KINDS).index(self.file.kind),
            KINDS.__getitem__,
            key=f"kind {self.key}",
        )
        choices = {KIND: kind} if kind != self.file.kind or self.asked == KIND else {}
        joined_on = JOINED_ON.get(kind)
        asked = joined_on if joined_on and self.asked in JOINED_ON.values() else self.asked.removeprefix(AVERAGE)
        with second:
            if asked in OPTIONS:
                choices |= self._option(asked)
            elif asked in ROLES:
                choices |= self._role(asked, is_asked=True)
        wants_all = third.toggle("Show more roles and options", key=f"all {self.key}")
        if asked and not wants_all:
            return choices

        possible = [role for role in ([joined_on, *ATTRIBUTES[joined_on]] if joined_on else ROLES) if role != asked]
        usual = [joined_on] if joined_on else ALWAYS_SHOWN
        filled = {role.removeprefix(AVERAGE) for role in (*usual, *self.file.roles.columns, *self.guesses)}
        shown, grid = [role for role in possible if role in filled], st.container()
        if wants_all:
            shown += self._more_roles([role for role in possible if role not in filled])
            options = [option for option in OPTIONS if option != asked and not (joined_on and option == "amounts")]
            choices |= _in_rows(options, self._option)
        with grid:
            choices |= _in_rows(shown, self._role)
        if unused := [header for header in self.file.unused if header not in choices.values()]:
            notes([f"Kept with no role: {listing(unused)}."])
        return choices

    def _more_roles(self, others: list[str]) -> list[str]:
        label = "Other things that the file has"
        return st.multiselect(
            label, others, format_func=lambda role: ROLES[role].label, key=f"more {self.key}", select_all=False
        )

    def _role(self, role: str, is_asked: bool = False) -> dict[str, str]:
        now = self.file.roles.named()
        proposed = now | self.guesses
        guess = proposed.get(role) or proposed.get(AVERAGE + role) or ""
        headers = ["", *self.samples]
        header = st.selectbox(
            ROLES[role].label,
            headers,
            None if is_asked and not guess else headers.index(guess),
            lambda header: f"{header} ({', '.join(self.samples[header]) or 'empty'})" if header else "(none)",
            placeholder="Choose its column",
            key=f"role {role} {self.key}",
        )
        if header is None:
            return {}
        name = self._total_or_average(role, AVERAGE + role in proposed) if header and role in AMOUNTS else role
        was = (AVERAGE + role if AVERAGE + role in now else role, now.get(role, ""))
        return {} if (name, header) == was and header == guess and not is_asked else {name: header}

    def _total_or_average(self, role: str, is_average: bool) -> str:
        names = {role: "The row's total", AVERAGE + role: "An average per service"}
        return st.radio(
            f"{ROLES[role].label}: a total or an average?",
            list(names),
            int(is_average),
            names.__getitem__,
            horizontal=True,
            label_visibility="collapsed",
            key=f"average {role} {self.key}",
        )

    def _option(self, option: str) -> dict[str, str]:
        label, answers = OPTIONS[option]
        answers = {"": "Choose one" if option == self.asked else "Tell from the file"} | answers
        now = self.file.choices.get(option, "")
        answer = st.selectbox(label, answers, list(answers).index(now), answers.__getitem__, key=f"{option} {self.key}")
        return {} if answer == now else {option: answer}


def _in_rows(names: list[str], box: Callable[[str], dict[str, str]]) -> dict[str, str]:
    """A box for each name, in rows, and all that was chosen in them."""
    choices: dict[str, str] = {}
    for position, name in enumerate(names):
        if position % PER_ROW == 0:
            cells = st.columns(PER_ROW)
        with cells[position % PER_ROW]:
            choices |= box(name)
    return choices
