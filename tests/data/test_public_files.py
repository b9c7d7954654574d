"""Every public file opens with no mapping, and gives the total that its publisher's own rows give."""

import pytest

from engine.data import open_dataset, read_table, views

TOTALS = [
    ("part_b/three_states_2012.csv.gz", 162_538, 883_261_831),
    ("part_b/legacy_2012.txt.gz", 17_028, 129_465_505),
    ("part_b/long_labels.csv.gz", 2_804, 5_413_709),
    ("claims/desynpuf_carrier.csv.gz", 21_187, 1_908_390),
    ("claims/rif_carrier.csv", 1_997, 261_648),
    ("claims/tuva_medical_claim.csv.gz", 6_075, 516_261),
    ("claims/synthea_encounters.csv", 604, 285_980),
    ("other/hospital_outpatient_2015.xlsx", 13_528, 6_283_908_129),
    ("claims/rif/carrier.csv", 221, 112_166),
    ("claims/rif/inpatient.csv", 16, 36_386),
    ("claims/rif/outpatient.csv", 19, 132_056),
    ("claims/rif/snf.csv", 67, 32_053),
    ("claims/rif/hha.csv", 15, 7_290),
    ("claims/rif/hospice.csv", 8, 5_314),
    ("claims/rif/dme.csv", 1, 0),
    ("claims/rif/pde.csv", 18, 34),
    ("claims/desynpuf_inpatient.csv.gz", 5_775, 55_731_120),
    ("claims/desynpuf_outpatient.csv", 2, 130),
    ("medicaid/spending_first_headers.csv", 5_000, 3_506_085_617),
    ("part_d/by_provider_and_drug_one_row.csv", 1, 8_829),
    ("outcomes/by_provider.csv.gz", 5_916, 503_261_049),
]


@pytest.mark.parametrize(("name", "rows", "paid"), TOTALS)
def test_totals(workspace, shared, name, rows, paid):
    dataset = open_dataset(workspace, [shared / "data" / name])
    assert (dataset.account.rows_read, round(dataset.account.paid)) == (rows, paid)
    assert dataset.has("provider_id")
    if "hospital" in name:
        assert dataset.lines.where(provider_id="010001")["zip"].iloc[0] == "36301"
    if "desynpuf_carrier" in name:
        assert dataset.lines.where(denied=True)["paid"].sum() == 141_440


@pytest.mark.parametrize(
    ("name", "rows", "paid"), [("tuva_pharmacy_claim.csv", 612, 188_001), ("desynpuf_prescriptions.csv", 2, 280)]
)
def test_prescriptions_that_name_no_provider(workspace, shared, name, rows, paid):
    dataset = open_dataset(workspace, [shared / "data/claims" / name])
    assert (dataset.account.rows_read, round(dataset.account.paid)) == (rows, paid)
    assert dataset.lines.query("select distinct claim_type, length(code) from t").to_numpy().tolist() == [
        ["pharmacy", 11]
    ]


def test_medicaid_months(workspace, shared):
    dataset = open_dataset(workspace, [shared / "data/medicaid/spending_later_headers.csv"])
    assert (dataset.account.rows_read, round(dataset.account.paid_read)) == (80, 2_652_964)
    lines = dataset.lines.frame()
    assert {"0450", "00731"} <= set(lines["code"])
    first = lines.sort_values("line_id").iloc[0]
    assert (f"{first['service_month']:%F}", first["year"], first["beneficiaries"]) == ("2022-08-01", 2022, 72)
    assert not dataset.has("service_date")


def test_every_rif_file_makes_one_dataset(workspace, shared):
    dataset = open_dataset(workspace, sorted((shared / "data/claims/rif").iterdir()))
    totals = dataset.lines.query("select claim_type, round(sum(paid)) from t group by 1")
    assert dict(totals.to_numpy().tolist()) == {
        **{"professional": 112_166, "inpatient": 36_386, "outpatient": 132_056, "nursing facility": 32_053},
        **{"home health": 7_290, "hospice": 5_314, "equipment": 0, "pharmacy": 34},
    }
    patient = dataset.lines.where(beneficiary_id="-1000006")
    assert set(patient["beneficiary_zip"]) == {"01730"}


def test_every_tuva_file_makes_one_dataset(workspace, shared):
    dataset = open_dataset(workspace, sorted((shared / "data/claims").glob("tuva_*")))
    assert dataset.account.paid == pytest.approx(516_261 + 188_001, abs=1)
    types = dataset.lines.query("select distinct claim_type from t")["claim_type"]
    assert set(types) == {"professional", "inpatient", "outpatient", "hospice", "pharmacy"}
    assert dataset.has("death_date", "diagnosis", "revenue_code")
    assert not dataset.has("state")  # It is the patient's.


def test_years_come_from_the_names(workspace, shared):
    dataset = open_dataset(workspace, sorted((shared / "data/part_b").glob("mohs_*")))
    totals = views.services(dataset).query("select year, round(sum(paid)) from t group by 1 order by 1")
    assert totals.to_numpy().tolist() == [[2013, 437_367_574], [2014, 444_226_607], [2015, 476_982_614]]


def test_stays_visits_and_patients_make_one_dataset(workspace, shared):
    names = ("outpatient", "inpatient_beneficiaries", "inpatient")
    dataset = open_dataset(workspace, [shared / f"data/claims/{name}.csv.zip" for name in names])
    totals = dataset.lines.query("select setting, count(*), sum(paid) from t group by 1 order by 1")
    assert totals.to_numpy().tolist() == [["inpatient", 40_474, 408_297_020], ["outpatient", 125_841, 36_345_460]]
    assert dataset.has("death_date", "code", "year")
    assert not dataset.has("state")  # The patients' State is no provider's.
    assert "ChronicCond_Diabetes" in views.beneficiaries(dataset).columns
    attending = dataset.lines.query("select count(distinct attending_id) from t where setting = 'outpatient'")
    assert attending.iloc[0, 0] == 19_584


def test_the_newspapers_headers_are_suggested_then_remembered(workspace, shared):
    path = shared / "data/part_b/maine_2012_newspaper_layout.csv.zip"
    unmapped = open_dataset(workspace, [path])
    assert not unmapped.has("paid")
    assert unmapped.suggestions == {
        "specialty": "provider_specialty",
        "description": "service_description",
        "paid": "total_payments",
        "beneficiaries": "num_of_beneficiaries",
        "services": "num_of_services",
        "code": "service_billing_code",
    }
    mapped = open_dataset(workspace, [path], unmapped.suggestions)
    assert round(mapped.account.paid) == 248_326_250
    assert open_dataset(workspace, [path]).id == mapped.id


def test_frames(workspace, shared):
    schools = read_table(shared / "data/frames/california_schools.csv")
    assert (len(schools), schools["cds"][0], schools["api00"][0]) == (6_194, "01611190130229", 731)
    votes = views.frame(open_dataset(workspace, [shared / "data/other/house_votes_1984.csv"])).frame()
    assert (votes.shape, votes["V1"][0], int(votes.isna().sum().sum())) == ((435, 17), "n", 392)
    exclusions = read_table(shared / "data/other/exclusions.csv", {"npi": "person", "reindate": "date"})
    assert (exclusions["npi"].count(), exclusions["reindate"].count()) == (12, 0)
