"""Sizes against the worked examples in chapter 4 of the RAT-STATS 2010 Companion Manual, and by enumeration."""

import json
from math import comb

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from engine.errors import InputError
from engine.sampling.allocation import Moments, allocate
from engine.sampling.attributes import size_for_discovery, size_for_width
from engine.sampling.design import Design
from engine.sampling.manifest import Manifest
from engine.sampling.rules import Rules
from engine.sampling.sizer import Sizer
from engine.sampling.sizing import Sizing, cv_for, margin_for, share_list
from engine.sampling.survey import appraise_survey
from engine.sampling.thresholds import read_cuts

LEVELS = (0.8, 0.9, 0.95, 0.99)
INCOMES = Moments.given([100_000, 500_000], [10_000, 5_000], [5_000, 4_000])


def sizer(moments, **aim):
    return Sizer(moments, np.full(len(moments.sizes), ""), Sizing(**aim), audit=False)


@pytest.mark.parametrize(
    ("moments", "rate", "margin", "manual"),
    [
        (Moments.given([100_000], [400], [50]), 1, 0.01, [256, 421, 597, 1026]),
        (Moments.given([10_000], [300], [125]), 0.15, 0.05, [3095, 4248, 5119, 6443]),
        (Moments.given([10_000], [300], [125]), 0.15, 0.25, [176, 287, 403, 675]),
        (INCOMES, 1, 0.1, [85, 139, 197, 339]),
        (INCOMES, 1, 0.02, [2089, 3432, 4860, 8345]),
    ],
)
def test_the_manuals_variable_sample_sizes(moments, rate, margin, manual):
    """It rounds to the nearest, or up in each stratum. Ours is the fewest that meet the margin."""
    ours = [sizer(moments, cv=cv_for(margin, level), error_rate=rate).allocation().sum() for level in LEVELS]
    assert ours == pytest.approx(manual, abs=1)


def test_an_audit_sized_for_a_margin_keeps_the_manuals_size():
    aim, claims = Sizing(cv=cv_for(0.01, 0.95), for_margin=True), Moments.given([100_000], [400], [50])
    assert Sizer(claims, np.full(1, ""), aim, audit=True).allocation().sum() == 597


@pytest.mark.parametrize(("margin", "response"), [(0.5, 1), (0.2, 1), (0.2, 0.5), (0.05, 1)])
def test_a_survey_meets_its_margin_by_t_with_the_fewest(margin, response):
    def by_t(size):
        answers = size * response
        return stats.t.ppf(0.975, answers - 1) * 0.4 * np.sqrt(1 / answers - 1 / 5000)

    sized = sizer(Moments.given([5000], [100], [40]), cv=cv_for(margin, 0.95), for_margin=True, response=(response,))
    assert sized.allocation().sum() == next(size for size in range(4, 5000) if by_t(size) <= margin)


def test_the_forecast_margin_is_the_one_appraised(cli, tmp_path):
    beds = np.random.default_rng(0).lognormal(4, 0.5, 300).round()
    pd.DataFrame({"unit": range(300), "beds": beds}).to_csv(tmp_path / "list.csv", index=False)
    design = Design.on(pd.DataFrame({"beds": beds}), Rules.from_cuts({"beds": (40, 80)}), ("beds",), cv=0.08)
    (tmp_path / "design.json").write_text(design.to_json(), encoding="utf-8")
    options = "--design", tmp_path / "design.json", "--margin", design.margin, "--confidence", 0.95, "--seed", 1
    assert cli("draw", tmp_path / "list.csv", *options, "--out", tmp_path / "out").status == 0
    manifest = Manifest.from_json((tmp_path / "out/manifest.json").read_bytes())
    assert manifest.sample_size == allocate(design.moments(), cv=0.08).sum()
    assert manifest.expected_margin(0.95) <= design.margin

    rows = manifest.rows().assign(outcome=lambda rows: np.arange(len(rows)) + 5.0)
    found = appraise_survey(rows, "outcome").estimates.iloc[0]
    t = (found["upper_95"] - found["total"]) / found["standard_error"]
    assert manifest.expected_margin(0.95) / manifest.expected_cv == pytest.approx(t) and t > 2.2


def test_the_manuals_allocation_of_a_known_size():
    sized = sizer(INCOMES, size=500)
    assert sized.allocation().tolist() == [100, 400]
    assert [round(100 * margin_for(sized.cv([100, 400] * np.ones(2)), level), 2) for level in LEVELS] == [
        4.09,
        5.25,
        6.26,
        8.22,
    ]


def test_the_manuals_attribute_sample_sizes():
    assert [size_for_width(10_000, 0.2, 0.06, level) for level in LEVELS] == [314, 488, 666, 1079]
    # It prints 725 for the second. The limits are exactly 6 points apart at every size from 724 to 727.
    assert [size_for_width(10_000, 0.5, 0.06, level) for level in LEVELS] == [466, 727, 991, 1580]


def test_discovery_is_the_fewest_that_would_show_an_error():
    assert [size_for_discovery(10**6, rate, 0.95) for rate in (0.05, 0.02)] == [59, 149]
    for universe, wrong in ((40, 2), (200, 10), (10, 1)):
        missed = [comb(universe - wrong, size) / comb(universe, size) for size in range(universe + 1)]
        assert size_for_discovery(universe, 0.05, 0.95) == next(n for n, miss in enumerate(missed) if miss <= 0.05)


def test_strata_do_as_well_for_an_attribute_as_a_simple_sample():
    strata = Moments.given([7_000, 2_900, 100], [1, 50, 9_000], [1, 20, 5_000])
    for_a_share = sizer(strata, points=0.03, share=0.2).allocation()
    assert for_a_share / for_a_share.sum() == pytest.approx([0.7, 0.29, 0.01], abs=0.002)
    assert 666 <= for_a_share.sum() <= 668
    assert sizer(strata, points=0.03, share=0.2, response=(0.5,)).allocation().sum() >= 2 * 666
    assert sizer(strata, discovery=0.05, take_all=(3,)).allocation().tolist() == [42, 18, 100]


def test_own_sizes_and_a_stratum_taken_whole():
    strata = Moments.given([500, 80, 12], [1, 50, 900], [1, 20, 1])
    assert sizer(strata, sizes=(30, 20, None)).allocation().tolist() == [30, 20, 12]
    assert sizer(strata, size=40, take_all=(3,)).allocation()[2] == 12
    for aim, cause in (
        ({"sizes": (30, 20)}, "has 3 strata"),
        ({"sizes": (30, 81, 2)}, "from 2 to 80"),
        ({"sizes": (0, 8, 2)}, "from 2 to 500"),
        ({"size": 40, "take_all": (4,)}, "no stratum 4"),
    ):
        with pytest.raises(InputError, match=cause):
            sizer(strata, **aim).allocation()


def test_cut_points_as_people_type_them():
    assert read_cuts("500,100") == read_cuts("$100; $500") == read_cuts(" 100, 500 ") == (100, 500)
    assert read_cuts("$100, $1,500") == (100, 1500) and read_cuts("$1,500") == (1500,) and read_cuts("") == ()
    with pytest.raises(InputError, match="no comma inside"):
        read_cuts("500,1,000")


def test_an_audit_by_each_aim(cli, tmp_path):
    paid = np.round(np.random.default_rng(0).lognormal(4, 1, 10_000), 2)
    pd.DataFrame({"provider_id": "P", "claim_id": range(10_000), "paid": paid}).to_csv(tmp_path / "c.csv", index=False)

    def drawn(*options):
        result = cli("draw", tmp_path / "c.csv", "--provider", "P", "--seed", 1, "--out", tmp_path / "out", *options)
        assert result.status == 0, result.err
        assert (
            json.loads(cli("draw", tmp_path / "c.csv", "--verify", tmp_path / "out/manifest.json").out)["data_changed"]
            is False
        )
        return [
            (each["size"], each["sampled"])
            for each in json.loads((tmp_path / "out/manifest.json").read_bytes())["strata"]
        ]

    assert drawn("--points", 3, "--error-rate", 0.2) == [(10_000, 666)]
    assert drawn("--discovery", 0.05) == [(10_000, 59)]
    assert "95% sure of finding an error" in (tmp_path / "out/memo.html").read_text(encoding="utf-8")
    small, large = (paid < 100).sum(), (paid >= 1000).sum()
    own = drawn("--cuts", "100,1000", "--sizes", "30,20,all")
    assert own == [(small, 30), (10_000 - small - large, 20), (large, large)]


def test_a_response_rate_may_have_a_per_cent_sign():
    assert share_list("80%, 0.5", "response") == share_list("80 %,50", "response", bare_per=100) == (0.8, 0.5)
