import json

import numpy as np
import pandas as pd
import pytest

from engine.data.demo import demo_dataset, demo_review, demo_simulation
from engine.data.simulator.claims import simulate_claims
from engine.data.simulator.market import MarketShape, simulate_market
from engine.data.simulator.paper import THETA, paper_example


@pytest.fixture(scope="module")
def claims():
    lines = demo_simulation().claims.astype({"provider_id": "str", "beneficiary_id": "str", "code": "str"})
    return lines.assign(owed=demo_simulation().owed)


def playing(scheme):
    planted = demo_simulation().planted
    return set(planted.loc[planted["scheme"] == scheme, "provider_id"])


def test_a_market_has_the_shape_asked_for():
    market = simulate_market(MarketShape(400, 10_000, 60_000, regions=4, travel=0.2, referring=0, rings=0), 1)
    assert market.visits.sum() == pytest.approx(60_000, rel=0.02)
    away = market.provider_region[market.provider] != market.beneficiary_region[market.beneficiary]
    assert np.average(away, weights=market.visits) == pytest.approx(0.2 * 3 / 4, abs=0.01)


def test_a_markets_rings_and_referrals_are_in_its_links():
    market = simulate_market(MarketShape(400, 10_000, 30_000, ring_density=1, referred=(1, 1), referring=0.01), 2)
    links = market.links()
    for ring in market.rings:
        inside = links["provider_id"].isin(ring.members) & links["beneficiary_id"].isin(ring.members)
        assert inside.sum() == len(ring.providers) * len(ring.beneficiaries)
    sender, receiver = (set(market.beneficiary[market.provider == one]) for one in market.referral_pairs[0])
    assert sender <= receiver


def test_the_papers_example_follows_its_theta():
    example = paper_example()
    rows, columns = example.provider_region, example.beneficiary_region
    links = pd.crosstab(rows[example.provider], columns[example.beneficiary])
    assert (links / np.outer(np.bincount(rows), np.bincount(columns))).to_numpy() == pytest.approx(THETA, abs=0.08)


def test_only_the_planted_bill_the_impossible(claims):
    after_death = claims.loc[claims["service_date"] > claims["death_date"], "provider_id"]
    assert set(after_death) == playing("after death") | playing("bust-out")
    repeats = claims.duplicated(["provider_id", "beneficiary_id", "service_date", "code"])
    assert set(claims.loc[repeats, "provider_id"]) == playing("duplicates")
    stays = claims.loc[claims["setting"] == "inpatient", ["beneficiary_id", "admission_date", "discharge_date"]]
    both = claims[["provider_id", "beneficiary_id", "service_date"]].merge(stays)
    inside = (both["service_date"] > both["admission_date"]) & (both["service_date"] < both["discharge_date"])
    assert set(both.loc[inside, "provider_id"]) == playing("during stay")


def test_the_excluded_provider_is_owed_nothing_afterwards(claims):
    (listed,) = demo_simulation().exclusions.itertuples()
    later = claims[
        (claims["provider_id"] == listed.NPI) & (claims["service_date"] >= pd.Timestamp(listed.EXCLDATE).date())
    ]
    assert {listed.NPI} == playing("excluded")
    assert later["paid"].sum() > 0 == later["owed"].sum()


def test_each_scheme_shows_in_its_own_measure(claims):
    office = claims[claims["code"].str.startswith("9921")]
    top_level = (office["code"] == "99215").groupby(office["provider_id"]).agg(["mean", "size"]).query("size > 50")
    assert set(top_level.nlargest(7, "mean").index) == playing("upcoding")
    fees = claims[claims["modifier"].isna() & claims["drg"].isna()].assign(fee=lambda c: c["paid"] / c["services"])
    price = (fees["fee"] / fees.groupby("code")["fee"].transform("median")).groupby(fees["provider_id"]).mean()
    assert set(price.nlargest(6).index) == playing("price")
    days = claims.groupby(["provider_id", "beneficiary_id"])["service_date"].nunique().groupby("provider_id").mean()
    assert set(days.nlargest(7).index) == playing("volume")


def test_the_demo_has_a_day_of_26_hours_and_a_million_in_eight_weeks(claims):
    therapy = claims[claims["code"] == "97110"].groupby(["provider_id", "service_date"])["services"].sum() / 4
    assert therapy.max() == 26 and set(therapy[therapy > 12].index.get_level_values(0)) == playing("long days")
    supplied = claims[claims["provider_id"].isin(playing("bust-out"))]
    assert supplied["paid"].sum() > 1e6 and (supplied["service_date"].max() - supplied["service_date"].min()).days < 56


def test_cheats_are_overpaid_and_look_alikes_are_not():
    planted = demo_simulation().planted.set_index("provider_id")
    totals = demo_review().groupby("provider_id")[["paid", "audited"]].sum().loc[planted.index]
    assert list(totals["paid"] - totals["audited"]) == pytest.approx(list(planted["overpaid"]))
    error_rate = planted["overpaid"] / totals["paid"]
    assert error_rate[planted["honest"]].median() < 0.05 < 0.2 < error_rate[~planted["honest"]].median()
    assert (~planted["honest"]).sum() >= 25


@pytest.mark.parametrize("providers", [100, 199, 1_200])
def test_lines_grow_in_step_with_providers(providers):
    assert len(simulate_claims(providers, providers).claims) / providers == pytest.approx(345, rel=0.15)


def test_the_demo_imports_whole_and_only_once(demo, claims):
    lines, paid = demo.lines.query("select count(*), sum(paid) from t").iloc[0]
    assert (lines, paid) == (len(claims), pytest.approx(claims["paid"].sum()))
    assert demo_dataset(demo.workspace).id == demo.id


def test_the_command_repeats_itself_and_its_files_read_back(cli, tmp_path):
    files = []
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        assert cli("simulate", "--out", tmp_path / name, "--providers", 100, "--seed", seed).status == 0
        files.append({path.name: path.read_bytes() for path in (tmp_path / name).iterdir()})
    assert files[0] == files[1] != files[2]
    read = json.loads(cli("inspect", tmp_path / "a" / "claims.csv").out)
    assert (read["rejected_rows"], read["providers"]) == (0, 100)
    assert read["total_paid"] == pytest.approx(pd.read_csv(tmp_path / "a" / "providers.csv")["paid"].sum())


def test_too_few_providers_are_refused(cli, tmp_path):
    outcome = cli("simulate", "--out", tmp_path / "out", "--providers", 5)
    assert outcome.status == 2
    assert "at least 100 providers" in outcome.err
    assert not (tmp_path / "out").exists()
