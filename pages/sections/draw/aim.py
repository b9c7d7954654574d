"""What the sample is for: a size, a precision, a share, discovery, or sizes of one's own."""

import streamlit as st

from engine.sampling.design import Design
from engine.sampling.sizing import Sizing, cv_for, size_list
from pages.sections.draw import fields

SIZE, PRECISION, SHARE, DISCOVERY, OWN = "Size", "Precision", "Share or rate", "Discovery", "Own sizes"
CONFIDENCES = (0.8, 0.9, 0.95, 0.99)
AIMS = (
    f"**{PRECISION}** is a margin on a total, as a share of that total. **{SHARE}** is a margin in points on how "
    f"many units are wrong, or say yes. **{DISCOVERY}** is the fewest that would show an error, if there are many."
)


def chosen_aim(design: Design | None, scope: str, providers_first: bool = False) -> tuple[Sizing, float]:
    """An audit usually starts from what reviewers can manage, and a survey from the precision it was designed for."""
    aims = [SIZE, PRECISION, OWN] if providers_first else [SIZE, PRECISION, SHARE, DISCOVERY, OWN]
    aim = fields.option("Start from", scope, PRECISION if design else SIZE, aims, width=140, help=AIMS)
    amounts = st.container(horizontal=True, width="content")
    usual = 0.95 if design else 0.9
    confidence = fields.option("Confidence", scope, usual, CONFIDENCES, format_func="{:.0%}".format, width=95)
    with amounts:
        if aim == SIZE:
            label, size = ("Providers", 30) if providers_first else ("Sample size", 100)
            return Sizing(fields.number(label, scope, size, (1, 10**9), step=10, width=130), or_all=True), confidence
        if aim == OWN:
            typed = fields.text("For each stratum", scope, "", placeholder="30, 30, all", width=180)
            # Until they are typed, the usual sample shows what the strata are.
            return Sizing(sizes=size_list(typed)) if typed.strip() else Sizing(100, or_all=True), confidence
        if aim == SHARE:
            points = _percent("Margin, ± points", scope, 5.0, 0.1, 49.0)
            share = _percent("Expected, %", scope, 50.0, 0.1, 99.9)
            return Sizing(points=points, share=share, confidence=confidence), confidence
        if aim == DISCOVERY:
            rate = _percent("Tolerable rate, %", scope, 5.0, 0.1, 99.0)
            return Sizing(discovery=rate, confidence=confidence), confidence
        margin = min(100 * design.margin, 100.0) if design and design.cv else 5.0 if design else 20.0
        cv = cv_for(_percent("Margin, ±%", scope, margin, 0.001, 100.0), confidence)
        return Sizing(cv=cv, confidence=confidence, for_margin=True), confidence


def _percent(label: str, scope: str, default: float, least: float, most: float) -> float:
    return fields.number(label, scope, default, (least, most), step=0.5, format="%.1f", width=130) / 100
