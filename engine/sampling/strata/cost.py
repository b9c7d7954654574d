"""What a stratum costs, in sample units plus the price of the variance that it leaves.

Costs add across strata, so a search can judge each stratum alone, from its *sums*: along the last
axis, the number of units, each outcome's sum, then each outcome's sum of squares.
"""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np

from engine.sampling.allocation import FEWEST, Floats, Moments, allocate, prices
from engine.sampling.rules import Rules, Tree

ROUNDS = 3  # of alternating between strata and price
SLACK = 1e-6  # a sum of weights may fall just short of a whole number


class Search(Protocol):
    """A way to find cheap strata for one group of units."""

    def grow(self, price: Floats) -> Tree:
        """A good tree, quickly."""

    def alternatives(self, price: Floats) -> list[Tree]:
        """The trees worth trying once the price has settled."""


def unit_sums(expected: Floats, noise: Floats | float = 0, weights: Floats | None = None) -> Floats:
    """Each unit's sums, from its expected outcomes and their variance. Centred, to keep digits."""
    centred = expected - expected.mean(axis=0)
    sums = np.column_stack([np.ones(len(centred)), centred, centred**2 + noise])
    return sums if weights is None else sums * weights[:, None]


def stratum_cost(sums: Floats, price: Floats, smallest: float) -> Floats:
    """The cost of the strata that have these sums. One with fewer than `smallest` units is ruled out."""
    outcomes = len(price)
    size, first, second = sums[..., 0], sums[..., 1 : 1 + outcomes], sums[..., 1 + outcomes :]
    cost = least_cost(np.maximum(size, 1), first**2 @ price, second @ price)
    return np.where(size < smallest - SLACK, np.inf, cost)


def least_cost(size: Any, squared_sum: Any, sum_of_squares: Any) -> Any:
    """The least, over whole n from 2 to N, of n + price · N² · S² · (1/n - 1/N).

    It takes N, price · (Σy)² and price · Σy², as arrays or, in `kernels.py`, as single numbers.
    """
    deviations = np.maximum(sum_of_squares - squared_sum / size, 0)
    weight = size**2 * deviations / np.maximum(size - 1, 1)  # price · N² · S²
    unbounded = np.ceil(np.sqrt(weight + 0.25) - 0.5)  # the least n with n (n + 1) ≥ weight: one more would not pay
    drawn = np.minimum(np.maximum(unbounded, FEWEST), size)
    return drawn + weight * (1 / drawn - 1 / size)


def units_needed(moments: Moments, cv: float) -> float:
    """The whole units that reach `cv`, less a fraction for the precision left to spare."""
    units = allocate(moments, cv=cv)
    return float(units.sum() - 0.99 * (1 - min(moments.cv(units) / cv, 1)))


def cheapest(
    searches: Mapping[str, Search],
    by: str | None,
    measure: Callable[[Rules], Moments],
    cv: float,
    thorough: bool = True,
) -> Rules:
    """Alternate between the best strata for a price and the price at which they meet `cv`.

    All groups pay one price, so strata and units go where they do most for the overall total.
    """
    rules = Rules(dict.fromkeys(searches), by)
    moments = measure(rules)
    trials = [(units_needed(moments, cv), rules)]
    for _ in range(ROUNDS):
        price = prices(moments, cv)
        rules = Rules({group: search.grow(price) for group, search in searches.items()}, by)
        if rules == trials[-1][1]:
            break
        moments = measure(rules)
        trials.append((units_needed(moments, cv), rules))
    if thorough:
        price = prices(moments, cv)
        for trees in zip(*(search.alternatives(price) for search in searches.values()), strict=True):
            rules = Rules(dict(zip(searches, trees, strict=True)), by)
            trials.append((units_needed(measure(rules), cv), rules))
    return min(trials, key=lambda trial: trial[0])[1]
