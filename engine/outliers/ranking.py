"""One tail probability, rank and flag for each provider, from its tests on each measure."""

import numpy as np
import pandas as pd

from engine.outliers import tuning
from engine.outliers.result import PROBABILITIES

AMOUNTS = ["excess_paid", "excess_low", "excess_high", "excess_low_80", "excess_high_80"]
TEST = dict.fromkeys(["log_tail", "stake", "residual", "quoted", "above", *AMOUNTS, *PROBABILITIES], float)
TEST_COLUMNS = {"test": "str", "measure": "str", **TEST}


def ranking(tests: pd.DataFrame, providers: pd.DataFrame) -> pd.DataFrame:
    """The providers, each with its strongest test. `tests` is indexed by provider.

    tail = the Student-t's upper tail area / the test's weight

    Weights add up to one a provider, on average, so a flag at 1 in 1,500 marks about that share of ordinary providers
    (the weighted Bonferroni rule).
    """
    tests = tests.assign(log_tail=tests["log_tail"] - np.log(weights(tests)))
    floor = dollar_floor(providers)
    worth_a_look = tests["excess_paid"] >= floor
    tests["tail"] = np.exp(tests["log_tail"].clip(upper=0)).where(worth_a_look, 1.0)
    tests["flagged"] = tests["tail"] < 1 / tuning.STRICTNESS
    tests = tests.sort_values(["flagged", "log_tail"], ascending=[False, True])

    ranked = providers.join(tests[~tests.index.duplicated()]).round(dict.fromkeys(AMOUNTS, 2))
    ranked = ranked.fillna({"tail": 1.0, "excess_paid": 0.0, "flagged": False}).astype({"flagged": bool})
    heavy_use = tests[tests["test"] == tuning.HEAVY_USE.name].reindex(ranked.index)
    use = heavy_use[list(TEST)].fillna(ranked[list(TEST)])  # Where use is unknown, the strongest test stands in.
    deciding = ranked["log_tail"].where(ranked["flagged"], places(above_peers(use, floor), tests))
    order = np.lexsort((-ranked["paid"], -use["residual"].fillna(0), deciding, ~ranked["flagged"]))
    return ranked.assign(rank=order.argsort() + 1)


def places(use: pd.Series, tests: pd.DataFrame) -> pd.Series:
    """place = the less of (the share of providers with as much `use`)² / EVEN_AT and any other test's notable tail.

    Heavy use counts by its rank, because real use has a far heavier tail than its Student-t and would take nearly
    every place. Squaring gives it most of the very top, and leaves room below for the other tests.
    """
    by_use = use.rank(ascending=False, method="max", pct=True).fillna(np.inf) ** 2 / tuning.EVEN_AT
    notable = (tests["test"] != tuning.HEAVY_USE.name) & (tests["log_tail"] < np.log(tuning.NOTABLE))
    return pd.concat([by_use, np.exp(tests["log_tail"][notable])]).groupby(level=0).min()


def above_peers(tests: pd.DataFrame, floor: float) -> pd.Series:
    """The dollars above peers as a share of the stake, times their fourth root."""
    share = tests["excess_paid"] / (tests["stake"] + tuning.SMALL_PRACTICE * floor)
    return share * tests["excess_paid"] ** 0.25


def weights(tests: pd.DataFrame) -> np.ndarray:
    """weight ∝ the test's share × a power of the stake: what peers are paid for a practice of this size."""
    weight = np.zeros(len(tests))
    for name, rows in tests.groupby("test").indices.items():
        test = tuning.TESTS[str(name)]
        stake = tests["stake"].to_numpy()[rows] ** test.stake_power
        weight[rows] = test.share * stake / stake.mean()
    return weight * tests.index.nunique() / (weight.sum() or 1)


def dollar_floor(providers: pd.DataFrame) -> float:
    """The fewest dollars above peers that can be flagged."""
    median_paid = np.nan_to_num(providers["paid"][providers["paid"] > 0].median())
    return float(np.clip(tuning.FLOOR_SHARE * median_paid, *tuning.FLOOR_LIMITS))
