"""Findings in words that can be read aloud. A `line` is a row of a result's lines joined to its peer group."""

from typing import Any

import pandas as pd

from engine.core.words import about_dollars, count, dollars, number
from engine.outliers.billing import ALL

NOTHING_UNUSUAL = "Nothing unusual against peers."
NOT_COMPARED = "Not compared: too few peers bill the same codes, or it is all drugs, supplies or unpaid services."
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
    "total": "A larger or full-time practice, or more patients with this insurer.",
}


def reason(lead: Any) -> str:
    """A provider's strongest line, and the dollars on all the lines that stand with it."""
    amount = f"{about_dollars(lead.excess_paid)} above peers"
    low, high = about_dollars(lead.excess_low), about_dollars(lead.excess_high)
    if low != high:
        amount += f" (likely {low} to {high})"
    if lead.lines == 1:
        return f"{comparison(lead)}; about {amount}."
    lines = f"{count(lead.lines_above)} of {count(lead.lines)} lines are high in this way"
    return f"{comparison(lead)}. {lines}: in all, about {amount}."


def sentence(line: Any) -> str:
    return f"{comparison(line)}; about {about_dollars(line.excess_paid)} above peers."


def comparison(line: Any) -> str:
    billed = {
        "volume": "Billed {} {per} for {what}",
        "price": "Was paid {} per service for {what}",
        "levels": "Billed {what} at levels worth {} a {unit}",
        "add-on": "Billed {} {per} for {what}",
        "timed": "Billed {} {per} of {what}",
        "total": "Was paid {} in all",
    }[kind(line)]
    if pd.isna(line.code):
        billed = billed.removesuffix(" for {what}")
    billed = billed.format(figure(line, line.observed), per=per(line), what=subject(line), unit=line.unit)
    year = f" in {line.year:.0f}" if pd.notna(line.year) else ""
    usual = f"usual range {figure(line, line.usual_low)} to {figure(line, line.usual_high)}"
    if figure(line, line.usual_low) == figure(line, line.usual_high):
        usual = f"nearly all at {figure(line, line.usual_low)}"
    if abs(line.expected / line.average - 1) > 0.05:
        usual += f"; {figure(line, line.expected)} expected for a practice like this"
    return f"{billed}{year}; {count(line.peers)} {peer_group(line)} average {figure(line, line.average)} ({usual})"


def kind(line: Any) -> str:
    """The measure or, for the mix of codes, the kind of family."""
    return line.kind if line.measure == "mix" else line.measure


def in_dollars(line: Any) -> bool:
    return kind(line) in ("price", "levels", "total")


def figure(line: Any, value: float) -> str:
    if in_dollars(line):
        return dollars(value, cents=line.average < 20)
    return f"{value:,.{2 if line.average < 2 else 1}f}" if value < 100 else number(value)


def per(line: Any) -> str:
    """What the observed value counts."""
    # A code in an add-on family counts services of its own, not the family's unit.
    unit = "service" if line.measure == "volume" and line.kind == "add-on" else line.unit
    return {
        "volume": f"{unit}s per patient",
        "price": "paid per service",
        "levels": f"worth of the average {unit}'s level",
        "add-on": f"{unit}s per case",
        "timed": f"{unit}s a treatment day",
        "total": "total paid",
    }[kind(line)]


def subject(line: Any) -> str:
    """The code or family."""
    if line.measure == "mix":
        return f"{line.description} ({line.code})"
    if pd.isna(line.code):
        return "all services"
    return f"{line.code} with modifier {line.modifier}" if pd.notna(line.modifier) and line.modifier else line.code


def peer_group(line: Any) -> str:
    """Such as: cardiology peers in an office."""
    who = "peer organisations" if line.entity_type == "organisation" else "peers"
    if line.borrowed:
        who += " from all specialties"
    elif line.specialty[:1].isdigit():
        who += f" of specialty {line.specialty}"
    elif line.specialty != ALL:
        who = f"{' '.join(word if word.isupper() else word.lower() for word in line.specialty.split())} {who}"
    if pd.notna(line.place_of_service):
        who += f" {PLACES.get(line.place_of_service, f'at place of service {line.place_of_service}')}"
    return f"{who} under managed care" if pd.notna(line.managed_care) and line.managed_care else who


def size_name(line: Any) -> str:
    """What a line's size counts."""
    names = {"volume": "Patients", "add-on": "Cases", "timed": "Treatment days", "total": "Codes billed"}
    if kind(line) == "levels":
        return f"{line.counted.capitalize()}, added over the levels"
    return names.get(kind(line), line.counted.capitalize())
