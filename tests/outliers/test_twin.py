"""The formulas of docs/methods/outliers.md, one row at a time, against the fast code."""

from statistics import geometric_mean, mean, median

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from benchmarks.billing_worlds import WORLDS, World, honest_billing, planted
from engine.core.runner import Runner
from engine.core.table import Table
from engine.outliers import scoring, tuning
from engine.outliers.pooling import pooled
from engine.outliers.ranking import ranking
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
        row["median"], row["high"] = median(uses), high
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
        row["held"] = min(row["use"], row["high"] ** 2 / row["median"])
    ratios = [row["ratio"] * row["median"] / mean(peer["held"] for peer in row["peers"]) for row in rows]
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
    other = rows.head(1).assign(provider=1, weight=2)  # With it, the file has as much money in either family.
    found = pooled(pd.concat([rows, other]).assign(cell=[0, 1, 0]), tuning.LEVELS).iloc[0]
    assert found["spread"] == pytest.approx(0.175)
    assert found["excess"] / found["spread"] == pytest.approx(4 + np.log(1 / 4) / 4)


@pytest.fixture
def judged(monkeypatch):
    """Scores billing, and gives its providers and the tests that were ranked."""

    def judged(billing):
        seen = []
        monkeypatch.setattr(scoring, "ranking", lambda tests, rest: seen.append(tests) or ranking(tests, rest))
        providers = score(Table(billing), OutlierSettings(), Runner()).providers.frame()
        return providers, seen[0].reset_index(names="provider")

    return judged


def test_magnitudes_match(billing, judged):
    providers, tests = judged(billing)
    token, naive = 5 * min(max(providers["paid"].median() / 20, 250), 1000), []
    for ratio, weight, paid in of_each_provider(naive_volume(billing), "ratio", "weight", "paid"):
        r = np.maximum(ratio, 1)
        naive.append(np.log(np.sqrt(np.average([*r**2, 1], weights=[*weight, token]))) * (paid @ (1 - 1 / r)) ** 0.25)
    np.testing.assert_allclose(tests[tests["test"] == tuning.HEAVY_USE.name]["magnitude"], naive, rtol=1e-3, atol=1e-4)


def naive_places(test, rows):
    """Where each row of one test puts its provider, in sorting order: discoveries begin with 0, and the rest 1."""
    by_tail, by_magnitude = (sorted(rows, key=key) for key in (lambda row: row["own"], lambda row: -row["magnitude"]))
    by_chance = [row["own"] * len(rows) for row in by_tail if row["own"] < tuning.NOTABLE]
    rates = [(expected + expected**0.5) / rank for rank, expected in enumerate(by_chance, 1)]
    for turn, row in enumerate(by_magnitude if test == tuning.HEAVY_USE else by_tail):
        if (rate := min(rates[turn:], default=1)) < test.most_false:
            yield row, (0, rate, turn)
        elif test == tuning.HEAVY_USE:
            yield row, (1, sum(other["magnitude"] >= row["magnitude"] for other in rows) / len(rows), -row["residual"])
        else:
            yield row, (1, 20 * row["tail"], 0)


def test_flags_and_ranks_match(judged):
    providers, tests = judged(planted(honest_billing(WORLDS[0], 900, np.random.default_rng(1)), 0.5, seed=1)[0])
    floor = min(max(providers["paid"].median() / 20, 250), 1000)
    all_shares = sum(tuning.TESTS[name].share for name in tests["test"]) / tests["provider"].nunique()
    places, flagged = {}, set()
    for test in tuning.TESTS.values():
        rows = tests[tests["test"] == test.name].to_dict("records")
        usual_stake = mean(row["stake"] ** test.stake_power for row in rows)
        for row in rows:
            row["own"] = np.exp(row["log_tail"]) * usual_stake / row["stake"] ** test.stake_power
            row["tail"] = row["own"] * all_shares / test.share
        flagged |= {row["provider"] for row in rows if row["tail"] < 1 / 1500 and row["excess_paid"] >= floor}
        for row, place in naive_places(test, rows):
            places[row["provider"]] = min(place, places.get(row["provider"], place))
    order = sorted(places, key=lambda provider: (provider not in flagged, places[provider]))[:450]
    assert flagged == set(providers["provider"][providers["flagged"]])
    assert 0 < len(flagged) < sum(place[0] == 0 for place in places.values()) < 100
    assert order == list(providers.sort_values("rank")["provider"][:450])


def test_the_probability_shown_is_that_of_the_student_t_s_posterior(result):
    models = {test: model for fit in result.fits for test, model in fit.tests.items()}
    for provider in result.providers.query("from t order by rank limit 10").itertuples():
        location, scale, nu = models[provider.test].posterior.draws
        tail = 2 * stats.t.sf(abs(provider.residual - location) / scale, nu).mean()
        assert provider.probability == pytest.approx(1 - tail, abs=0.01)
