"""Medicaid's T-MSIS Analytic Files (TAF): a header file and a line file for each of four kinds of claim."""

from engine.data.layouts.layout import Layout
from engine.data.roles import CLAIM_CODES

# BENE_ID is blank for people whom CMS could not match.
PATIENT = {"beneficiary_id": "BENE_ID | MSIS_ID"}
# A line file has these too, where it was joined to its headers.
CLAIM = PATIENT | {
    "claim_id": "CLM_ID",
    "provider_id": "BLG_PRVDR_NPI | BLG_PRVDR_ID",
    "billing_id": "BLG_PRVDR_NPI | BLG_PRVDR_ID",
    "referring_id": "PRSCRBNG_PRVDR_NPI | ORDRG_PRVDR_NPI | RFRG_PRVDR_NPI",
    "admitting_id": "ADMTG_PRVDR_NPI",
    "supervising_id": "SPRVSNG_PRVDR_NPI | DRCTNG_PRVDR_NPI",
    "facility_id": "HLTH_HOME_PRVDR_NPI",
    "other_id": "RFRG_PRVDR_NPI, DSPNSNG_PRVDR_NPI",
    "specialty": "BLG_PRVDR_SPCLTY_CD",
    "state": "STATE_CD",
    "service_date": "SRVC_BGN_DT | ADMSN_DT | RX_FILL_DT",
    "end_date": "SRVC_END_DT | DSCHRG_DT",
    "admission_date": "ADMSN_DT",
    "discharge_date": "DSCHRG_DT",
    "bill_type": "BILL_TYPE_CD",
    "diagnosis": "DGNS_CD_#",
    "managed_care": "CLM_TYPE_CD",
    "supplemental": "CLM_TYPE_CD",
    "adjustment": "ADJUST_CD",
    "paid_date": "ADJDCTN_DT",
    "claim_paid": "MDCD_PD_AMT",
}
HEADER = CLAIM | {"original_claim_id": "CLM_NUM_ORIG", "charged": "BILLED_AMT", "allowed": "MDCD_ALOWD_AMT"}
LINE = CLAIM | {
    "rendering_id": "SRVC_PRVDR_NPI",
    "operating_id": "OPRTG_PRVDR_NPI",
    "service_date": "LINE_SRVC_BGN_DT | SRVC_BGN_DT | RX_FILL_DT",
    "end_date": "LINE_SRVC_END_DT | SRVC_END_DT",
    "revenue_code": "REV_CNTR_CD",
    "services": "ACTL_SRVC_QTY",
    "paid": "LINE_MDCD_PD_AMT",
    "allowed": "LINE_MDCD_ALOWD_AMT",
    "charged": "LINE_BILLED_AMT, REV_CNTR_CHRG_AMT",
    "status": "LINE_ADJUST_CD",
}
SERVICE = LINE | {
    "provider_id": "SRVC_PRVDR_NPI | BLG_PRVDR_NPI",
    "specialty": "SRVC_PRVDR_SPCLTY_CD",
    "code": "LINE_PRCDR_CD",
    "modifier": "LINE_PRCDR_MDFR_CD_#",
}
DRUG = LINE | {"code": "NDC", "services": "NDC_QTY", "days_supply": "DAYS_SUPPLY"}
STAY = LINE | {"code": ""}  # Its NDC is no billing code: a stay is billed by revenue code.

SERVICES, DRUGS = "T-MSIS other services, lines", "T-MSIS pharmacy, lines"
STAYS = "T-MSIS inpatient or long-term care, lines"
LINES, HEADERS = "CLM_ID, LINE_MDCD_PD_AMT", "CLM_ID, MDCD_PD_AMT"

LAYOUTS = (
    Layout(SERVICES, f"{LINES}, LINE_PRCDR_CD", SERVICE, amounts="per-line"),
    Layout(DRUGS, f"{LINES}, RX_FILL_DT | DAYS_SUPPLY", DRUG, "pharmacy", "per-line"),
    Layout(STAYS, LINES, STAY, amounts="per-line"),
    Layout("T-MSIS pharmacy, headers", f"{HEADERS}, RX_FILL_DT", HEADER, "pharmacy", header_of=(DRUGS,)),
    Layout(
        "T-MSIS long-term care, headers",
        f"{HEADERS}, CVRD_DAYS_NF | CVRD_DAYS_ICF_IID | LEAVE_DAYS | LT_VRSN",
        HEADER,
        "nursing facility",
        header_of=(STAYS,),
    ),
    Layout(
        "T-MSIS inpatient, headers",
        f"{HEADERS}, DRG_CD | HOSP_TYPE_CD | ADMSN_TYPE_CD | IP_VRSN",
        HEADER,
        "inpatient",
        header_of=(STAYS,),
    ),
    Layout("T-MSIS inpatient or long-term care, headers", f"{HEADERS}, ADMSN_DT", HEADER, header_of=(STAYS,)),
    Layout("T-MSIS other services, headers", HEADERS, HEADER, header_of=(SERVICES,)),
    Layout("T-MSIS occurrence codes", "CLM_ID, MSIS_ID, OCRNC_CD", PATIENT, kind=CLAIM_CODES),
    Layout("T-MSIS demographics", "MSIS_ID, DEATH_DT, BIRTH_DT", PATIENT),
)
