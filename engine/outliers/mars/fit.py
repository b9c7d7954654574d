"""Fit MARS: grow a basis, then prune it by generalised cross-validation (GCV)."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.outliers.mars.knots import KnotBins, bin_predictors
from engine.outliers.mars.settings import MarsSettings
from engine.outliers.mars.terms import Splines


class _Subset(NamedTuple):
    kept: list[int]  # the terms' places in the grown basis
    coefficients: np.ndarray
    lost: float  # what dropping the others adds to the residual sum of squares


def fit_splines(
    x: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    settings: MarsSettings,
    repeats: np.ndarray | None = None,
    bins: KnotBins | None = None,
) -> Splines:
    """Weights are positive; `repeats` says how many observations a row stands for, if not one."""
    from engine.outliers.mars.forward import ForwardPass  # numba is slow to import, and a cached result needs none.
    from engine.outliers.mars.kernels import DEPENDENT

    repeats = np.ones(len(y)) if repeats is None else repeats
    level = float(np.median(y))  # makes a constant exactly zero, so rounding earns no terms
    grown = ForwardPass(x, y - level, weights, repeats, bins or bin_predictors(x), settings)
    grown.run()
    size = len(grown.terms)
    loadings = grown.loadings[:size]
    rounding = DEPENDENT * float(loadings[1:] @ loadings[1:])

    rss = grown.rss

    def gcv_then_size(subset: _Subset) -> tuple[float, int]:
        terms = len(subset.kept)
        factor = settings.gcv_factor(terms, grown.rows)
        if terms > grown.most_terms or factor == math.inf:
            return math.inf, terms
        return (rss + max(subset.lost, rounding)) * factor, terms

    kept, coefficients, _ = min(_eliminate(grown.r[:size, :size], loadings), key=gcv_then_size)
    coefficients[0] += level
    return Splines(tuple(grown.terms[i] for i in kept), tuple(coefficients.tolist()))


def _eliminate(r: np.ndarray, loadings: np.ndarray) -> Iterator[_Subset]:
    """The backward pass: drop the least useful term, down to the intercept.

    It works on the inverse of R, a square root of the inverse Gram matrix, so it never returns to the rows.
    """
    kept, lost = list(range(len(r))), 0.0
    inverse = np.linalg.inv(r)
    while True:
        coefficients = inverse @ loadings
        yield _Subset(kept, coefficients, lost)
        if len(kept) == 1:
            return
        variances = (inverse * inverse).sum(axis=1)
        costs = coefficients**2 / variances
        drop = 1 + int(costs[1:].argmin())
        lost += costs[drop]
        inverse -= np.outer(inverse @ inverse[drop], inverse[drop] / variances[drop])
        inverse, kept = np.delete(inverse, drop, axis=0), kept[:drop] + kept[drop + 1 :]
