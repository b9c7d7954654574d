"""One measure's model: for each of its tests, MARS says what to expect and the Student-t judges what is left."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from engine.core.runner import task_seed
from engine.outliers.billing import Billing
from engine.outliers.pipeline import fit_pipeline, sample_student_t
from engine.outliers.pooling import magnitude, pooled
from engine.outliers.predictors import predictors
from engine.outliers.ranking import TEST_COLUMNS, dollar_floor
from engine.outliers.result import MeasureFit, OutlierSettings
from engine.outliers.tuning import LARGEST_ADJUSTMENT, PLAINLY_HIGH, REPEATS, SMALL_PRACTICE, TESTS, VOLUME, Measure

LIMITS = {"": 0.975, "_80": 0.9}  # The upper ends of the 95% and the 80% interval, by the suffix of their columns.


@dataclass(frozen=True)
class Modelled:
    comparisons: pd.DataFrame  # The rows given, with expected, residual and excess_paid
    tests: pd.DataFrame  # A row for each test of each provider, indexed by provider
    fit: MeasureFit


def modelled(
    rows: pd.DataFrame,
    measure: Measure,
    billing: Billing,
    circumstances: pd.DataFrame,
    settings: OutlierSettings,
    stan_folder: Path | None,
) -> Modelled:
    seed = task_seed(settings.seed, measure.name)
    fits, tests = {}, []
    for test in (each for each in TESTS.values() if each.measure == measure):
        if test == REPEATS and not billing.has_codes:
            continue
        providers = pooled(rows, test, billing.has_codes)
        known = predictors(providers, measure, billing, circumstances)
        resolution = max(settings.pipeline.resolution, test.least_noise)
        pipeline = replace(settings.pipeline, least_nu=test.least_nu, resolution=resolution)
        fit = fit_pipeline(known, providers["excess"], providers["spread"] ** -2, pipeline, seed, stan_folder)
        fits[test.name] = fit.model
        judged = providers.assign(**fit.rows, test=test.name, measure=measure.name)
        tests.append(judged.assign(log_tail=_upper_tail(judged, fit.model.posterior.medians[0])))

    # A measure's first test weighs codes by their dollars, so its model is the one that counts dollars.
    first, model = tests[0], next(iter(fits.values()))
    factor = _factor(rows, first["expected"])
    comparisons = _adjusted(rows, factor)
    residuals = comparisons["residual"].to_numpy(float)
    of_comparisons = sample_student_t(residuals, model.priors, settings.pipeline.sampler, seed, stan_folder)
    dollars = _dollars(comparisons, first["noise"], nu=model.posterior.medians[2])
    if measure == VOLUME:  # An innocent reason can excuse a ratio, but lacking one adds nothing to it.
        token = SMALL_PRACTICE * dollar_floor(billing.providers)
        tests[0] = first.assign(magnitude=magnitude(rows, rows["ratio"] / np.maximum(factor, 1), token))
    found = pd.concat(tests).join(dollars).reindex(columns=list(TEST_COLUMNS))
    return Modelled(comparisons, found, MeasureFit(measure.name, fits, of_comparisons))


def _upper_tail(judged: pd.DataFrame, location: float) -> pd.Series:
    """The log of the one-sided tail area, from the two-sided one. Only overpayment makes a lead."""
    log_half = judged["log_tail"] - np.log(2)
    return log_half.where(judged["residual"] > location, np.log1p(-np.exp(log_half)))


def _factor(rows: pd.DataFrame, predicted: pd.Series) -> np.ndarray:
    """MARS's adjustment of each row. The peers already set the level, so only differences between providers count."""
    factors = np.exp(predicted - predicted.mean()).clip(1 / LARGEST_ADJUSTMENT, LARGEST_ADJUSTMENT)
    return factors.reindex(range(factors.index.max() + 1)).to_numpy(np.float32)[rows["provider"]]


def _adjusted(rows: pd.DataFrame, factor: np.ndarray) -> pd.DataFrame:
    """expected = the peers' average × MARS's factor, and excess_paid = dollars × (1 − 1 / the ratio to that)."""
    expected = rows["average"] * factor
    ratio = rows["ratio"] * rows["median"] / expected
    return rows.drop(columns=["ratio", "weight", "average"]).assign(
        expected=expected,
        residual=np.log(ratio) / rows["spread"],
        excess_paid=rows["dollars"] * (1 - 1 / ratio).clip(lower=0),
    )


def _dollars(comparisons: pd.DataFrame, noise: pd.Series, nu: float) -> pd.DataFrame:
    """Each provider's dollars above peers, and what they would be if its honest level were high or low.

    `above` counts its comparisons that have any, and `quoted` is the one with most that are plainly high.
    """
    above = comparisons.loc[comparisons["excess_paid"] > 0, ["provider", "dollars", "excess_paid", "residual"]]
    above["telling"] = above["excess_paid"] * above["residual"].clip(upper=PLAINLY_HIGH)
    by_provider = above.astype({"dollars": float, "excess_paid": float}).groupby("provider")
    sums = by_provider[["dollars", "excess_paid"]].sum().reindex(noise.index, fill_value=0)
    found = sums[["excess_paid"]].join(by_provider["telling"].agg(quoted="idxmax", above="size"))
    explained = sums["dollars"] - sums["excess_paid"]
    for suffix, level in LIMITS.items():
        reach = np.exp(noise * stdtrit(nu, level))
        found[f"excess_low{suffix}"] = (sums["dollars"] - explained * reach).clip(lower=0)
        found[f"excess_high{suffix}"] = sums["dollars"] - explained / reach
    return found
