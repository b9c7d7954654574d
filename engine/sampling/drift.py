"""How a frame built today differs from the one that a sample was drawn from."""

import math

import pandas as pd

from engine.core.words import dollars, listing, plural


def drift(then: pd.DataFrame, now: pd.DataFrame, unit: str) -> str:
    """The units that came, went and changed. It names none, since a unit may be a patient."""
    then, now = then.set_index("id"), now.set_index("id")
    both = then.index.intersection(now.index)
    parts = [
        f"{plural(len(units), unit)} {what}{_paid(units)}"
        for what, units in (("added", now.drop(both)), ("gone", then.drop(both)))
        if len(units)
    ]
    then, now = then.loc[both], now.loc[both]
    moved = then["stratum"] != now["stratum"]
    if "paid" in then and (repriced := then["paid"] != now["paid"]).any():
        before, after = (dollars(math.fsum(units["paid"][repriced]), cents=True) for units in (then, now))
        parts.append(f"{plural(int(repriced.sum()), unit)} paid another amount ({before} then, {after} now)")
        moved &= ~repriced
    if moved.any():
        parts.append(f"{plural(int(moved.sum()), unit)} in another stratum")
    return listing(parts)


def _paid(units: pd.DataFrame) -> str:
    return f" ({dollars(math.fsum(units['paid']), cents=True)})" if "paid" in units else ""
