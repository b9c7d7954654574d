import json
from fractions import Fraction
from itertools import combinations, product
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from engine.sampling.appraisal import appraise
from engine.sampling.appraisal_tables import LEVELS, limit_columns
from engine.sampling.attributes import count_limits, projected_count, share_limits
from engine.sampling.estimates import Estimate, Estimator
from engine.sampling.survey import appraise_survey


@pytest.fixture(scope="module")
def vectors(shared):
    return json.loads((shared / "reference/sampling/ratstats_vectors.json").read_bytes())


@pytest.fixture(scope="module")
def schools(shared):
    table = pd.read_csv(shared / "reference/sampling/apistrat.csv")
    expected = json.loads((shared / "reference/sampling/apistrat_expected.json").read_bytes())
    return table.rename(columns={"stype": "stratum", "fpc": "stratum_size"}), expected


def simple_review(universe, overpaid):
    return pd.DataFrame({"stratum": "1", "stratum_size": universe, "paid": overpaid, "audited": 0.0})


def test_over_every_possible_sample_the_total_and_its_variance_are_unbiased():
    first, second = [0.0, 3, 4, 20], [-2.0, 0, 7, 7, 90]
    estimator = Estimator.of(pd.DataFrame({"stratum": list("aabbb"), "stratum_size": [4, 4, 5, 5, 5]}))
    totals = [estimator.total(np.array(a + b)) for a, b in product(combinations(first, 2), combinations(second, 3))]
    values = [total.value for total in totals]
    assert np.mean(values) == pytest.approx(sum(first + second))
    assert np.mean([total.standard_error**2 for total in totals]) == pytest.approx(np.var(values))


def test_r_survey(schools):
    table, expected = schools
    estimator, known = Estimator.of(table), expected["known_enroll_by_stratum"]
    enrolled, tested, score = (table[name].to_numpy(float) for name in ("enroll", "api.stu", "api00"))
    for name, found in {
        "total_enroll": estimator.total(enrolled),
        "mean_api00": estimator.mean(score),
        "total_api_stu": estimator.total(tested),
        "ratio_api_stu_over_enroll": estimator.ratio(tested, enrolled),
        "combined_ratio_total": estimator.combined_ratio_total(tested, enrolled, known),
        "separate_ratio_total": estimator.separate_ratio_total(tested, enrolled, known),
    }.items():
        assert {"est": found.value, "se": found.standard_error} == pytest.approx(expected[name], rel=1e-11), name
    total = estimator.total(enrolled)
    assert total.interval(0.8) == pytest.approx(expected["total_enroll_ci80_z"], rel=1e-12)
    assert total.interval(0.9) == pytest.approx(expected["total_enroll_ci90_z"], rel=1e-12)
    with_t = Estimate(total.value, total.standard_error, expected["df"])
    assert with_t.interval(0.8) == pytest.approx(expected["total_enroll_ci80_t197"], rel=1e-12)


def test_r_survey_shares_and_subgroups(schools):
    table, expected = schools
    share = appraise_survey(table, "sch.wide").estimates.set_index("answer").loc["Yes"]
    assert [share["mean"], share["mean_standard_error"]] == pytest.approx([*expected["prop_sch_wide_yes"].values()])
    group = appraise_survey(table, "enroll", by="sch.wide").estimates.set_index("subgroup").loc["Yes"]
    wanted = expected["domain_total_enroll_sch_wide_yes"]
    assert [group["total"], group["standard_error"]] == pytest.approx([wanted["est"], wanted["se"]], rel=1e-11)


def test_ratstats_attribute_appraisals(vectors):
    for case in vectors["attribute"]:
        review = simple_review(case["N"], (np.arange(case["n"]) < case["x"]).astype(float))
        estimator, wrong = Estimator.of(review), review["paid"].to_numpy()
        lower, upper = zip(*(count_limits(case["N"], case["n"], case["x"], c / 100) for c in LEVELS), strict=True)
        assert list(lower) == case["ratstats2010_lower"]
        assert list(upper) == case.get("entry_upper", [case["N"]] * 3)
        if "entry_se_total" in case:
            assert round(estimator.total(wrong).standard_error) == case["entry_se_total"]
        if "ratstats2010_projected" in case:
            assert projected_count(case["N"], case["n"], case["x"]) == case["ratstats2010_projected"]


def test_ratstats_variable_appraisals(vectors):
    for case in vectors["unrestricted_variable_from_summaries"]:
        shape = np.arange(case["n"]) - (case["n"] - 1) / 2
        values = case["sum"] / case["n"] + case["sd"] * shape / shape.std(ddof=1)
        row = appraise(simple_review(case["N"], values)).amounts.iloc[0]
        assert [row["estimate"], row["standard_error"]] == pytest.approx([case["point"], case["se_total"]], 1e-6, 0.5)
        for ours, theirs in (("lower", "lower"), ("upper", "upper"), ("t_or_z", "t")):
            assert [row[f"{ours}_{level}"] for level in LEVELS] == pytest.approx(case[theirs], rel=1e-6)
    for case in vectors["stratified_overall_from_point_and_se"]:
        row = limit_columns(Estimate(case["point"], case["se_total"]))
        for ours, theirs in (("lower", "lower"), ("upper", "upper"), ("t_or_z", "z")):
            assert [row[f"{ours}_{level}"] for level in LEVELS] == pytest.approx(case[theirs], rel=1e-8)


@given(st.integers(2, 30), st.integers(1, 30), st.integers(0, 30), st.sampled_from(LEVELS))
def test_count_limits_agree_with_exact_fractions(universe, sample, found, level):
    sample = min(sample, universe)
    found, tail = min(found, sample), Fraction(100 - level, 200)

    def chance(count, outcomes):
        return Fraction(
            sum(comb(count, x) * comb(universe - count, sample - x) for x in outcomes), comb(universe, sample)
        )

    lower = min(count for count in range(universe + 1) if chance(count, range(found, sample + 1)) > tail)
    upper = max(count for count in range(universe + 1) if chance(count, range(found + 1)) > tail)
    assert count_limits(universe, sample, found, level / 100) == (lower, upper)


def test_stratified_shares_keep_their_confidence():
    random = np.random.default_rng(0)
    strata = [np.arange(2000) < 40, np.arange(300) < 90]
    estimator = Estimator.of(
        pd.DataFrame({"stratum": np.repeat([1, 2], 30), "stratum_size": np.repeat([2000, 300], 30)})
    )
    samples = [np.concatenate([random.choice(s, 30, replace=False) for s in strata]).astype(float) for _ in range(400)]
    limits = np.array([share_limits(estimator, sample, np.ones(60), 0.9) for sample in samples])
    assert np.mean((limits[:, 0] <= 130 / 2300) & (limits[:, 1] >= 130 / 2300)) >= 0.88


def test_a_stratum_of_one_result_is_refused_unless_it_is_the_whole_stratum():
    review = pd.DataFrame({"stratum": list("aab"), "stratum_size": [9, 9, 5], "paid": [1.0, 3, 50], "audited": 0.0})
    with pytest.raises(InputError, match="Stratum b has results for 1 of its 5"):
        appraise(review)
    projection = appraise(review.assign(stratum_size=[9, 9, 1])).projection
    assert (projection.estimate, projection.standard_error) == pytest.approx((68, (9 * 7 * 2 / 2) ** 0.5))


def test_non_response_is_reweighted_within_strata():
    sample = pd.DataFrame(
        {"stratum": list("aaaabbb"), "stratum_size": [40] * 4 + [300] * 3, "beds": [10, 20, None, None, 1, 2, 3]}
    )
    survey = appraise_survey(sample, "beds")
    assert survey.response["weight"].tolist() == [20, 100]
    everyone = survey.estimates.iloc[0]
    assert everyone["total"] == pytest.approx(40 * 15 + 300 * 2)
    assert everyone["standard_error"] ** 2 == pytest.approx(40 * 38 * 50 / 2 + 300 * 297 * 1 / 3)
    assert "2 of 7 did not answer" in survey.notes[0]


def test_a_unanimous_answer_or_a_lone_respondent_claims_no_certainty():
    sample = pd.DataFrame({"stratum": list("aaabbb"), "stratum_size": 50, "answer": "yes", "beds": range(6)})
    assert appraise_survey(sample, "answer").estimates["mean_lower_95"].item() < 0.7
    lone = appraise_survey(sample.assign(town=list("xxxxxy")), "beds", by="town").estimates.iloc[-1]
    assert lone["mean"] == 5 and np.isnan(lone["mean_lower_95"])


def test_strata_with_one_respondent_or_none_are_never_passed_over_in_silence():
    sample = pd.DataFrame({"stratum": list("aabbcc"), "stratum_size": 10, "beds": [4, 4, 7, None, None, None]})
    survey = appraise_survey(sample, "beds")
    assert (survey.estimates["total"].item(), survey.estimates["standard_error"].item() ** 2) == pytest.approx(
        (110, 10 * 9 * 7**2)
    )
    assert "20 units (of 30)" in survey.sentence
    assert "Nobody answered in stratum c" in survey.notes[1] and "one unit answered in stratum b" in survey.notes[2]
