"""Conventional strata: every combination of a few attributes, such as location and 30 beds or more."""

import numpy as np
import pandas as pd

from engine.core.table import Table
from engine.errors import InputError
from engine.sampling.allocation import Counts
from engine.sampling.columns import is_numeric, labels, numbers, require
from engine.sampling.strata.rounding import roundest
from engine.sampling.thresholds import threshold_text

MOST_CODES = 8  # a number with no more values than this is a code, such as a region's


def parse(term: str, frame: pd.DataFrame | Table) -> tuple[str, float | None]:
    """A column's name, and the cut that "beds:30" gives it."""
    name, _, cut = term.rpartition(":")
    if term in frame.columns or name not in frame.columns:
        require(frame, [term])
        return term, None
    try:
        return name, float(cut)
    except ValueError:
        raise InputError(f"In '{term}', what follows the colon must be a number.") from None


def conventional_strata(frame: pd.DataFrame, terms: tuple[str, ...], by: str | None) -> tuple[Counts, str]:
    """Each unit's stratum from 1, and the scheme in words. A number is cut near its median by default."""
    stratum = pd.factorize(labels(frame[by]))[0] if by else np.zeros(len(frame), dtype=np.int64)
    words = [by] if by else []
    for term in terms:
        name, cut = parse(term, frame)
        if term == by:
            continue
        if cut is None and is_numeric(frame[name]) and frame[name].nunique() > MOST_CODES:
            low, high = np.nanquantile(numbers(frame[name]), [0.45, 0.55])
            cut = roundest(low, high if high > low else frame[name][frame[name] > low].min())
        if cut is None:
            classes = pd.factorize(labels(frame[name]))[0]
        else:
            values = numbers(frame[name])
            classes = (values >= cut) + 2 * np.isnan(values)
        stratum = pd.factorize(stratum * (classes.max() + 1) + classes)[0]
        words.append(name if cut is None else f"{name} ({threshold_text(cut)} or more)")
    return stratum + 1, " × ".join(words)
