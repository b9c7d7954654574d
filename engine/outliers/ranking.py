"""One tail probability, rank and flag for each provider, from its tests on each measure."""

import numpy as np
import pandas as pd

from engine.outliers import tuning
from engine.outliers.result import PROBABILITIES

AMOUNTS = ["excess_paid", "excess_low", "excess_high", "excess_low_80", "excess_high_80"]
FIGURES = ["log_tail", "residual", "quoted", "above", *AMOUNTS, *PROBABILITIES]
SHOWN = {"test": "str", "measure": "str", **dict.fromkeys(FIGURES, float)}
TEST_COLUMNS = SHOWN | {"stake": float, "magnitude": float}  # Only heavy use has a magnitude.
TIE_BREAK = 1e-12  # Many discoveries share one rate, and must keep their order.


def ranking(tests: pd.DataFrame, providers: pd.DataFrame) -> pd.DataFrame:
    """The providers, each with its rank and the test that speaks for it. `tests` is indexed by provider.

    The flagged come first. They, and then the rest, stand in the order of the best place that any test gives them.
    """
    tests = _with_tails(tests.reset_index(names="provider").astype({"test": "category"}), dollar_floor(providers))
    tests["place"] = places(tests)
    best = tests.groupby("provider")[["tail", "place"]].min().reindex(providers.index)
    use = tests[tests["test"] == tuning.HEAVY_USE.name].set_index("provider")["residual"].reindex(providers.index)

    ranked = providers.join(_speaking(tests)).round(dict.fromkeys(AMOUNTS, 2)).fillna({"excess_paid": 0.0})
    ranked["tail"] = best["tail"].fillna(1.0)
    ranked["flagged"] = ranked["tail"] < 1 / tuning.STRICTNESS
    order = np.lexsort((-ranked["paid"], -use, best["place"], ~ranked["flagged"]))  # The last key decides first.
    return ranked.assign(rank=order.argsort() + 1)


def places(tests: pd.DataFrame) -> pd.Series:
    """A discovery's place is its false discovery rate. Any other is 1 + the share of providers with as much use, or
    1 + 20 × the tail on another test.

    A test thus takes many places only where the file shows a surplus on it, as where upcoding is rife. Where its
    highest are as many as honest variety gives, only the very rarest come before heavy use.
    """
    by_use = tests["magnitude"].rank(ascending=False, method="max", pct=True)
    place = 1 + by_use.fillna(np.exp(tests["log_tail"]) / tuning.NOTABLE)
    for name, rows in tests[["test", "own_tail", "magnitude"]].groupby("test"):
        test = tuning.TESTS[str(name)]
        rates = false_discovery_rates(rows["own_tail"])
        rates = rates[rates < test.most_false]
        if test == tuning.HEAVY_USE:  # Its tails tell how many stand out, and the magnitudes tell better who.
            rates.index = rows["magnitude"].nlargest(len(rates)).index
        place[rates.index] = rates * (1 + TIE_BREAK * np.arange(len(rates)))
    return place


def false_discovery_rates(tails: pd.Series) -> pd.Series:
    """For the notable tails, the smallest first: of the providers this far out, the share that chance would put there.

    rate = (e + √e) / the tail's rank, where e = tail × providers, or the least such rate further down. This is
    Benjamini and Hochberg's (1995), with one standard deviation added so that a lucky surplus seldom counts.
    """
    expected = tails[tails < tuning.NOTABLE].sort_values(kind="stable") * len(tails)
    rates = (expected + np.sqrt(expected)) / np.arange(1, len(expected) + 1)
    return rates[::-1].cummin()[::-1]


def _with_tails(tests: pd.DataFrame, floor: float) -> pd.DataFrame:
    """own_tail = the Student-t's upper tail area / a power of the stake, and tail = own_tail / the test's share.

    The stake is what peers are paid for a practice of this size. The divisors add up to one a provider, on average, so
    a flag at 1 in 1,500 marks about that share of ordinary providers (the weighted Bonferroni rule).
    """
    stake, share = tests["stake"] ** _of_test(tests, "stake_power"), _of_test(tests, "share")
    own = tests["log_tail"] - np.log(stake / stake.groupby(tests["test"]).transform("mean"))
    log_tail = own - np.log(share * tests["provider"].nunique() / share.sum())
    tail = np.exp(log_tail.clip(upper=0)).where(tests["excess_paid"] >= floor, 1.0)
    return tests.assign(own_tail=np.exp(own), log_tail=log_tail, tail=tail)


def _speaking(tests: pd.DataFrame) -> pd.DataFrame:
    """Each provider's strongest notable test over the floor, or else one under it, or else the test that places it."""
    say = tests["place"].mask(tests["log_tail"] < np.log(tuning.NOTABLE), -1)  # Any place is above this.
    say = say.mask(tests["tail"] < tuning.NOTABLE, tests["log_tail"])
    first = say.groupby(tests["provider"]).idxmin()
    return tests.loc[first, list(SHOWN)].astype(SHOWN).set_axis(first.index)


def _of_test(tests: pd.DataFrame, setting: str) -> pd.Series:
    return tests["test"].map({name: getattr(test, setting) for name, test in tuning.TESTS.items()}).astype(float)


def dollar_floor(providers: pd.DataFrame) -> float:
    """The fewest dollars above peers that can be flagged."""
    median_paid = np.nan_to_num(providers["paid"][providers["paid"] > 0].median())
    return float(np.clip(tuning.FLOOR_SHARE * median_paid, *tuning.FLOOR_LIMITS))
