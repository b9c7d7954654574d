import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from engine import Mars
from engine.core import codec
from engine.errors import InputError
from engine.outliers.pipeline import PipelineSettings, fit_pipeline


def billing(rows, seed=0):
    """Predictors, the true mean, the response and weights: busier providers are less noisy."""
    rng = np.random.default_rng(seed)
    size, risk = rng.uniform(1, 10, (2, rows))
    mean = np.maximum(0, size - 4) + 0.3 * risk
    return {"size": size, "risk": risk}, mean, mean + rng.standard_t(6, rows) / np.sqrt(size), size


def test_without_robustness_it_is_the_papers_pipeline():
    x, _, y, weights = billing(300)
    fit = fit_pipeline(x, y, weights, PipelineSettings(robust=False, priors="paper"))
    table = np.column_stack(list(x.values()))
    mars = Mars(max_degree=2).fit(table, y, weights)
    np.testing.assert_allclose(fit.rows["expected"], mars.predict(table))
    np.testing.assert_allclose(fit.rows["residual"], mars.studentized_residuals_, atol=1e-8)
    assert fit.model.explained == pytest.approx(mars.score(table, y, weights))
    assert fit.model.priors.scale_mean == 100


def test_honest_rows_have_uniform_probabilities_and_the_true_noise():
    x, _, y, weights = billing(5000)
    rows = fit_pipeline(x, y, weights).rows
    assert stats.kstest(rows["probability"], "uniform").statistic < 0.02
    np.testing.assert_allclose(rows["noise"] * np.sqrt(weights), 1, atol=0.06)


def test_cheats_do_not_bend_the_fit_toward_themselves():
    x, mean, y, weights = billing(1000)
    cheats = np.argsort(x["size"])[-15:]
    y[cheats] += 8
    robust, plain = (fit_pipeline(x, y, weights, PipelineSettings(robust=r)).rows for r in (True, False))
    assert np.abs(robust["expected"] - mean)[cheats].max() < 0.5 < 3 < (plain["expected"] - mean)[cheats].mean()
    assert set(np.argsort(robust["log_tail"])[:15]) == set(cheats)


def test_a_small_honest_group_that_a_predictor_names_is_not_taken_for_outliers():
    x, mean, y, weights = billing(1000)
    facility = np.arange(1000) < 10
    rows = fit_pipeline(x | {"facility": facility}, y + 20 * facility, weights).rows
    assert np.abs(rows["expected"] - mean - 20 * facility).max() < 0.5


def test_choosing_terms_on_a_subsample_ranks_like_the_full_search():
    x, _, y, weights = billing(100_000)
    some, every = (fit_pipeline(x, y, weights, PipelineSettings(search_rows=n)).rows for n in (20_000, 100_000))
    assert stats.spearmanr(some["log_tail"], every["log_tail"]).statistic > 0.995
    top = [set(np.argsort(rows["log_tail"])[:1000]) for rows in (some, every)]
    assert len(top[0] & top[1]) >= 970


def test_a_cent_on_a_constant_fee_is_not_unusual_but_a_doubling_is():
    paid = np.r_[np.full(200, 50.0), 50.01, 100]
    rows = fit_pipeline({}, paid, settings=PipelineSettings(resolution=0.5)).rows
    assert rows["probability"][:-1].max() < 0.1
    assert rows["lower_95"][-1] > 0.999


@given(st.lists(st.sampled_from([0.0, 0.1, 0.1, -3.0, 7.5, 1e9]), min_size=1, max_size=40), st.booleans())
def test_any_small_group_gets_probabilities(values, robust):
    predictors = {"order": np.arange(len(values)), "same": np.ones(len(values))}
    rows = fit_pipeline(predictors, values, settings=PipelineSettings(robust=robust)).rows
    assert all(np.isfinite(column).all() for name, column in rows.items() if name != "noise")
    assert ((rows["lower_95"] >= 0) & (rows["upper_95"] <= 1)).all()
    if len(set(values)) == 1:
        assert rows["probability"].max() < 0.6


def test_a_fit_repeats_and_survives_the_cache(tmp_path):
    x, _, y, weights = billing(300)
    fit, again = fit_pipeline(x, y, weights, seed=4), fit_pipeline(x, y, weights, seed=4)
    stored = codec.read(codec.write(fit, tmp_path), tmp_path)
    np.testing.assert_equal(stored.rows, again.rows)
    assert (stored.model.splines, stored.model.effects) == (again.model.splines, again.model.effects)


@pytest.mark.parametrize(
    ("response", "weights", "cause"),
    [([], None, "no rows"), ([1, np.nan], None, "finite"), ([1, 2], [1, 0], "Weights")],
)
def test_bad_input_is_named(response, weights, cause):
    with pytest.raises(InputError, match=cause):
        fit_pipeline({}, response, weights)


def test_the_pipeline_loads_neither_scikit_learn_nor_stan():
    code = "import sys, engine.outliers.pipeline; print({'sklearn', 'cmdstanpy', 'scipy.stats'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_few_alike_rows_in_the_middle_get_no_bump_of_their_own():
    rng = np.random.default_rng(0)
    x, y = np.linspace(0, 1, 2000), rng.normal(size=2000)
    clique = np.abs(x - 0.5) < 0.01
    expected = fit_pipeline({"x": x}, y + 2 * clique).rows["expected"]
    assert expected[clique].max() < 1
