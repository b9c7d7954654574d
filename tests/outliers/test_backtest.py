import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from benchmarks.billing_worlds import WORLDS, honest_billing, planted
from engine.errors import InputError
from engine.outliers.backtest import performance
from tests.checks.test_rule_tables import PAIRS


def test_the_auc_and_the_lift_match_the_libraries():
    rng = np.random.default_rng(0)
    positive = rng.random(1000) < 0.1
    score = rng.normal(size=1000) + positive
    found = performance(score, positive)
    hits = positive[np.argsort(-score)[:50]].sum()
    low, high = stats.binomtest(hits, positive.sum()).proportion_ci()
    assert found.found[5] == hits
    assert (found.lift[5].value, found.lift[5].low, found.lift[5].high) == pytest.approx(
        (hits / 50 / positive.mean(), 20 * low, 20 * high)
    )
    assert performance(score.round(), positive).auc.value == pytest.approx(roc_auc_score(positive, score.round()))


def test_the_interval_covers_the_true_auc():
    rng, positive, truth = np.random.default_rng(0), np.arange(230) < 30, stats.norm.cdf(0.5**0.5)
    aucs = [performance(rng.normal(size=230) + positive, positive).auc for _ in range(200)]
    assert 0.91 <= np.mean([auc.low <= truth <= auc.high for auc in aucs]) <= 0.99


def test_a_tie_of_everyone_is_chance_and_a_list_of_everyone_is_refused():
    chance = performance(np.zeros(333), np.arange(333) < 7)
    assert (chance.auc.value, chance.lift[1].value, chance.lift[5].value) == pytest.approx((0.5, 1, 1))
    with pytest.raises(InputError, match="some who are not"):
        performance(np.arange(3.0), np.ones(3, bool))


def test_the_command_scores_the_queue_on_every_provider(cli, tmp_path):
    billing, cheats = planted(honest_billing(WORLDS[0], 300, np.random.default_rng(0)), 1, 0)
    billing.dropna(axis=1).to_csv(claims := tmp_path / "billing.csv", index=False)
    pd.DataFrame({"provider_id": [*cheats, "stranger"]}).to_csv(known := tmp_path / "known.csv", index=False)
    outcome = cli("backtest", claims, "--outcomes", known)
    found = json.loads(outcome.out)
    assert (found["providers"], found["positives"]) == (billing["provider_id"].nunique(), len(cheats))
    assert found["auc"] > 0.95 and found["lift_1"] == pytest.approx(found["providers"] / len(cheats))
    assert found["others"]["Chance"]["auc"] == 0.5 and "1 listed id" in outcome.err
    assert cli("backtest", claims, "--outcomes", tmp_path / "absent.csv").status == 2


def test_rules_given_to_the_command_count_in_the_queue(claims, cli, tmp_path):
    claims({"code": "10001"}, {"code": "20000", "paid": 900.0}, {"provider_id": "P2", "paid": 5000.0})
    (known := tmp_path / "known.csv").write_text("provider_id\nP1\n")
    (pairs := tmp_path / "pairs.txt").write_text(PAIRS)
    command = "backtest", tmp_path / "claims.csv", "--outcomes", known
    assert [json.loads(cli(*command, *more).out)["auc"] for more in ([], ["--rules", pairs])] == [0, 1]
