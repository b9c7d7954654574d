"""What a column can mean: the one vocabulary that every layout maps to."""

from dataclasses import dataclass

from engine.data.reading import columns


@dataclass(frozen=True)
class ColumnRole:
    label: str
    kind: str  # How its cells are read: see reading.columns.FileColumn.
    detail: bool = False  # A line counts without it, so a cell that cannot be read is left blank.


ROLES = {
    "provider_id": ColumnRole("Provider to audit", "person"),
    "beneficiary_id": ColumnRole("Patient", "person"),
    "paid": ColumnRole("Amount paid", "number"),
    "code": ColumnRole("Billing code", "id"),
    "specialty": ColumnRole("Specialty", "id"),
    "services": ColumnRole("Number of services", "number"),
    "beneficiaries": ColumnRole("Number of patients", "number"),
    "service_date": ColumnRole("Date of service", "date"),
    "claim_id": ColumnRole("Claim number", "id"),
    "line_number": ColumnRole("Line number", "id"),
    "description": ColumnRole("Description of the code", "text"),
    "modifier": ColumnRole("Modifier", "id"),
    "place_of_service": ColumnRole("Place of service", "id"),
    "drg": ColumnRole("Diagnosis-related group", "id"),
    "setting": ColumnRole("Setting (the type of claim, by another name)", "text"),
    "year": ColumnRole("Year", "year"),
    "service_month": ColumnRole("Month of service", "date", detail=True),
    "end_date": ColumnRole("Last date of service", "date"),
    "admission_date": ColumnRole("Date of admission", "date"),
    "discharge_date": ColumnRole("Date of discharge", "date"),
    "provider_name": ColumnRole("Provider's name", "text"),
    "provider_first_name": ColumnRole("Provider's first name", "text"),
    "entity_type": ColumnRole("Person or organisation", "text"),
    "city": ColumnRole("Provider's city", "text"),
    "state": ColumnRole("Provider's state", "text"),
    "zip": ColumnRole("Provider's ZIP code", "id"),
    "billing_id": ColumnRole("Billing provider", "person"),
    "rendering_id": ColumnRole("Rendering provider", "person"),
    "attending_id": ColumnRole("Attending provider", "person"),
    "referring_id": ColumnRole("Ordering, referring or prescribing provider", "person", detail=True),
    "provider_npi": ColumnRole("Provider's NPI, beside another id", "person", detail=True),
    "operating_id": ColumnRole("Operating provider", "person", detail=True),
    "admitting_id": ColumnRole("Admitting provider", "person", detail=True),
    "supervising_id": ColumnRole("Supervising provider", "person", detail=True),
    "other_id": ColumnRole("Other provider on the claim", "person", detail=True),
    "facility_id": ColumnRole("Facility", "person", detail=True),
    "group_id": ColumnRole("Group practice", "person", detail=True),
    "address": ColumnRole("Provider's street address", "text", detail=True),
    "diagnosis": ColumnRole("Diagnoses", "text", detail=True),
    "claim_type": ColumnRole("Type of claim", "text", detail=True),
    "bill_type": ColumnRole("Type of bill", "id", detail=True),
    "revenue_code": ColumnRole("Revenue code", "id", detail=True),
    "beneficiary_zip": ColumnRole("Patient's ZIP code", "id", detail=True),
    "previous_beneficiary_id": ColumnRole("Patient's earlier id", "person", detail=True),
    "risk_score": ColumnRole("Patient's risk score", "number", detail=True),
    "birth_date": ColumnRole("Patient's date of birth", "birth"),
    "death_date": ColumnRole("Patient's date of death", "date"),
    "claim_paid": ColumnRole("Amount paid for the whole claim", "number"),
    "standardized_paid": ColumnRole("Standardised amount paid", "number"),
    "allowed": ColumnRole("Amount allowed", "number"),
    "charged": ColumnRole("Amount charged", "number"),
    "beneficiary_days": ColumnRole("Number of patient days", "number"),
    "days_supply": ColumnRole("Days' supply", "number", detail=True),
    "drug": ColumnRole("Drug (yes or no)", "flag"),
    "managed_care": ColumnRole("Managed care (yes or no)", "flag"),
    "supplemental": ColumnRole("Supplemental or capitation payment (yes or no)", "flag", detail=True),
    "payer": ColumnRole("Payer, plan or source", "text", detail=True),
    "denied": ColumnRole("Denied (yes or no)", "flag"),
    "status": ColumnRole("Status (paid, denied, void)", "text"),
    "adjustment": ColumnRole("Original, replacement or void", "text"),
    "original_claim_id": ColumnRole("Claim that this one replaces", "id"),
    "claim_version": ColumnRole("Version of the claim", "number"),
    "paid_date": ColumnRole("Date paid", "date"),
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
