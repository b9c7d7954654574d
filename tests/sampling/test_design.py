import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from engine.errors import InputError
from engine.sampling.design import Design
from engine.sampling.rules import Rules, Split
from engine.sampling.thresholds import read_threshold, threshold_text

SAVED = (Path(__file__).parents[1] / "fixtures" / "design-1.json").read_text(encoding="utf-8")
NEXT_YEAR = pd.DataFrame(
    [
        ("Eye", 29.9, "Town", 1),
        ("Eye", None, "City", 1),
        ("Eye", -5, "Moon", 2),
        ("Eye", None, None, 2),
        ("Eye", 30, None, 3),
        ("Eye", 1e9, "City", 4),
        ("Surgery", 1e9, "City", 5),
        ("Dentistry", 5, "City", 6),
        (None, 5, "City", 6),
    ],
    columns=["kind", "beds", "place", "expected"],
)


def test_a_version_1_design_places_blanks_boundaries_and_new_values():
    assert Design.from_json(SAVED).assign(NEXT_YEAR).tolist() == NEXT_YEAR["expected"].tolist()


def test_rules_in_words():
    assert Design.from_json(SAVED).summary(NEXT_YEAR)["rule"].tolist() == [
        "kind is Eye and beds is under 30 (or blank) and place is City or Town",
        "kind is Eye and beds is under 30 (or blank) and place is other than City or Town (or blank)",
        "kind is Eye and beds is 30 to under 100",
        "kind is Eye and beds is 100 or more",
        "kind is Surgery",
        "Any other kind",
    ]


def test_blanks_can_be_a_stratum_of_their_own():
    rules = Rules({"": Split("x", blank_left=True, right=Split("x", 5.0))})
    assert rules.describe(["x"]) == ["x is blank", "x is under 5", "x is 5 or more"]
    assert rules.assign(pd.DataFrame({"x": [7, np.nan, 1]})).tolist() == [3, 1, 2]


def test_a_frame_without_the_outcome_is_sized_from_the_stored_spreads():
    design = Design.from_json(SAVED)
    moments = design.forecast(design.assign(NEXT_YEAR))
    assert moments.sizes.tolist() == [2, 2, 1, 1, 1, 2]
    assert moments.spreads[3, 0] == pytest.approx(np.std([900, 1500], ddof=1))
    assert moments.spreads[5, 0] > 0  # a new group borrows the whole frame's


def test_json_round_trip_survives_a_tool_that_sorts_keys():
    design = Design.from_json(SAVED)
    assert Design.from_json(json.dumps(json.loads(design.to_json()), sort_keys=True)) == design


def test_a_category_matches_whether_it_is_read_as_number_or_text():
    rules = Rules({"": Split("region", categories=("4",))})
    for column in ([4, 5], [4.0, np.nan], ["4", "north"]):
        assert rules.assign(pd.DataFrame({"region": column})).tolist() == [1, 2]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SAVED.replace('"version": 1', '"version": 2'), "newer"),
        (SAVED[:200], "damaged"),
        ("[]", "not a ClaimScope design"),
        (b"\xff\x00\xfe", "not a ClaimScope design"),
        (SAVED.replace("30.0", "NaN"), "damaged"),
        (json.dumps(json.loads(SAVED) | {"strata": []}), "damaged"),
    ],
)
def test_unusable_designs_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        Design.from_json(text)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.assign(beds="19x5"), "'beds' must hold numbers"),
        (lambda frame: frame.rename(columns={"beds": "Beds"}), "Did you mean 'Beds'"),
        (lambda frame: frame.assign(id="same"), "duplicate in 8"),
        (lambda frame: frame.assign(id=None), "blank in 9"),
    ],
)
def test_unusable_frames_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        Design.from_json(SAVED).placed(change(NEXT_YEAR.assign(id=range(9))))


def test_a_product_places_units_as_its_words_say():
    rules = Rules({"": Split("a × b", 57.0, blank_left=True)}, products={"a × b": ("a", "b")})
    frame = pd.DataFrame({"a": [0.57, 0.56, np.nan], "b": [100, 100, 100]})
    assert rules.assign(frame).tolist() == [2, 1, 1]
    assert rules.describe(rules.sometimes_blank(frame)) == ["a × b is under 57 (or blank)", "a × b is 57 or more"]


def test_each_threshold_is_known_by_the_stratum_that_starts_there():
    tree = Split("x", 5.0, left=Split("kind", None, ("a",)), right=Split("x", 9.0, left=Split("z", 1.0)))
    found = Rules({"first": Split("x", 2.0), "second": tree}, "group").thresholds("second")
    assert {stratum: split.threshold for stratum, (_, split) in found.items()} == {5: 5.0, 6: 1.0, 7: 9.0}


@pytest.mark.parametrize("value", [0.0, -1500.25, 1e-7, 0.5, 1234567.0, 3e18])
def test_a_threshold_reads_back_as_it_is_written(value):
    assert read_threshold(threshold_text(value, in_dollars=True)) == value
