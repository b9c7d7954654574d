"""Checking another party's sample. Nothing is recorded."""

from pathlib import Path

import pandas as pd
import streamlit as st

from engine.casework import their_files
from engine.sampling.generator import GENERATORS, read_seed
from engine.sampling.ratstats import differences_in
from engine.sampling.recheck import Claimed, Recheck, recheck
from engine.sampling.redraw import TheirDraw
from pages.sections.appraise.results import of_kind
from pages.sections.draw.programme import chosen_programme
from pages.widgets import heading, notes, table, workspace
from pages.widgets.display import Columns
from pages.widgets.uploads import uploaded_path

FIGURES = {"demand": "Figure", "estimate": "Point estimate", "standard_error": "Standard error"}


def their_sample() -> None:
    top = st.container()
    left, right = st.columns(2)
    universe = left.file_uploader("Their universe", help="A row for each unit: its id, payment and any stratum.")
    results = right.file_uploader("Their results", help="A row for each sampled unit: its id and its overpayment.")
    if not (universe and results):
        with top:
            heading(
                "Open their universe and their results.",
                "You will see every mismatch, whether their draw repeats, and their figure beside ours.",
            )
        return
    with uploaded_path(workspace(), universe) as first, uploaded_path(workspace(), results) as second:
        headers = their_files.headers_of(first), their_files.headers_of(second)
        with st.expander("Their columns, seeds and rules"):
            in_universe = _columns(first, headers[0], ("id", "stratum", "paid"), "Universe")
            in_results = _columns(second, headers[1], tuple(their_files.HEADERS), "Results")
            claimed = _claimed(headers[0])
        units = their_files.read_universe(first, in_universe)
        found = recheck(units, their_files.read_results(second, in_results, units), claimed)
    with top:
        heading(found.sentence, "Ours is the recommended limit, once any problem in the files is mended.")
    _show(found)


def _columns(path: Path, headers: list[str], roles: tuple[str, ...], name: str) -> dict[str, str]:
    guessed, chosen = their_files.guessed_columns(headers), {}
    with st.container(horizontal=True):
        for role in roles:
            options = [None, *headers]
            index, key = options.index(guessed.get(role)), f"{name} {role} {path.name} {headers}"
            chosen[role] = st.selectbox(f"{name}: {role}", options, index, lambda each: each or "None", key=key)
    return {role: header for role, header in chosen.items() if header}


def _claimed(headers: list[str]) -> Claimed:
    with st.container(horizontal=True):
        typed = st.text_input("Their seeds", help="One, or one for each stratum in order, with spaces between.")
        order = st.multiselect(
            "Their frame was sorted by",
            [name for header in headers for name in (header, f"-{header}")],
            format_func=lambda name: name if name in headers else f"{name[1:]}, descending",
            placeholder="The file's own order",
            select_all=False,
        )
        generator = st.selectbox("Their generator", GENERATORS, format_func=str.upper, width=140)
        stated = st.number_input("The figure they state, $", value=None, format="%.2f", width=180)
    programme = chosen_programme("their programme", "Their rules", Claimed.programme)
    data_file = st.file_uploader("The data file that they gave RAT-STATS, if you have it")
    seeds = tuple(read_seed(text.strip(",;")) for text in typed.split())
    draw = TheirDraw(seeds, tuple(order), generator) if seeds else None
    return Claimed(programme, stated, draw, differences_in(data_file.getvalue()) if data_file else None)


def _show(found: Recheck) -> None:
    sides = {"Theirs, on the results as sent": found.theirs, "Ours": found.ours.projection}
    figures = pd.DataFrame({"side": side, **projection.summary()} for side, projection in sides.items())
    columns: Columns = {
        "side": "Whose",
        **of_kind("cents", FIGURES),
        **of_kind("count", {"sample_size": "Sample", "universe_size": "Universe"}),
    }
    table(figures[list(columns)], "figures", columns)
    notes(found.notes)
    if found.problems:
        table(found.table, "problems", {"id": "Id", "meaning": ("Problem", "long"), "detail": ("Where", "long")})
