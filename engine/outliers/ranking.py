"""One tail probability, rank and flag for each provider, from its tests on each measure.

The flag is a weighted Bonferroni rule over a provider's tests. The order comes from each test's false discovery
rates, and below its discoveries from the magnitude of heavy use. docs/methods/outliers.md gives the reasons.
"""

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
    """The providers, each with its rank and the test that its reason quotes.

    `tests` has TEST_COLUMNS and is indexed by provider. The flagged come first. They, and then the rest, stand in the
    order of the best place that any test gives them.
    """
    tests = tests.reset_index(names="provider").astype({"test": "category"})
    tests = _with_tails(tests, dollar_floor(providers))
    tests["place"] = places(tests)
    best = tests.groupby("provider")[["tail", "place"]].min().reindex(providers.index)
    heavy_use = tests[tests["test"] == tuning.HEAVY_USE.name].set_index("provider")
    use = heavy_use["residual"].reindex(providers.index)

    ranked = providers.join(_quoted_tests(tests)).round(dict.fromkeys(AMOUNTS, 2)).fillna({"excess_paid": 0.0})
    ranked["tail"] = best["tail"].fillna(1.0)
    ranked["flagged"] = ranked["tail"] < 1 / tuning.STRICTNESS
    order = np.lexsort((-ranked["paid"], -use, best["place"], ~ranked["flagged"]))  # The last key decides first.
    return ranked.assign(rank=order.argsort() + 1)


def places(tests: pd.DataFrame) -> pd.Series:
    """Where each test would put its provider: the lower, the nearer the top.

    a discovery:       its false discovery rate, which is under 1
    other heavy use:   1 + the share of providers whose magnitude is as large
    any other test:    1 + its weighted tail / NOTABLE

    A test thus takes many places only where the file shows a surplus on it, as where upcoding is rife. Where its
    highest are as many as honest variety gives, only the very rarest come before heavy use.
    """
    by_magnitude = tests["magnitude"].rank(ascending=False, method="max", pct=True)
    by_tail = np.exp(tests["log_tail"]) / tuning.NOTABLE
    place = 1 + by_magnitude.fillna(by_tail)
    for name, rows in tests[["test", "own_tail", "magnitude"]].groupby("test"):
        discoveries = _discoveries(rows, tuning.TESTS[str(name)])
        place[discoveries.index] = discoveries
    return place


def _discoveries(rows: pd.DataFrame, test: tuning.Test) -> pd.Series:
    """The false discovery rate of each row that one test discovers, the surest first."""
    rates = false_discovery_rates(rows["own_tail"])
    rates = rates[rates < test.most_false]
    if test == tuning.HEAVY_USE:  # Its tails tell how many stand out, and the magnitudes tell better who.
        rates.index = rows["magnitude"].nlargest(len(rates)).index
    return rates * (1 + TIE_BREAK * np.arange(len(rates)))


def false_discovery_rates(tails: pd.Series) -> pd.Series:
    """For the notable tails, the smallest first: of the providers this far out, the share that chance would put there.

    rate = (e + √e) / the tail's rank, where e = tail × providers, or the least such rate further down. This is
    Benjamini and Hochberg's (1995), with one standard deviation added so that a lucky surplus seldom counts.
    """
    notable = tails[tails < tuning.NOTABLE].sort_values(kind="stable")
    by_chance = notable * len(tails)
    found = np.arange(1, len(notable) + 1)
    rates = (by_chance + np.sqrt(by_chance)) / found
    return rates[::-1].cummin()[::-1]


def _with_tails(tests: pd.DataFrame, floor: float) -> pd.DataFrame:
    """Weighs the Student-t's upper tail area, whose log comes in as `log_tail`:

    own_tail = that area / the stake's weight, which compares providers within one test
    log_tail = log(own_tail / the test's weight), which compares tests too
    tail     = that weighted tail, at most 1, and 1 where the dollars above peers are under the floor

    The stake is what peers are paid for a practice of this size. The weights add up to one a provider, on average, so
    a flag at 1 in 1,500 marks about that share of ordinary providers (the weighted Bonferroni rule).
    """
    stake = tests["stake"] ** _of_test(tests, "stake_power")
    stake_weight = stake / stake.groupby(tests["test"]).transform("mean")
    share = _of_test(tests, "share")
    test_weight = share * tests["provider"].nunique() / share.sum()

    log_own_tail = tests["log_tail"] - np.log(stake_weight)
    log_tail = log_own_tail - np.log(test_weight)
    tail = np.exp(log_tail.clip(upper=0)).where(tests["excess_paid"] >= floor, 1.0)
    return tests.assign(own_tail=np.exp(log_own_tail), log_tail=log_tail, tail=tail)


def _quoted_tests(tests: pd.DataFrame) -> pd.DataFrame:
    """Each provider's strongest notable test over the floor, or else one under it, or else the test that places it."""
    over_floor = tests["tail"] < tuning.NOTABLE
    notable = tests["log_tail"] < np.log(tuning.NOTABLE)
    # The lowest wins: a notable log tail is under -1, and a place is never negative.
    preference = np.select([over_floor, notable], [tests["log_tail"], -1], default=tests["place"])
    chosen = pd.Series(preference, tests.index).groupby(tests["provider"]).idxmin()
    return tests.loc[chosen, list(SHOWN)].astype(SHOWN).set_axis(chosen.index)


def _of_test(tests: pd.DataFrame, setting: str) -> pd.Series:
    return tests["test"].map({name: getattr(test, setting) for name, test in tuning.TESTS.items()}).astype(float)


def dollar_floor(providers: pd.DataFrame) -> float:
    """The fewest dollars above peers that can be flagged."""
    median_paid = np.nan_to_num(providers["paid"][providers["paid"] > 0].median())
    return float(np.clip(tuning.FLOOR_SHARE * median_paid, *tuning.FLOOR_LIMITS))
