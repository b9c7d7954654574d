import numpy as np
import pandas as pd
import pytest

from benchmarks.billing_worlds import WORLDS, as_services, honest_billing, planted, upcoded
from engine.core.runner import Runner
from engine.core.table import Table
from engine.outliers.families import Family, read_families
from engine.outliers.findings import comparisons, peer_group, peers_of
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


def test_row_order_threads_and_blocks_change_nothing(honest, monkeypatch):
    billing = honest.head(4000)
    first = scored(billing)
    monkeypatch.setattr("engine.outliers.peers.BLOCK_ROWS", 100)
    monkeypatch.setattr("engine.outliers.scoring.ROW_GROUP", 700)
    second = scored(billing.sample(frac=1, random_state=1), slots=2)
    for table in ("providers", "comparisons", "cells"):
        pd.testing.assert_frame_equal(getattr(first, table).frame(), getattr(second, table).frame(), check_exact=True)


def test_the_reason_gives_figures_that_can_be_checked_by_hand():
    result = scored(with_one(clinic(), services=800.0, paid=80_000.0))
    odd = result.providers.where(provider_id="ODD").iloc[0]
    assert (odd["rank"], odd["flagged"], odd["measure"]) == (1, True, "volume")
    assert odd["reason"].startswith(
        "Billed 8.0 services per patient for X1; the median of 200 cardiology peers is 2.0, and nine in ten are at "
        "or under 2.3. That is about $60,000 above peers"
    )
    assert odd["excess_low"] < 80_000 - 201.3 * 100 < odd["excess_high"]
    peers = peers_of(result, next(comparisons(result, "ODD").itertuples()))
    assert len(peers.drawn()) == 200
    assert comparisons(result, "P0").empty and comparisons(result, "nobody").empty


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
    assert comparisons(result, "C0")["expected"][0] == pytest.approx(2, abs=0.08)


def test_a_specialty_of_one_borrows_peers_and_says_so():
    result = scored(with_one(clinic(), specialty="Rare", services=900.0, paid=90_000.0))
    odd = result.providers.where(provider_id="ODD").iloc[0]
    assert odd["flagged"] and "200 peers from all specialties" in odd["reason"]
    assert len(peers_of(result, next(comparisons(result, "ODD").itertuples())).drawn()) == 200


@pytest.mark.parametrize(
    "column, usual, other",
    [
        ("specialty", "Cardiology", "Oncology"),
        ("modifier", "26", None),
        ("place_of_service", "F", "O"),
        ("year", 2020, 2021),
        ("entity_type", "person", "organisation"),
        ("managed_care", False, True),
        ("claim_type", "professional", "outpatient"),
    ],
)
def test_unlike_providers_are_not_peers(column, usual, other):
    billing = pd.concat([clinic(600, **{column: usual}), clinic(12, ratio=8, fee=300, prefix="Q", **{column: other})])
    assert not ranked(billing)["flagged"].any()


@pytest.mark.parametrize("columns", [{"code": "J1745"}, {"code": "A4353"}, {"code": "X2", "drug": True}])
def test_drugs_and_supplies_are_compared_too(columns):
    result = scored(pd.concat([clinic(), with_one(clinic(**columns, prefix="S"), services=4000.0, paid=400_000.0)]))
    assert result.providers.where(flagged=True)["provider_id"].tolist() == ["ODD"]


def test_days_billed_as_units_are_not_extra_volume():
    assert not ranked(with_one(clinic(), services=6000.0, paid=20_000.0))["flagged"]["ODD"]


@pytest.mark.parametrize("grown", [["services", "paid"], ["paid"]])
@pytest.mark.parametrize("codes", [1, None])
def test_more_overbilling_never_lowers_a_rank(honest, grown, codes):
    billing, ranks = honest.head(3000), []
    cheat = billing.groupby("provider_id")["paid"].sum().sort_values().index[-50]
    own = billing[billing["provider_id"] == cheat].sort_values("paid", ascending=False).index[:codes]
    for factor in (1, 1.5, 3, 40, 200, 10_000):
        more = billing.copy()
        more.loc[own, grown] *= factor
        ranks.append(ranked(more)["rank"][cheat])
    assert ranks == sorted(ranks, reverse=True) and ranks[-1] == 1


def test_more_upcoding_never_lowers_a_rank(honest):
    billing = honest.head(3000)
    cheat = billing[billing["code"] == "99213"].nlargest(1, "paid")["provider_id"].to_numpy()
    ranks = [ranked(each)["rank"][cheat[0]] for each in (billing, *(upcoded(billing, cheat, n) for n in (1, 2)))]
    assert ranks == sorted(ranks, reverse=True) and ranks[-1] == 1


def test_invented_patients_come_first_by_the_total():
    providers = ranked(with_one(clinic(), beneficiaries=20_000.0, services=40_000.0, paid=4e6))
    assert providers.loc["ODD", ["rank", "flagged", "measure"]].tolist() == [1, True, "total"]


def test_the_scale_of_dollars_changes_no_flag_above_the_floor(honest):
    billing, _ = planted(honest.head(6000), 1, seed=0)
    usual, scaled = ranked(billing), ranked(billing.assign(paid=100 * billing["paid"]))
    above = usual["excess_paid"] >= 1000
    assert usual["flagged"].sum() >= 6 and usual["flagged"][above].equals(scaled["flagged"][above])


def test_an_expensive_specialty_beside_a_cheap_one_is_not_flagged():
    billing = pd.concat([clinic(100, "99214", noise=0), clinic(900, "99214", noise=0, prefix="F", specialty="Family")])
    fee = np.where(billing["specialty"] == "Family", 60, 300) * np.random.default_rng(0).lognormal(0, 0.1, 1000)
    assert ranked(billing.assign(paid=fee * billing["services"]))["flagged"].sum() <= 1


def test_a_subspecialist_is_compared_with_those_who_practise_alike():
    general = [clinic(400, "X1"), clinic(400, "X2")]
    retina = [clinic(35, "X1", ratio=8, prefix="R"), clinic(35, "X3", prefix="R")]
    result = scored(pd.concat([*general, *retina]))
    assert result.providers.where(flagged=True).empty
    peers = peer_group(result, "R0")
    assert set(peers.provider_ids) == {f"R{number}" for number in range(1, 35)} and "X3" in peers.description
    whole = scored(pd.concat([*general, *retina]), peers="specialty")
    assert len(peer_group(whole, "R0").provider_ids) == 434 and whole.providers.where(rank=1)["provider_id"][0] > "R"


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
    found = comparisons(scored(pd.concat([cases, extra])), "ODD").iloc[0]
    assert (found["code"], found["observed"], found["peers"]) == ("17311", 5.5, 200)
    assert found["median"] == pytest.approx(1.75, abs=0.01)
    assert found["excess_paid"] == pytest.approx((900 - 150) * 300, rel=0.01)


def test_users_families_add_a_mix_measure():
    low, high = clinic(code="L1", fee=40), with_one(clinic(code="L2", ratio=0.5, fee=120), services=50.0, paid=6000.0)
    billing = pd.concat([low, high.assign(beneficiaries=25.0)])
    assert not ranked(billing)["flagged"]["ODD"]
    result = scored(billing, families=(Family("home visits", "levels", ("L1-L2",), "visit"), *read_families()))
    assert "home visits (L1-L2) at levels worth $120.00 a visit" in result.providers.where(rank=1)["reason"][0]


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
    assert "Not compared: 3 code totals with a zero, negative or missing payment." in result.notes
    assert comparisons(result, "P1").empty


def test_the_luck_of_long_courses_flags_no_small_practice():
    patients = 12
    sessions = np.random.default_rng(0).geometric(1 / 10, (150, patients)).sum(axis=1).astype(float)
    therapists = clinic(150, "X2", prefix="T", specialty="Psychology", beneficiaries=float(patients))
    billing = pd.concat([clinic(600, noise=0.05), therapists.assign(services=sessions, paid=100 * sessions)])
    assert not ranked(billing)["flagged"].any()


def test_what_is_expected_owes_nothing_to_another_specialty_s_skew():
    infusions = clinic(300, ratio=20, prefix="O", specialty="Oncology", noise=1.2)
    result = scored(pd.concat([with_one(clinic(40, noise=0.05), services=800.0, paid=80_000.0), infusions]))
    assert comparisons(result, "ODD")["expected"][0] == pytest.approx(2, abs=0.1)


@pytest.mark.parametrize("high_visits, is_flagged", [(50, False), (100, True)])
def test_levels_a_third_above_very_alike_peers_are_no_lead_but_far_more_is(high_visits, is_flagged):
    def visits(code, fee, usual, odd):
        rows = with_one(clinic(code=code, fee=fee, ratio=usual / 100), services=odd, paid=odd * fee)
        rows[["services", "paid"]] = rows[["services", "paid"]].mul(np.r_[np.geomspace(2, 50, 200), 10], axis=0)
        return rows.drop(columns="beneficiaries")

    billing = pd.concat([visits("99213", 70, 85, 100 - high_visits), visits("99215", 150, 15, high_visits)])
    assert ranked(billing)["flagged"]["ODD"] == is_flagged  # $110 or $150 a visit, where peers have $82


def test_everyone_in_the_top_twentieth_has_a_reason(honest):
    providers = ranked(honest)
    top = providers.nsmallest(len(providers) // 20, "rank")
    assert top["reason"].str.contains("above peers").all() and top["headline"].str.contains("peers suggest").all()
