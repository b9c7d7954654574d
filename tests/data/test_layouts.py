"""Layouts with no public file here, on rows written to their published headers; and unknown headers."""

import json

import pytest

from engine.data import known_headers, open_dataset, preview, views
from engine.data.lines import year_in_name
from engine.data.profiles import provider_profiles
from engine.data.roles import PARTIES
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


@pytest.fixture
def shows(opened, column):
    """Open texts as one dataset, and compare some columns of its lines. Dates are given as text."""

    def check(*texts, **expected):
        dataset = opened(*texts)
        found = {name: column(dataset, f"{name}::varchar" if "date" in name else name) for name in expected}
        assert found == expected
        return dataset

    return check


def test_a_facilitys_line_has_its_own_date_and_payment(shows):
    shows(
        """BENE_ID,CLM_ID,NCH_CLM_TYPE_CD,CLM_FROM_DT,CLM_THRU_DT,PRVDR_NUM,CLM_PMT_AMT,CLM_LINE_NUM,REV_CNTR,REV_CNTR_DT,\
HCPCS_CD,REV_CNTR_PMT_AMT_AMT,REV_CNTR_PRVDR_PMT_AMT
        B1,C1,40,2023-03-01,2023-03-29,22501,210,1,300,2023-03-15,80053,8,10
        B1,C1,40,2023-03-01,2023-03-29,22501,210,2,821,,90999,160,200""",
        paid=[10, 200],
        service_date=["2023-03-15", "2023-03-01"],
        end_date=["2023-03-15", "2023-03-29"],
        revenue_code=["0300", "0821"],
        provider_id=["022501"] * 2,
    )


def test_a_rif_base_file_gives_its_lines_their_facility(shows):
    dataset = shows(
        """BENE_ID,CLM_ID,NCH_CLM_TYPE_CD,CLM_FROM_DT,PRVDR_NUM,ORG_NPI_NUM,OP_PHYSN_NPI,CLM_PMT_AMT,CLM_DRG_CD,\
CLM_FAC_TYPE_CD,CLM_SRVC_CLSFCTN_TYPE_CD,CLM_FREQ_CD,PRNCPAL_DGNS_CD,ICD_DGNS_CD1,ICD_DGNS_CD2
        B1,C1,60,2023-03-01,220135,1000000012,1000000020,9000,0470,1,1,1,M1711,I10,M1711
        B2,C2,20,2023-04-01,225001,1000000038,,3000,000,2,1,1,Z471,,""",
        """BENE_ID,CLM_ID,CLM_THRU_DT,CLM_LINE_NUM,NCH_CLM_TYPE_CD,REV_CNTR,HCPCS_CD,RNDRNG_PHYSN_NPI
        B1,C1,2023-03-04,1,60,0120,,1000000046
        B1,C1,2023-03-04,2,60,0360,,1000000046
        B2,C2,2023-04-20,1,20,0120,,""",
        provider_id=["220135", "220135", "225001"],
        claim_type=["inpatient", "inpatient", "nursing facility"],
        bill_type=["111", "111", "211"],
        drg=["470", "470", None],
        diagnosis=["M1711 I10", "M1711 I10", "Z471"],
        operating_id=["1000000020", "1000000020", None],
    )
    assert dataset.account.paid == 12_000


@pytest.mark.parametrize(
    "texts",
    [
        [
            """BENE_ID,CLM_ID,RFR_PHYSN_NPI,CARR_CLM_BLG_NPI_NUM,PRF_PHYSN_NPI,ORG_NPI_NUM,LINE_NCH_PMT_AMT
            B1,C1,1000000012,1000000020,1000000038,1000000046,9"""
        ],
        [
            "BENE_ID,CLM_ID,CLM_PMT_AMT,RFR_PHYSN_NPI,CARR_CLM_BLG_NPI_NUM\nB1,C1,9,1000000012,1000000020",
            "BENE_ID,CLM_ID,LINE_NUM,PRF_PHYSN_NPI,ORG_NPI_NUM,LINE_NCH_PMT_AMT\nB1,C1,1,1000000038,1000000046,9",
        ],
        [
            """BENE_ID,CLM_ID,PRVDR_NUM,CLM_PMT_AMT,ORG_NPI_NUM,AT_PHYSN_NPI,OP_PHYSN_NPI,OT_PHYSN_NPI
            B1,C1,220135,9,1000000012,1000000020,1000000038,1000000046"""
        ],
        [
            """provider_id,code,paid,ordering_npi,referring_npi,supplier_npi
            P1,A4253,9,1000000012,1000000020,1000000038""",
            "provider_id,npi\nP1,1000000046",
        ],
    ],
)
def test_everyone_named_on_a_claim_is_read(opened, column, texts):
    dataset = opened(*texts)
    named = {party for role in PARTIES for party in column(dataset, role)}
    assert named >= {"1000000012", "1000000020", "1000000038", "1000000046"}
    assert dataset.account.paid == 9


def test_equipment_is_held_against_its_supplier(shows):
    shows(
        """BENE_ID,CLM_ID,CLM_PMT_AMT,RFR_PHYSN_NPI,LINE_NUM,PRVDR_NUM,PRVDR_NPI,HCPCS_CD,LINE_NCH_PMT_AMT
        B1,D1,901,1000000079,1,1234560001,1000000061,A4253,8
        B1,D1,901,1000000079,2,1234560001,1000000061,L0650,893""",
        provider_id=["1000000061"] * 2,
        referring_id=["1000000079"] * 2,
        claim_type=["equipment"] * 2,
        paid=[8, 893],
    )


CCLF = [
    """CUR_CLM_UNIQ_ID,PRVDR_OSCAR_NUM,BENE_MBI_ID,CLM_TYPE_CD,CLM_FROM_DT,CLM_THRU_DT,CLM_PMT_AMT,CLM_ADJSMT_TYPE_CD,\
CLM_EFCTV_DT,CLM_MDCR_NPMT_RSN_CD,PRNCPL_DGNS_CD
    101,990001,OLD,40,2023-03-01,2023-03-04,100,0,2023-03-20,~,E119
    102,990001,OLD,40,2023-03-01,2023-03-04,100,1,2023-04-20,~,E119
    103,990001,OLD,40,2023-03-01,2023-03-04,80,2,2023-04-20,~,E119""",
    """CUR_CLM_UNIQ_ID,CLM_LINE_NUM,BENE_MBI_ID,CLM_TYPE_CD,CLM_LINE_FROM_DT,CLM_LINE_PROD_REV_CTR_CD,\
CLM_LINE_INSTNL_REV_CTR_DT,CLM_LINE_HCPCS_CD,PRVDR_OSCAR_NUM,CLM_LINE_CVRD_PD_AMT
    101,1,OLD,40,2023-03-01,0300,1000-01-01,80053,990001,100
    102,1,OLD,40,2023-03-01,0300,1000-01-01,80053,990001,100
    103,1,OLD,40,2023-03-02,0300,1000-01-01,80048,990001,80""",
    "CUR_CLM_UNIQ_ID,BENE_MBI_ID,CLM_VAL_SQNC_NUM,CLM_PRCDR_CD,PRVDR_OSCAR_NUM\n103,OLD,1,0SRC0J9,990001",
    """CUR_CLM_UNIQ_ID,BENE_MBI_ID,CLM_VAL_SQNC_NUM,CLM_DGNS_CD,PRVDR_OSCAR_NUM
    103,OLD,10,N183,990001
    103,OLD,2,I10,990001
    103,OLD,1,E119,990001""",
    """CUR_CLM_UNIQ_ID,CLM_LINE_NUM,BENE_MBI_ID,CLM_TYPE_CD,CLM_LINE_FROM_DT,CLM_LINE_HCPCS_CD,CLM_LINE_CVRD_PD_AMT,\
RNDRG_PRVDR_NPI_NUM,CLM_PRCSG_IND_CD,CLM_ADJSMT_TYPE_CD,CLM_LINE_DGNS_CD,CLM_DGNS_1_CD
    201,1,NEW,71,2023-05-01,99213,50,1000000012,A,0,I10,E119
    201,2,NEW,71,2023-05-01,36415,0,1000000012,N,0,I10,E119""",
    """CUR_CLM_UNIQ_ID,CLM_LINE_NUM,BENE_MBI_ID,CLM_TYPE_CD,CLM_LINE_FROM_DT,CLM_LINE_HCPCS_CD,CLM_LINE_CVRD_PD_AMT,\
PAYTO_PRVDR_NPI_NUM,ORDRG_PRVDR_NPI_NUM
    301,1,OLDEST,82,2023-05-02,E0110,30,1000000020,1000000012""",
    """CUR_CLM_UNIQ_ID,BENE_MBI_ID,CLM_LINE_NDC_CD,CLM_TYPE_CD,CLM_LINE_FROM_DT,CLM_SRVC_PRVDR_GNRC_ID_NUM,\
CLM_PRSBNG_PRVDR_GNRC_ID_NUM,CLM_LINE_BENE_PMT_AMT
    401,NEW,93726701,02,2023-05-03,1000000038,1000000012,4""",
    "BENE_MBI_ID,BENE_ZIP_CD,BENE_DOB,BENE_DEATH_DT\nNEW,04101,1940-05-05,2023-06-01",
    """HICN_MBI_XREF_IND,CRNT_NUM,PRVS_NUM,PRVS_ID_EFCTV_DT
    M,NEW,OLD,2020-01-01
    M,OLD,OLDEST,2019-01-01
    M,NEW,NEW,2023-04-01""",
]


def test_the_nine_cclf_files(shows):
    dataset = shows(
        *CCLF,
        claim_type=["outpatient", "professional", "equipment", "pharmacy"],
        provider_id=["990001", "1000000012", "1000000020", "1000000038"],
        code=["80048", "99213", "E0110", "00093726701"],
        paid=[80, 50, 30, None],
        service_date=["2023-03-02", "2023-05-01", "2023-05-02", "2023-05-03"],
        diagnosis=["E119 I10 N183", "I10 E119", None, None],
        referring_id=[None, None, "1000000012", "1000000012"],
        beneficiary_id=["NEW"] * 4,
        death_date=["2023-06-01"] * 4,
    )
    assert dataset.account.paid == 160


def test_a_cclf_cancellation_is_positive_and_takes_its_claim_back(opened):
    assert opened(CCLF[0]).account.paid == 80


@pytest.mark.parametrize("code", "7FGHIJKMPQ")
@pytest.mark.parametrize(("header", "prefix"), [("claim_frequency_code", ""), ("type_of_bill", "013")])
def test_each_adjustment_replaces_its_claim(opened, code, header, prefix):
    text = f"""provider_id,beneficiary_id,claim_id,service_date,code,{header},paid_date,paid
        H1,B1,1,2023-03-01,99284,{prefix}1,2023-03-20,500
        H1,B1,1,2023-03-01,99284,{prefix}{code},2023-06-20,300"""
    assert opened(text).account.paid == 300


def test_tmsis_versions_and_supplements(shows):
    shows(
        """BENE_ID,MSIS_ID,CLM_ID,CLM_NUM_ORIG,CLM_TYPE_CD,ADJUST_CD,ADJDCTN_DT,SRVC_BGN_DT,BLG_PRVDR_NPI,MDCD_PD_AMT
        B1,M1,T1,O1,1,0,10MAR2023,01MAR2023,1000000012,100
        B1,M1,T2,O1,1,4,20MAR2023,01MAR2023,1000000012,70
        B2,M2,T3,O2,1,0,10MAR2023,02MAR2023,1000000012,90
        B2,M2,T4,O2,1,1,20MAR2023,02MAR2023,1000000012,90
        ,M3,T5,O3,3,0,10MAR2023,03MAR2023,1000000012,80
        ,M3,T6,O3,5,0,20MAR2023,03MAR2023,1000000012,140""",
        paid=[70, 80, 140],
        supplemental=[False, False, True],
        beneficiary_id=["B1", "M3", "M3"],
    )


def test_tmsis_stays_drugs_and_patients(shows):
    dataset = shows(
        """BENE_ID,MSIS_ID,CLM_ID,SRVC_BGN_DT,ADMSN_DT,CVRD_DAYS_NF,BLG_PRVDR_NPI,MDCD_PD_AMT
        B1,M1,L1,01MAR2023,15JAN2023,31,1000000012,6000""",
        """BENE_ID,MSIS_ID,CLM_ID,LINE_NUM,REV_CNTR_CD,NDC,SRVC_PRVDR_NPI,LINE_MDCD_PD_AMT
        B1,M1,L1,1,0120,00093726701,1000000020,6000""",
        """BENE_ID,MSIS_ID,CLM_ID,RX_FILL_DT,BLG_PRVDR_NPI,PRSCRBNG_PRVDR_NPI,MDCD_PD_AMT
        B1,M1,R1,05MAR2023,1000000038,1000000046,12""",
        """BENE_ID,MSIS_ID,CLM_ID,LINE_NUM,RX_FILL_DT,NDC,NDC_QTY,DAYS_SUPPLY,LINE_MDCD_PD_AMT
        B1,M1,R1,1,05MAR2023,00093726701,60,30,12""",
        "BENE_ID,MSIS_ID,BENE_ZIP_CD,BIRTH_DT,DEATH_DT\nB1,M1,041011234,05MAY1940,",
        claim_type=["nursing facility", "pharmacy"],
        provider_id=["1000000012", "1000000038"],
        referring_id=[None, "1000000046"],
        code=[None, "00093726701"],
        days_supply=[None, 30],
        beneficiary_zip=["04101"] * 2,
    )
    assert dataset.account.paid == 6012


def test_the_earliest_hospital_files_give_the_total_payment(shows):
    headers = "APC,Provider Id,Outpatient Services,Average Total Payments"
    shows(f"{headers}\n0012 - Debridement,10001,23,25.5", paid=[586.5])
    shows(f"{headers},Average Medicare Payment Amount\n0012 - Debridement,10001,23,25.5,20", paid=[460])


@pytest.mark.parametrize("party", ["Suplr", "Rfrg"])
def test_a_rental_is_never_priced_with_a_purchase(opened, party):
    dataset = opened(
        f"""{party}_NPI,{party}_Prvdr_Spclty_Desc,HCPCS_Cd,Suplr_Rentl_Ind,Tot_Suplr_Srvcs,Avg_Suplr_Mdcr_Pymt_Amt
        1000000012,Pharmacy,E0601,Y,100,40
        1000000012,Pharmacy,E0601,N,2,500"""
    )
    totals = views.services(dataset).arrow("select modifier, specialty, paid from t order by paid").to_pylist()
    assert [tuple(row.values()) for row in totals] == [(None, "Pharmacy", 1000), ("RR", "Pharmacy", 4000)]


def test_the_type_of_claim_is_what_the_file_says(shows):
    said = {
        "SNF,,": "nursing facility",
        "Inpatient,0211,": "nursing facility",
        "institutional,131,": "outpatient",
        "institutional,329,": "home health",
        ",81,": "hospice",
        "Inpatient - professional,,470": "professional",
        "DME,,": "equipment",
        "inpatient_snf,,470": "nursing facility",
        "Inpatient - Long Term Care,,": "nursing facility",
        "Inpatient long-term care hospital,,": "inpatient",
        "Rx,,": "pharmacy",
        ",,470": "inpatient",
        "medical,,000": None,
        "P,,": None,
    }
    rows = [f"P1,B{number},22,2023-03-01,2023-03-09,5,{cells}" for number, cells in enumerate(said)]
    header = "provider_id,beneficiary_id,pos,admission_date,discharge_date,paid,claim_type,bill_type,drg"
    shows("\n".join([header, *rows]), claim_type=list(said.values()), setting=list(said.values()))


def test_several_diagnoses_a_line(shows):
    shows(
        """provider_id,paid,dx1,dx2,DX 10,member_zip
        P1,5,e11.9,NULL,I10,4101
        P1,5,4019.0,250.0,4019,04101-1234
        P1,5,,,,""",
        diagnosis=["E119 I10", "4019 2500", None],
        beneficiary_zip=["04101", "04101", None],
    )
    shows('provider_id,paid,diagnosis\nP1,5,"E11.9; I10,Z79.4"', diagnosis=["E119 I10 Z794"])


def test_a_detail_that_cannot_be_read_costs_no_line(shows):
    dataset = shows(
        "provider_id,code,paid,risk_score,referring_npi\nP1,A,5,1.2,1.23E+09\nP1,B,6,pending,1000000012",
        paid=[5, 6],
        risk_score=[1.2, None],
        referring_id=[None, "1000000012"],
    )
    assert sum("left blank" in note for note in dataset.account.notes) == 2


def test_new_headers_ask_no_new_question(shows):
    shows(
        "provider_id,patient_id,code,ndc,paid,dos,fill_date,payer,plan\nP1,B1,J1100,1,5,2023-03-01,x,A,B",
        code=["J1100"],
        paid=[5],
    )


def test_a_warehouses_first_and_last_dates_of_service_are_known(shows):
    dataset = shows("provider_id,patient_id,code,paid,DOS_FROM,DOS_TO\nP1,B1,99213,5,2023-03-01,2023-03-04")
    assert dataset.lines.query("select end_date - service_date as days from t").days[0] == 3


def test_a_tables_details_fill_the_lines_and_stay_its_columns(shows):
    dataset = shows(
        "provider_id,beneficiary_id,code,paid\nP1,B1,A,5\nP1,B2,A,6",
        "provider_id,Provider Address,risk_score\nP1,1 Main St,1.5",
        "member_id,zip,address,raf\nB1,4101,9 Elm St,0.7",
        address=["1 Main St"] * 2,
        risk_score=[0.7, 1.5],
        beneficiary_zip=["04101", None],
        zip=[None, None],
    )
    assert {"Provider Address", "Risk score"} <= set(provider_profiles(dataset).table.columns)
    assert "raf" in views.beneficiaries(dataset).columns


def test_a_surveys_columns_keep_their_numbers(opened):
    dataset = opened("clinic,diagnosis,group_id,bill_type\nA,1,3,2\nB,0,4,1")
    assert (dataset.roles, views.frame(dataset).frame()["bill_type"].sum()) == ({}, 3)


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
    (note,) = json.loads(recalled.out)["notes"]
    assert json.loads(recalled.out) == json.loads(told.out) | {"notes": [note]}
    assert note in recalled.err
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


@pytest.mark.parametrize("order", [list, reversed])
@pytest.mark.parametrize(
    ("headers", "name"),
    [
        ("DESYNPUF_ID CLM_ID PRVDR_NUM CLM_PMT_AMT CLM_DRG_CD HCPCS_CD_1", "DE-SynPUF inpatient claims"),
        ("DESYNPUF_ID CLM_ID PRVDR_NUM CLM_PMT_AMT HCPCS_CD_1", "DE-SynPUF outpatient claims"),
        ("DESYNPUF_ID BENE_ID PDE_ID", "DE-SynPUF prescriptions"),
        ("BENE_ID PDE_ID BENE_BIRTH_DT RFRNC_YR", "RIF Part D events"),
        ("CLM_ID PRF_PHYSN_NPI LINE_NCH_PMT_AMT CLM_PMT_AMT ORG_NPI_NUM HCPCS_CD", "RIF carrier claims"),
    ],
)
def test_a_file_that_fits_several_layouts_gets_its_own_in_any_order_of_publishers(monkeypatch, order, headers, name):
    monkeypatch.setattr(known_headers, "PUBLISHERS", dict(order(known_headers.PUBLISHERS.items())))
    assert known_headers.layout_of(headers.split()).name == name


def test_a_rows_id_is_a_patients_only_in_a_table_that_names_nobody_else(shows):
    claims = "id,provider_id,patient_id,birth_date,death_date,paid\n1,P1,B1,1950-01-01,,5\n2,P1,B1,1950-01-01,,6"
    shows(claims, beneficiary_id=["B1", "B1"])
    synthea = "Id,BIRTHDATE,DEATHDATE\nB1,1950-01-01,2020-02-02"
    shows("provider_id,patient_id,code,paid\nP1,B1,99213,5", synthea, death_date=["2020-02-02"])
