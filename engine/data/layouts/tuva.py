"""The input layer of the Tuva Project."""

from engine.data.layouts.layout import Layout

PATIENT = {"beneficiary_id": "person_id, patient_id, member_id"}
CLAIM = PATIENT | {"payer": "data_source, payer"}
MEDICAL = CLAIM | {
    "provider_id": "rendering_npi",
    "billing_id": "billing_npi | facility_npi",
    "code": "hcpcs_code",
    "service_date": "claim_line_start_date | claim_start_date",
    "end_date": "claim_line_end_date | claim_end_date",
    "services": "service_unit_quantity",
    "drg": "ms_drg_code, drg_code",
}
PHARMACY = CLAIM | {
    "provider_id": "dispensing_provider_npi",
    "billing_id": "dispensing_provider_npi",
    "referring_id": "prescribing_provider_npi",
    "code": "ndc_code",
    "service_date": "dispensing_date",
    "services": "quantity",
}

LAYOUTS = (
    Layout("Tuva medical claims", "claim_id, claim_line_number, claim_start_date, paid_amount, rendering_npi", MEDICAL),
    Layout(
        "Tuva pharmacy claims", "claim_id, dispensing_date, ndc_code, dispensing_provider_npi", PHARMACY, "pharmacy"
    ),
    Layout(
        "Tuva eligibility", "person_id | patient_id, enrollment_start_date, enrollment_end_date, birth_date", PATIENT
    ),
)
