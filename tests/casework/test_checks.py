import numpy as np
import pandas as pd
import pytest

from engine.checks import all_checks
from engine.checks.shared.findings import Evidence, combined, grade
from engine.checks.shared.runs import run
from engine.data import open_dataset

STAY = {"provider_id": "H", "setting": "inpatient", "admission_date": "2023-03-08", "discharge_date": "2023-03-12"}


def day(number):
    return f"2023-03-{number:02}"


def checks(dataset, _):
    runs, parts = zip(
        *(run(dataset, all_checks()[name]()) for name in ("duplicate", "after_death", "during_stay")), strict=True
    )
    found = combined(parts)
    return Evidence(found.findings, found.marks, tuple(note for each in runs for note in each.notes))


def marked(dataset, kind):
    """The claims that a check marks."""
    sql = 'select claim_id from t join marks using (line_id) where "check" = ?'
    return set(dataset.lines.query(sql, [kind], marks=checks(dataset, None).marks).claim_id)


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
    rows = [
        {"beneficiary_id": case, "claim_id": f"{case} {number}", **row}
        for case, group in pairs.items()
        for number, row in enumerate(group, 1)
    ]
    dataset = claims(*rows)
    assert marked(dataset, "duplicate") == {"thrice 2", "thrice 3", "same side twice 2"}
    assert checks(dataset, None).findings.frame().dollars.tolist() == [300]


def test_the_day_of_death_is_allowed(claims):
    dataset = claims(*({"service_date": day(n), "death_date": day(10)} for n in (9, 10, 11)), {"beneficiary_id": "B2"})
    assert marked(dataset, "after_death") == {"C3"}


def test_deaths_rounded_to_the_month_allow_the_whole_month(claims):
    deaths = {"B1": "2023-03-01", "B2": "2023-02-01", "B3": "2023-07-01"}
    assert marked(claims(*({"beneficiary_id": b, "death_date": d} for b, d in deaths.items())), "after_death") == {"C2"}


def test_a_placeholder_is_no_death_and_one_shared_date_is_no_rounding(claims):
    deaths = {"B1": "2023-03-01", "B2": "2023-03-01", "B3": "2023-03-01", "B4": "1900-01-01", "B5": "1970-01-01"}
    dataset = claims(*({"beneficiary_id": b, "death_date": d} for b, d in deaths.items()))
    assert marked(dataset, "after_death") == {"C1", "C2", "C3"}


def test_without_a_type_of_claim_nothing_is_guessed_from_dates_or_place(claims):
    stay = {role: value for role, value in STAY.items() if role != "setting"}
    dataset = claims(*({"place_of_service": place} for place in ("22", "21", "11", "")), stay)
    assert marked(dataset, "during_stay") == set()


def test_only_paid_outpatient_lines_strictly_inside_a_stay_count(claims):
    outpatient = [{"setting": "outpatient", "service_date": day(number)} for number in (8, 9, 12)]
    overlapping = {**STAY, "provider_id": "H2"}
    others = [{"setting": "professional"}, {"setting": "outpatient", "paid": 0.0}]
    dataset = claims(*outpatient, *others, STAY, overlapping)
    assert marked(dataset, "during_stay") == {"C2"}
    assert checks(dataset, None).findings.where(check="during_stay").dollars.tolist() == [100]
    assert "Billed during a stay: left out 1 line with nothing paid." in checks(dataset, None).notes


def test_a_check_that_cannot_run_says_what_is_missing(claims):
    notes = " ".join(checks(claims({}, {}, without=["code"]), None).notes)
    assert all(lack in notes for lack in ("billing codes", "dates of death", "inpatient stays"))
    assert "patient (beneficiary_id)" in checks(claims({}, without=["beneficiary_id"]), None).notes[0]


def test_a_pattern_outweighs_a_slip(claims):
    ordinary = [{"provider_id": "big", "beneficiary_id": f"B{n}"} for n in range(300)]
    habit = [{"provider_id": "small", "beneficiary_id": f"B{n}"} for n in range(8)]
    found = checks(claims(*ordinary, *ordinary[:8], *habit, *habit), None).findings.frame().set_index("id")
    assert found.dollars["big"] == found.dollars["small"]
    assert found.strength.map(grade).to_dict() == {"small": "Moderate", "big": "Weak"}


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
        "duplicate": [
            row
            for n, row in enumerate(paid)
            if row["modifier"] != "91" and any(all(row[key] == other[key] for key in same) for other in paid[:n])
        ],
        "after_death": [row for row in paid if row["service_date"] > row["death_date"]],
        "during_stay": [
            row
            for row in paid
            for stay in rows
            if (row["setting"], stay["setting"]) == ("outpatient", "inpatient")
            and row["beneficiary_id"] == stay["beneficiary_id"]
            and stay["admission_date"] < row["service_date"] < stay["discharge_date"]
        ],
    }
    dataset = claims(*(rows[n] for n in rng.permutation(len(rows))))
    for kind, found in expected.items():
        assert len(found) > 5
        assert marked(dataset, kind) == {row["claim_id"] for row in found}


def test_the_public_claims_have_488_inside_a_stay_of_which_17_are_unpaid(workspace, shared):
    paths = [shared / "data/claims" / f"{name}.csv.zip" for name in ("inpatient", "outpatient")]
    stays, visits = map(pd.read_csv, paths)
    both = visits.merge(stays[["BeneID", "AdmissionDt", "DischargeDt"]])
    inside = both[(both.AdmissionDt < both.ClaimStartDt) & (both.ClaimStartDt < both.DischargeDt)]
    inside = inside.drop_duplicates("ClaimID")
    assert len(inside) == 488
    dataset = open_dataset(workspace, paths)
    assert marked(dataset, "during_stay") == set(inside.ClaimID[inside.InscClaimAmtReimbursed > 0])
    evidence = checks(dataset, None)
    assert evidence.findings.frame().dollars.sum() == pytest.approx(inside.InscClaimAmtReimbursed.sum())
    assert any("17 lines" in note for note in evidence.notes)
