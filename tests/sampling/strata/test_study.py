from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import f_oneway

from engine.core.runner import Runner
from engine.errors import InputError
from engine.sampling.allocation import Moments, allocate
from engine.sampling.design import Design
from engine.sampling.frames import Frame
from engine.sampling.rules import Rules, Split
from engine.sampling.strata.conventional import conventional_strata
from engine.sampling.strata.review import review
from engine.sampling.strata.scoring import variance_explained
from engine.sampling.strata.settings import Limit, StrataSettings
from engine.sampling.strata.study import study


def three_kinds(seed=0, count=300):
    rng = np.random.default_rng(seed)
    kind = np.arange(count) % 3
    return pd.DataFrame(
        {
            "id": [f"{number:04}" for number in range(count)],
            "kind": np.array(list("abc"))[kind],
            "beds": np.array([10, 10, 90])[kind] + rng.normal(0, 3, count),
            "density": np.array([900, 9000, 9000])[kind] + rng.normal(0, 300, count),
            "y": np.array([50, 100, 400])[kind] * rng.lognormal(0, 0.2, count),
        }
    )


def test_the_papers_method_finds_planted_clusters_and_states_them_as_rules():
    frame, fresh = three_kinds(), three_kinds(1)
    found = study(frame, StrataSettings(("beds", "density"), ("y",), "id", strata=6), Runner())
    assert found.clusterings[""].k == 3
    assert found.rules["clusters"].count == 3  # pruned, though six were allowed
    assert pd.crosstab(found.rules["clusters"].assign(fresh), fresh["kind"]).max().sum() >= 0.97 * len(fresh)
    means = sorted(found.clusterings[""].portraits["beds: mean"])
    assert means == pytest.approx(sorted(frame.groupby("kind")["beds"].mean()), abs=1e-3)


def test_variance_explained_is_the_anovas():
    frame = three_kinds()
    ratio = f_oneway(*(part for _, part in frame.groupby("kind")["y"])).statistic * 2 / (len(frame) - 3)
    moments = Moments.measure(np.arange(len(frame)) % 3 + 1, frame["y"], 3)
    assert variance_explained(moments) == pytest.approx(ratio / (1 + ratio))


def test_cross_validation_exposes_strata_fitted_to_noise():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(300, 4)), columns=list("abcd")).assign(y=rng.lognormal(0, 1, 300))
    found = study(frame, asked := StrataSettings(tuple("abcd"), ("y",), strata=6, cv=0.05), Runner())
    scores = found.comparison.set_index("method")
    assert scores.loc["precision", "units_needed"] < 0.9 * scores.loc["simple", "units_needed"]
    assert scores.loc["precision", "units_needed_held_out"] >= scores.loc["simple", "units_needed"]
    assert scores.loc["precision", "variance_explained_held_out"] < 0
    reviewed = review(frame, asked, found.rules["precision"], found.optimism["precision"])
    assert reviewed.fresh_sample == pytest.approx(scores.loc["precision", "units_needed_held_out"], abs=1)
    assert f"about {reviewed.fresh_sample} on a fresh frame" in reviewed.finding


@pytest.mark.parametrize(("signal", "strata"), [(0, 1), (1, 12)])
def test_held_out_results_choose_the_number_of_strata(signal, strata):
    rng = np.random.default_rng(1)
    x = rng.lognormal(0, 1, 600)
    frame = pd.DataFrame({"x": x, "y": x**signal * rng.lognormal(0, 0.1, 600)})
    assert study(frame, StrataSettings(("x",), ("y",), cv=0.01), Runner()).rules["precision"].count == strata


def test_a_giant_that_the_rules_caught_by_luck_is_not_expected_there_again():
    frame = three_kinds()
    frame.loc[7, "y"] = 1e9
    found = study(frame, asked := StrataSettings(("beds", "density"), ("y",), strata=6), Runner())
    held_out = found.comparison.set_index("method").loc["precision", "units_needed_held_out"]
    assert review(frame, asked, found.rules["precision"], found.optimism["precision"]).fresh_sample == held_out > 100


def test_a_draw_from_a_fresh_frame_meets_the_precision_that_overfitted_rules_promise():
    def frame(seed):
        rng = np.random.default_rng(seed)
        return pd.DataFrame(rng.normal(size=(500, 4)), columns=list("abcd")).assign(y=rng.lognormal(0, 0.8, 500))

    asked = StrataSettings(tuple("abcd"), ("y",), strata=8, cv=0.05)
    found = study(frame(0), asked, Runner())
    honest = review(frame(0), asked, found.rules["precision"], found.optimism["precision"]).design

    def reached(design, fresh):
        sample = allocate(Frame.build(fresh.drop(columns="y"), design).moments, cv=0.05)
        return Frame.build(fresh, design).moments.cv(sample)

    saved, naive = Design.from_json(honest.to_json()), replace(honest, optimism=1.0)
    assert np.mean([reached(saved, frame(seed)) for seed in range(1, 9)]) <= 0.053
    assert np.mean([reached(naive, frame(seed)) for seed in range(1, 9)]) >= 0.06
    assert "fitted to these values" in Frame.build(frame(0), saved).sized_from
    assert "fitted" not in Frame.build(frame(1), saved).sized_from


def test_the_held_out_figure_is_what_a_fresh_frame_needs():
    def frame(seed):
        rng = np.random.default_rng(seed)
        x = rng.gamma(2, 10, 4000)
        return pd.DataFrame({"x": x, "y": x * rng.gamma(10, 0.1, 4000)})

    reached = []
    for seed in range(0, 6, 2):  # one pair of frames is good to about 4%
        found = study(frame(seed), StrataSettings(("x",), ("y",), strata=6, cv=0.01), Runner())
        size = found.comparison.set_index("method").loc["precision", "units_needed_held_out"]
        plan, fresh = (Design.on(frame(each), found.rules["precision"], ("y",)).moments() for each in (seed, seed + 1))
        reached.append(fresh.cv(allocate(plan, size=size)))
    assert np.mean(reached) == pytest.approx(0.01, rel=0.06)


def test_row_order_changes_nothing():
    frame, asked = (
        three_kinds(),
        StrataSettings(("beds", "density", "kind"), ("y",), "id", strata=4, compare_by=("beds:30",)),
    )
    one, other = (study(rows, asked, Runner()) for rows in (frame, frame.sample(frac=1, random_state=1)))
    assert one.rules == other.rules
    assert one.comparison.equals(other.comparison)


def test_no_stratum_mixes_groups_even_those_left_out_or_blank():
    frame = three_kinds()
    frame.loc[0, "kind"], frame.loc[1, "kind"], frame.loc[1, "y"] = None, "rare", np.nan
    for rules in study(frame, StrataSettings(("y", "beds"), ("y",), by="kind", strata=2), Runner()).rules.values():
        assert list(rules.trees) == ["", "a", "b", "c", "rare"]
        assert frame.groupby(rules.assign(frame))["kind"].nunique(dropna=False).max() == 1


def test_exclusions_and_empty_variables_are_reported_and_every_unit_keeps_a_stratum():
    frame = three_kinds().assign(empty=np.nan, sparse=[1.0] * 30 + [np.nan] * 270, rate=[0.9] * 7 + [0.5] * 293)
    frame.loc[[0, 10], "y"] = np.nan
    asked = StrataSettings(("beds", "empty", "sparse"), ("y",), "id", limits=(Limit("rate", -0.5, 0.5),))
    found = study(frame, asked, Runner())
    assert found.left_out.frame()["reason"].value_counts().to_dict() == {"'rate' is over 0.5": 7, "'y' is blank": 1}
    assert "'empty' is empty" in found.notes[0]
    assert "90%" in found.notes[1]
    assert review(frame, asked, found.rules["precision"]).strata["units"].sum() == len(frame)


def test_sensitivity_is_what_editing_the_threshold_gives():
    frame, asked = three_kinds(), StrataSettings(("y",), ("y",))
    built, edited = (review(frame, asked, Rules({"": Split("y", threshold)})) for threshold in (160.0, 120.0))
    lowest = built.sensitivity.iloc[0]
    assert lowest["units_moved"] == frame["y"].between(120, 160).sum()
    assert lowest["extra_units"] == edited.sample.sum() - built.sample.sum() != 0
    assert "outcome 'y' itself" in built.notes[0]


def test_conventional_strata_cross_their_variables():
    frame = pd.DataFrame({"place": ["city", "city", "city", "county", None], "beds": [29, 30, 80, 30, np.nan]})
    stratum, scheme = conventional_strata(frame, ("place", "beds:30"), None)
    assert (stratum.tolist(), scheme) == ([1, 2, 2, 3, 4], "place × beds (30 or more)")


@settings(max_examples=12)
@given(st.integers(2, 60), st.integers(0, 10_000))
def test_any_small_messy_frame_gives_rules_that_place_any_other(count, seed):
    def messy(rng):
        return pd.DataFrame(
            {
                "x": rng.choice([np.nan, -3, 0, 1e-4, 7, 1e9], count),
                "c": rng.choice(np.array([None, "a", "b", f"new {rng.random()}"]), count),
                "flat": 1,
                "y": rng.choice([-0.37, 1, 1, 5, 1e4], count),
            }
        )

    rng = np.random.default_rng(seed)
    for rules in study(messy(rng), StrataSettings(("x", "c", "flat"), ("y",)), Runner()).rules.values():
        assert set(rules.assign(messy(rng))) <= set(range(1, rules.count + 1))
        assert not any("impossible" in rule for rule in rules.describe(["x", "c"]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y": np.nan}, "known outcome"),
        ({"y": "19x5"}, "must hold numbers"),
        ({"y": 0}, "totals zero"),
        ({"beds": None}, "empty"),
    ],
)
def test_unusable_frames_name_their_cause(change, message):
    with pytest.raises(InputError, match=message):
        study(three_kinds().assign(**change), StrataSettings(("beds",), ("y",)), Runner())
