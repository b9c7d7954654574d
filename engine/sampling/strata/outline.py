"""What a frame's columns could be used for, and a first guess at a study of it."""

import re
from dataclasses import dataclass

import pandas as pd

from engine.errors import InputError
from engine.sampling.columns import is_numeric
from engine.sampling.strata.bins import MOST_CATEGORIES
from engine.sampling.strata.screening import MOST_GROUPS

LOOKS_LIKE_ID = re.compile(r"(^|[^a-z])(id|npi|number|code)$", re.IGNORECASE)
MOST_NUMERIC_GROUPS = 12  # a number with more values is an amount, and not a code
ROWS_FOR_A_GUESS = 20_000
GUESSED_VARIABLES = 4


@dataclass(frozen=True)
class Outline:
    units: int
    numbers: tuple[str, ...]
    categories: tuple[str, ...]  # text or numbers, with few enough values to group by
    ids: tuple[str, ...]  # a different value for every unit

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.numbers, *self.categories]))


def outline(frame: pd.DataFrame) -> Outline:
    distinct = frame.nunique()
    unique = [name for name in frame if distinct[name] == len(frame)]
    ids = [name for name in unique if not is_numeric(frame[name]) or (frame[name] % 1 == 0).all()]
    return Outline(
        len(frame),
        tuple(name for name in frame if is_numeric(frame[name]) and distinct[name] > 0),
        tuple(
            name
            for name in frame
            if 1 < distinct[name] <= (MOST_NUMERIC_GROUPS if is_numeric(frame[name]) else MOST_GROUPS)
        ),
        tuple(sorted(ids, key=lambda name: (not LOOKS_LIKE_ID.search(name), is_numeric(frame[name])))),
    )


def guess(frame: pd.DataFrame, columns: Outline, amount: str | None) -> tuple[str | None, str, tuple[str, ...]]:
    """An id, an outcome (`amount`, or else the last full column of numbers) and its likeliest predictors."""
    named = [name for name in columns.ids if LOOKS_LIKE_ID.search(name) or not is_numeric(frame[name])]
    some = frame.iloc[:: len(frame) // ROWS_FOR_A_GUESS + 1]
    numbers = [name for name in columns.numbers if name not in named and not LOOKS_LIKE_ID.search(name)]
    if not numbers:
        raise InputError("This table has no column of numbers, so there is no outcome to build strata for.")
    outcome = amount if amount and amount in numbers else max(reversed(numbers), key=lambda name: some[name].count())
    ranks = some[outcome].rank()
    strength = {}
    for name in columns.variables:
        if name in numbers and name != outcome and some[name].nunique() > 1:
            strength[name] = some[name].rank().corr(ranks) ** 2 * some[name].notna().mean()
        elif name not in columns.numbers and some[name].nunique() <= min(MOST_CATEGORIES, len(some) / 10):
            strength[name] = ranks.groupby(some[name]).transform("mean").var() / (ranks.var() or 1)
    variables = tuple(pd.Series(strength, dtype=float).dropna().nlargest(GUESSED_VARIABLES).index)
    return next(iter(named), None), outcome, variables or (outcome,)
