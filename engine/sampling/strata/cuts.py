"""The best cut points on one variable, by dynamic programming."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.errors import InputError
from engine.sampling.allocation import FEWEST, Floats, Moments, allocate
from engine.sampling.design import Design, outcome_values
from engine.sampling.rules import Rules, Split, Tree
from engine.sampling.strata.cost import cheapest, stratum_cost, unit_sums
from engine.sampling.strata.rounding import rounded, roundest

Places = NDArray[np.intp]  # a cut at place p has the p smallest distinct values below it

COARSE = 80  # places tried of each kind, before zooming in on the best
FINE = 25  # places tried around each cut, at each zoom
MOST_ZOOMS = 8
NUDGES = (0.6, 0.75, 0.9, 1, 1.1, 1.3, 1.6)  # times the price


class Cutter:
    """Cuts one variable, which has no blanks, into at most `strata` ranges."""

    def __init__(self, name: str, values: Floats, sums: Floats, strata: int, smallest: int) -> None:
        self.name, self.strata = name, strata
        self.smallest = min(smallest, sums[:, 0].sum())
        self.distinct, index = np.unique(values, return_inverse=True)
        totals = np.column_stack([np.bincount(index, column) for column in sums.T])
        self.below = np.vstack([np.zeros(sums.shape[1]), totals.cumsum(axis=0)])

    def grow(self, price: Floats) -> Tree:
        places = self._coarse_places()
        cuts = self._best_among(places, price)
        for _ in range(MOST_ZOOMS):
            at = np.searchsorted(places, cuts)
            low, high = places[np.maximum(at - 2, 0)], places[np.minimum(at + 2, len(places) - 1)]
            if np.all(high - low <= 4):
                break
            places = np.union1d(cuts, np.linspace(low, high, FINE).round().astype(np.intp))
            cuts = self._best_among(places, price)
        return self._tree(cuts)

    def alternatives(self, price: Floats) -> list[Tree]:
        """Whole units make the sample size jump about, so a price a little off may do better."""
        return [self.grow(price * nudge) for nudge in NUDGES]

    def _coarse_places(self) -> Places:
        """Evenly spread by rank, and ever closer toward both ends, where skewed values lie."""
        end = len(self.distinct)
        tail = np.geomspace(1, end, COARSE)
        spread = [np.linspace(0, end, 2 * COARSE), end - tail, tail[::3]]
        return np.unique(np.concatenate(spread).round().astype(np.intp))

    def _best_among(self, places: Places, price: Floats) -> Places:
        """The cheapest way from the first place to the last, both ends included."""
        sums = self.below[places]
        cost = stratum_cost(sums[None, :] - sums[:, None], price, self.smallest)
        np.fill_diagonal(cost, -1e-9)  # a stratum may go unused, and does where it gains nothing
        best, origins = cost[0], []
        for _ in range(self.strata - 1):
            through = best[:, None] + cost
            origins.append(through.argmin(axis=0))
            best = through.min(axis=0)
        route = [len(places) - 1]
        for origin in reversed(origins):
            route.append(origin[route[-1]])
        return np.unique(places[[*route, 0]])

    def _tree(self, cuts: Places) -> Tree:
        if len(cuts) <= 2:
            return None
        middle = len(cuts) // 2
        start, cut, end = self.below[cuts[[0, middle, -1]], 0]
        return Split(
            self.name,
            roundest(self.distinct[cuts[middle] - 1], self.distinct[cuts[middle]]),
            blank_left=bool(cut - start >= end - cut),
            left=self._tree(cuts[: middle + 1]),
            right=self._tree(cuts[middle:]),
        )


def design_by_amount(
    frame: pd.DataFrame,
    amount: str,
    strata: int,
    *,
    cv: float | None = None,
    size: int | None = None,
    error_rate: float = 1.0,
    id_column: str | None = None,
) -> Design:
    """At most `strata` ranges of an amount, best for a precision or for a sample size.

    The precision is that of the overpayment, if `error_rate` of the amounts are wholly wrong. The
    design holds the amounts' own moments: size with `design.moments().at_error_rate(rate)`.
    """
    # Sorted, so that row order cannot matter and each range is a slice.
    amounts = np.sort(outcome_values(frame, (amount,)), axis=0)
    if not len(amounts) or np.isnan(amounts).any():
        raise InputError(f"Strata by amount need a value of '{amount}' for every unit.")
    if strata < 1 or (cv is None) == (size is None):
        raise InputError("Give at least one stratum, and either a sample size or a precision.")
    if size is not None:
        strata = max(1, min(strata, size // FEWEST))

    def measure(rules: Rules) -> Moments:
        thresholds = sorted(split.threshold or 0 for _, _, split in rules.splits())
        ranges = np.split(amounts[:, 0], np.searchsorted(amounts[:, 0], thresholds))
        return Moments.given(
            [len(part) for part in ranges],
            [part.mean() if len(part) else 0 for part in ranges],
            [part.std(ddof=1) if len(part) > 1 else 0 for part in ranges],
        ).at_error_rate(error_rate)

    rules = Rules({"": None})
    moments = measure(rules)
    sums = unit_sums(error_rate * amounts, error_rate * (1 - error_rate) * amounts**2)
    cutter = Cutter(amount, amounts[:, 0], sums, strata, FEWEST)
    # A size is met by building for the precision that it gave last time.
    for _ in range(1 if size is None else 3):
        target = cv if cv is not None else min(moments.cv(allocate(moments, size=size)), 1)
        if target == 0 and cv is None:
            break
        rules = rounded(cheapest({"": cutter}, None, measure, target), measure, target)
        moments = measure(rules)
    return Design.on(frame, rules, (amount,), id_column=id_column, cv=cv)
