"""Choosing a programme's rules, reading them and changing them."""

from typing import Any

import streamlit as st

from engine.sampling.programmes import FIGURES, OURS, PRESETS, UNDERPAYMENTS, Programme
from pages.widgets import plain, with_dataset

CONFIDENCES = (0.8, 0.9, 0.95, 0.975, 0.99)
SECOND_HAND = "The presets are second-hand summaries. Check them against your programme's own text."


def chosen_programme(name: str, label: str = "Programme", usual: Programme = OURS) -> Programme:
    """Remembered under `name` with the dataset, for all its audits."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        remembered = with_dataset(name, usual.name, among=PRESETS)
        chosen = st.selectbox(
            label, PRESETS, format_func=lambda each: PRESETS[each].label, help=SECOND_HAND, width=300, **remembered
        )
        with st.popover("Change its rules"):
            programme = _changed(PRESETS[chosen], f"{name} {chosen}")
    st.caption(plain(programme.rules))
    return programme


def _changed(preset: Programme, scope: str) -> Programme:
    def kept(rule: str, **allowed: Any) -> dict[str, Any]:
        return with_dataset(f"{scope} {rule}", getattr(preset, rule), **allowed)

    figure = st.selectbox(
        "Figure demanded", FIGURES, format_func=lambda each: FIGURES[each].capitalize(), **kept("figure", among=FIGURES)
    )
    confidence = st.selectbox(
        "One-sided confidence", CONFIDENCES, format_func="{:.1%}".format, **kept("confidence", among=CONFIDENCES)
    )
    underpayments = st.selectbox(
        "Netting", UNDERPAYMENTS, format_func=UNDERPAYMENTS.__getitem__, **kept("underpayments", among=UNDERPAYMENTS)
    )
    fewest = st.number_input("Smallest sample allowed", 0, 10_000, **kept("fewest", between=(0, 10_000)))
    unpaid = st.checkbox("Unpaid claims belong in the universe", **kept("unpaid"))
    return preset.changed(
        {"figure": figure, "confidence": confidence, "underpayments": underpayments, "fewest": fewest, "unpaid": unpaid}
    )
