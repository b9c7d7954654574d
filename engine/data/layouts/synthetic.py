"""Data sets for practice: Kaggle's provider fraud set, and Synthea's exports."""

from engine.data.layouts.layout import Layout

KAGGLE = {
    "provider_id": "Provider",
    "billing_id": "Provider",
    "attending_id": "AttendingPhysician",
    "operating_id": "OperatingPhysician",
    "other_id": "OtherPhysician",
    "service_date": "ClaimStartDt",
    "end_date": "ClaimEndDt",
    "diagnosis": "ClmDiagnosisCode_#",
    "paid": "InscClaimAmtReimbursed",
}
KAGGLE_STAY = {"admission_date": "AdmissionDt", "discharge_date": "DischargeDt", "drg": "DiagnosisGroupCode"}
SYNTHEA = {
    "claim_id": "Id",
    "beneficiary_id": "PATIENT",
    "provider_id": "PROVIDER",
    "rendering_id": "PROVIDER",
    "billing_id": "ORGANIZATION",
    "service_date": "START",
    "end_date": "STOP",
    "claim_type": "ENCOUNTERCLASS",
    "diagnosis": "REASONCODE",
    "paid": "PAYER_COVERAGE",
    "charged": "TOTAL_CLAIM_COST",
}

LAYOUTS = (
    Layout("Kaggle inpatient claims", "InscClaimAmtReimbursed, AdmissionDt", KAGGLE | KAGGLE_STAY, "inpatient"),
    Layout("Kaggle outpatient claims", "InscClaimAmtReimbursed", KAGGLE, "outpatient"),
    Layout("Synthea encounters", "PATIENT, PROVIDER, ENCOUNTERCLASS, PAYER_COVERAGE", SYNTHEA),
    # Any extract may have these three headers, and there `id` numbers the rows.
    Layout(
        "Synthea patients",
        "Id, BIRTHDATE, DEATHDATE",
        {"beneficiary_id": "Id"},
        ruled_out_by=("beneficiary_id", "provider_id", "claim_id", "paid"),
    ),
)
