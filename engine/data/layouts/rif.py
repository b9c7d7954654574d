"""Medicare's research identifiable files (RIF), as base and line files or with the two joined.

The claim's type is in NCH_CLM_TYPE_CD and its type of bill, so one layout serves every kind of facility.
"""

from engine.data.layouts.layout import Layout
from engine.data.roles import CLAIM_CODES

CLAIM = {
    "beneficiary_id": "BENE_ID, DESYNPUF_ID",
    "claim_id": "CLM_ID",
    "claim_type": "NCH_CLM_TYPE_CD",
    "status": "FINAL_ACTION",
    "service_date": "CLM_FROM_DT | CLM_THRU_DT",
    "end_date": "CLM_THRU_DT",
    "diagnosis": "LINE_ICD_DGNS_CD, PRNCPAL_DGNS_CD, ICD_DGNS_CD#",
    "referring_id": "ORDRNG_PHYSN_NPI | RFR_PHYSN_NPI",
    "birth_date": "DOB_DT",
    "beneficiary_zip": "BENE_MLG_CNTCT_ZIP_CD",
    "state": "PRVDR_STATE_CD",
    "code": "HCPCS_CD",
    "modifier": "HCPCS_1ST_MDFR_CD, HCPCS_2ND_MDFR_CD, HCPCS_3RD_MDFR_CD, HCPCS_4TH_MDFR_CD",
}

PART_B_BASE = CLAIM | {
    "provider_id": "CARR_CLM_BLG_NPI_NUM",
    "billing_id": "CARR_CLM_BLG_NPI_NUM",
    "other_id": "CARR_CLM_BLG_NPI_NUM",  # Still named where a line has a biller of its own, by tax number
    "facility_id": "CARR_CLM_SOS_NPI_NUM | CPO_ORG_NPI_NUM",
    "claim_paid": "CLM_PMT_AMT",
    "denied": "CARR_CLM_PMT_DNL_CD",
}
PART_B_LINE = CLAIM | {
    "service_date": "LINE_1ST_EXPNS_DT | CLM_FROM_DT, CLM_THRU_DT",
    "end_date": "LINE_LAST_EXPNS_DT | CLM_THRU_DT",
    "specialty": "PRVDR_SPCLTY",
    "place_of_service": "LINE_PLACE_OF_SRVC_CD",
    "services": "LINE_SRVC_CNT",
    "paid": "LINE_NCH_PMT_AMT",
    "allowed": "LINE_ALOWD_CHRG_AMT",
    "charged": "LINE_SBMTD_CHRG_AMT",
    "denied": "LINE_PRCSG_IND_CD",
}
CARRIER = PART_B_LINE | {
    "provider_id": "PRF_PHYSN_NPI",
    "rendering_id": "PRF_PHYSN_NPI",
    "billing_id": "CARR_CLM_BLG_NPI_NUM | ORG_NPI_NUM, TAX_NUM",
    "group_id": "ORG_NPI_NUM",
    "facility_id": "CARR_CLM_SOS_NPI_NUM | CPO_ORG_NPI_NUM",
    "zip": "PRVDR_ZIP",
}
EQUIPMENT = PART_B_LINE | {"provider_id": "PRVDR_NPI | PRVDR_NUM", "billing_id": "PRVDR_NPI"}

FACILITY = CLAIM | {
    "provider_id": "PRVDR_NUM, ORG_NPI_NUM",
    "billing_id": "ORG_NPI_NUM",
    "facility_id": "SRVC_LOC_NPI_NUM",
    "attending_id": "AT_PHYSN_NPI",
    "operating_id": "OP_PHYSN_NPI",
    "other_id": "OT_PHYSN_NPI",
    "rendering_id": "RNDRNG_PHYSN_NPI",
    "bill_type": "CLM_FAC_TYPE_CD + CLM_SRVC_CLSFCTN_TYPE_CD + CLM_FREQ_CD",
    "adjustment": "CLM_FREQ_CD",
    "drg": "CLM_DRG_CD",
    "admission_date": "CLM_ADMSN_DT, CLM_HOSPC_START_DT_ID",
    "discharge_date": "NCH_BENE_DSCHRG_DT",
    "claim_paid": "CLM_PMT_AMT",
    "charged": "CLM_TOT_CHRG_AMT",
    "denied": "CLM_MDCR_NON_PMT_RSN_CD",
}
REVENUE_CENTRE = {
    "revenue_code": "REV_CNTR",
    "service_date": "REV_CNTR_DT | CLM_FROM_DT",
    "end_date": "REV_CNTR_DT | CLM_THRU_DT",
    "services": "REV_CNTR_UNIT_CNT",
}
# The codebook: of the two payments, the provider's is the one that adds up to an outpatient claim's total.
LINE_PAYMENT = {"paid": "REV_CNTR_PRVDR_PMT_AMT, REV_CNTR_PMT_AMT_AMT", "charged": "REV_CNTR_TOT_CHRG_AMT"}
FACILITY_SIGNS = "CLM_ID, CLM_PMT_AMT, PRVDR_NUM | ORG_NPI_NUM | CLM_DRG_CD"

DRUG_EVENT = {
    "beneficiary_id": "BENE_ID",
    "claim_id": "PDE_ID",
    "provider_id": "SRVC_PRVDR_ID, NCPDP_ID, CCW_PHARM_ID",
    "billing_id": "SRVC_PRVDR_ID, NCPDP_ID, CCW_PHARM_ID",
    "referring_id": "PRSCRBR_ID, CCW_PRSCRBR_ID",
    "service_date": "SRVC_DT",
    "paid_date": "PD_DT",
    "birth_date": "DOB_DT",
    "code": "PROD_SRVC_ID",
    "description": "GNN",
    "services": "QTY_DSPNSD_NUM",
    "paid": "CVRD_D_PLAN_PD_AMT, TOT_RX_CST_AMT",
    "allowed": "TOT_RX_CST_AMT",
    "status": "FINAL_ACTION",
    "adjustment": "ADJSTMT_DLTN_CD",
}

LAYOUTS = (
    Layout("RIF carrier claims", "CLM_ID, PRF_PHYSN_NPI, LINE_NCH_PMT_AMT", CARRIER, "professional", "per-line"),
    Layout(
        "RIF equipment claims", "CLM_ID, PRVDR_NPI | PRVDR_NUM, LINE_NCH_PMT_AMT", EQUIPMENT, "equipment", "per-line"
    ),
    Layout(
        "RIF facility claims, with line payments",
        f"{FACILITY_SIGNS}, REV_CNTR_PRVDR_PMT_AMT | REV_CNTR_PMT_AMT_AMT",
        FACILITY | REVENUE_CENTRE | LINE_PAYMENT,
        amounts="per-line",
        provider_digits=6,
    ),
    Layout(
        "RIF facility claims",
        f"{FACILITY_SIGNS}, REV_CNTR | CLM_LINE_NUM | HCPCS_CD",
        FACILITY | REVENUE_CENTRE,
        provider_digits=6,
    ),
    Layout(
        "RIF facility claims, base file",
        FACILITY_SIGNS,
        FACILITY,
        provider_digits=6,
        header_of=("RIF facility claims, revenue centres",),
    ),
    Layout(
        "RIF facility claims, revenue centres",
        "CLM_ID, REV_CNTR, CLM_LINE_NUM | NCH_CLM_TYPE_CD | CLM_THRU_DT",
        FACILITY | REVENUE_CENTRE | LINE_PAYMENT,
        amounts="per-line",
        provider_digits=6,
    ),
    Layout(
        "RIF carrier or equipment claims, base file",
        "CLM_ID, CLM_PMT_AMT, CARR_NUM | CARR_CLM_PMT_DNL_CD | CARR_CLM_BLG_NPI_NUM | RFR_PHYSN_NPI",
        PART_B_BASE,
        header_of=("RIF carrier claims", "RIF equipment claims"),
    ),
    Layout(
        "RIF condition, occurrence, span, value or demonstration codes",
        "CLM_ID, RLT_COND_CD_SEQ | RLT_OCRNC_CD_SEQ | RLT_SPAN_CD_SEQ | RLT_VAL_CD_SEQ | DEMO_ID_SQNC_NUM",
        kind=CLAIM_CODES,
    ),
    Layout("RIF Part D events", "BENE_ID, PDE_ID", DRUG_EVENT, "pharmacy", "per-line"),
    Layout(
        "RIF beneficiaries",
        "BENE_ID, BENE_BIRTH_DT, RFRNC_YR | BENE_ENTLMT_RSN_ORIG",
        {"beneficiary_id": "BENE_ID", "death_date": "DEATH_DT, BENE_DEATH_DT"},
    ),
)
