import numpy as np
import pandas as pd
import pytest

from engine.checks.after_death import AfterDeath
from engine.checks.duplicate import Duplicate
from engine.checks.during_stay import DuringStay
from engine.checks.shared.findings import Skipped, grade
from engine.checks.shared.runs import run
from engine.data import open_dataset

STAY = {"provider_id": "H", "setting": "inpatient", "admission_date": "2023-03-08", "discharge_date": "2023-03-12"}


def day(number):
    return f"2023-03-{number:02}"


def numbered(cases):
    """A patient for each case, and a claim for each of its rows."""
    return [
        {"beneficiary_id": case, "claim_id": f"{case} {number}", **row}
        for case, rows in cases.items()
        for number, row in enumerate(rows, 1)
    ]


def found(dataset, check):
    return run(dataset, check)[1].findings.frame().set_index("id")


def account(dataset, check):
    return run(dataset, check)[0]


def marked(dataset, check):
    """The claims that a check marks."""
    marks = run(dataset, check)[1].marks
    return set(dataset.lines.query("select claim_id from t join marks using (line_id)", marks=marks).claim_id)


def test_only_exact_paid_repeats_on_another_claim_are_duplicates(claims):
    pairs = {
        "thrice": [{}, {}, {}],
        "repeat procedure": [{"modifier": "76"}, {"modifier": "76"}],
        "two sides": [{"modifier": "LT"}, {"modifier": "RT"}],
        "same side twice": [{"modifier": "LT"}, {"modifier": "LT"}],
        "next day": [{}, {"service_date": "2023-03-11"}],
        "another provider": [{}, {"provider_id": "P2"}],
        "another amount": [{}, {"paid": 60.0}],
        "unpaid": [{"paid": 0.0}, {"paid": 0.0}],
        "reversed and rebilled": [{}, {"paid": -100.0}, {}],
        "partly refunded": [{}, {}, {"paid": -40.0}],
        "one claim": [{"claim_id": "same", "line_number": 1}, {"claim_id": "same", "line_number": 2}],
        "replaced": [{"claim_id": "old"}, {"original_claim_id": "old"}],
    }
    dataset = claims(*numbered(pairs))
    assert marked(dataset, Duplicate()) == {"thrice 2", "thrice 3", "same side twice 2"}
    assert found(dataset, Duplicate()).dollars.tolist() == [300]


def test_the_day_of_death_is_allowed(claims):
    dataset = claims(*({"service_date": day(n), "death_date": day(10)} for n in (9, 10, 11)), {"beneficiary_id": "B2"})
    assert marked(dataset, AfterDeath()) == {"C3"}


def test_deaths_rounded_to_the_month_allow_the_whole_month(claims):
    deaths = {"B1": "2023-03-01", "B2": "2023-02-01", "B3": "2023-07-01"}
    assert marked(claims(*({"beneficiary_id": b, "death_date": d} for b, d in deaths.items())), AfterDeath()) == {"C2"}


def test_a_placeholder_is_no_death_and_one_shared_date_is_no_rounding(claims):
    deaths = {"B1": "2023-03-01", "B2": "2023-03-01", "B3": "2023-03-01", "B4": "1900-01-01", "B5": "1970-01-01"}
    dataset = claims(*({"beneficiary_id": b, "death_date": d} for b, d in deaths.items()))
    assert marked(dataset, AfterDeath()) == {"C1", "C2", "C3"}


def test_an_office_can_allow_days_after_death(claims):
    dataset = claims(*({"service_date": day(n), "death_date": day(10)} for n in (11, 12, 13)))
    assert marked(dataset, AfterDeath(grace_days=2)) == {"C3"}


def test_an_admission_paid_twice_is_a_duplicate_whatever_its_last_day_but_interim_bills_are_not(claims):
    stay = {**STAY, "service_date": day(8), "end_date": day(12), "drg": "291", "code": None}
    first_bill = {"service_date": day(8), "end_date": day(10)}
    second_bill = {"service_date": day(10), "end_date": day(12)}
    pairs = {
        "longer": [{}, {"end_date": day(15)}],
        "later start": [{}, {"service_date": day(9)}],
        "interim": [first_bill, second_bill],
        "interim twice": [first_bill, second_bill, second_bill],
        "another group": [{}, {"drg": "292"}],
        "another amount": [{}, {"paid": 90.0}],
        "transferred": [{}, {"provider_id": "H2"}],
    }
    dataset = claims(*({**stay, **row} for row in numbered(pairs)))
    assert marked(dataset, Duplicate()) == {"longer 2", "later start 2", "interim twice 3"}


def test_a_second_payer_a_supplement_and_a_refill_are_no_duplicates(claims):
    fill = {"claim_type": "pharmacy", "code": "00093715298"}
    pairs = {
        "two payers": [{"payer": "A", "charged": 500}, {"payer": "B", "charged": 500, "paid": 20.0}],
        "supplement": [{}, {"supplemental": "Y"}],
        "refill": [fill, fill | {"service_date": "2023-04-09"}],
        "filled twice": [fill, fill],
    }
    assert marked(claims(*numbered(pairs)), Duplicate()) == {"filled twice 2"}


def test_money_paid_on_a_denied_line_counts_in_every_rule(claims):
    denied = {"denied": "Y", "setting": "outpatient", "death_date": day(9)}
    dataset = claims(denied, denied, STAY | {"service_date": day(8)})
    totals = [found(dataset, check).dollars["P1"] for check in (Duplicate(), AfterDeath(), DuringStay())]
    assert totals == [100, 200, 200]


def test_a_stay_is_never_guessed_from_dates_and_the_missing_column_is_named(claims):
    stay = {role: value for role, value in STAY.items() if role != "setting"}
    dataset = claims(*({"place_of_service": place} for place in ("22", "19", "11", "")), stay)
    assert marked(dataset, DuringStay()) == set()
    assert "claim_type, bill_type or setting" in account(dataset, DuringStay()).obstacle


def test_only_paid_outpatient_lines_strictly_inside_a_stay_count(claims):
    outpatient = [{"setting": "outpatient", "service_date": day(number)} for number in (8, 9, 12)]
    overlapping = {**STAY, "provider_id": "H2"}
    others = [{"setting": "professional"}, {"setting": "outpatient", "paid": 0.0}]
    dataset = claims(*outpatient, *others, STAY, overlapping)
    assert marked(dataset, DuringStay()) == {"C2"}
    assert found(dataset, DuringStay()).dollars.tolist() == [100]
    assert "Billed during a stay: left out 1 line with nothing paid." in account(dataset, DuringStay()).notes


def test_a_check_that_cannot_run_says_what_is_missing(claims):
    dataset = claims({}, {}, without=["code"])
    for check, lack in {
        Duplicate(): "billing codes",
        AfterDeath(): "dates of death",
        DuringStay(): "inpatient",
    }.items():
        assert lack in account(dataset, check).obstacle
    assert "patient (beneficiary_id)" in account(claims({}, without=["beneficiary_id"]), Duplicate()).obstacle


def test_each_line_that_a_check_could_not_look_at_is_counted_once_with_its_dollars(claims):
    blind = [{"code": None, "paid": 7.0}, {"code": None, "paid": 7.0}, {"code": None, "service_date": None}]
    result = account(claims({}, *blind), Duplicate())
    assert result.skipped == (Skipped("with no date of service", 1, 100), Skipped("with no billing code", 2, 14))
    assert result.notes == (
        "Duplicate claims: Could not look at 1 line with no date of service ($100) and 2 lines with no billing code "
        "($14).",
    )


def test_a_pattern_outweighs_a_slip(claims):
    ordinary = [{"provider_id": "big", "beneficiary_id": f"B{n}"} for n in range(300)]
    habit = [{"provider_id": "small", "beneficiary_id": f"B{n}"} for n in range(8)]
    both = found(claims(*ordinary, *ordinary[:8], *habit, *habit), Duplicate())
    assert both.dollars["big"] == both.dollars["small"]
    assert both.strength.map(grade).to_dict() == {"small": "Moderate", "big": "Weak"}


def test_all_three_agree_with_plain_loops_on_random_claims(claims):
    rng = np.random.default_rng(5)
    rows = []
    for number in range(600):
        patient, start = rng.integers(12), rng.integers(2, 12)
        setting = rng.choice(["outpatient", "professional", "inpatient"], p=[0.6, 0.3, 0.1])
        row = {"claim_id": f"C{number:03}", "provider_id": f"P{rng.integers(2)}", "beneficiary_id": f"B{patient}"}
        row |= {"service_date": day(start), "setting": setting, "paid": rng.choice([0, 50, 80])}
        row |= {"modifier": rng.choice(["", "26", "91"]), "death_date": day(patient + 4)}
        stay = {"admission_date": day(start), "discharge_date": day(start + 3)}
        rows.append(row | (stay if setting == "inpatient" else {}))
    paid = [row for row in rows if row["paid"]]
    same = ["provider_id", "beneficiary_id", "service_date", "setting", "paid", "modifier"]
    expected = {
        Duplicate(): [
            row
            for n, row in enumerate(paid)
            if row["modifier"] != "91" and any(all(row[key] == other[key] for key in same) for other in paid[:n])
        ],
        AfterDeath(): [row for row in paid if row["service_date"] > row["death_date"]],
        DuringStay(): [
            row
            for row in paid
            for stay in rows
            if (row["setting"], stay["setting"]) == ("outpatient", "inpatient")
            and row["beneficiary_id"] == stay["beneficiary_id"]
            and stay["admission_date"] < row["service_date"] < stay["discharge_date"]
        ],
    }
    dataset = claims(*(rows[n] for n in rng.permutation(len(rows))))
    for check, lines in expected.items():
        assert len(lines) > 5
        assert marked(dataset, check) == {row["claim_id"] for row in lines}


def test_the_public_claims_have_488_inside_a_stay_and_17_admissions_paid_twice(workspace, shared):
    paths = [shared / "data/claims" / f"{name}.csv.zip" for name in ("inpatient", "outpatient")]
    stays, visits = map(pd.read_csv, paths)
    both = visits.merge(stays[["BeneID", "AdmissionDt", "DischargeDt"]])
    inside = both[(both.AdmissionDt < both.ClaimStartDt) & (both.ClaimStartDt < both.DischargeDt)]
    inside = inside.drop_duplicates("ClaimID")
    assert len(inside) == 488
    dataset = open_dataset(workspace, paths)
    assert marked(dataset, DuringStay()) == set(inside.ClaimID[inside.InscClaimAmtReimbursed > 0])
    assert found(dataset, DuringStay()).dollars.sum() == pytest.approx(inside.InscClaimAmtReimbursed.sum())
    assert "17 lines with nothing paid" in account(dataset, DuringStay()).remarks[0]

    twice = stays[stays.duplicated(["BeneID", "AdmissionDt", "DiagnosisGroupCode", "InscClaimAmtReimbursed"])]
    assert len(twice) == 17
    assert marked(dataset, Duplicate()) == set(twice.ClaimID)
    assert found(dataset, Duplicate()).dollars.sum() == 274_000
    ungrouped = stays[stays.DiagnosisGroupCode == "000"]
    uncoded = pd.concat([visits, ungrouped]).InscClaimAmtReimbursed
    assert account(dataset, Duplicate()).skipped == (Skipped("with no billing code", len(uncoded), uncoded.sum()),)
