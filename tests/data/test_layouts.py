"""Layouts with no public file here, on rows written to their published headers; and unknown headers."""

import pytest

from engine.data import open_dataset, preview, views
from engine.data.lines import year_in_name
from engine.errors import InputError

TAF_LINES = """BENE_ID,CLM_ID,LINE_NUM,LINE_SRVC_BGN_DT,SRVC_PRVDR_NPI,LINE_PRCDR_CD,LINE_PRCDR_MDFR_CD_1,\
LINE_PRCDR_MDFR_CD_2,LINE_MDCD_PD_AMT
    B1,C1,1,10JUL2019,1234567893,99213,59,25,40
    B1,C1,2,10JUL2019,,100,,,10
    B2,C2,1,11JUL2019,1234567893,99213,,,0"""
TAF_HEADERS = """BENE_ID,CLM_ID,CLM_TYPE_CD,BLG_PRVDR_NPI,POS_CD,SRVC_BGN_DT,MDCD_PD_AMT
    B1,C1,1,1992999999,11,10JUL2019,50
    B2,C2,3,1992999999,2,11JUL2019,0"""


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (
            ["Rndrng_NPI,Tot_Benes,Tot_Srvcs,Tot_Mdcr_Pymt_Amt,Drug_Mdcr_Pymt_Amt\n1234567893,20,30,900,100"],
            {"paid": [900], "beneficiaries": [20]},
        ),
        (
            ["Rndrng_Prvdr_CCN,DRG_Cd,Tot_Dschrgs,Avg_Tot_Pymt_Amt,Avg_Mdcr_Pymt_Amt\n10001,3,12,1200,1000"],
            {"provider_id": ["010001"], "code": ["003"], "paid": [12_000], "setting": ["inpatient"]},
        ),
        (
            [
                """DESYNPUF_ID,CLM_ID,SEGMENT,CLM_FROM_DT,PRVDR_NUM,CLM_PMT_AMT,CLM_ADMSN_DT,CLM_DRG_CD,HCPCS_CD_1
                B1,C1,1,20080105,2600GD,4000,20080105,217,""",
                """DESYNPUF_ID,CLM_ID,CLM_FROM_DT,PRVDR_NUM,CLM_PMT_AMT,HCPCS_CD_1,HCPCS_CD_2,HCPCS_CD_3
                B1,C2,20080301,2600RA,50,85610,84153,""",
            ],
            {"code": ["217", "85610", "84153"], "paid": [4000, 50, None], "claim_total": [False, True, True]},
        ),
        (
            [
                """BENE_ID|CLM_ID|FINAL_ACTION|CLM_FROM_DT|PRVDR_NUM|CLM_PMT_AMT|CLM_DRG_CD|CLM_LINE_NUM|HCPCS_CD
                B1|C1|F|10-Jul-2014|220135|9000|470|2|
                B1|C1|F|10-Jul-2014|220135|9000|470|1|99221
                B1|C0|N|10-Jul-2014|220135|8000|470|1|""",
                """BENE_ID|CLM_ID|CLM_FROM_DT|PRVDR_NUM|CLM_PMT_AMT|CLM_MDCR_NON_PMT_RSN_CD|CLM_LINE_NUM|HCPCS_CD
                B1|C2|12-Aug-2014|220135|70| |1|36415
                B1|C2|12-Aug-2014|220135|70| |2|80053
                B1|C3|13-Aug-2014|220135|0|N|1|80053""",
            ],
            {"paid": [None, 9000, 70, None], "code": [None, "470", "36415", "80053"]},
        ),
        (
            [TAF_LINES, TAF_HEADERS],
            {"paid": [40, 10, 0], "managed_care": [False, False, True], "place_of_service": ["11", "11", "02"]}
            | {"provider_id": ["1234567893", "1992999999", "1234567893"], "modifier": ["25 59", None, None]}
            | {"code": ["99213", "00100", "99213"]},
        ),
        ([TAF_HEADERS], {"paid": [50, 0], "provider_id": ["1992999999"] * 2, "year": [2019] * 2}),
    ],
)
def test_layout(opened, column, texts, expected):
    dataset = opened(*texts)
    assert {name: column(dataset, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("name", "year"),
    [
        ("mohs_2013.csv.gz", 2013),
        ("MUP_PHY_R24_P05_V10_D22_Prov_Svc.csv", 2022),
        ("Train-1542865627584.csv", None),
        ("claims_2013_to_2015.csv", None),
        ("extract 2024-01-15.csv", None),
    ],
)
def test_year_in_name(name, year):
    assert year_in_name(name) == year


def with_roles(dataset, columns):
    return open_dataset(dataset.workspace, columns=columns, name=dataset.name)


def test_an_answer_is_remembered_for_the_next_file_with_those_headers(opened):
    first = opened("Doctor No,Qty,Avg Payment\nD1,3,10")
    assert first.suggestions == {"average_paid": "Avg Payment", "services": "Qty", "provider_id": "Doctor No"}
    assert preview.sample_values(first.files[0])["Doctor No"] == ["D1"]
    assert with_roles(first, first.suggestions).account.paid == 30
    second = opened("QTY,AVG PAYMENT,DOCTOR NO\n2,7,D2")
    assert second.account.paid == 14
    assert with_roles(second, {"paid": "AVG PAYMENT"}).account.paid == 7


def test_a_remembered_answer_is_said_and_can_be_forgotten(cli, write):
    path = write("provider_id,Money\nP1,5")
    told, recalled = cli("inspect", path, "--column", "paid=Money"), cli("inspect", path)
    assert recalled.out == told.out
    assert '"Money" as paid, as remembered' in recalled.err
    assert "remembered" not in told.err
    cli("inspect", path, "--column", "paid=")
    assert '"total_paid": null' in cli("inspect", path).out


def test_a_choice_among_known_headers_is_for_one_run(opened):
    text = "provider_id,Group,Field,billing_id,paid\nP1,G1,Surgery,B1,5"
    opened(text, provider_id="Group", specialty="Field", beneficiary_id="billing_id")
    opened(text, provider_id="billing_id")
    later = opened(text)
    assert (later.roles["provider_id"], later.remembered) == ("provider_id", {"specialty": "Field"})
    twins = "npi,code,paid,paid_amount\n1,2,3,4"
    opened(twins, paid="paid_amount")
    with pytest.raises(InputError, match="two candidates"):
        opened(twins)


def test_choosing_whom_to_audit_is_not_remembered_and_moves_no_name(opened, column):
    text = "provider_id,provider_name,billing_id,paid\nP1,Dr Lee,G1,5\nP2,Dr Roy,G1,6"
    dataset = opened(text)
    with_table = opened("provider_id,billing_id,code,paid\nP1,G1,A,5", "provider_id,billing_id,beds\nP1,G1,4\nP2,G1,9")
    assert column(with_roles(with_table, {"provider_id": "billing_id"}), "provider_id") == ["G1"]
    groups = with_roles(dataset, {"provider_id": "billing_id"})
    assert (column(groups, "provider_id"), groups.has("provider_name")) == (["G1", "G1"], False)
    assert opened(text).version == dataset.version
    with pytest.raises(InputError, match="no column for the attending provider"):
        with_roles(dataset, {"provider_id": "attending_id"})


def test_a_header_that_only_looks_like_a_role_blocks_nothing(opened):
    dataset = opened("provider_id,drug,paid\nP1,aspirin,5")
    assert (dataset.account.paid, dataset.has("drug")) == (5, False)
    assert '"drug" does not hold' in dataset.account.notes[0]


def test_confirming_a_roles_first_column_keeps_the_others(opened, column):
    assert column(opened(TAF_LINES, modifier="LINE_PRCDR_MDFR_CD_1"), "modifier")[0] == "25 59"


def test_attributes(workspace, write):
    claims = write("provider_id,beneficiary_id,service_date,paid\nP1,B1,2014-06-01,5\nP2,B2,2014-06-01,6")
    providers = write("NPI,Specialty,beds,paid\nP1,Surgery,40,99\nP3,Surgery,9,99")
    patients = write("bene_id,dob,dod\nB1,1949-06-02,2014-05-01\nB2,1949-06-01,")
    dataset = open_dataset(workspace, [claims], attributes=[providers, patients])
    first = views.providers(dataset).where(provider_id="P1").iloc[0]
    assert (first["specialty"], first["beds"], first["paid"], first["paid (joined)"]) == ("Surgery", 40, 5, 99)
    assert views.beneficiaries(dataset).frame()["age_band"].tolist() == ["45 to 64", "65 to 74"]
    assert (dataset.account.paid, dataset.has("death_date")) == (11, True)
    with pytest.raises(InputError, match="cannot be joined"):
        open_dataset(workspace, [claims], attributes=[write("clinic,beds\nP1,1")])
