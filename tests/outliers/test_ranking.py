"""The ranking alone, on made-up results of tests, so that many changes can be tried without a refit."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

from engine.outliers import tuning
from engine.outliers.ranking import TEST_COLUMNS, false_discovery_rates, ranking

PROVIDERS = pd.DataFrame({"paid": np.full(300, 50_000.0)})


def results(rng):
    """Every test of every provider: uniform tails, and a few cheats on each."""
    parts = []
    for test in tuning.TESTS.values():
        log_tail = np.log(rng.uniform(size=len(PROVIDERS)))
        log_tail[rng.choice(len(PROVIDERS), 6)] = -rng.uniform(4, 20, 6)
        part = pd.DataFrame({"test": test.name, "log_tail": log_tail, "residual": -log_tail, "excess_paid": 5000.0})
        if test == tuning.HEAVY_USE:
            part["magnitude"] = -log_tail * rng.lognormal(0, 0.5, len(part))
        parts.append(part.assign(measure=test.measure.name, stake=rng.lognormal(10, 1, len(part))))
    return pd.concat(parts).reindex(columns=list(TEST_COLUMNS))


def worsened(tests, provider, test, by):
    own = (tests.index == provider) & (tests["test"] == test.name)
    more = tests.copy()
    more.loc[own, "log_tail"] -= by
    more.loc[own, ["residual", "magnitude"]] += by
    return more


@pytest.mark.parametrize("test", tuning.TESTS.values(), ids=list(tuning.TESTS))
def test_a_worse_result_never_loses_a_flag_or_falls_behind_anyone_whom_that_test_does_not_suspect(test):
    """False discovery rates are shared, so a new suspect makes the test's other suspects surer too. Only they pass."""
    rng = np.random.default_rng(0)
    tests = results(rng)
    usual = ranking(tests, PROVIDERS)
    of_test = tests[tests["test"] == test.name]
    suspects = {*of_test["log_tail"].nsmallest(30).index, *of_test["magnitude"].dropna().nlargest(30).index}
    for provider in usual.sort_values("rank").index[[5, 25, 60, 250]]:
        before = usual
        for by in (0.5, 2, 4, 8, 16, 100):
            after = ranking(worsened(tests, provider, test, by), PROVIDERS)
            was_behind, is_ahead = before["rank"] > before["rank"][provider], after["rank"] < after["rank"][provider]
            assert set(PROVIDERS.index[was_behind & is_ahead]) <= suspects
            assert after["flagged"][provider] >= before["flagged"][provider]
            before = after
        assert after["flagged"][provider]
        assert after["rank"][provider] == 1 or test == tuning.COSTLY_PATIENTS


def test_the_rates_are_benjamini_and_hochberg_s_with_a_margin():
    tails = pd.Series([0.01, 0.0004, *[0.5] * 98])
    rates = false_discovery_rates(tails)
    assert rates.to_dict() == pytest.approx({1: 0.04 + 0.2, 0: (1 + 1) / 2})
    assert (rates > false_discovery_control(tails)[rates.index]).all()
