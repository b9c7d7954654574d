"""What a column can mean: the one vocabulary that every layout maps to."""

from dataclasses import dataclass

from engine.data.reading import columns


@dataclass(frozen=True)
class Role:
    label: str
    kind: str  # How its cells are read: see reading.columns.Column.
    detail: bool = False  # A line counts without it, so a cell that cannot be read is left blank.


ROLES = {
    "provider_id": Role("Provider to audit", "person"),
    "beneficiary_id": Role("Patient", "person"),
    "paid": Role("Amount paid", "number"),
    "code": Role("Billing code", "id"),
    "specialty": Role("Specialty", "id"),
    "services": Role("Number of services", "number"),
    "beneficiaries": Role("Number of patients", "number"),
    "service_date": Role("Date of service", "date"),
    "claim_id": Role("Claim number", "id"),
    "line_number": Role("Line number", "id"),
    "description": Role("Description of the code", "text"),
    "modifier": Role("Modifier", "id"),
    "place_of_service": Role("Place of service", "id"),
    "drg": Role("Diagnosis-related group", "id"),
    "setting": Role("Setting (the type of claim, by another name)", "text"),
    "year": Role("Year", "year"),
    "service_month": Role("Month of service", "date", detail=True),
    "end_date": Role("Last date of service", "date"),
    "admission_date": Role("Date of admission", "date"),
    "discharge_date": Role("Date of discharge", "date"),
    "provider_name": Role("Provider's name", "text"),
    "provider_first_name": Role("Provider's first name", "text"),
    "entity_type": Role("Person or organisation", "text"),
    "city": Role("Provider's city", "text"),
    "state": Role("Provider's state", "text"),
    "zip": Role("Provider's ZIP code", "id"),
    "billing_id": Role("Billing provider", "person"),
    "rendering_id": Role("Rendering provider", "person"),
    "attending_id": Role("Attending provider", "person"),
    "referring_id": Role("Ordering, referring or prescribing provider", "person", detail=True),
    "provider_npi": Role("Provider's NPI, beside another id", "person", detail=True),
    "operating_id": Role("Operating provider", "person", detail=True),
    "admitting_id": Role("Admitting provider", "person", detail=True),
    "supervising_id": Role("Supervising provider", "person", detail=True),
    "other_id": Role("Other provider on the claim", "person", detail=True),
    "facility_id": Role("Facility", "person", detail=True),
    "group_id": Role("Group practice", "person", detail=True),
    "address": Role("Provider's street address", "text", detail=True),
    "diagnosis": Role("Diagnoses", "text", detail=True),
    "claim_type": Role("Type of claim", "text", detail=True),
    "bill_type": Role("Type of bill", "id", detail=True),
    "revenue_code": Role("Revenue code", "id", detail=True),
    "beneficiary_zip": Role("Patient's ZIP code", "id", detail=True),
    "previous_beneficiary_id": Role("Patient's earlier id", "person", detail=True),
    "risk_score": Role("Patient's risk score", "number", detail=True),
    "birth_date": Role("Patient's date of birth", "birth"),
    "death_date": Role("Patient's date of death", "date"),
    "claim_paid": Role("Amount paid for the whole claim", "number"),
    "standardized_paid": Role("Standardised amount paid", "number"),
    "allowed": Role("Amount allowed", "number"),
    "charged": Role("Amount charged", "number"),
    "beneficiary_days": Role("Number of patient days", "number"),
    "days_supply": Role("Days' supply", "number", detail=True),
    "drug": Role("Drug (yes or no)", "flag"),
    "managed_care": Role("Managed care (yes or no)", "flag"),
    "supplemental": Role("Supplemental or capitation payment (yes or no)", "flag", detail=True),
    "payer": Role("Payer, plan or source", "text", detail=True),
    "denied": Role("Denied (yes or no)", "flag"),
    "status": Role("Status (paid, denied, void)", "text"),
    "adjustment": Role("Original, replacement or void", "text"),
    "original_claim_id": Role("Claim that this one replaces", "id"),
    "claim_version": Role("Version of the claim", "number"),
    "paid_date": Role("Date paid", "date"),
}
SQL_TYPES = {"number": "double", "date": "date", "birth": "date", "year": "int", "flag": "boolean"}

LISTS = ("modifier", "diagnosis")  # A line has several, kept in one cell with spaces between them.
# Each amount has a twin, such as average_paid, for a column that holds the amount per service.
AMOUNTS = ("paid", "standardized_paid", "allowed", "charged")
AVERAGE = "average_"
PROVIDERS = ("rendering_id", "billing_id", "attending_id")  # Whom to audit, in this order, where nothing says.
# Everyone whom a claim can name. A supplier or a pharmacy is the billing provider, and a prescriber the referring one.
PARTIES = (
    *("provider_id", "provider_npi", *PROVIDERS, "referring_id", "operating_id", "admitting_id"),
    *("supervising_id", "other_id", "facility_id", "group_id"),
)
# What `claim_type` holds where the file says. Otherwise it is unknown.
CLAIM_TYPES = (
    *("professional", "inpatient", "outpatient", "nursing facility"),
    *("home health", "hospice", "equipment", "pharmacy"),
)
KIND = "kind"  # What a file is, where its headers mislead
CLAIMS, HEADERS, PROVIDER_TABLE, PATIENTS = "claims", "claim headers", "providers", "patients"
CLAIM_CODES, PATIENT_IDS = "claim codes", "patient ids"
KINDS = (CLAIMS, HEADERS, PROVIDER_TABLE, PATIENTS, CLAIM_CODES, PATIENT_IDS)
TABLE = "attributes"  # Providers or patients, whichever its columns show
JOINED_ON = {
    PROVIDER_TABLE: "provider_id",
    PATIENTS: "beneficiary_id",
    CLAIM_CODES: "claim_id",
    PATIENT_IDS: "previous_beneficiary_id",
}
OPTIONS = columns.OPTIONS | {"amounts": ("per-line", "per-claim"), KIND: (*KINDS, TABLE)}

# What a table of attributes can add to the lines, by the id that it is joined on.
ATTRIBUTES = {
    "beneficiary_id": ("birth_date", "death_date", "beneficiary_zip", "risk_score"),
    "provider_id": (
        *("provider_name", "provider_first_name", "specialty", "entity_type", "city", "state", "zip", "billing_id"),
        *("provider_npi", "address", "risk_score"),
    ),
    "claim_id": ("beneficiary_id", "diagnosis", "line_number"),
    "previous_beneficiary_id": ("beneficiary_id",),
}


def sql_type(role: str) -> str:
    return SQL_TYPES.get(ROLES[role].kind, "varchar")
