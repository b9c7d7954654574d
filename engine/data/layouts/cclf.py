"""The Claim and Claim Line Feed (CCLF) that CMS sends to accountable care organisations, with headers added."""

from engine.data.layouts.layout import Layout
from engine.data.roles import CLAIM_CODES, PATIENT_IDS

CLAIM = {
    "beneficiary_id": "BENE_MBI_ID | BENE_HIC_NUM",
    "claim_id": "CUR_CLM_UNIQ_ID",
    "claim_type": "CLM_TYPE_CD",
    "service_date": "CLM_LINE_FROM_DT | CLM_FROM_DT",
    "end_date": "CLM_LINE_THRU_DT | CLM_THRU_DT",
    "adjustment": "CLM_ADJSMT_TYPE_CD",
    "paid_date": "CLM_EFCTV_DT",
}
LINE = CLAIM | {
    "line_number": "CLM_LINE_NUM",
    "code": "CLM_LINE_HCPCS_CD",
    "modifier": "HCPCS_#_MDFR_CD",
    "services": "CLM_LINE_SRVC_UNIT_QTY",
    "paid": "CLM_LINE_CVRD_PD_AMT",
}
PART_A = CLAIM | {
    "provider_id": "PRVDR_OSCAR_NUM, FAC_PRVDR_NPI_NUM",
    "billing_id": "CLM_BLG_PRVDR_NPI_NUM | FAC_PRVDR_NPI_NUM",
    "facility_id": "FAC_PRVDR_NPI_NUM",
    "attending_id": "ATNDG_PRVDR_NPI_NUM | CLM_ATNDG_PRVDR_NPI_NUM",
    "operating_id": "OPRTG_PRVDR_NPI_NUM | CLM_OPRTG_PRVDR_NPI_NUM",
    "other_id": "OTHR_PRVDR_NPI_NUM | CLM_OTHR_PRVDR_NPI_NUM",
    "state": "PRVDR_FAC_FIPS_ST_CD",
    "bill_type": "CLM_BILL_FAC_TYPE_CD + CLM_BILL_CLSFCTN_CD + CLM_BILL_FREQ_CD",
    "diagnosis": "PRNCPL_DGNS_CD",
    "drg": "DGNS_DRG_CD",
    "claim_paid": "CLM_PMT_AMT",
    "charged": "CLM_MDCR_INSTNL_TOT_CHRG_AMT",
    "denied": "CLM_MDCR_NPMT_RSN_CD",
}
REVENUE_CENTRE = LINE | {
    "provider_id": "PRVDR_OSCAR_NUM",
    "revenue_code": "CLM_LINE_PROD_REV_CTR_CD",
    "service_date": "CLM_LINE_INSTNL_REV_CTR_DT | CLM_LINE_FROM_DT | CLM_FROM_DT",
    "end_date": "CLM_LINE_INSTNL_REV_CTR_DT | CLM_LINE_THRU_DT | CLM_THRU_DT",
}
PART_B = LINE | {
    "place_of_service": "CLM_POS_CD",
    "allowed": "CLM_LINE_ALOWD_CHRG_AMT",
    "denied": "CLM_PRCSG_IND_CD",
}
PHYSICIAN = PART_B | {
    "provider_id": "RNDRG_PRVDR_NPI_NUM | CLM_RNDRG_PRVDR_NPI_NUM",
    "rendering_id": "RNDRG_PRVDR_NPI_NUM | CLM_RNDRG_PRVDR_NPI_NUM",
    "billing_id": "CLM_RNDRG_PRVDR_TAX_NUM",
    "referring_id": "CLM_RFRG_PRVDR_NPI_NUM",
    "specialty": "CLM_PRVDR_SPCLTY_CD",
    "state": "RNDRG_PRVDR_FIPS_ST_CD",
    "diagnosis": "CLM_LINE_DGNS_CD, CLM_DGNS_#_CD",
}
EQUIPMENT = PART_B | {
    "provider_id": "PAYTO_PRVDR_NPI_NUM | CLM_BLG_PRVDR_NPI_NUM",
    "billing_id": "CLM_BLG_PRVDR_NPI_NUM | PAYTO_PRVDR_NPI_NUM",
    "referring_id": "ORDRG_PRVDR_NPI_NUM | CLM_RFRG_PRVDR_NPI_NUM",
    "other_id": "CLM_RFRG_PRVDR_NPI_NUM",
}
PART_D = CLAIM | {
    "provider_id": "CLM_SRVC_PRVDR_GNRC_ID_NUM",
    "billing_id": "CLM_SRVC_PRVDR_GNRC_ID_NUM",
    "referring_id": "CLM_PRSBNG_PRVDR_GNRC_ID_NUM",
    "code": "CLM_LINE_NDC_CD",
    "services": "CLM_LINE_SRVC_UNIT_QTY",
    "days_supply": "CLM_LINE_DAYS_SUPLY_QTY",
    "paid": "",  # It gives what the patient paid, and nothing of what the plan did.
}
CODES = CLAIM | {"line_number": "CLM_VAL_SQNC_NUM", "diagnosis": "CLM_DGNS_CD"}
CROSSWALK = {"beneficiary_id": "CRNT_NUM", "previous_beneficiary_id": "PRVS_NUM"}
PATIENT = {
    "beneficiary_id": "BENE_MBI_ID | BENE_HIC_NUM",
    "birth_date": "BENE_DOB",
    "death_date": "BENE_DEATH_DT",
    "beneficiary_zip": "BENE_ZIP_CD | GEO_ZIP5_CD",
}

LAYOUTS = (
    Layout(
        "CCLF1, Part A claims",
        "CUR_CLM_UNIQ_ID, CLM_PMT_AMT",
        PART_A,
        provider_digits=6,
        header_of=("CCLF2, revenue centres",),
    ),
    Layout(
        "CCLF2, revenue centres",
        "CUR_CLM_UNIQ_ID, CLM_LINE_PROD_REV_CTR_CD",
        REVENUE_CENTRE,
        amounts="per-line",
        provider_digits=6,
    ),
    Layout("CCLF3, procedures", "CUR_CLM_UNIQ_ID, CLM_PRCDR_CD", CODES, kind=CLAIM_CODES),
    Layout("CCLF4, diagnoses", "CUR_CLM_UNIQ_ID, CLM_VAL_SQNC_NUM, CLM_DGNS_CD", CODES, kind=CLAIM_CODES),
    Layout(
        "CCLF5, physicians",
        "CUR_CLM_UNIQ_ID, RNDRG_PRVDR_NPI_NUM | CLM_RNDRG_PRVDR_NPI_NUM",
        PHYSICIAN,
        "professional",
        "per-line",
    ),
    Layout("CCLF6, equipment", "CUR_CLM_UNIQ_ID, PAYTO_PRVDR_NPI_NUM", EQUIPMENT, "equipment", "per-line"),
    Layout("CCLF7, Part D", "CUR_CLM_UNIQ_ID, CLM_LINE_NDC_CD", PART_D, "pharmacy", "per-line"),
    Layout("CCLF8, beneficiaries", "BENE_MBI_ID | BENE_HIC_NUM, BENE_DOB", PATIENT),
    Layout("CCLF9, patients' earlier ids", "CRNT_NUM, PRVS_NUM", CROSSWALK, kind=PATIENT_IDS),
)
