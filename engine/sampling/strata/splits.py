"""The cheapest way to share some units between two branches, found for all variables at once.

Each way sends left the first few of a variable's bins, taken in some order. So one histogram, and its running sums,
price them all.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array

from engine.sampling.allocation import Floats
from engine.sampling.rules import Split, Tree, leaf_count
from engine.sampling.strata.bins import Bins
from engine.sampling.strata.cost import stratum_cost

Rows = NDArray[np.intp]

IMAGINED_UNITS = 5  # added to each category at the mean, so that a small one's luck does not place it at an end


@dataclass(frozen=True)
class Branch:
    """A tree, and the stratum in which each of the units would end up under it."""

    tree: Tree
    leaves: NDArray[np.int8]


class Splitter:
    def __init__(self, variables: list[Bins], sums: Floats, smallest: int) -> None:
        self.variables, self.sums, self.smallest = variables, sums, smallest
        self.width = max((bins.count for bins in variables), default=0)
        # A row for each unit: its bin of each variable, numbered on from one variable to the next.
        codes = np.array([bins.codes for bins in variables], dtype=np.int32).reshape(len(variables), len(sums))
        self.cells = np.ascontiguousarray(codes.T + self.width * np.arange(len(variables), dtype=np.int32))

    def best(self, rows: Rows, left: Branch, right: Branch, price: Floats, most: int) -> list[tuple[float, Split]]:
        """The cheapest split on each of the `most` best variables, with its cost."""
        if not self.variables:
            return []
        on_left = self._histogram(rows, left)
        on_right = on_left if right.tree == left.tree else self._histogram(rows, right)
        totals = on_left.sum(axis=2)
        owners, orders = map(np.array, zip(*self._orders(totals, price), strict=True))

        sent_left = on_left[owners[:, None], orders[:, :-1]].cumsum(axis=1)
        sent_right = on_right[owners[:, None], orders[:, :0:-1]].cumsum(axis=1)[:, ::-1]
        costs = stratum_cost(np.concatenate([sent_left, sent_right], axis=2), price, self.smallest).sum(axis=2)

        least = costs.min(axis=1)
        found: dict[int, tuple[float, Split]] = {}
        for way in np.argsort(least, kind="stable"):
            if len(found) == most or least[way] == np.inf:
                break
            if (owner := owners[way]) not in found:
                bins = self.variables[owner]
                left_bins = np.argsort(orders[way])[: bins.count] <= costs[way].argmin()
                found[owner] = least[way], bins.split(left_bins, totals[owner, : bins.count, 0], left.tree, right.tree)
        return list(found.values())

    def _histogram(self, rows: Rows, branch: Branch) -> Floats:
        """The units' sums by variable, bin and stratum."""
        variables, strata = len(self.variables), leaf_count(branch.tree)
        places = (self.cells[rows] * strata + branch.leaves[:, None]).ravel()
        starts = np.arange(len(rows) + 1, dtype=np.int32) * variables
        membership = csc_array((np.ones(len(places)), places, starts), (variables * self.width * strata, len(rows)))
        return (membership @ self.sums[rows]).reshape(variables, self.width, strata, -1)

    def _orders(self, totals: Floats, price: Floats) -> Iterator[tuple[int, Rows]]:
        """Numbers go in their own order, with blanks last or early. Categories go by their means, up or down."""
        rising = np.arange(self.width)
        for owner, bins in enumerate(self.variables):
            blank = bins.count - 1
            if bins.edges is None:
                by_mean = np.argsort(_shrunk_means(totals[owner], price), kind="stable")
                yield from ((owner, by_mean), (owner, by_mean[::-1]))
                continue
            yield owner, rising
            if totals[owner, blank, 0]:
                yield owner, np.insert(np.delete(rising, blank), 1, blank)


def _shrunk_means(totals: Floats, price: Floats) -> Floats:
    """How far each category's outcome is from the mean of all."""
    units = totals[:, 0]
    outcome = totals[:, 1 : 1 + len(price)] @ np.sqrt(price)
    centred = outcome - units * outcome.sum() / units.sum()
    return np.asarray(centred / (units + IMAGINED_UNITS))
