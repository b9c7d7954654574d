"""Findings in words that can be read aloud. A `row` is one of a result's comparisons, with its cell and provider."""

import math
from typing import Any

import pandas as pd

from engine.core.words import about_dollars, count, dollars, number, plural
from engine.outliers.billing import ALL
from engine.outliers.peers import CIRCLES
from engine.outliers.tuning import MEASURES

NOTHING_UNUSUAL = "Nothing unusual against peers."
NOT_COMPARED = "Not compared: too few peers bill the same codes, or nothing was paid."
PLACES = {
    "O": "in an office",
    "F": "in a facility",
    "11": "in an office",
    "12": "in patients' homes",
    "21": "in hospital",
    "22": "in a hospital clinic",
    "23": "in an emergency room",
    "31": "in a skilled nursing facility",
    "32": "in a nursing home",
    "81": "in a laboratory",
}
INNOCENT = {
    "volume": "Sicker patients, a subspecialty, or colleagues who bill under this provider's number.",
    "price": "A costly area, a bonus or contract rate, or a modifier or setting that the file does not show.",
    "levels": "More complex patients, or a referral practice. The records must support each level.",
    "add-on": "Harder cases sent by others. The records must support each added unit.",
    "timed": "Fewer but longer sessions, or assistants who bill under this provider's number.",
    "per_patient": "Sicker patients, costly equipment in the office, or a subspecialty.",
    "total": "A larger or full-time practice, or more patients with this insurer.",
}
BILLED = {
    "volume": "Billed {figure} {per}",
    "price": "Was paid {figure} per service",
    "levels": "Billed {subject} at levels worth {figure} a {unit}",
    "add-on": "Billed {figure} {per} for {subject}",
    "timed": "Billed {figure} {per} of {subject}",
    "per_patient": "Was paid {figure} per patient, for {patients}",
    "total": "Was paid {figure} in all",
}
# Whoever orders or prescribes neither bills nor is paid.
ORDERED = {
    "volume": "Ordered {figure} {per}",
    "price": "Ordered at a cost of {figure} per service",
    "levels": "Ordered {subject} at levels worth {figure} a {unit}",
    "add-on": "Ordered {figure} {per} for {subject}",
    "timed": "Ordered {figure} {per} of {subject}",
    "per_patient": "Ordered {figure} per patient, for {patients}",
    "total": "Ordered {figure} in all",
}
OPENINGS = {"paid": BILLED, "ordered": ORDERED}
_EXACT_BELOW = 1e6  # Comparisons are stored to seven digits, so a larger sum's last dollar would be wrong.
_SAME = 0.005  # Figures this close, as a share, differ by less than a sentence rounds them.


def reason(provider: Any, quoted: Any) -> str:
    """A provider's quoted comparison, then the dollars on all of that measure's."""
    low, high = about_dollars(provider.excess_low), about_dollars(provider.excess_high)
    likely = f" (likely {low} to {high})" if low != high else ""
    if provider.above == 1:
        return f"{comparison(quoted)} That is about {about_dollars(provider.excess_paid)} above peers{likely}."
    others = plural(provider.above - 1, "other total" if pd.isna(quoted.code) else "other code total")
    return f"{sentence(quoted)} With {others}, it is about {about_dollars(provider.excess_paid)}{likely}."


def headline(row: Any) -> str:
    own, usual = figure(row, row.observed), figure(row, row.expected)
    what = "" if pd.isna(row.code) else f" for {subject(row)}"
    when = "" if pd.isna(row.year) else f" in {row.year:.0f}"
    return f"{per(row).capitalize()}{what}{when}: {own}, where peers suggest {usual}."


def sentence(row: Any) -> str:
    return f"{comparison(row)} That is about {about_dollars(row.excess_paid)} above peers."


def comparison(row: Any) -> str:
    billed = OPENINGS[row.verb][kind(row)].format(
        figure=figure(row, row.observed),
        per=per(row),
        subject=subject(row),
        unit=row.unit,
        patients=plural(row.size, "patient"),
    )
    if row.measure in ("volume", "price") and pd.notna(row.code):
        billed += f" for {subject(row)}"
    if pd.isna(row.code):
        billed += _modifier(row) + _place(row)
    if pd.notna(row.year):
        billed += f" in {row.year:.0f}"
    if pd.isna(row.code) and pd.notna(row.description):
        billed += f", {row.description}"
    peers = f"the median of {count(row.peers)} {peer_group(row)} is {figure(row, row.median)}"
    if figure(row, row.high) != figure(row, row.median):
        peers += f", and nine in ten are at or under {figure(row, row.high)}"
    parts = [f"{billed}; {peers}."]
    if figure(row, row.expected) != figure(row, row.median):
        parts.append(f"For a practice like this one, {figure(row, row.expected)} is expected.")
    counted_ratio = math.exp(row.residual * row.spread)
    if counted_ratio < (1 - _SAME) * row.observed / row.expected:
        parts.append(f"Only the rise in dollars per patient counts: {number(counted_ratio)} times what is expected.")
    return " ".join(parts)


def kind(row: Any) -> str:
    """The measure or, for the mix of codes, the kind of family."""
    return row.kind if row.measure == "mix" else row.measure


def in_dollars(row: Any) -> bool:
    return kind(row) in ("price", "levels", "per_patient", "total")


def figure(row: Any, value: float) -> str:
    if in_dollars(row):
        return dollars(value, cents=row.median < 100) if value < _EXACT_BELOW else about_dollars(value)
    return f"{value:,.{2 if row.median < 2 else 1}f}" if value < 100 else number(value)


def per(row: Any) -> str:
    """What the observed value counts."""
    # A code in an add-on family counts services of its own, not the family's unit.
    unit = "service" if row.measure == "volume" and row.kind == "add-on" else row.unit
    return {
        "volume": f"{unit}s per patient",
        "price": f"{row.verb} per service",
        "levels": f"worth of the average {unit}'s level",
        "add-on": f"{unit}s per case",
        "timed": f"{unit}s a treatment day",
        "per_patient": f"{row.verb} per patient",
        "total": f"total {row.verb}",
    }[kind(row)]


def measure_label(measure: str, verb: str) -> str:
    return MEASURES[measure].label.format(verb=verb).capitalize()


def subject(row: Any) -> str:
    """The code or family."""
    if row.measure == "mix":
        return f"{row.description} ({row.code})"
    if pd.isna(row.code):
        return "all services"
    return row.code + _modifier(row)


def peer_group(row: Any) -> str:
    """Such as: cardiology peers in an office."""
    who = "peer organisations" if row.entity_type == "organisation" else "peers"
    who = circle_in_words(list(CIRCLES)[row.circle], row, who)
    who += _place(row)
    return f"{who} under managed care" if pd.notna(row.managed_care) and row.managed_care else who


def circle_in_words(circle: str, provider: Any, who: str = "peers") -> str:
    if circle == "all":
        return who if provider.specialty == ALL else f"{who} from all specialties"
    if provider.specialty[:1].isdigit():
        who += f" of specialty {provider.specialty}"
    elif provider.specialty != ALL:
        who = f"{' '.join(word if word.isupper() else word.lower() for word in provider.specialty.split())} {who}"
    if circle == "state" and pd.notna(provider.state):
        who += f" in {provider.state}"
    if circle == "practice" and pd.notna(provider.practice_codes):
        who += f" who practise alike (mostly {provider.practice_codes})"
    return who


def size_name(row: Any) -> str:
    """What a comparison's size counts."""
    return {
        "price": "Patients (or services, where patients are not counted)",
        "levels": "Patients, added over the levels",
        "add-on": "Cases",
        "timed": "Treatment days",
        "total": "Codes billed",
    }.get(kind(row), "Patients")


def _modifier(row: Any) -> str:
    return f" with modifier {row.modifier}" if pd.notna(row.modifier) and row.modifier else ""


def _place(row: Any) -> str:
    if pd.isna(row.place_of_service):
        return ""
    return f" {PLACES.get(row.place_of_service, f'at place of service {row.place_of_service}')}"
