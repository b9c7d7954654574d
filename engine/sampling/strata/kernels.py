"""The inner loop of the tree's search: what every cut of every variable would cost.

A cut sends left the first few of a variable's bins, taken in some order. So one histogram, and its running sums, price
them all. `tests/sampling/strata/test_splits.py` has the slow and obvious twin.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from engine.sampling.allocation import Floats
from engine.sampling.strata.cost import SLACK, least_cost

Codes = NDArray[np.uint8]
Leaves = NDArray[np.int8]
Places = NDArray[np.intp]

# Compiled into the kernels, whose cache notices changes to this file alone: touch it after editing `least_cost`.
_least_cost = njit(least_cost, error_model="numpy", inline="always")


@njit(cache=True, nogil=True)
def histogram(codes: Codes, rows: Places, sums: Floats, leaves: Leaves, width: int, strata: int) -> Floats:
    """The sums of `rows`, by column, stratum and bin. `codes` are of all units; `sums` and `leaves`, of these alone."""
    cells = np.empty(len(rows), dtype=np.uint32)  # Unsigned, so that numba does not test each index for a sign.
    for unit in range(len(rows)):
        cells[unit] = leaves[unit] * width + codes[np.uintp(rows[unit])]
    totals = np.zeros((len(sums), strata * width))
    for column in range(len(sums)):
        for unit in range(len(rows)):
            totals[column, cells[unit]] += sums[column, unit]
    return totals.reshape(len(sums), strata, width)


@njit(cache=True, nogil=True)
def cut_costs(
    codes: Codes,
    owners: Places,
    orders: Places,
    rows: Places,
    sums: Floats,
    left: tuple[Leaves, int],
    right: tuple[Leaves, int],
    price: Floats,
    smallest: float,
) -> Floats:
    """At [way, k], the cost of all strata when the first k + 1 bins of `orders[way]` go left.

    `owners[way]` is the variable. Each side is given as every unit's stratum if it went there, and their number.
    """
    ways, width = orders.shape
    costs = np.zeros((ways, width - 1))
    for way in range(ways):
        own = codes[owners[way]]
        on_left = histogram(own, rows, sums, left[0], width, left[1])
        is_first_split = left[1] == right[1] == 1
        on_right = on_left if is_first_split else histogram(own, rows, sums, right[0], width, right[1])
        _add_running_costs(costs[way], on_left, orders[way], price, smallest)
        _add_running_costs(costs[way][::-1], on_right, orders[way][::-1], price, smallest)
    return costs


@njit(cache=True, nogil=True, error_model="numpy")
def _add_running_costs(costs: Floats, totals: Floats, order: Places, price: Floats, smallest: float) -> None:
    """Add to `costs[k]` what one side's strata cost when they hold the first k + 1 bins."""
    outcomes, cuts = len(price), len(costs)
    held = np.empty((len(totals), cuts))  # a stratum's sums at each cut
    squared_sum, sum_of_squares, cost = np.empty(cuts), np.empty(cuts), np.empty(cuts)
    # Each step has a loop of its own, which the compiler turns into vector instructions.
    for stratum in range(totals.shape[1]):
        for column in range(len(totals)):
            running = 0.0
            for cut in range(cuts):
                running += totals[column, stratum, np.uintp(order[cut])]
                held[column, cut] = running
        squared_sum[:] = sum_of_squares[:] = 0
        for outcome in range(outcomes):
            for cut in range(cuts):
                squared_sum[cut] += held[1 + outcome, cut] ** 2 * price[outcome]
                sum_of_squares[cut] += held[1 + outcomes + outcome, cut] * price[outcome]
        for cut in range(cuts):
            cost[cut] = _least_cost(held[0, cut], squared_sum[cut], sum_of_squares[cut])
        for cut in range(cuts):
            costs[cut] += np.inf if held[0, cut] < smallest - SLACK else cost[cut]
