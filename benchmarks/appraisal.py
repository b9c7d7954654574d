"""How often the recommended lower limit holds, and how much of the conventional limit it recovers."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.measurement import Measurement
from engine.sampling.estimates import Estimator
from engine.sampling.limits import conventional_lower_limits, recommended_lower_limits

COVERAGE, RECOVERY = 0.88, 0.95  # the targets
SAMPLES = 250  # of each scenario at first
CLOSE_CALL = 0.91  # a coverage under this is measured again, on more samples that are all new
MORE_SAMPLES = 2_000
ERROR_RATES = (0.02, 0.1, 0.3, 0.6, 0.9, 0.99)
LOPSIDED = (60, 3000, (0.05, 0.1, 0.85))
DESIGNS = (  # The sample, the universe, and each stratum's share of its dollars
    (20, 2000, (1,)),
    (30, 3000, (1,)),
    (30, 100, (1,)),
    (40, 50, (1,)),
    (100, 2000, (1,)),
    (90, 1500, (1 / 3, 1 / 3, 1 / 3)),
    LOPSIDED,
)
SKEWS = (0.0, 1.0)  # the standard deviation of log payments
SCENARIOS = list(product(DESIGNS, ERROR_RATES, SKEWS))


@dataclass(frozen=True)
class Errors:
    """What is wrong with a universe's claims."""

    name: str
    overpaid_by: tuple[float, float]  # the range of an overpayment, as a share of the claim's payment
    underpaid: float = 0.0  # the share of claims
    underpaid_by: tuple[float, float] = (0.0, 0.0)  # as a share of the mean payment in the claim's stratum
    promised: bool = True


KINDS = (
    Errors("whole denials", (1, 1)),
    Errors("partial overpayments", (0.1, 1)),
    Errors("downcoding, with 5% underpaid by up to half the mean payment", (0.3, 0.3), 0.05, (0, 0.5)),
    Errors("downcoding, with 10% underpaid by half the mean payment", (0.3, 0.3), 0.1, (0.5, 0.5)),
    Errors("whole denials, with 10% underpaid by half the mean payment", (1, 1), 0.1, (0.5, 0.5)),
    Errors("whole denials, with 2% underpaid by five times the mean payment", (1, 1), 0.02, (5, 5), promised=False),
)


@dataclass(frozen=True)
class Outcome:
    coverage: float
    conventional_coverage: float
    recovery: float  # NaN where the conventional limit recovers nothing


def measure(seed: int) -> Iterator[Measurement]:
    promised: list[tuple[tuple, Outcome]] = []
    for errors in KINDS:
        outcomes = scenarios(errors, seed)
        if errors.promised:
            promised += zip(SCENARIOS, outcomes, strict=True)
        worst = min(outcome.coverage for outcome in outcomes)
        conventional = np.array([outcome.conventional_coverage for outcome in outcomes])
        yield Measurement(
            f"Recommended 90% limit: coverage in {len(outcomes)} scenarios of {errors.name}",
            f"At least {COVERAGE:.0%} in each" if errors.promised else "",
            f"{worst:.1%} at worst. The conventional limit: {conventional.min():.1%} at worst, "
            f"and under {COVERAGE:.0%} in {(conventional < COVERAGE).sum()}",
            worst >= COVERAGE if errors.promised else None,
        )
    yield _recovery(promised)
    yield _speed(np.random.default_rng(seed))


def _recovery(promised: list[tuple[tuple, Outcome]]) -> Measurement:
    valid = [
        (design, outcome.recovery)
        for (design, *_), outcome in promised
        if outcome.conventional_coverage >= COVERAGE and not np.isnan(outcome.recovery)
    ]
    recovered = np.array([recovery for _, recovery in valid])
    balanced = [recovery for design, recovery in valid if design != LOPSIDED]
    return Measurement(
        f"Share of the conventional limit recovered, in {len(valid)} scenarios where it is valid and above zero",
        f"A median of at least {RECOVERY:.0%}",
        f"Median {np.median(recovered):.1%}, and {recovered.min():.0%} at worst. Without the design in which one "
        f"stratum has most of the dollars and a third of the sample: median {np.median(balanced):.1%}",
        bool(np.median(recovered) >= RECOVERY),
    )


def scenarios(errors: Errors, seed: int) -> list[Outcome]:
    random = np.random.default_rng([seed, KINDS.index(errors)])
    return [_scenario(random, errors, *each) for each in SCENARIOS]


def _scenario(
    random: np.random.Generator, errors: Errors, design: tuple[int, int, tuple[float, ...]], rate: float, skew: float
) -> Outcome:
    """`rate` of the claims that are not underpaid are overpaid. Each stratum gives as many as the next."""
    size, universe, shares = design
    strata = len(shares)
    paid = np.round(np.sort(100 * random.lognormal(0, skew, universe)), 2)
    stratum = np.searchsorted(np.cumsum(shares)[:-1], paid.cumsum() / paid.sum())
    mean_paid = (np.bincount(stratum, paid) / np.bincount(stratum))[stratum]
    order, underpaid = random.permutation(universe), round(errors.underpaid * universe)
    wrong = min(max(round(rate * (universe - underpaid)), 1), universe - 1)
    overpaid = np.where(order < underpaid + wrong, paid * random.uniform(*errors.overpaid_by, universe), 0.0)
    overpaid = np.where(order < underpaid, -mean_paid * random.uniform(*errors.underpaid_by, universe), overpaid)
    claims = paid, np.round(overpaid, 2), stratum
    outcome = _simulate(random, *claims, size // strata, SAMPLES)
    return outcome if outcome.coverage >= CLOSE_CALL else _simulate(random, *claims, size // strata, MORE_SAMPLES)


def _simulate(
    random: np.random.Generator, paid: np.ndarray, overpaid: np.ndarray, stratum: np.ndarray, each: int, count: int
) -> Outcome:
    strata = [np.flatnonzero(stratum == number) for number in np.unique(stratum)]
    sizes = np.repeat([len(members) for members in strata], each)
    estimator = Estimator.of(pd.DataFrame({"stratum": np.repeat(range(len(strata)), each), "stratum_size": sizes}))
    drawn = np.array([np.concatenate([random.choice(s, each, replace=False) for s in strata]) for _ in range(count)])
    batches = np.split(drawn, count // SAMPLES)
    ours = np.concatenate([recommended_lower_limits(estimator, overpaid[rows], paid[rows]) for rows in batches])
    theirs = np.maximum(conventional_lower_limits(estimator, overpaid[drawn]), 0)
    owed = max(overpaid.sum(), 0) + 1e-6
    recovery = ours.sum() / theirs.sum() if np.median(theirs) > 0 else np.nan
    return Outcome(float(np.mean(ours <= owed)), float(np.mean(theirs <= owed)), recovery)


def _speed(random: np.random.Generator) -> Measurement:
    estimator = Estimator.of(pd.DataFrame({"stratum": np.arange(300) % 3, "stratum_size": 5_000_000}))
    overpaid = np.round(random.lognormal(4, 1, (1, 300)), 2)
    started = time.process_time()
    recommended_lower_limits(estimator, overpaid, overpaid)
    seconds = time.process_time() - started
    return Measurement("Recommended limit, 300 of 15 million claims", "", f"{seconds:.2f} s of CPU", None)
