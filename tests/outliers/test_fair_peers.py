"""Risk, local prices, renamed specialties and source rows, from files as a user would bring them."""

import numpy as np
import pandas as pd
import pytest

from engine.analyses.outliers import default_settings, outliers
from engine.checks.outlier import UnlikePeers
from engine.core.runner import Runner
from engine.data import open_dataset
from engine.outliers.findings import peer_group


@pytest.fixture
def opened(workspace, tmp_path):
    def opened(rows):
        pd.DataFrame(rows).to_csv(path := tmp_path / f"{len(list(tmp_path.iterdir()))}.csv", index=False)
        return open_dataset(workspace, [path])

    return opened


def result_of(dataset):
    return outliers(dataset, default_settings(dataset))


def flagged(dataset):
    return set(result_of(dataset).providers.where(flagged=True)["provider_id"])


def visits():
    """Sicker patients come more often. SICK has the sickest. CODER sees ordinary ones as often, and codes them so."""
    rng, rows = np.random.default_rng(0), []
    for doctor in [*map(str, range(120)), "SICK", "CODER"]:
        usual = {"SICK": 12, "CODER": 3}.get(doctor) or 3 * rng.lognormal(0, 0.25)
        for number in range(25):
            conditions = 1 + rng.poisson(usual)
            claimed = 1 + rng.poisson(12) if doctor == "CODER" else conditions
            patient = {"beneficiary_id": f"{doctor}-{number}", "paid": 100.0}
            own = {"provider_id": f"D{doctor}", "specialty": "Internal Medicine", "code": "99213"}
            other = {"provider_id": f"L{rng.integers(5)}", "specialty": "Laboratory", "code": "80053"}
            for day, (who, count) in enumerate([(other, conditions), *[(own, claimed)] * claimed]):
                diagnoses = " ".join(f"E{10 + each}9" for each in range(count))
                rows.append(patient | who | {"diagnosis": diagnoses, "service_date": f"2023-03-{day + 1:02}"})
    return pd.DataFrame(rows)


def test_sick_patients_excuse_a_doctor_unless_only_the_doctor_says_so(opened):
    claims = visits()
    assert flagged(opened(claims)) == {"DCODER"}
    unadjusted = result_of(opened(claims.drop(columns="diagnosis"))).providers.query("from t where rank <= 2")
    assert set(unadjusted["provider_id"]) == {"DCODER", "DSICK"}


def test_a_finding_s_dollars_are_on_its_lines(opened):
    dataset = opened(visits())
    evidence = UnlikePeers().find(dataset, Runner())
    (finding,), marks = evidence.of("DCODER"), evidence.marks.frame()
    assert marks["dollars"].sum() == pytest.approx(finding.dollars, abs=0.05)
    assert set(marks["line_id"]) == set(dataset.lines.where(provider_id="DCODER")["line_id"])
    assert marks["dollars"].between(0, marks["paid"]).all()


def test_a_costly_area_is_no_lead_but_its_prices_elsewhere_are(opened):
    rng, rows = np.random.default_rng(0), []
    for number in range(400):
        area = 940 if number < 10 else 100 + 20 * (number % 30)
        wages = 1.6 if number <= 10 else np.exp(0.1 * np.sin(area))
        about = {"provider_id": f"H{number}", "zip": f"{area}01", "state": f"S{area // 100}", "services": 100}
        rows += [about | {"code": code, "paid": round(1e5 * wages * rng.lognormal(0, 0.01))} for code in "AB"]
    assert flagged(opened(rows)) == {"H10"}


def test_local_prices_explain_nothing_where_everyone_is_in_one_place(opened):
    rng = np.random.default_rng(0)
    rows = [
        {"provider_id": f"P{number}", "zip": "04101", "state": "ME", "code": "A", "services": 100}
        | {"paid": round(1e5 * rng.lognormal(0, 0.1))}
        for number in range(400)
    ]
    (prices,) = (fit for fit in result_of(opened(rows)).fits if fit.measure == "price")
    assert [model.explained for model in prices.tests.values()] == [0]


@pytest.mark.parametrize("new_name, stays", [("Cardiovascular Disease (Cardiology)", False), ("Heart Medicine", True)])
def test_a_renamed_specialty_keeps_its_peers(opened, new_name, stays):
    rng = np.random.default_rng(0)
    rows = [
        {"provider_id": f"P{number}{'' if stays else year}", "specialty": name, "year": year}
        | {"paid": round(1e5 * rng.lognormal(0, 0.1))}
        for number in range(16 if stays else 8)
        for year, name in ((2015, "Cardiology"), (2016, new_name))
    ]
    result = result_of(opened(rows))
    providers = result.providers.frame()
    assert providers["specialty"].nunique() == 1 and providers["measure"].notna().all()
    assert len(peer_group(result, providers["provider_id"][0]).provider_ids) == 15


def test_sessions_on_one_line_that_spans_dates_are_not_one_long_day(opened):
    rows = [
        {"provider_id": f"T{therapist}", "beneficiary_id": f"{therapist}-{patient}", "code": "97110"}
        | {"service_date": f"2023-03-{day:02}", "end_date": f"2023-03-{day:02}", "units": 3, "paid": 90.0}
        for therapist in range(40)
        for patient in range(20)
        for day in (1, 8, 15, 22)
    ]
    month = {"service_date": "2023-03-01", "code": "97110", "units": 12, "paid": 360.0}
    for therapist, end in {"MONTHLY": "2023-03-22", "ONE DAY": "2023-03-01"}.items():
        own = month | {"provider_id": therapist, "end_date": end}
        rows += [own | {"beneficiary_id": f"{therapist}-{patient}"} for patient in range(20)]
    assert flagged(opened(rows)) == {"ONE DAY"}
