from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.sampling.allocation import Moments, allocate
from engine.sampling.design import Design
from engine.sampling.strata import units
from engine.sampling.strata.cuts import design_by_amount
from engine.sampling.strata.precision import precision_rules
from engine.sampling.strata.rounding import roundest
from engine.sampling.strata.screening import screen
from engine.sampling.strata.settings import StrataSettings


def build(frame, variables, outcomes="y", **options):
    settings = StrataSettings(tuple(variables.split(",")), tuple(outcomes.split(",")), **options)
    return precision_rules(screen(frame, settings).units.thinned(0), settings)


def needed(stratum, outcome, cv=0.02):
    return allocate(Moments.measure(stratum, outcome, max(stratum)), cv=cv).sum()


@pytest.mark.parametrize("seed", range(4))
def test_cut_points_match_an_exhaustive_search(seed):
    y = np.random.default_rng(seed).lognormal(4, 1.2, 36).round()
    pairs = combinations(np.unique(y)[1:], 2)
    best = min(needed(1 + np.searchsorted(cuts, y, side="right"), y, 0.03) for cuts in pairs)
    frame = pd.DataFrame({"y": y})
    assert needed(build(frame, "y", strata=3, cv=0.03).assign(frame), y, 0.03) == best


def test_cut_points_are_within_one_unit_of_r_stratification(shared):
    for case in (
        pd.read_csv(shared / "reference/sampling/stratification_expected.csv").query("method == 'LH'").itertuples()
    ):
        frame = pd.read_csv(shared / f"data/frames/{case.pop.lower()}.csv")
        assert (
            needed(build(frame, "x", "x", strata=case.L, cv=case.cv).assign(frame), frame["x"], case.cv) <= case.n + 1
        )


def test_the_swiss_case_needs_at_most_235_with_round_thresholds(shared):
    frame = pd.read_csv(shared / "data/frames/swiss_municipalities.csv")
    rules = build(frame, "POPTOT,HApoly", "Airbat", strata=8)
    assert needed(rules.assign(frame), frame["Airbat"]) <= 235
    assert all(float(f"{split.threshold:.2g}") == split.threshold for _, _, split in rules.splits())


def planted(seed, count=1500):
    """Four true strata: by size, by kind among the small, and blanks that are a class apart."""
    rng = np.random.default_rng(seed)
    size, kind = rng.uniform(0, 100, count), rng.choice(list("abcd"), count)
    size[rng.random(count) < 0.1] = np.nan
    truth = np.select([np.isnan(size), size >= 70, np.isin(kind, ["a", "c"])], [1, 2, 3], 4)
    y = np.array([0, 3000, 900, 200, 20])[truth] * rng.lognormal(0, 0.15, count)
    return pd.DataFrame({"size": size, "kind": kind, "noise": rng.normal(size=count), "y": y}), truth


def test_planted_strata_are_recovered_on_a_fresh_frame():
    rules = build(planted(0)[0], "noise,kind,size", strata=4, cv=0.01)
    fresh, truth = planted(1)
    assert pd.crosstab(rules.assign(fresh), truth).max().sum() == len(fresh)


def test_a_large_frame_is_learned_as_well_from_a_weighted_sample(monkeypatch):
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"a": rng.lognormal(0, 1.3, 20_000), "b": rng.lognormal(0, 0.6, 20_000)})
    frame["y"] = frame["a"] * frame["b"] * rng.lognormal(0, 0.2, len(frame))
    whole = needed(build(frame, "a,b").assign(frame), frame["y"])
    monkeypatch.setattr(units, "MOST_LEARNED_FROM", 4_000)
    assert needed(build(frame, "a,b").assign(frame), frame["y"]) <= 1.05 * whole


def test_several_outcomes_each_get_their_splits():
    rng = np.random.default_rng(3)
    frame = pd.DataFrame({"a": rng.lognormal(0, 0.8, 1000), "b": rng.lognormal(9, 0.8, 1000)})
    frame = frame.assign(y=frame["a"], z=frame["b"])
    both, one = (build(frame, "a,b", outcomes).assign(frame) for outcomes in ("y,z", "y"))
    assert needed(both, frame[["y", "z"]]) < 0.7 * needed(one, frame[["y", "z"]])


def priced(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.lognormal(2, 0.9, (1500, 3)), columns=["cases", "noise", "price"])
    return frame.assign(y=frame["cases"] * frame["price"] * rng.lognormal(0, 0.1, 1500))


def test_a_product_is_found_and_carries_over_to_a_fresh_frame():
    built = build(priced(0), "cases,noise,price", strata=5)
    assert built.products == {"cases × price": ("cases", "price")}
    rules = Design.from_json(Design.on(priced(0), built, ("y",)).to_json()).rules
    fresh = priced(1).assign(both=lambda frame: frame["cases"] * frame["price"])
    best = needed(build(fresh, "both", strata=5).assign(fresh), fresh["y"])
    assert needed(rules.assign(fresh[["cases", "price"]]), fresh["y"]) <= 1.1 * best


def test_no_product_is_used_where_one_variable_does_as_well():
    frame = priced(2)
    assert not build(frame.assign(y=frame["y"] / frame["price"]), "cases,noise,price").products


def test_a_few_giants_are_taken_whole():
    paid = np.append(np.random.default_rng(4).gamma(2, 50, 500), [1e4, 5e4, 2e5])
    moments = design_by_amount(pd.DataFrame({"paid": paid}), "paid", 3, cv=0.02).moments()
    assert moments.sizes[-1] == allocate(moments, cv=0.02)[-1] == 3


def test_cuts_for_an_error_rate_beat_cuts_for_the_amount_itself():
    frame = pd.DataFrame({"paid": np.random.default_rng(5).lognormal(5, 1.4, 3000)})
    precise, naive = (
        design_by_amount(frame, "paid", 4, size=300, error_rate=rate).moments().at_error_rate(0.1) for rate in (0.1, 1)
    )
    assert precise.cv(allocate(precise, size=300)) < naive.cv(allocate(naive, size=300))


@pytest.mark.parametrize("paid", [[80.0], [80.0] * 40, [5.0, 9.0, 700.0]])
@pytest.mark.parametrize("target", [{"cv": 0.05}, {"size": 1}])
def test_tiny_and_flat_universes_are_one_stratum(paid, target):
    if "size" in target:
        target = {"size": len(paid)}
    assert len(design_by_amount(pd.DataFrame({"paid": paid}), "paid", 4, **target).strata) == 1


@given(st.floats(-1e12, 1e12), st.floats(1e-3, 1e9))
def test_a_round_threshold_stays_in_its_gap(low, gap):
    assert low < roundest(low, low + gap) <= low + gap


def test_the_roundest_number_has_the_fewest_digits():
    gaps = [(1380, 1620), (0.94, 0.97), (-260, -180), (-3, 8), (30, 31), (95, 130)]
    assert [roundest(*gap) for gap in gaps] == [1500, 0.95, -200, 0, 31, 100]
