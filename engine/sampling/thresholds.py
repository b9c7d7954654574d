"""The thresholds between strata, as they are written and as people type them."""

import re

from engine.errors import InputError


def threshold_text(value: float, in_dollars: bool = False) -> str:
    """Every digit, since a rule's words must place a unit just as the rule does."""
    sign, currency = "-" if value < 0 else "", "$" if in_dollars else ""
    return f"{sign}{currency}{abs(value):,.15g}"


def read_threshold(text: str) -> float:
    """What `threshold_text` writes, as someone might type it. "1,5" is refused, and never read as 15."""
    if not re.fullmatch(r"-?\$?(\d{1,3}(,\d{3})+|\d+|(?=\.\d))(\.\d*)?(e[-+]?\d\d?)?", text.strip()):
        raise InputError(f"A threshold must be a number, such as 1,500 or 0.75, and not {text!r}.")
    return float(re.sub(r"[$,]", "", text))


def read_cuts(text: str) -> tuple[float, ...]:
    """Cut points as typed: "100,500" and "$100 $1,500" are two each. Beside spaces or $, a comma is thousands."""
    text = text.strip().replace(",$", " $")
    parts = re.split(r"[,;]?\s+|;", text) if re.search(r"[\s;$]", text) else text.split(",")
    if any(re.fullmatch(r"0\d+(\.\d*)?", part) for part in parts):
        raise InputError(f"Write the cut points with no comma inside a number, such as 500,1000, and not as {text!r}.")
    return tuple(sorted({read_threshold(part) for part in parts if part}))
