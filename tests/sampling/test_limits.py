from collections import Counter
from dataclasses import replace
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare, hypergeom

from engine.sampling.appraisal import Terms, appraise
from engine.sampling.estimates import Estimator
from engine.sampling.generator import Stream
from engine.sampling.limits import conventional_lower_limits, recommended_lower_limits, urn_counts
from engine.sampling.programmes import PRESETS


def review(universe, paid, audited, stratum="1"):
    return pd.DataFrame({"stratum": stratum, "stratum_size": universe, "paid": paid, "audited": audited})


def test_every_way_of_sharing_units_is_equally_likely():
    ways = Counter(map(tuple, urn_counts(Stream(3), units=3, dividers=4, rows=35_000)))
    assert len(ways) == comb(7, 3) and {sum(way) for way in ways} == {3}
    assert chisquare(list(ways.values())).pvalue > 0.001


def test_agrees_with_dirichlet_weights_and_a_multinomial_draw():
    random = np.random.default_rng(0)
    strata = {400: np.array([50.0, 55, 60, 58, 52, 61, 57, 54]), 30: np.array([-250.0, 300, 310, 305, 290, 320])}
    urns = {400: np.append(strata[400], -40.0), 30: strata[30]}  # Half the payment of $80, where it costs most
    totals = sum(
        values.sum()
        + random.multinomial(size - len(values), random.dirichlet(np.ones(len(urns[size])), 100_000)) @ urns[size]
        for size, values in strata.items()
    )
    sizes, paid = np.repeat(list(strata), [8, 6]), np.repeat([80.0, 320.0], [8, 6])
    projection = appraise(review(sizes, paid, paid - np.concatenate(list(strata.values())), sizes)).projection
    assert projection.lower_90 < projection.conventional_lower_90
    assert np.mean(totals <= projection.lower_90) == pytest.approx(0.1, abs=0.006)


@pytest.mark.parametrize(("universe", "size"), [(1000, 30), (100, 30), (50, 40)])
def test_exact_coverage_with_equal_claims_at_every_error_rate(universe, size):
    estimator = Estimator.of(review(universe, np.ones(size), 0.0))
    samples = 100.0 * (np.arange(size) < np.arange(size + 1)[:, None])

    def worst(limits):
        wrong = np.arange(universe + 1)[:, None]
        return (hypergeom.pmf(np.arange(size + 1), universe, wrong, size) * (limits <= 100 * wrong)).sum(axis=1).min()

    assert worst(recommended_lower_limits(estimator, samples, np.full(size, 100.0))) >= 0.89
    assert worst(conventional_lower_limits(estimator, samples)) < 0.8


@pytest.mark.parametrize("size", [10, 20, 21, 30, 60])
@pytest.mark.parametrize("overpaid_by", [5.0, 32.0, 100.0])
def test_exact_coverage_where_up_to_a_tenth_are_underpaid_by_half(size, overpaid_by):
    estimator = Estimator.of(review(2000, np.ones(size), 0.0))
    samples = np.where(np.arange(size) < np.arange(size + 1)[:, None], -50.0, overpaid_by)
    limits = recommended_lower_limits(estimator, samples, np.full(size, 100.0))
    underpaid = np.arange(201)[:, None]
    owed = np.maximum((2000 - underpaid) * overpaid_by - 50 * underpaid, 0)
    assert (hypergeom.pmf(np.arange(size + 1), 2000, underpaid, size) * (limits <= owed)).sum(axis=1).min() >= 0.88


def test_exact_coverage_where_one_stratum_outweighs_the_rest():
    sizes = np.repeat([3000, 40, 50], 20)
    estimator = Estimator.of(review(sizes, 100.0, 0.0, sizes))
    samples = np.where(np.arange(60) < np.arange(21)[:, None], -50.0, 30.0)
    limits = recommended_lower_limits(estimator, samples, np.full(60, 100.0))
    underpaid = np.arange(301)[:, None]
    owed = 3090 * 30 - 80 * underpaid
    assert (hypergeom.pmf(np.arange(21), 3000, underpaid, 20) * (limits <= owed)).sum(axis=1).min() >= 0.88


def test_a_sample_that_misses_the_underpayments_asks_no_more_than_the_truth():
    assert appraise(review(2000, np.full(20, 105.0), 73.0)).projection.demand <= 1900 * 32 - 100 * 42


def test_overturning_a_large_result_does_not_raise_the_limit_even_beside_other_changes():
    paid = np.array([100.0] * 29 + [4000])
    before = np.array([100.0] * 20 + [0] * 9 + [4000])
    after = np.where(paid > 100, 0, before)
    first = appraise(review(2000, paid, paid - before)).projection.demand
    assert appraise(review(2000, paid, paid - after)).projection.demand > 1.5 * first
    held = appraise(review(2000, paid, paid - after), Terms(earlier=[before]))
    assert held.projection.demand == held.projection.lower_90 == first and "never raises" in held.notes[0]
    after[25] = 1.0
    assert first < appraise(review(2000, paid, paid - after), Terms(earlier=[before])).projection.demand < first + 100


@given(st.integers(0, 999), st.sampled_from([name for name, rules in PRESETS.items() if rules.recovers]))
def test_through_any_run_of_appeals_the_demand_falls_and_stays_within_what_was_paid(seed, programme):
    random = np.random.default_rng(seed)
    paid = np.round(random.lognormal(4, 1.5, 8), 2)
    terms = Terms(programme=PRESETS[programme], universe_paid=round(4 * paid.sum(), 2))
    reviews, demands = [paid * (random.random(8) < 0.9)], []
    for _ in range(3):
        sample = review(60, paid, paid - reviews[-1], np.arange(8) % 2)
        demands.append(appraise(sample, replace(terms, earlier=reviews[:-1])).projection.demand)
        reviews.append(np.round(reviews[-1] - paid * (random.random(8) < 0.25), 2))
    assert terms.universe_paid >= demands[0] >= demands[1] >= demands[2] >= 0


def test_a_figure_of_the_first_method_stands_and_is_never_passed():
    sample, overpaid = review(2000, np.full(20, 100.0), 0.0), np.full(20, 100.0)
    for recorded_limit in (190_000.0, 100_000.0):
        old = replace(appraise(sample).projection, lower_90=recorded_limit, method="urn-1")
        terms = Terms(earlier=[overpaid], recorded=old)
        same = appraise(sample, terms).projection
        assert (same.lower_90, same.demand, same.method) == (recorded_limit, recorded_limit, "urn-1")
        appealed = sample.assign(audited=[1.0] + [0.0] * 19)
        afresh = appraise(appealed).projection.demand
        assert appraise(appealed, terms).projection.demand == min(afresh, recorded_limit)


def test_the_limit_is_the_same_to_the_cent_in_every_release():
    """A changed figure here would contradict signed memos, so it needs a new name in `projection.METHODS`."""
    paid = np.round(100 + 7.31 * np.arange(40), 2)
    sample = review(np.repeat([3_000_000, 90], 20), paid, 0.0, np.repeat(["a", "b"], 20))
    assert appraise(sample).projection.lower_90 == 418126447.33


@given(st.lists(st.integers(-2_000, 90_000), min_size=6, max_size=12), st.randoms())
def test_neither_row_order_nor_stratum_names_matter(cents, random):
    odd = np.arange(len(cents)) % 2
    sample = review(200, 900.0, 900 - np.array(cents) / 100, odd)
    shuffled = sample.assign(stratum=np.where(odd, "a", "z")).sample(frac=1, random_state=random.randrange(99))
    first, second = appraise(sample).projection, appraise(shuffled).projection
    assert (first.lower_90, first.estimate, first.standard_error) == (
        second.lower_90,
        second.estimate,
        second.standard_error,
    )
    assert 0 <= first.lower_90 <= max(first.conventional_lower_90, 0) + 1e-5


def test_a_sample_with_no_errors_gives_an_upper_limit():
    appraisal = appraise(review(3500, np.full(30, 100.0), 100.0))
    projection = appraisal.projection
    exact = max(wrong for wrong in range(600) if hypergeom.pmf(0, 3500, wrong, 30) > 0.1)
    assert projection.lower_90 == 0
    assert 100 * exact <= projection.upper_90 <= 105 * exact
    assert "no more than" in projection.sentence and "does not show that there are none" in appraisal.notes[0]


def test_a_full_review_has_no_sampling_error():
    projection = appraise(review(3, [10.1, 20.2, 30.3], [10.0, 0, 30.3])).projection
    assert projection.lower_90 == 20.3 and projection.standard_error == 0 and "All 3" in projection.sentence


def test_underpayments_and_missing_records_are_counted_and_shown():
    sample = review(40, [100.0, 100, 100, 100], [0.0, 130, 60, 100]).assign(missing_record=[True, False, False, False])
    appraisal = appraise(sample)
    assert appraisal.projection.estimate == 10 * (100 - 30 + 40)
    assert (appraisal.projection.errors, appraisal.projection.underpayments, appraisal.projection.missing_records) == (
        2,
        1,
        1,
    )
    assert "$30.00 on 1 item" in appraisal.notes[-2] and "$1,000 of the estimate" in appraisal.notes[-1]


def test_no_more_is_demanded_than_was_paid():
    appraisal = appraise(review(100, np.full(30, 100.0), 0.0), Terms(universe_paid=5_000.0))
    assert appraisal.projection.lower_90 == 5_000
