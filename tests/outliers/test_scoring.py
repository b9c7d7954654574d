import numpy as np
import pandas as pd
import pytest

from benchmarks.billing_worlds import WORLDS, as_services, honest_billing, planted
from engine.core.runner import Runner
from engine.core.table import Table
from engine.outliers.families import Family, read_families
from engine.outliers.findings import findings, peers_of
from engine.outliers.result import OutlierSettings
from engine.outliers.scoring import score


def scored(billing, slots=1, **settings):
    return score(Table(as_services(billing)), OutlierSettings(**settings), Runner(slots=slots))


def ranked(billing):
    return scored(billing).providers.frame().set_index("provider_id")


def clinic(n=200, code="X1", ratio=2.0, fee=100.0, noise=0.1, prefix="P", **columns):
    """Providers with 100 patients, spread evenly about one ratio of services to patients."""
    services = np.round(100 * ratio * np.exp(np.linspace(-2, 2, n) * noise))
    ids = [f"{prefix}{number}" for number in range(n)]
    rows = {"provider_id": ids, "specialty": "Cardiology", "code": code, "beneficiaries": 100.0}
    return pd.DataFrame(rows | {"services": services, "paid": services * fee} | columns)


def with_one(billing, **row):
    return pd.concat([billing, billing.head(1).assign(**{"provider_id": "ODD"} | row)], ignore_index=True)


@pytest.fixture(scope="module")
def honest():
    return honest_billing(WORLDS[2], 2000, np.random.default_rng(0))


def test_honest_billing_has_calibrated_tails(honest):
    providers = ranked(honest)
    assert providers["flagged"].mean() <= 0.002
    assert 0.003 < (providers["tail"] < 0.01).mean() < 0.02
    assert 0.025 < (providers["tail"] < 0.05).mean() < 0.08


def test_blatant_cheats_are_flagged_for_the_dollars_they_added(honest):
    billing, cheats = planted(honest, 1, seed=0)
    providers = ranked(billing)
    caught = providers.loc[sorted(cheats)]
    assert caught["flagged"].mean() >= 0.8
    assert providers.index[providers["flagged"]].isin(cheats).mean() >= 0.9
    gain = (billing.groupby("provider_id")["paid"].sum() - honest.groupby("provider_id")["paid"].sum())[caught.index]
    assert (caught["excess_paid"] / gain).median() == pytest.approx(1, abs=0.1)
    assert gain.between(caught["excess_low"], caught["excess_high"]).mean() >= 0.85


def test_row_order_and_threads_change_nothing(honest):
    billing = honest.head(4000)
    first, second = scored(billing), scored(billing.sample(frac=1, random_state=1), slots=2)
    for table in ("providers", "lines", "groups"):
        pd.testing.assert_frame_equal(getattr(first, table).frame(), getattr(second, table).frame(), check_exact=True)


def test_the_reason_gives_figures_that_can_be_checked_by_hand():
    result = scored(with_one(clinic(), services=800.0, paid=80_000.0))
    odd = result.providers.where(provider_id="ODD").iloc[0]
    assert (odd["rank"], odd["flagged"], odd["measure"]) == (1, True, "volume")
    assert odd["reason"].startswith(
        "Billed 8.0 services per patient for X1; 200 cardiology peers average 2.0 (usual range 1.7 to 2.3); "
        "about $60,000 above peers"
    )
    assert odd["excess_low"] < 80_000 - 201.3 * 100 < odd["excess_high"]
    peers = peers_of(result, next(findings(result, "ODD").itertuples()))
    assert len(peers.drawn()) == 200
    assert findings(result, "P0").empty and findings(result, "nobody").empty


def test_a_constant_measure_does_not_flag_a_cent_or_one_more_visit():
    billing = clinic(ratio=1, noise=0)
    billing.loc[0, "paid"] += 1
    billing.loc[1, ["services", "paid"]] = 101, 10_100
    assert ranked(billing)["tail"].min() > 0.05


def test_the_same_excess_counts_for_less_with_few_patients():
    few = with_one(clinic(noise=0.03, fee=5000), beneficiaries=2.0, services=6.0, paid=30_000.0)
    many = with_one(clinic(noise=0.03, fee=5000), services=300.0, paid=1_500_000.0)
    assert ranked(many)["flagged"]["ODD"] and not ranked(few)["flagged"]["ODD"]


def test_the_highest_of_many_ordinary_lines_is_no_lead():
    billing = clinic(n=4000)
    billing["services"] = 200 * np.random.default_rng(3).uniform(0.5, 1.5, len(billing))
    assert not ranked(billing.assign(paid=100 * billing["services"]))["flagged"].any()


def test_a_few_dollars_make_no_lead():
    billing = pd.concat([clinic(), with_one(clinic(code="X2", fee=0.1), services=2000.0, paid=200.0)])
    assert not ranked(billing)["flagged"]["ODD"]


def test_cheats_do_not_bend_their_baseline():
    billing = pd.concat([clinic(), clinic(6, ratio=10, prefix="C")])
    result = scored(billing)
    assert result.providers.where(flagged=True)["provider_id"].tolist() == [f"C{n}" for n in range(6)]
    assert findings(result, "C0")["expected"][0] == pytest.approx(2, abs=0.08)


def test_a_specialty_of_one_borrows_peers_and_says_so():
    result = scored(with_one(clinic(), specialty="Rare", services=900.0, paid=90_000.0))
    odd = result.providers.where(provider_id="ODD").iloc[0]
    assert odd["flagged"] and "200 peers from all specialties" in odd["reason"]
    assert len(peers_of(result, next(findings(result, "ODD").itertuples())).drawn()) == 200


@pytest.mark.parametrize(
    "column, usual, other",
    [
        ("specialty", "Cardiology", "Oncology"),
        ("modifier", "26", None),
        ("place_of_service", "F", "O"),
        ("year", 2020, 2021),
        ("entity_type", "person", "organisation"),
        ("managed_care", False, True),
    ],
)
def test_unlike_providers_are_not_peers(column, usual, other):
    billing = pd.concat([clinic(600, **{column: usual}), clinic(12, ratio=8, fee=300, prefix="Q", **{column: other})])
    assert not ranked(billing)["flagged"].any()


@pytest.mark.parametrize("columns", [{"code": "J1745"}, {"code": "A0425"}, {"code": "X2", "drug": True}])
def test_drugs_and_miles_make_no_lead(columns):
    result = scored(pd.concat([clinic(), with_one(clinic(**columns), services=9000.0, paid=900_000.0)]))
    assert result.providers.where(flagged=True).empty
    assert any("drugs, supplies" in note for note in result.notes)


def test_days_billed_as_units_are_not_extra_volume():
    assert not ranked(with_one(clinic(), services=6000.0, paid=20_000.0))["flagged"]["ODD"]


def test_hundreds_of_times_the_usual_count_are_other_units():
    assert not ranked(with_one(clinic(), services=34_000.0, paid=3_400_000.0))["flagged"]["ODD"]


def test_a_price_no_further_above_peers_than_others_are_below_is_a_local_rate():
    billing = with_one(clinic(600), paid=164 * 140.0)
    assert ranked(billing)["flagged"]["ODD"]
    assert not ranked(pd.concat([billing, clinic(12, fee=60, prefix="R")]))["flagged"]["ODD"]


def test_the_clearest_cases_come_first_by_dollars():
    rare = with_one(clinic(code="X2", noise=0, ratio=1, prefix="Q"), provider_id="RARE", services=200.0, paid=20_000.0)
    top = ranked(pd.concat([rare, with_one(clinic(), services=800.0, paid=80_000.0)])).nsmallest(3, "rank")
    assert top.index[:2].tolist() == ["ODD", "RARE"] and top["flagged"].tolist() == [True, True, False]


def test_without_strong_evidence_the_rank_follows_heavy_use():
    providers = ranked(clinic(noise=0.3))
    upper = providers.loc[[f"P{number}" for number in range(110, 200)]]
    assert upper["rank"].is_monotonic_decreasing and not providers["flagged"].any()


def test_a_whole_fee_among_readings_is_no_lead_where_the_file_mixes_them():
    scans = with_one(clinic(code="70553"), paid=90_000.0)
    assert ranked(scans)["flagged"]["ODD"]
    mixed = pd.concat([scans, clinic(code="71020"), clinic(20, code="71020", fee=25, prefix="R")])
    assert not ranked(mixed)["flagged"]["ODD"]


def test_add_ons_are_counted_per_case_and_a_suppressed_line_is_not_zero():
    extra = with_one(clinic(code="17312", ratio=1.5, fee=300), services=900.0, paid=270_000.0, beneficiaries=600.0)
    cases = with_one(clinic(260, code="17311", noise=0, fee=500))
    found = findings(scored(pd.concat([cases, extra])), "ODD").iloc[0]
    assert (found["code"], found["observed"], found["peers"]) == ("17311", 5.5, 200)
    assert found["average"] == pytest.approx(1.76, abs=0.01)
    assert found["excess_paid"] == pytest.approx((900 - 152) * 300, rel=0.01)


def test_users_families_add_a_mix_measure():
    low, high = clinic(code="L1", fee=40), with_one(clinic(code="L2", ratio=0.5, fee=120), services=50.0, paid=6000.0)
    billing = pd.concat([low, high.assign(beneficiaries=25.0)])
    assert not ranked(billing)["flagged"]["ODD"]
    result = scored(billing, families=(Family("home visits", "levels", ("L1-L2",), "visit"), *read_families()))
    assert "home visits (L1-L2) at levels worth $120 a visit" in result.providers.where(rank=1)["reason"][0]


@pytest.mark.parametrize(
    "lacking, note",
    [
        (["specialty"], "no specialty"),
        (["code"], "no billing codes"),
        (["beneficiaries"], "no count of patients"),
        (["services", "beneficiaries"], "no count of services"),
    ],
)
def test_a_file_that_lacks_a_column_gets_what_can_be_had(lacking, note):
    result = scored(with_one(clinic(), services=1600.5, paid=160_050.0).drop(columns=lacking))
    assert result.providers.where(flagged=True)["provider_id"].tolist() == ["ODD"]
    assert any(note in sentence for sentence in result.notes)


@pytest.mark.parametrize("providers", [3, 30])
def test_every_provider_is_ranked_even_unpaid_or_without_peers(providers):
    billing = clinic(providers)
    billing.loc[:2, "paid"] = [0, -5, np.nan]
    result = scored(billing)
    assert sorted(result.providers.frame()["rank"]) == list(range(1, providers + 1))
    assert result.providers.where(provider_id="P1")["reason"][0].startswith("Not compared")
    assert "Not compared: 3 lines with a zero, negative or missing payment." in result.notes
    assert findings(result, "P1").empty
