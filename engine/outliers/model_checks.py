"""What a fitted pipeline says in words, whether its Student-t fits, and whether two samplers agree."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from engine.core import words
from engine.outliers.mars.terms import ABOVE, BELOW, Factor, Term, describe
from engine.outliers.pipeline import LOGGED, ModelSummary
from engine.outliers.student_t import Posterior
from engine.outliers.student_t_tails import outlier_probabilities

PARAMETERS = ("Centre", "Spread", "Degrees of freedom")
TOP_SHARE = 0.01
_TOLERATED_RATIO = 1.5  # With a million rows, a harmless misfit is beyond chance too.
_AGREEMENT = 4  # Monte Carlo standard errors
_CHECKED_RANKS, _CHECKED_DRAWS = 80, 200


def in_own_units(name: str, values: np.ndarray) -> tuple[str, np.ndarray]:
    return name.removesuffix(LOGGED), np.exp(values) if name.endswith(LOGGED) else values


def terms_table(model: ModelSummary) -> pd.DataFrame:
    """One row a term: when it applies, which way it moves the expected value, and its formula."""

    def phrase(factor: Factor) -> str:
        name, knot = in_own_units(model.predictors[factor.predictor], np.array(factor.knot))
        limit = words.number(float(knot))
        move = {ABOVE: f"rises above {limit}", BELOW: f"falls below {limit}"}.get(factor.side, "rises")
        return f"“{name}” {move}"

    def row(term: Term, coefficient: float) -> tuple[str, str]:
        if not term:
            return "Starts from a constant", f"{coefficient:.4g}"
        effect = f"Goes {'up' if coefficient > 0 else 'down'} as {', the more so as '.join(map(phrase, term))}"
        return effect, f"{coefficient:.4g} * {describe(term, model.predictors)}"

    return pd.DataFrame(map(row, model.splines.terms, model.splines.coefficients), columns=["effect", "formula"])


@dataclass(frozen=True)
class FitCheck:
    quantiles: pd.DataFrame  # observed, beside what the model gives that rank: expected, and 95% low and high
    rows: int
    above: int  # residuals past the point that the model gives TOP_SHARE of them

    @property
    def sentence(self) -> str:
        expected = TOP_SHARE * self.rows
        if expected < 1:
            return f"With only {words.plural(self.rows, 'value')}, the fit of the curve's far end cannot be checked."
        counts = f"it expects about {words.count(expected)} of {words.count(self.rows)} values in its top 1%"
        counts += f", and finds {words.count(self.above)}"
        margin = 2.5 * np.sqrt(expected)
        if self.above > max(expected * _TOLERATED_RATIO, expected + margin):
            return f"High values are more common than the curve allows: {counts}. Its probabilities run high."
        if self.above < min(expected / _TOLERATED_RATIO, expected - margin):
            return f"The curve is cautious about high values: {counts}. Its probabilities run low."
        return f"The curve fits the high values: {counts}."


def check_fit(posterior: Posterior, residuals: np.ndarray) -> FitCheck:
    """Compare the sorted residuals with those of data simulated from the posterior."""
    rows, ordered = len(residuals), np.sort(residuals)
    from_end = np.geomspace(1, (rows + 1) / 2, _CHECKED_RANKS // 2).round().astype(int)
    ranks = np.unique([from_end, rows + 1 - from_end])[:, None]
    location, scale, nu = posterior.draws[:, :: max(1, posterior.draws.shape[1] // _CHECKED_DRAWS)]
    # The k-th smallest of n uniform numbers is Beta(k, n + 1 - k), so no whole data set is simulated.
    levels = np.random.default_rng(0).beta(ranks, rows + 1 - ranks, (len(ranks), len(nu)))
    low, expected, high = np.sort(np.quantile(location + scale * stdtrit(nu, levels), [0.025, 0.5, 0.975], axis=1))
    quantiles = pd.DataFrame({"observed": ordered[ranks[:, 0] - 1], "expected": expected, "low": low, "high": high})
    limit = np.median(location + scale * stdtrit(nu, 1 - TOP_SHARE))
    return FitCheck(quantiles, rows, int((ordered > limit).sum()))


@dataclass(frozen=True)
class SamplerCheck:
    builtin: Posterior
    stan: Posterior
    parameters: pd.DataFrame  # parameter; each sampler's mean and 95% interval in words; gap, in standard errors
    probability_gap: float  # the most that any residual's outlier probability differs

    @property
    def agree(self) -> bool:
        return bool((self.parameters["gap"] < _AGREEMENT).all())

    @property
    def sentence(self) -> str:
        verdict = "agree to within" if self.agree else "differ by more than"
        return (
            f"Stan and the built-in sampler {verdict} their sampling error. No outlier probability differs by more "
            f"than {words.number(100 * self.probability_gap, 2)} percentage points."
        )


def check_samplers(builtin: Posterior, stan: Posterior, stan_chains: int, residuals: np.ndarray) -> SamplerCheck:
    from arviz_stats.base import array_stats

    decimals = np.maximum(1 - np.floor(np.log10(stan.draws.std(axis=1))), 0).astype(int)  # two digits of the spread

    def summary(posterior: Posterior) -> list[str]:
        figures = zip(posterior.draws.mean(axis=1), *np.quantile(posterior.draws, [0.025, 0.975], axis=1), strict=True)
        return [
            f"{mean:.{d}f} ({low:.{d}f} to {high:.{d}f})"
            for (mean, low, high), d in zip(figures, decimals, strict=True)
        ]

    error = np.hypot(array_stats.mcse(builtin.draws[:, None]), array_stats.mcse(stan.draws.reshape(3, stan_chains, -1)))
    gap = np.abs(builtin.draws.mean(axis=1) - stan.draws.mean(axis=1)) / error
    table = pd.DataFrame({"parameter": PARAMETERS, "builtin": summary(builtin), "stan": summary(stan), "gap": gap})
    ours, stans = (outlier_probabilities(posterior, residuals)["probability"] for posterior in (builtin, stan))
    return SamplerCheck(builtin, stan, table, float(np.abs(ours - stans).max()))
