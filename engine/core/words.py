"""Numbers and lists as people say them."""

import math
from collections.abc import Iterable
from datetime import date


def dollars(amount: float, cents: bool = False) -> str:
    """$84,213, or $84,212.57."""
    text = f"{abs(amount):,.{2 if cents else 0}f}"
    return f"{'-' if amount < 0 and text.strip('0.') else ''}${text}"


def about_dollars(amount: float) -> str:
    """An estimate, to two or three digits: $84,000 or $1.25 million."""
    for size, word in ((1e9, "billion"), (1e6, "million")):
        if abs(amount) >= size * 0.9995:
            return f"{'-' if amount < 0 else ''}${abs(amount) / size:.3g} {word}"
    return dollars(float(f"{amount:.2g}"))


def day(when: date) -> str:
    """2 January 2024."""
    return f"{when.day} {when:%B %Y}"


def count(value: float) -> str:
    return f"{value:,.0f}"


def number(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, with no exponent and no trailing zeros."""
    if value == 0 or not math.isfinite(value):
        return f"{value:g}"
    text = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def percent(share: float, decimals: int = 0) -> str:
    """A share that never rounds to none or all unless it is."""
    step = 10.0**-decimals
    if 0 < share * 100 <= step / 2:
        return f"under {step:.{decimals}f}%"
    if 0 < 100 - share * 100 <= step / 2:
        return f"over {100 - step:.{decimals}f}%"
    return f"{share:,.{decimals}%}"


def plural(value: float, one: str, many: str | None = None) -> str:
    """1 provider, 1,204 providers."""
    return f"{count(value)} {one if round(value) == 1 else many or one + 's'}"


def listing(items: Iterable[object], last: str = "and") -> str:
    """a, b and c."""
    words = [str(item) for item in items]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def short_listing(items: Iterable[object], most: int) -> str:
    """a, b and 12 more."""
    words = list(items)
    more = [f"{count(len(words) - most)} more"] if len(words) > most else []
    return listing([*words[:most], *more])
