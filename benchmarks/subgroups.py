"""How often subgroups' 95% intervals hold, and the lower limit of a two-stage audit."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from benchmarks.measurement import Measurement
from engine.sampling.estimates import Estimator
from engine.sampling.limits import recommended_lower_limits
from engine.sampling.sample_designs import sample_design_of
from engine.sampling.subgroups import Subgroup

COVERAGE = 0.92  # the target, for groups that are not called too small
UNITS, PSUS = 12_000, 300
SAMPLES = 400  # of each scenario
FEWEST_JUDGED = 200  # intervals, for a scenario's coverage to be worth stating
GROUP_SHARES = (0.03, 0.08, 0.2, 0.6)
OUTCOMES = ("normal", "lognormal", "half zero", "follows size", "5% yes", "40% yes")
DESIGNS = ("simple", "stratified", "two-stage")


def population(random: np.random.Generator) -> pd.DataFrame:
    psu = random.integers(PSUS, size=UNITS)
    size, shared = random.lognormal(0, 1, UNITS), random.normal(0, 0.4, PSUS)[psu]
    latent = (shared + random.normal(size=UNITS)) / np.hypot(1, 0.4)
    return pd.DataFrame(
        {
            "psu": psu,
            "band": np.digitize(size, np.quantile(size, [0.6, 0.92])),
            "place": random.random(UNITS),
            "normal": 50 + 10 * latent,
            "lognormal": np.exp(latent),
            "half zero": random.exponential(100, UNITS) * (latent > 0),
            "follows size": size * np.exp(0.4 * latent),
            "5% yes": 1.0 * (latent > 1.645),
            "40% yes": 1.0 * (latent > 0.253),
        }
    )


def sample(units: pd.DataFrame, design: str, random: np.random.Generator, psus: int = 30) -> pd.DataFrame:
    """210 units: at random, 70 from each of three unequal strata, or 7 from each of 30 primary units."""
    if design == "two-stage":
        chosen = units[units["psu"].isin(random.choice(PSUS, psus, replace=False))]
        chosen = chosen.assign(psu_size=chosen.groupby("psu")["psu"].transform("size"))
        rows = chosen.sample(frac=1, random_state=random).groupby("psu").head(7)
        return rows.assign(stratum=1, stratum_size=len(units), psu_count=PSUS)
    stratum = units["band"] if design == "stratified" else 0 * units["band"]
    sizes = np.bincount(stratum)
    picks = [random.choice(np.flatnonzero(stratum == h), 210 // len(sizes), replace=False) for h in range(len(sizes))]
    rows = units.iloc[np.concatenate(picks)].drop(columns="psu").assign(stratum=stratum)
    return rows.assign(stratum_size=sizes[rows["stratum"]])


def trials(seed: int, samples: int = SAMPLES, designs: tuple[str, ...] = DESIGNS) -> pd.DataFrame:
    """For each sample and subgroup, whether the intervals held the true `mean` and `total`."""
    random = np.random.default_rng(seed)
    units, rows = population(random), []
    scenarios = list(product(OUTCOMES, GROUP_SHARES))
    truths = {(name, share): units.loc[units["place"] < share, name].agg(["mean", "sum"]) for name, share in scenarios}
    for design, _ in product(designs, range(samples)):
        drawn = sample(units, design, random)
        estimator = sample_design_of(drawn.columns).appraise(drawn)
        for (outcome, share), (mean, total) in truths.items():
            among, values = 1.0 * (drawn["place"].to_numpy() < share), drawn[outcome].to_numpy()
            if among.any():
                group = Subgroup(estimator, among)
                found = group.shares(values) if outcome.endswith("yes") else group.amounts(values)
                held = not (mean < found["mean_lower_95"] or mean > found["mean_upper_95"])
                total_held = found["lower_95"] <= total <= found["upper_95"]
                rows.append((design, outcome, share, found["too_small"], held, total_held))
    return pd.DataFrame(rows, columns=["design", "outcome", "share", "too_small", "mean", "total"])


def two_stage_coverage(seed: int, psus: int, wrong: float) -> float:
    """Of the one-sided 90% limit, where this share of providers errs on nine claims in ten, and the rest never."""
    random = np.random.default_rng(seed)
    units = population(random)
    errs = (random.random(PSUS) < wrong)[units["psu"]] & (random.random(UNITS) < 0.9)
    units["overpaid"] = (100 * units["lognormal"] * errs).round(2)

    def limit(drawn: pd.DataFrame) -> float:
        estimator: Estimator = sample_design_of(drawn.columns).appraise(drawn)
        return recommended_lower_limits(estimator, drawn["overpaid"].to_numpy()[None], None)[0]

    limits = [limit(sample(units, "two-stage", random, psus)) for _ in range(SAMPLES)]
    return float(np.mean(np.array(limits) <= units["overpaid"].sum()))


def measure(seed: int) -> Iterator[Measurement]:
    every = trials(seed)
    for design, own in every.groupby("design"):
        judged = own[~own["too_small"]]
        scenarios = judged.groupby(["outcome", "share"])[["mean", "total"]]
        worst = scenarios.mean()[scenarios.size() >= FEWEST_JUDGED].min(axis=None)
        small = own.loc[own["too_small"], "mean"].mean()
        result = (
            f"means {judged['mean'].mean():.1%}, totals {judged['total'].mean():.1%}, worst scenario {worst:.1%}; "
            f"{own['too_small'].mean():.0%} of groups called too small, whose means held {small:.1%}"
        )
        yield Measurement(f"Subgroup intervals, {design}", f"{COVERAGE:.0%} coverage", result, bool(worst >= COVERAGE))
    coverages = [two_stage_coverage(seed, psus, wrong) for psus, wrong in product((6, 30), (0.1, 0.5, 0.95))]
    yield Measurement("Two-stage lower limit", "none", f"holds {min(coverages):.1%} to {max(coverages):.1%}", None)
