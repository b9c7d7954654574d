"""The statistics under the rates and the scans, against slow and obvious twins."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from engine.checks.shared.beta_binomial import BetaBinomial
from engine.checks.shared.monthly import window
from engine.checks.shared.split import BeforeAndAfter


@given(st.floats(0.01, 0.9), st.floats(2, 200), st.integers(0, 12))
def test_surprise_is_the_beta_binomials_tail(centre, concentration, events):
    tail = stats.betabinom.pmf(range(events, 31), 30, centre * concentration, (1 - centre) * concentration).sum()
    assert BetaBinomial(centre, concentration).surprise(events, 30) == pytest.approx(-np.log10(tail), abs=1e-8)


def test_a_tenth_who_cheat_do_not_widen_the_fit():
    rng = np.random.default_rng(0)
    trials = rng.integers(50, 300, 300)
    events = rng.binomial(trials, np.append(rng.beta(4, 36, 270), np.full(30, 0.8)))
    fitted = BetaBinomial.fit(events, trials)
    assert fitted.centre == pytest.approx(0.1, abs=0.01) and 28 < fitted.concentration < 60


@pytest.mark.parametrize(("peers", "cheats"), [(7, 1), (19, 1), (15, 2), (300, 5)])
def test_cheats_stand_out_among_spotless_peers_too(peers, cheats):
    trials = np.array([300] * peers + [130] * cheats)
    spotless, slipping = (BetaBinomial.fit(np.array([slips] * peers + [26] * cheats), trials) for slips in (0, 6))
    assert spotless.surprise(26, 130) > 4
    assert slipping.surprise(26, 130) > 4


@given(st.integers(-14, 3), st.integers(0, 14))
def test_a_window_is_the_sum_of_its_months(start, length):
    monthly = np.random.default_rng(0).integers(0, 9, (2, 15))
    slow = [
        [row[max(month + start, 0) : max(month + start + length, 0)].sum() for month in range(15)] for row in monthly
    ]
    assert window(monthly, start, start + length).tolist() == slow


def test_a_splits_z_is_the_g_test_and_vanishes_at_its_own_odds():
    split = BeforeAndAfter.of(np.array([[10.0, 10, 10, 30, 30]]), np.full((1, 5), 100.0))
    g = stats.chi2_contingency([[30, 270], [60, 140]], correction=False, lambda_="log-likelihood").statistic
    assert split.z(np.ones((1, 5)))[0, 3] == pytest.approx(np.sqrt(g))
    assert split.z(np.full((1, 5), (60 / 140) / (30 / 270)))[0, 3] == pytest.approx(0, abs=1e-5)
