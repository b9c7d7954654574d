"""MARS that outliers cannot bend toward themselves."""

from dataclasses import replace

import numpy as np

from engine.outliers.mars.fit import fit_splines
from engine.outliers.mars.knots import bin_predictors
from engine.outliers.mars.residuals import least_squares
from engine.outliers.mars.settings import MarsSettings
from engine.outliers.mars.terms import Splines, basis

_CLIPPED_SHARE = 0.02
_SMALLEST_GROUP = 0.05  # of the rows: fewer, such as a clique of cheats, get no slope of their own
_FULL_TRUST_WITHIN = 3.0  # robust standard deviations
_REWEIGHTINGS = 2
_MEDIAN_DEVIATION = 0.6745  # of a standard normal


def fit_robustly(
    x: np.ndarray, y: np.ndarray, weights: np.ndarray, settings: MarsSettings, least_noise: float
) -> Splines:
    """Choose the terms with far-out rows down-weighted; a pilot fit to the clipped response finds those rows."""
    predictors, smallest_group = max(x.shape[1], 1), int(_SMALLEST_GROUP * len(y))
    if settings.endspan < 0:
        usual = settings.rows_beyond_knots(predictors, interaction=False)
        settings = replace(settings, endspan=max(usual, smallest_group))
    if settings.minspan < 0:
        settings = replace(settings, minspan=max(settings.rows_between_knots(predictors, len(y)), smallest_group))
    bins, root = bin_predictors(x), np.sqrt(weights)

    def reweighted(splines: Splines) -> tuple[Splines, np.ndarray]:
        columns, coefficients = basis(splines.terms, x), np.array(splines.coefficients)
        for _ in range(_REWEIGHTINGS):
            trusted = weights * trust_in(root * (y - columns @ coefficients), least_noise)
            coefficients = least_squares(columns, y, trusted)
        return Splines(splines.terms, tuple(coefficients.tolist())), trusted

    _, trusted = reweighted(fit_splines(x, _clip_extremes(y), weights, settings, bins=bins))
    return reweighted(fit_splines(x, y, trusted, settings, bins=bins))[0]


def trust_in(residuals: np.ndarray, least_noise: float) -> np.ndarray:
    """The share of its weight that each row keeps. The further out a row is, the less it pulls."""
    size = np.abs(residuals)
    limit = _FULL_TRUST_WITHIN * max(float(np.median(size)) / _MEDIAN_DEVIATION, least_noise)
    return np.square(np.square(limit / np.maximum(size, limit)))  # A fourth power, faster than `** 4`


def _clip_extremes(y: np.ndarray) -> np.ndarray:
    rank = min(int(np.ceil(_CLIPPED_SHARE * len(y))), (len(y) - 1) // 2)
    low, high = np.partition(y, (rank, -1 - rank))[[rank, -1 - rank]]
    return np.clip(y, low, high)
