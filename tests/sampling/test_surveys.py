import json

import numpy as np
import pandas as pd
import pytest

from benchmarks.subgroups import COVERAGE, trials

LABS = {"stratum": "a", "stratum_size": 1000, "spend": [90, 110] * 5 + [None] * 30}


@pytest.fixture
def estimates(cli, tmp_path):
    def run(columns, *options):
        pd.DataFrame(columns).to_csv(tmp_path / "survey.csv", index=False)
        result = cli("appraise", tmp_path / "survey.csv", "--outcome", *options)
        assert result.status == 0, result.err
        return {row["subgroup"]: row for row in json.loads(result.out)["estimates"]}

    return run


def test_answers_of_zero_and_one_are_shares_and_so_are_their_totals(estimates):
    region = ["East", "east "] * 10 + ["west"] * 20
    found = estimates(
        {"stratum": "a", "stratum_size": 2000, "error": [0] * 39 + [1], "region": region}, "error", "--by", "region"
    )
    assert list(found) == ["All", "East", "west"]
    assert [found["East"]["mean_lower_95"], found["East"]["mean_upper_95"]] == pytest.approx([0, 0.17], abs=0.005)
    assert [found["East"]["lower_95"], found["East"]["upper_95"]] == pytest.approx([0, 170], abs=10)
    assert 0 < found["All"]["mean_lower_95"] == pytest.approx(found["All"]["lower_95"] / 2000)


def test_a_subgroup_has_its_own_degrees_of_freedom(estimates):
    where = ["east"] * 200 + ["west"] * 3
    sample = {"stratum": where, "stratum_size": [5000] * 200 + [300] * 3, "y": [*np.linspace(40, 60, 200), 40, 50, 66]}
    found = estimates(sample | {"region": where}, "y", "--by", "region")
    assert [found["west"]["mean_lower_95"], found["west"]["mean_upper_95"]] == pytest.approx([19.6, 84.4], abs=0.1)
    assert found["west"]["too_small"] and not found["east"]["too_small"]


@pytest.mark.parametrize(
    ("columns", "options", "total"),
    [
        ({"has_lab": ["yes"] * 10 + ["No"] * 30}, ["--by", "has_lab"], 25_000),
        ({"has_lab": [1] * 10 + [0] * 30}, [], 25_000),
        ({"status": ["open"] * 10 + ["Closed"] * 20 + ["refused"] * 10}, [], 1000 * 1000 / 30),
        ({"spend": ["$90", "$110"] * 5 + ["N/A", "closed", "not applicable"] * 10}, [], 25_000),
        ({}, ["--blank", "not-applicable"], 25_000),
        ({}, [], 100_000),
        ({"responded": ["yes"] * 10 + ["no"] * 30}, [], 100_000),
        ({"claim_status": ["closed"] * 14 + ["open"] * 26}, [], 100_000),
        ({"rural": ["yes"] * 38 + ["no"] * 2}, [], 100_000),
        ({"has_lab": ["yes"] * 10 + ["no"] * 30}, ["--blank", "no-answer"], 100_000),
    ],
)
def test_a_question_that_does_not_apply_is_no_refusal(estimates, columns, options, total):
    found = estimates(LABS | columns, "spend", *options)
    assert [found[group][name] for group in found for name in ("mean", "total")] == pytest.approx(
        [100, total] * len(found)
    )


def test_no_total_is_named_for_a_group_that_holds_a_silent_stratum(estimates):
    sample = {"stratum": list("aaabb"), "stratum_size": 30, "y": [4, 6, "N/A", None, None], "town": list("xxyxy")}
    by_town = estimates(sample, "y", "--by", "town")
    assert {name: row["total"] for name, row in by_town.items()} == pytest.approx(
        {"All (strata that answered)": 100, "x (strata that answered)": 100}
    )
    assert list(estimates(sample, "y", "--by", "stratum")) == ["All (strata that answered)", "a"]


def test_subgroup_intervals_cover_or_say_that_the_group_is_too_small():
    judged = trials(1, samples=40, designs=("stratified",)).query("not too_small")
    assert len(judged) > 300 and min(judged["mean"].mean(), judged["total"].mean()) >= COVERAGE
