"""Planted schemes are named by the right check, honest look-alikes are not, and the figures are those of the lines."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.checks import all_checks
from engine.checks.shared.runs import run
from engine.checks.shared.streets import door_and_suite
from engine.core.runner import Runner
from engine.data import open_dataset
from tests.checks.market import ALSO_NAMED, PLANTED, Market, honest

SCHEMES = sorted({*PLANTED.values(), "shopping"})
EXPECTED = {*PLANTED.items(), *ALSO_NAMED, ("shopper", "shopping")}


def outcome(dataset, name, **thresholds):
    checks = [all_checks()[each].current(dataset, 0) for each in SCHEMES]
    return run(dataset, replace(checks[SCHEMES.index(name)].beside(checks), **thresholds))


def findings(dataset, name, **thresholds):
    return outcome(dataset, name, **thresholds)[1].findings.frame().set_index("id")


def named(dataset, names=SCHEMES):
    return {(id_, name) for name in names for id_ in findings(dataset, name).index}


def test_each_scheme_is_named_and_no_look_alike(market):
    assert named(market) == EXPECTED


@pytest.mark.parametrize(
    ("name", "lenient"), [("surge", {"times_usual": 1.2, "least_dollars": 100}), ("change", {"times_odds": 1.1})]
)
def test_months_scanned_in_blocks_give_what_one_block_gives(market, name, lenient, monkeypatch):
    check = all_checks()[name].current(market, 0)
    check = replace(check, least_z=1, **lenient)
    whole = check.find(market, Runner()).findings.query("from t order by id, key")
    monkeypatch.setattr("engine.checks.shared.monthly.BLOCK_ROWS", 3)
    in_blocks = check.find(market, Runner()).findings.query("from t order by id, key")
    assert len(whole) > 3
    pd.testing.assert_frame_equal(in_blocks, whole)


def test_with_nothing_planted_nothing_is_found(opened):
    assert named(opened(honest(seed=1).frame())) == set()


def test_without_specialties_or_dates_of_ending_peers_are_found_by_their_codes(market_lines, opened):
    names = ["surge", "units", "unbundling", "modifier", "routine", "orderer"]
    found = named(opened(market_lines.drop(columns=["specialty", "end_date"])), names)
    assert found == {(id_, name) for id_, name in EXPECTED if name in names}


def test_without_places_a_week_of_seven_like_days_is_urgent_care(market_lines, opened):
    daily = market_lines[market_lines.provider_id == "doctor 5"].assign(provider_id="open daily")
    daily["service_date"] += pd.to_timedelta(np.arange(len(daily)) % 7, "D")
    lines = pd.concat([market_lines[market_lines.provider_id != "urgent care"], daily.assign(claim_id=None)])
    dataset = opened(lines.drop(columns=["place_of_service", "end_date"]))
    assert set(findings(dataset, "weekend").index) == {"sundays", "predecessor"}


def test_where_specialty_tells_urgent_care_an_office_has_no_such_excuse(market_lines, opened):
    lines = market_lines.drop(columns=["place_of_service", "end_date"])
    lines.loc[lines.provider_id == "urgent care", "specialty"] = "Urgent care"
    daily = lines.provider_id == "doctor 5"
    lines.loc[daily, "service_date"] += pd.to_timedelta(np.arange(daily.sum()) % 7, "D")
    assert set(findings(opened(lines), "weekend").index) == {"sundays", "predecessor", "doctor 5"}


def test_ids_that_change_with_every_claim_make_no_shoppers(opened):
    lines = honest().frame()
    account, _ = outcome(opened(lines.assign(provider_id=lines.claim_id, billing_id=None)), "shopping")
    assert "ids do not tell offices apart" in account.obstacle


def test_three_peers_are_enough_for_a_blatant_rate(market_lines, opened):
    few = ["splitter", "laboratory 0", "laboratory 1", "laboratory 2"]
    assert named(opened(market_lines[market_lines.provider_id.isin(few)]), ["unbundling"]) == {
        ("splitter", "unbundling")
    }


def test_the_figures_are_those_of_the_lines(market, market_lines):
    lines = dict(list(market_lines.groupby("provider_id")))
    hours = (lines["long days"].services / 4).groupby(lines["long days"].service_date).sum()
    past_twelve = (hours[hours > 16] - 12).sum()
    assert findings(market, "hours").dollars["long days"] == pytest.approx(past_twelve * 4 * 28)

    visits = lines["always new"].query("code.str.startswith('992')")
    first_seen = visits.groupby("beneficiary_id").service_date.transform("min")
    figures = findings(market, "new_patient").figures["always new"]
    assert figures["trials"] == (visits.code == "99203").sum()
    assert figures["events"] == ((visits.code == "99203") & (visits.service_date > first_seen)).sum()

    split = findings(market, "unbundling").loc["splitter"]
    parts = lines["splitter"].query("code in ('82465', '83718', '84478')").paid.sum()
    assert split.dollars == pytest.approx(parts * (1 - split.figures["centre"] / split.figures["share"]))

    surge = findings(market, "surge").loc["old supplier"]
    assert "from February to March 2023" in surge.sentence
    assert surge.dollars == pytest.approx(lines["old supplier"].query("code == 'L0650'").paid.sum(), rel=0.01)
    assert findings(market, "change").headline["upcoder"].startswith("From December 2022")


def test_a_threshold_decides(market):
    assert findings(market, "hours", fewest_days=9).empty
    assert "one test" in findings(market, "routine", fewest_tests=1).index


def test_hours_go_by_the_clinician_whom_a_clinic_names(opened):
    market = Market()
    market.therapist("one", crowded_days=6, about={"entity_type": "O"}, rendering_id="Ann")
    market.therapist("many", crowded_days=6, about={"entity_type": "O"})
    lines = market.frame()
    lines.loc[lines.provider_id == "many", "rendering_id"] = lines.beneficiary_id.str[-1].radd("staff")
    dataset = opened(lines)
    assert findings(dataset, "hours").key.to_dict() == {"one": "Ann"}
    account, evidence = outcome(dataset, "hours")
    (finding,) = evidence.of("one")
    days = np.array(account.check.picture(dataset, finding, evidence).data[0].z, float)
    assert np.nanmax(days) == finding.figures["most_hours"]


def monthly(visits_and_top):
    """HHS's layout, for twelve providers over two years."""
    rows = [
        (f"9{n:09}", f"9{n:09}", code, f"{2022 + month // 12}-{month % 12 + 1:02}", claims, claims, claims * fee)
        for n in range(1, 13)
        for month in range(24)
        for visits, top in [visits_and_top(n, month)]
        for code, claims, fee in [("99213", visits - top, 70), ("99215", top, 140)]
    ]
    headers = ["BILLING_PROVIDER_NPI_NUM", "SERVICING_PROVIDER_NPI_NUM", "HCPCS_CODE", "CLAIM_FROM_MONTH"]
    return pd.DataFrame(rows, columns=[*headers, "TOTAL_UNIQUE_BENEFICIARIES", "TOTAL_CLAIMS", "TOTAL_PAID"])


def test_monthly_totals_show_a_surge_and_a_change(opened):
    def billing(n, month):
        return (1000, 200) if n == 1 and month in (15, 16) else (100, 70 if n == 2 and month >= 14 else 20)

    dataset = opened(monthly(billing))
    assert findings(dataset, "surge").dollars.to_dict() == {"9000000001": pytest.approx(2 * 9 * 8400)}
    assert findings(dataset, "change").dollars.to_dict() == {"9000000002": pytest.approx(10 * 50 * 70, rel=0.01)}


def test_what_moves_everyone_is_no_finding(opened):
    def billing(n, month):
        visits = 800 if month in (15, 16) else 100
        return visits, visits * (60 if month >= 12 else 20) // 100

    assert named(opened(monthly(billing)), ["surge", "change"]) == set()


def test_the_referrers_file_shows_a_heavy_orderer(opened):
    patients = np.append(np.random.default_rng(0).integers(11, 40, 60), 900)
    rows = {"Rfrg_NPI": 9000000001 + np.arange(61), "Rfrg_Prvdr_Spclty_Desc": "Family Practice", "HCPCS_CD": "L0650"}
    rows |= {"Tot_Suplr_Benes": patients, "Tot_Suplr_Srvcs": patients, "Avg_Suplr_Mdcr_Pymt_Amt": 800}
    dataset = opened(pd.DataFrame(rows))
    _, evidence = outcome(dataset, "orderer")
    assert evidence.findings.frame().id.tolist() == ["9000000061"]
    (finding,) = evidence.of("9000000061")
    assert finding.dollars == pytest.approx(800 * (900 - np.median(patients)))
    assert all_checks()["orderer"]().picture(dataset, finding, evidence).data[0].y == (720_000,)


def test_the_therapist_of_the_three_states(shared, workspace):
    dataset = open_dataset(workspace, [shared / "data/part_b/three_states_2012.csv.gz"])
    _, evidence = outcome(dataset, "hours")
    (finding,) = evidence.of("9239162516")
    assert finding.figures["hours"] == 23_926 / 4  # The units of nine quarter-hour codes
    assert all_checks()["hours"]().picture(dataset, finding, evidence).data[0].y[0] == 23_926 / 4


def test_spellings_of_one_address_agree_and_suites_differ():
    spelled = ["12 North Main Street, Suite 4", "12 N. MAIN ST #4", "12 n main st ste 5", "Unknown"]
    found = door_and_suite(pd.Series(spelled)).fillna("")
    assert found.to_numpy().tolist() == [["12 N MAIN ST", "4"], ["12 N MAIN ST", "4"], ["12 N MAIN ST", "5"], ["", ""]]
