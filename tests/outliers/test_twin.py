"""The formulas of docs/methods/outliers.md, one row at a time, against the fast code."""

from statistics import geometric_mean, mean, median

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.billing_worlds import World, honest_billing
from engine.core.runner import Runner
from engine.core.table import Table
from engine.outliers import tuning
from engine.outliers.pooling import pooled
from engine.outliers.result import OutlierSettings
from engine.outliers.scoring import score

PROVIDERS = 45  # Too few for MARS to have predictors, so it fits one constant.


@pytest.fixture(scope="module")
def billing():
    rows = honest_billing(World("twin", specialties=1, codes=3), PROVIDERS, np.random.default_rng(5))
    rows.loc[rows["provider_id"] == rows["provider_id"][0], ["services", "paid"]] *= 4
    return rows[rows.groupby("code")["code"].transform("size") > tuning.FEWEST_PEERS].reset_index(drop=True)


@pytest.fixture(scope="module")
def result(billing):
    return score(Table(billing), OutlierSettings(), Runner())


def naive_volume(billing):
    rows = [
        {"id": row.provider_id, "code": row.code, "size": row.beneficiaries, "paid": row.paid}
        | {"use": row.services / row.beneficiaries, "cost": row.paid / row.beneficiaries}
        for row in billing.itertuples()
    ]
    for row in rows:
        peers = row["peers"] = [other for other in rows if other["code"] == row["code"] and other is not row]
        uses = sorted(peer["use"] for peer in peers)
        row["ratio"] = min(row["use"] / median(uses), row["cost"] / median(peer["cost"] for peer in peers))
        row["luck"] = np.sqrt(max(1 - 1 / median(uses), 0) / row["size"])
        row["weight"] = row["size"] * geometric_mean(peer["cost"] for peer in peers)
        high = np.quantile(uses, 0.9, method="inverted_cdf")
        row["s"] = max(np.log(high / median(uses)) / stats.norm.ppf(0.9), tuning.VOLUME.least_spread)
    of_all_codes = median(row["s"] for row in rows)
    for row in rows:
        peers, n = row["peers"], len(row["peers"])
        of_code = (n * mean(peer["s"] for peer in peers) + tuning.CODE_TRUST * of_all_codes) / (n + tuning.CODE_TRUST)
        s = (n * row["s"] + tuning.SPREAD_TRUST * of_code) / (n + tuning.SPREAD_TRUST)
        smallness = geometric_mean(peer["size"] for peer in peers) / row["size"]
        counting = tuning.VOLUME.count_noise / row["size"] * (1 + tuning.HANDFUL / row["size"])
        row["spread"] = np.sqrt(s**2 * (tuning.LASTING_SHARE + (1 - tuning.LASTING_SHARE) * smallness) + counting)
    return rows


def of_each_provider(rows, *names):
    for provider in sorted({row["id"] for row in rows}):
        yield (np.array([row[name] for row in rows if row["id"] == provider]) for name in names)


def assert_residuals(result, test, excess, spread):
    """Studentizing rescales each residual a little, so the two agree closely but not exactly."""
    residuals = result.residuals.where(test=test.name)["residual"]
    centre = next(fit for fit in result.fits if fit.measure == "volume").tests[test.name].splines.coefficients[0]
    naive = (np.array(excess) - centre) / spread
    assert np.ptp(residuals / naive) < 0.25 * np.median(residuals / naive)
    assert stats.spearmanr(residuals, naive).statistic > 0.999


def test_each_comparison_matches(billing, result):
    rows = sorted(naive_volume(billing), key=lambda row: (row["id"], row["code"]))
    sql = "from t join cells using (cell) where measure = 'volume' order by provider, code"
    fast = result.comparisons.query(sql, cells=result.cells)
    assert list(fast["peers"]) == [len(row["peers"]) for row in rows]
    np.testing.assert_allclose(fast["spread"], [row["spread"] for row in rows], rtol=1e-3)
    for row in rows:
        most = np.exp(tuning.PLAINLY_HIGH * row["spread"])
        row["held"] = min(row["use"] / median(peer["use"] for peer in row["peers"]), most)
    ratios = [row["ratio"] / mean(each["held"] for each in [row, *row["peers"]]) for row in rows]
    np.testing.assert_allclose(np.exp(fast["residual"] * fast["spread"]), ratios, rtol=1e-3)
    dollars = [row["paid"] * max(1 - 1 / ratio, 0) for row, ratio in zip(rows, ratios, strict=True)]
    np.testing.assert_allclose(fast["excess_paid"], dollars, rtol=1e-3, atol=1)


def test_heavy_use_matches(billing, result):
    rows = naive_volume(billing)
    widest = tuning.WIDEST_SPREAD * np.average([row["spread"] for row in rows], weights=[row["weight"] for row in rows])
    excess = [
        np.log(np.sqrt(np.average((ratio ** np.minimum(1, widest / spread)) ** 2, weights=weight)))
        for ratio, spread, weight in of_each_provider(rows, "ratio", "spread", "weight")
    ]
    rho, own, sizes = tuning.CORRELATION, [], []
    for spread, weight, size in of_each_provider(rows, "spread", "weight", "size"):
        parts = np.minimum(spread, widest) * weight / weight.sum()
        own.append(np.sqrt(rho * parts.sum() ** 2 + (1 - rho) * (parts**2).sum()))
        sizes.append(size.max())
    counting = np.array([tuning.VOLUME.count_noise / size * (1 + tuning.HANDFUL / size) for size in sizes])
    luck = np.array([np.average(luck, weights=weight) for luck, weight in of_each_provider(rows, "luck", "weight")])
    assert_residuals(result, tuning.HEAVY_USE, excess, np.sqrt(median(own) ** 2 + luck**2 + counting))


def test_repeats_match(billing, result):
    excess, spreads, rho = [], [], tuning.CORRELATION
    for ratio, spread, weight in of_each_provider(naive_volume(billing), "ratio", "spread", "weight"):
        w = weight**tuning.DOLLAR_POWER / spread**2
        w /= w.sum()
        limits = -tuning.FURTHEST_BELOW * spread, tuning.REPEATS.furthest_above * spread
        excess.append(w @ np.clip(np.log(ratio), *limits))
        spreads.append(np.sqrt(rho * (w @ spread) ** 2 + (1 - rho) * ((w * spread) ** 2).sum()))
    assert_residuals(result, tuning.REPEATS, excess, np.array(spreads))


def test_levels_are_judged_by_the_highest_family():
    rows = pd.DataFrame({"provider": 0, "ratio": np.exp([0.4, 0.0]), "spread": [0.1, 0.2], "weight": [1, 3], "size": 9})
    found = pooled(rows, tuning.LEVELS).iloc[0]
    assert found["spread"] == pytest.approx(0.175)
    assert found["excess"] / found["spread"] == pytest.approx(4 + np.log(1 / 4) / 4)


def test_the_probability_shown_is_that_of_the_student_t_s_posterior(result):
    models = {test: model for fit in result.fits for test, model in fit.tests.items()}
    for provider in result.providers.query("from t order by rank limit 10").itertuples():
        location, scale, nu = models[provider.test].posterior.draws
        tail = 2 * stats.t.sf(abs(provider.residual - location) / scale, nu).mean()
        assert provider.probability == pytest.approx(1 - tail, abs=0.01)
