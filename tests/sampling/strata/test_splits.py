"""The compiled search for a split, beside a slow twin that tries every cut and every sample size."""

import numpy as np
import pandas as pd
import pytest

from engine.sampling.rules import Split
from engine.sampling.strata.bins import Bins
from engine.sampling.strata.cost import stratum_cost, unit_sums
from engine.sampling.strata.splits import Branch, Splitter

SMALLEST = 4


def plain_cost(outcomes, price):
    size = len(outcomes)
    if size < SMALLEST:
        return np.inf
    variance = outcomes.var(axis=0, ddof=1) @ price
    return min(drawn + variance * size * (size - drawn) / drawn for drawn in range(2, size + 1))


@pytest.mark.parametrize("price", [[1e-4], [0.02], [5.0], [0.01, 0.003]])
def test_a_stratum_costs_the_least_of_all_its_sample_sizes(price):
    outcomes, price = np.random.default_rng(0).lognormal(1, 1, (50, len(price))), np.array(price)
    cost = stratum_cost(unit_sums(outcomes).sum(axis=0), price, SMALLEST)
    assert cost == pytest.approx(plain_cost(outcomes, price))


@pytest.mark.parametrize("price", [[0.002], [0.002, 0.001]])
@pytest.mark.parametrize("left_strata, right_strata", [(1, 1), (2, 1), (1, 3), (3, 2)])
def test_the_best_split_is_the_cheapest_of_all_thresholds(left_strata, right_strata, price):
    random, price = np.random.default_rng([left_strata, right_strata]), np.array(price)
    size = random.integers(1, 15, 150).astype(float)
    outcomes = size[:, None] * random.lognormal(0, 0.5, (150, len(price)))
    rows = np.sort(random.choice(150, 120, replace=False))
    trees = {1: None, 2: Split("other"), 3: Split("other", left=Split("another"))}
    left, right = (
        Branch(trees[strata], random.integers(strata, size=120, dtype=np.int8))
        for strata in (left_strata, right_strata)
    )

    def cost_at(threshold):
        stratum = np.where(size[rows] < threshold, left.leaves, left_strata + right.leaves)
        return sum(plain_cost(outcomes[rows][stratum == each], price) for each in range(left_strata + right_strata))

    splitter = Splitter([Bins.of(pd.Series(size, name="size"))], unit_sums(outcomes), SMALLEST)
    [(cost, split)] = splitter.best(rows, left, right, price, most=1)
    assert cost == pytest.approx(min(map(cost_at, np.unique(size))))
    assert cost == pytest.approx(cost_at(split.threshold))
