"""Candidate knots, and each row's place among them."""

from typing import NamedTuple

import numpy as np

_QUANTILES = 96
_TAIL_KNOTS = 16  # at each end, where skewed data has most of its range and few of its rows


class KnotBins(NamedTuple):
    """Knot 0 is the predictor's minimum, so the hinge there is the linear term."""

    knots: np.ndarray  # (predictors, knots), padded with each predictor's maximum
    below: np.ndarray  # (rows, predictors): the last knot below the value, or knot 0
    offset: np.ndarray  # (rows, predictors): how far above that knot the value is


def bin_predictors(x: np.ndarray) -> KnotBins:
    knots = np.empty((x.shape[1], _QUANTILES + 2 * _TAIL_KNOTS))
    below, width = np.empty(x.T.shape, np.uint8), 1
    for predictor, values in enumerate(x.T):
        order = np.argsort(values)
        ordered = values[order]
        own = _candidate_knots(ordered)
        rows_in_bin = np.diff(np.searchsorted(ordered, own[1:], "right"), prepend=0)
        below[predictor, order] = np.repeat(np.arange(len(own) - 1), rows_in_bin) if len(own) > 1 else 0
        knots[predictor, : len(own)], knots[predictor, len(own) :] = own, own[-1]
        width = max(width, len(own))
    offset = np.array([values - own.take(bins) for values, own, bins in zip(x.T, knots, below, strict=True)])
    return KnotBins(knots[:, :width].copy(), below.T.copy(), offset.reshape(below.shape).T.copy())


def _candidate_knots(ordered: np.ndarray) -> np.ndarray:
    """Every value where there are few; otherwise quantiles, closer together in the tails."""
    distinct = ordered[np.append(True, ordered[1:] > ordered[:-1])]
    if len(distinct) <= _QUANTILES + 2 * _TAIL_KNOTS:
        return distinct
    last = len(ordered) - 1
    tail = (last / 16) ** (np.arange(_TAIL_KNOTS) / _TAIL_KNOTS)
    ranks = np.concatenate([np.linspace(0, last, _QUANTILES), tail, last - tail])
    return np.unique(ordered[ranks.round().astype(np.intp)])
