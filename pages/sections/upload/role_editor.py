"""Which column is which: shown with sample values, and open to correction."""

import streamlit as st

from engine.data import ROLES, Dataset, correct, preview
from engine.data.roles import AMOUNTS, AVERAGE
from pages.sections.upload import opening
from pages.widgets import plain

ALWAYS_SHOWN = ("provider_id", "beneficiary_id", "paid", "code", "specialty", "services")
OPTIONS = {
    "dates": ("Dates such as 01/02/2014", {"month-first": "Month first", "day-first": "Day first"}),
    "decimal": ("Numbers such as 1.234", {"point": "The point marks decimals", "comma": "The comma marks decimals"}),
    "amounts": (
        "An amount on every line of a claim",
        {"per-line": "Is that line's", "per-claim": "Is the claim's total"},
    ),
}
PER_ROW = 3


def show(dataset: Dataset) -> None:
    proposed = preview.proposed_roles(dataset.files[0])
    unsettled = proposed != dataset.roles
    label = "Columns: confirm these guesses" if unsettled else "Columns: see or correct which is which"
    panel = st.expander(label, expanded=unsettled, key=f"columns {dataset.version}", on_change="rerun")
    if not panel.open:
        return
    with panel:
        shown = [role for role in ROLES if role in ALWAYS_SHOWN or role in proposed or AVERAGE + role in proposed]
        grid, samples = st.container(), preview.sample_values(dataset.files[0])
        others = [role for role in ROLES if role not in shown]
        shown += st.multiselect(
            "Other things that the file has",
            others,
            format_func=lambda role: ROLES[role].label,
            key=f"more {dataset.version}",
        )
        choices: dict[str, str] = {}
        for position, role in enumerate(shown):
            if position % PER_ROW == 0:
                cells = grid.columns(PER_ROW)
            with cells[position % PER_ROW]:
                choices |= _ask(dataset, role, proposed, samples)
        for cell, option in zip(st.columns(len(OPTIONS)), OPTIONS, strict=True):
            with cell:
                choices |= _ask_option(dataset, option)
        if st.button("Use these columns", type="primary", disabled=not (choices or unsettled)):
            opening.start(lambda runner: opening.outcome_of(correct(dataset.entry, choices, runner=runner)))
        st.caption("Answers about unknown headers are remembered. A change makes a new version.")


def _ask(dataset: Dataset, role: str, proposed: dict[str, str], samples: dict[str, list[str]]) -> dict[str, str]:
    """The choice for one role, where it differs from the dataset's."""
    headers = ["", *samples]
    guess = proposed.get(role) or proposed.get(AVERAGE + role)
    header = st.selectbox(
        ROLES[role].label,
        headers,
        index=headers.index(guess or ""),
        format_func=lambda header: f"{header} ({', '.join(samples[header]) or 'empty'})" if header else "(none)",
        key=f"role {role} {dataset.version}",
    )
    name = role
    if header and role in AMOUNTS:
        kinds = {role: "The row's total", AVERAGE + role: "An average per service"}
        name = st.radio(
            f"Is {plain(header)} a total or an average?",
            list(kinds),
            index=int(AVERAGE + role in proposed),
            format_func=kinds.__getitem__,
            horizontal=True,
            label_visibility="collapsed",
            key=f"kind {role} {dataset.version}",
        )
    now = AVERAGE + role if AVERAGE + role in dataset.roles else role
    unchanged = (name, header) == (now, dataset.roles.get(role, "")) and (header or role not in proposed)
    return {} if unchanged else {name: header}


def _ask_option(dataset: Dataset, option: str) -> dict[str, str]:
    label, answers = OPTIONS[option]
    answers = {"": "Tell from the file"} | answers
    now = dataset.choices.get(option, "")
    answer = st.selectbox(
        label, list(answers), list(answers).index(now), answers.__getitem__, key=f"option {option} {dataset.version}"
    )
    return {} if answer == now else {option: answer}
