"""CMS's DE-SynPUF: one row a claim, with its lines side by side."""

from engine.data.layouts.layout import Layout

CLAIM = {
    "beneficiary_id": "DESYNPUF_ID, BENE_ID",
    "claim_id": "CLM_ID",
    "service_date": "CLM_FROM_DT | CLM_ADMSN_DT, CLM_THRU_DT",
    "end_date": "CLM_THRU_DT",
    "diagnosis": "ICD9_DGNS_CD_#",
}
CARRIER = CLAIM | {
    "provider_id": "PRF_PHYSN_NPI_#",
    "rendering_id": "PRF_PHYSN_NPI_#",
    "billing_id": "TAX_NUM_#",
    "code": "HCPCS_CD_#",
    "paid": "LINE_NCH_PMT_AMT_#",
    "allowed": "LINE_ALOWD_CHRG_AMT_#",
    "denied": "LINE_PRCSG_IND_CD_#",
}
# A long claim goes on in a second row, its second segment, which has a payment of its own.
FACILITY = CLAIM | {
    "provider_id": "PRVDR_NUM",
    "attending_id": "AT_PHYSN_NPI",
    "operating_id": "OP_PHYSN_NPI",
    "other_id": "OT_PHYSN_NPI",
    "line_number": "SEGMENT",
    "paid": "CLM_PMT_AMT",
}
STAY = {"drg": "CLM_DRG_CD", "admission_date": "CLM_ADMSN_DT", "discharge_date": "NCH_BENE_DSCHRG_DT"}
DRUG_EVENT = {
    "beneficiary_id": "DESYNPUF_ID",
    "claim_id": "PDE_ID",
    "service_date": "SRVC_DT",
    "code": "PROD_SRVC_ID",
    "services": "QTY_DSPNSD_NUM",
    "paid": "TOT_RX_CST_AMT",  # The drug's whole cost: the file does not give the plan's share.
}

LAYOUTS = (
    Layout(
        "DE-SynPUF carrier claims", "CLM_ID, PRF_PHYSN_NPI_1, LINE_NCH_PMT_AMT_1", CARRIER, "professional", "per-line"
    ),
    Layout(
        "DE-SynPUF inpatient claims",
        "DESYNPUF_ID | SEGMENT, CLM_ID, CLM_PMT_AMT, CLM_DRG_CD",
        FACILITY | STAY,
        "inpatient",
        "per-line",
        provider_digits=6,
    ),
    Layout(
        "DE-SynPUF outpatient claims",
        "CLM_ID, CLM_PMT_AMT, PRVDR_NUM, HCPCS_CD_1",
        FACILITY | {"code": "HCPCS_CD_#"},
        "outpatient",
        "per-line",
        provider_digits=6,
    ),
    Layout("DE-SynPUF prescriptions", "DESYNPUF_ID, PDE_ID", DRUG_EVENT, "pharmacy", "per-line"),
)
