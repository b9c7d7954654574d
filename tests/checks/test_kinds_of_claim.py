"""From files as they are delivered to the findings: each kind of claim is checked for what it is."""

import pytest

from engine.casework.leads import QueueSettings, queue
from engine.data import open_dataset

RIF = "BENE_ID,CLM_ID,NCH_CLM_TYPE_CD,CLM_FROM_DT,CLM_THRU_DT,PRVDR_NUM,CLM_PMT_AMT"
RIF_STAY = f"{RIF},CLM_DRG_CD,CLM_ADMSN_DT,NCH_BENE_DSCHRG_DT"
TUVA = (
    "claim_id,claim_line_number,claim_type,person_id,member_id,claim_start_date,claim_end_date,admission_date,"
    "discharge_date,bill_type_code,hcpcs_code,rendering_npi,billing_npi,paid_amount"
)
PLAIN = "claim_id,provider_id,beneficiary_id,service_date,admission_date,discharge_date,code,paid"


@pytest.fixture
def dollars(workspace, tmp_path):
    """What each check finds in some files, each given as its lines."""

    def found_in(*files):
        paths = [tmp_path / f"file{number}.csv" for number in range(len(files))]
        for path, lines in zip(paths, files, strict=True):
            path.write_text("\n".join(lines), encoding="utf-8")
        dataset = open_dataset(workspace, paths)
        findings = queue(dataset, QueueSettings.current(dataset)).evidence.findings.frame()
        return findings.groupby("check").dollars.sum().to_dict()

    return found_in


@pytest.mark.parametrize(("claim_type", "right"), [(60, {"during_stay": 400}), (20, {}), (30, {}), (50, {})])
def test_only_a_hospitals_stay_bars_outpatient_care(dollars, claim_type, right):
    stay = [RIF_STAY, f"B1,1,{claim_type},2021-03-01,2021-03-30,995001,9000,000,2021-03-01,2021-03-30"]
    dialysis = [f"{RIF},HCPCS_CD", "B1,2,40,2021-03-10,2021-03-10,992501,400,90999"]
    assert dollars(stay, dialysis) == right


@pytest.mark.parametrize(
    ("stay", "visit", "right"),
    [
        (",,111", "institutional,outpatient,", {"during_stay": 400}),
        (",,111", "professional,outpatient,", {}),
        (",inpatient,211", ",,131", {}),
        (",,121", ",,131", {}),
    ],
)
def test_the_most_exact_word_on_a_claims_type_decides(dollars, stay, visit, right):
    rows = [f"1,H1,B1,2023-03-01,2023-03-01,2023-03-09,,9000,{stay}", f"2,H2,B1,2023-03-04,,,71046,400,{visit}"]
    assert dollars([f"{PLAIN},claim_type,setting,bill_type", *rows]) == right


def test_home_health_is_no_stay_and_a_table_of_spans_gives_the_date_of_death(dollars):
    claims = [
        TUVA,
        "1,1,institutional,P1,M1,2023-03-01,2023-03-30,2023-03-01,2023-03-30,329,G0299,1000000012,1000000020,2000",
        "2,1,institutional,P1,M1,2023-03-10,2023-03-10,,,131,70551,1000000038,1000000046,400",
        "3,1,professional,P1,M1,2023-04-20,2023-04-20,,,,99213,1000000053,1000000053,90",
    ]
    eligibility = [
        "person_id,member_id,birth_date,death_date,enrollment_start_date,enrollment_end_date",
        "P1,M1,1940-05-05,,2022-01-01,2022-12-31",
        "P1,M1,1940-05-05,2023-04-02,2023-01-01,2023-12-31",
    ]
    assert dollars(claims, eligibility) == {"after_death": 90}


@pytest.mark.parametrize("types", [("", ""), ("inpatient", ""), ("inpatient", "professional")])
def test_a_doctor_in_a_hospitals_outpatient_department_may_see_an_inpatient(dollars, types):
    claims = [
        f"{PLAIN},place_of_service,claim_type",
        f"1,H1,B1,2023-03-01,2023-03-01,2023-03-09,,9000,21,{types[0]}",
        f"2,D1,B1,2023-03-04,,,71046,11,22,{types[1]}",
        f"3,D2,B1,2023-03-04,,,77427,190,19,{types[1]}",
    ]
    assert dollars(claims) == {}


@pytest.mark.parametrize(
    ("stay", "right"),
    [
        ("1000-01-01,2023-12-09", {"during_stay": 7}),
        ("1900-01-01,2023-12-09", {"during_stay": 7}),
        ("0001-01-01,2023-12-09", {"during_stay": 7}),
        ("2023-12-01,9999-12-31", {}),
    ],
)
def test_a_placeholder_is_no_date_of_a_stay(dollars, stay, right):
    claims = [
        f"{PLAIN},setting",
        f"1,H1,B1,2023-12-01,{stay},,5000,inpatient",
        "2,C1,B1,2023-06-15,,,99213,200,outpatient",
        "3,C1,B1,2023-12-05,,,99213,7,outpatient",
        "4,C1,B1,2024-02-01,,,99213,300,outpatient",
    ]
    assert dollars(claims) == right


def test_each_line_of_a_months_claim_goes_by_its_own_date_and_payment(dollars):
    outpatient = [f"{RIF},CLM_LINE_NUM,REV_CNTR,REV_CNTR_DT,HCPCS_CD,REV_CNTR_PMT_AMT_AMT"] + [
        f"{patient},{patient}C,40,2023-03-04,2023-03-29,222501,{5 * paid},{line},0821,2023-03-{day:02},90999,{paid}"
        for patient, paid in (("B1", 200), ("B2", 220))
        for line, day in enumerate((4, 8, 15, 22, 29), 1)
    ]
    inpatient = [RIF_STAY, "B2,I1,60,2023-03-02,2023-03-06,220002,9000,291,2023-03-02,2023-03-06"]
    patients = ["BENE_ID,BENE_BIRTH_DT,BENE_DEATH_DT", "B1,1940-05-05,2023-03-10", "B2,1941-05-05,"]
    assert dollars(outpatient, inpatient, patients) == {"after_death": 600, "during_stay": 220}


def test_fills_and_monthly_rentals_are_proper_during_a_stay_and_do_not_repeat_one_another(dollars):
    claims = [
        f"{PLAIN},claim_type",
        "1,H1,B1,2023-03-01,2023-03-01,2023-03-09,,9000,inpatient",
        *(f"R{month},S1,B1,2023-0{month}-04,,,E1390,120,equipment" for month in (2, 3, 4)),
        *(f"F{month},S2,B1,2023-0{month}-04,,,00093715298,30,pharmacy" for month in (2, 3, 4)),
    ]
    assert dollars(claims) == {}


def test_a_monthly_summary_has_no_duplicates(dollars):
    spending = [
        "BILLING_PROVIDER_NPI_NUM,SERVICING_PROVIDER_NPI_NUM,HCPCS_CODE,CLAIM_FROM_MONTH,TOTAL_UNIQUE_BENEFICIARIES,"
        "TOTAL_CLAIMS,TOTAL_PAID",
        *(f"1000000012,1000000020,T1019,2022-0{month},20,400,8000" for month in (1, 2, 3)),
    ]
    assert dollars(spending) == {}
