"""The forward pass's inner loops.

A candidate is h = parent * max(0, x - knot). For each parent, `sums[:, predictor, knot]` holds
its inner products, net of the basis so far. They are built from one histogram over the rows and
a running sum from the top knot down: Friedman's update, a bin at a time. `support`
lists the rows where the parent is not zero.
"""

import numpy as np
from numba import njit

from engine.outliers.mars.simd import add_four

# With itself, with the linear term, with the residual; and the norm under which it is rounding.
NORM, LINEAR, RESIDUAL, NOISE = range(4)
# A bin's rows, and its Σp², Σp²d, Σp²d², Σpy and Σpyd: p is the parent, y the response and d is x - knot.
_ROWS, _PP, _PPD, _PPDD, _PY, _PYD = range(6)
DEPENDENT = 1e-10  # a column with less than this share of its norm left is already in the basis
_TIE = 1 - 1e-9  # the first of equally good candidates wins, however the sums were rounded
_LEAST_LINEAR_ROWS = 3


@njit(cache=True, nogil=True)
def start_sums(
    sums: np.ndarray,
    knots: np.ndarray,
    below: np.ndarray,
    offset: np.ndarray,
    parent: np.ndarray,
    support: np.ndarray,
    response: np.ndarray,
    repeats: np.ndarray,
    minspan: int,
    endspan: int,
) -> None:
    """Fill a new parent's sums, and rule out the knots that too few rows support."""
    predictors, width = knots.shape
    bins = np.zeros((predictors, width, 6))
    rows = 0.0
    for i in support:
        rows += repeats[i]
        square, product = parent[i] * parent[i], parent[i] * response[i]
        for v in range(predictors):
            k, above = below[i, v], offset[i, v]
            bins[v, k, _ROWS] += repeats[i] * (above > 0)
            bins[v, k, _PP] += square
            bins[v, k, _PPD] += square * above
            bins[v, k, _PPDD] += square * above * above
            bins[v, k, _PY] += product
            bins[v, k, _PYD] += product * above
    for v in range(predictors):
        # The same six sums over all the rows above knot k. Moving down a knot adds `gap` to every row's d.
        rows_above = pp = ppd = ppdd = py = pyd = 0.0
        gap = above_last_allowed = 0.0
        for k in range(width - 1, -1, -1):
            ppdd += gap * (2 * ppd + gap * pp) + bins[v, k, _PPDD]
            ppd += gap * pp + bins[v, k, _PPD]
            pyd += gap * py + bins[v, k, _PYD]
            pp += bins[v, k, _PP]
            py += bins[v, k, _PY]
            rows_above += bins[v, k, _ROWS]
            if k == 0:
                allowed = rows_above >= _LEAST_LINEAR_ROWS
            else:
                gap = knots[v, k] - knots[v, k - 1]
                rows_below = rows - rows_above - bins[v, k - 1, _ROWS]
                allowed = rows_above >= endspan and rows_below >= endspan
                allowed = allowed and (above_last_allowed == 0 or rows_above - above_last_allowed >= minspan)
            if allowed:
                above_last_allowed = rows_above
            sums[NORM, v, k] = ppdd
            sums[LINEAR, v, k] = ppdd + (knots[v, k] - knots[v, 0]) * ppd
            sums[RESIDUAL, v, k] = pyd
            sums[NOISE, v, k] = DEPENDENT * ppdd if allowed else np.inf


@njit(cache=True, nogil=True)
def project_out(
    sums: np.ndarray,
    knots: np.ndarray,
    below: np.ndarray,
    offset: np.ndarray,
    parent: np.ndarray,
    support: np.ndarray,
    columns: np.ndarray,
    loadings: np.ndarray,
) -> None:
    """Net a parent's sums of orthonormal columns, on which the response has these loadings."""
    predictors, width = knots.shape
    for a in range(0, len(columns), 2):  # two columns share each pass over the rows
        paired = a + 1 < len(columns)
        b = a + paired
        bins = np.zeros((predictors, width, 4))
        for i in support:
            one, other = parent[i] * columns[a, i], parent[i] * columns[b, i] * paired
            for v in range(predictors):
                k, above = below[i, v], offset[i, v]
                add_four(bins, 4 * (v * width + k), (one, other, one * above, other * above))  # type: ignore[call-arg]
        for v in range(predictors):
            for k in range(width - 2, -1, -1):
                gap = knots[v, k + 1] - knots[v, k]
                for c in range(2):
                    bins[v, k, c] += bins[v, k + 1, c]
                    bins[v, k, c + 2] += bins[v, k + 1, c + 2] + gap * bins[v, k + 1, c]
            for k in range(width):
                one, other = bins[v, k, 2], bins[v, k, 3]
                sums[NORM, v, k] -= one * one + other * other
                sums[LINEAR, v, k] -= one * bins[v, 0, 2] + other * bins[v, 0, 3]
                sums[RESIDUAL, v, k] -= one * loadings[a] + other * loadings[b]


@njit(cache=True, nogil=True, error_model="numpy")
def best_candidate(
    sums: np.ndarray, rss: float, one_more: float, two_more: float, best: float
) -> tuple[float, int, int]:
    """A parent's (GCV, predictor, knot) that beats `best`; the predictor is -1 if none does.

    `one_more` and `two_more` are the GCV factors of a model with that many more terms.
    """
    predictor = knot = -1
    for v in range(sums.shape[1]):
        is_new = sums[NORM, v, 0] > sums[NOISE, v, 0]
        inverse = 1 / sums[NORM, v, 0] if is_new else 0.0
        left = rss - sums[RESIDUAL, v, 0] ** 2 * inverse
        for k in range(sums.shape[2]):
            overlap = sums[LINEAR, v, k] * inverse
            norm = sums[NORM, v, k] - overlap * sums[LINEAR, v, k]
            if k == 0 and is_new:
                gcv = left * one_more
            elif k > 0 and norm > sums[NOISE, v, k]:
                gain = (sums[RESIDUAL, v, k] - overlap * sums[RESIDUAL, v, 0]) ** 2 / norm
                gcv = (left - gain) * (two_more if is_new else one_more)
            else:
                continue
            if gcv < rss * DEPENDENT:  # among exact fits, the simplest wins
                gcv = rss * DEPENDENT * (one_more if k == 0 else two_more)
            if gcv < best * _TIE:
                best, predictor, knot = gcv, v, k
    return best, predictor, knot
