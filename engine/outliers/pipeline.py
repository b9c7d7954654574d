"""Bauder and Khoshgoftaar's pipeline: MARS, studentized residuals, then a Student-t."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from engine.errors import InputError
from engine.outliers.mars.fit import fit_splines
from engine.outliers.mars.residuals import least_squares, leverages, rounding_noise, standard_errors
from engine.outliers.mars.robust import fit_robustly, trust_in
from engine.outliers.mars.settings import MarsSettings
from engine.outliers.mars.terms import PartialEffect, Splines, basis
from engine.outliers.student_t import PRIORS, Posterior, StudentT
from engine.outliers.student_t_sampler import sample_posterior
from engine.outliers.student_t_tails import outlier_probabilities

SAMPLERS = ("builtin", "stan")
LOGGED = " (log)"  # A predictor whose name ends so is a natural log, and is shown in its own units.


@dataclass(frozen=True)
class PipelineSettings:
    mars: MarsSettings = field(default_factory=lambda: MarsSettings(max_degree=2))
    robust: bool = True  # keep outliers from bending the fit; the paper uses plain least squares
    resolution: float = 0.0  # the least noise to assume, in the response's units at weight 1
    search_rows: int = 20_000  # terms are chosen on this many rows; coefficients use them all
    priors: str = "residuals"
    sampler: str = "builtin"
    least_nu: float = 1.0  # the fewest degrees of freedom, and so the heaviest tail, to allow
    far_share: float = 0.0  # of rows, that may be high without widening the Student-t

    def __post_init__(self) -> None:
        for name, choices in {"priors": tuple(PRIORS), "sampler": SAMPLERS}.items():
            if getattr(self, name) not in choices:
                raise InputError(f"The {name} must be {' or '.join(choices)}.")


@dataclass(frozen=True)
class ModelSummary:
    """What was learned; its size does not depend on the number of rows."""

    rows: int
    predictors: tuple[str, ...]
    splines: Splines
    effects: tuple[PartialEffect, ...]
    explained: float  # the share of the response's weighted variance
    priors: StudentT
    posterior: Posterior


@dataclass(frozen=True)
class PipelineFit:
    """`rows` has an array each for expected, noise, residual, probability, its limits, log_tail.

    `noise` is the Student-t's scale for that row, in the response's units.
    """

    rows: dict[str, np.ndarray]
    model: ModelSummary


def fit_pipeline(
    predictors: Mapping[str, ArrayLike] | pd.DataFrame,
    response: ArrayLike,
    weights: ArrayLike | None = None,
    settings: PipelineSettings | None = None,
    seed: int = 0,
    stan_folder: Path | None = None,
) -> PipelineFit:
    """Weights are precisions: a row of weight 4 is expected to have half the noise."""
    settings = settings or PipelineSettings()
    names = tuple(predictors.keys())
    x, y, precision = _arrays([predictors[name] for name in names], response, weights)
    least_noise = max(settings.resolution, rounding_noise(y) * np.sqrt(precision.mean()))
    root, trust = np.sqrt(precision), np.ones(len(y))

    searched = _searched_rows(len(y), settings.search_rows, seed)
    sample = x[searched], y[searched], precision[searched], settings.mars
    splines = fit_robustly(*sample, least_noise) if settings.robust else fit_splines(*sample)
    columns = basis(splines.terms, x)
    if settings.robust:
        trust = trust_in(root * (y - columns @ splines.coefficients), least_noise)
    trusted = precision * trust
    splines = replace(splines, coefficients=tuple(least_squares(columns, y, trusted).tolist()))

    expected = columns @ splines.coefficients
    excess = root * (y - expected)
    leverage = leverages(columns, trusted)
    errors = standard_errors(excess * np.sqrt(trust), leverage, len(splines.terms), least_noise)
    residual = excess / errors

    priors = PRIORS[settings.priors]
    floor = min(1.0, least_noise / float(np.median(errors)))
    priors = replace(priors, least_scale=max(priors.least_scale, floor))
    priors = replace(priors, least_nu=settings.least_nu, far_share=settings.far_share)
    posterior = sample_student_t(residual, priors, settings.sampler, seed, stan_folder)
    noise = errors * posterior.medians[1] / root
    rows = {"expected": expected, "noise": noise, "residual": residual}
    effects, explained = splines.partial_effects(x[searched]), _explained(y, expected, trusted)
    return PipelineFit(
        rows | outlier_probabilities(posterior, residual),
        ModelSummary(len(y), names, splines, effects, explained, priors, posterior),
    )


def _arrays(
    predictors: list[ArrayLike], response: ArrayLike, weights: ArrayLike | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    y = np.ascontiguousarray(response, dtype=float)
    if not len(y):
        raise InputError("There are no rows to model.")
    x = np.array(predictors, dtype=float).reshape(len(predictors), len(y)).T
    precision = np.ones(len(y)) if weights is None else np.asarray(weights, dtype=float)
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        raise InputError("The values to model and their predictors must all be finite numbers.")
    if not (np.isfinite(precision).all() and (precision > 0).all()):
        raise InputError("Weights must be positive, finite numbers.")
    return x, y, precision


def _searched_rows(rows: int, most: int, seed: int) -> np.ndarray | slice:
    if rows <= most:
        return slice(None)
    return np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))


def sample_student_t(
    residuals: np.ndarray, priors: StudentT, sampler: str, seed: int, stan_folder: Path | None
) -> Posterior:
    if sampler == "builtin":
        return sample_posterior(residuals, priors, seed)
    from engine.outliers.stan_sampler import sample_with_stan

    if stan_folder is None:
        raise InputError("Stan needs a folder to compile its program in.")
    return sample_with_stan(residuals, priors, seed, stan_folder)


def _explained(y: np.ndarray, expected: np.ndarray, weights: np.ndarray) -> float:
    if np.ptp(expected) == 0:
        return 0.0
    total = weights @ (y - np.average(y, weights=weights)) ** 2
    return float(max(0.0, 1 - weights @ (y - expected) ** 2 / total))
