"""Providers who may be on an exclusion list, beside what the list says, for a person to rule on."""

from typing import Any

import pandas as pd
import streamlit as st

from engine.data import Dataset
from engine.errors import InputError
from engine.exclusions import rulings
from pages.widgets import in_address, may_edit, plain, table
from pages.widgets.display import Columns
from pages.widgets.memory import digest, put_in_address

TO_CHECK = "To check"
CANDIDATES: Columns = {
    "ruling": "Ruling",
    "name": "Provider",
    "listed_name": "On the list as",
    "basis": "Why",
    "listed_birth_date": "Born",
    "listed_place": "Listed address",
    "listed_excluded": "Excluded on",
    "listed_list": "List",
    "provider_id": "Provider id",
}
IN_THE_CLAIMS = {"name": "Name", "place": "Address", "specialty": "Specialty", "provider_id": "Id"}
ON_THE_LIST = {
    "listed_name": "Name",
    "listed_middle_name": "Middle name",
    "listed_birth_date": "Born",
    "listed_place": "Address",
    "listed_specialty": "Specialty",
    "listed_aliases": "Also known as",
    "listed_license": "License",
    "listed_npis": "NPI",
    "listed_numbers": "Provider number",
    "listed_excluded": "Excluded on",
    "listed_reinstated": "Until",
    "listed_reason": "Reason",
}
ALWAYS_SHOWN = ("Born", "Address")


def candidate_section(dataset: Dataset, candidates: pd.DataFrame) -> None:
    standing = rulings.standing(dataset)
    pairs = list(zip(candidates.provider_id, candidates.entry, strict=True))
    candidates = candidates.assign(ruling=[standing[pair].words if pair in standing else TO_CHECK for pair in pairs])
    rows = {digest(*pair): row for pair, row in zip(pairs, candidates.to_dict("records"), strict=True)}

    st.markdown(
        "**Candidates.** Check the date of birth and address against the provider's enrollment before you confirm."
    )
    # Neither the order nor the labels depend on rulings, so the box stays on a candidate until the user moves it.
    labels = {key: f"{place}. {_label(row)}" for place, (key, row) in enumerate(rows.items(), 1)}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choice = in_address("candidate", next(iter(rows)), among=rows)
        chosen = st.selectbox("Candidate", list(rows), format_func=labels.__getitem__, **choice)
        place = list(rows).index(chosen)
        onward = [*list(rows)[place + 1 :], *list(rows)[:place]]
        following = next((key for key in onward if rows[key]["ruling"] == TO_CHECK), None)
        st.button("Next to check", disabled=not following, on_click=put_in_address, args=["candidate", [following]])

    row = rows[chosen]
    claims, listed = st.columns(2, border=True)
    claims.markdown(_facts("In the claims", row, IN_THE_CLAIMS))
    listed.markdown(_facts(f"On {row['listed_list']}, {row['listed_row']}", row, ON_THE_LIST))
    pair = row["provider_id"], row["entry"]
    _buttons(dataset, chosen, pair, standing.get(pair))
    table(candidates, "exclusion-candidates", CANDIDATES, provider="provider_id")


def _label(row: dict[Any, Any]) -> str:
    provider = row["name"] if pd.notna(row["name"]) else "Provider"
    entry = row["listed_name"] if pd.notna(row["listed_name"]) else "an entry"
    return f"{provider} ({row['provider_id']}) and {entry} on {row['listed_list']}"


def _facts(title: str, row: dict[Any, Any], labels: dict[str, str]) -> str:
    lines = [
        f"{label}: {plain(row[column]) if pd.notna(row[column]) else ':gray[not given]'}"
        for column, label in labels.items()
        if pd.notna(row[column]) or label in ALWAYS_SHOWN
    ]
    return "  \n".join([f"**{plain(title)}**", *lines])


def _buttons(dataset: Dataset, chosen: str, pair: rulings.Pair, last: rulings.StandingRuling | None) -> None:
    seen = rulings.revision(dataset, *pair)

    def record(same: bool) -> None:
        put_in_address("candidate", [chosen])
        try:
            rulings.rule(dataset, *pair, same, after=seen)
        except InputError as error:
            st.toast(plain(error), icon=":material/warning:", duration="long")

    with st.container(horizontal=True, vertical_alignment="center"):
        # A button's key names its candidate and the ruling seen, so a second or late click does nothing.
        for label, same in (("Confirm the match", True), ("Someone else", False)):
            done = not may_edit() or (last is not None and last.ruling.same == same)
            st.button(label, key=f"rule {chosen} {seen} {same}", disabled=done, on_click=record, args=[same])
        if last:
            st.markdown(f"Ruled: {plain(last.words)}")
