"""The cheapest way to share some units between two branches, found for all variables at once."""

from dataclasses import dataclass

import numpy as np

from engine.sampling.allocation import Floats
from engine.sampling.rules import Split, Tree, leaf_count
from engine.sampling.strata.bins import Bins
from engine.sampling.strata.kernels import Leaves, Places, cut_costs, histogram

IMAGINED_UNITS = 5  # added to each category at the mean, so that a small one's luck does not place it at an end


@dataclass(frozen=True)
class Branch:
    """A tree, and the stratum in which each of the units would end up under it."""

    tree: Tree
    leaves: Leaves


class Splitter:
    """A *way* to split is a variable with its bins in some order, of which the first few go left."""

    def __init__(self, variables: list[Bins], sums: Floats, smallest: int) -> None:
        self.variables, self.smallest = variables, float(smallest)
        self.columns = np.ascontiguousarray(sums.T)
        self.width = max((bins.count for bins in variables), default=0)
        self.codes = np.array([bins.codes for bins in variables], dtype=np.uint8)
        ways = [(owner, order) for owner, bins in enumerate(variables) for order in self._usual_orders(bins)]
        self.owners = np.array([owner for owner, _ in ways], dtype=np.intp)
        self.orders = np.array([order for _, order in ways], dtype=np.intp)
        self.categorical = [owner for owner, bins in enumerate(variables) if bins.edges is None]

    def best(self, rows: Places, left: Branch, right: Branch, price: Floats, most: int) -> list[tuple[float, Split]]:
        """The cheapest split on each of the `most` best variables, with its cost."""
        if not self.variables:
            return []
        sums = self.columns.take(rows, axis=1)
        on_left, on_right = ((branch.leaves, leaf_count(branch.tree)) for branch in (left, right))

        def by_bin(owner: int) -> Floats:
            return histogram(self.codes[owner], rows, sums, on_left[0], self.width, on_left[1]).sum(axis=1).T

        orders = self.orders.copy()
        for owner in self.categorical:
            by_mean = np.argsort(_shrunk_means(by_bin(owner), price), kind="stable")
            orders[self.owners == owner] = by_mean, by_mean[::-1]
        costs = cut_costs(self.codes, self.owners, orders, rows, sums, on_left, on_right, price, self.smallest)

        least = costs.min(axis=1)
        found: dict[int, tuple[float, Split]] = {}
        for way in np.argsort(least, kind="stable"):
            if len(found) == most or least[way] == np.inf:
                break
            if (owner := self.owners[way]) not in found:
                bins = self.variables[owner]
                left_bins = np.argsort(orders[way])[: bins.count] <= costs[way].argmin()
                units = by_bin(owner)[: bins.count, 0]
                found[owner] = least[way], bins.split(left_bins, units, left.tree, right.tree)
        return list(found.values())

    def _usual_orders(self, bins: Bins) -> list[Places]:
        """Numbers go in their own order, with blanks last or early. Categories get two ways: by mean, up and down."""
        rising, blank = np.arange(self.width), bins.count - 1
        if bins.edges is None:
            return [rising, rising]
        if (bins.codes == blank).any():
            return [rising, np.insert(np.delete(rising, blank), 1, blank)]
        return [rising]


def _shrunk_means(totals: Floats, price: Floats) -> Floats:
    """How far each category's outcome is from the mean of all."""
    units = totals[:, 0]
    outcome = totals[:, 1 : 1 + len(price)] @ np.sqrt(price)
    centred = outcome - units * outcome.sum() / units.sum()
    return np.asarray(centred / (units + IMAGINED_UNITS))
