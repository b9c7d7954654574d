"""The public summaries of CMS and HHS: a row a provider and code, and no single claims."""

from engine.data.layouts.layout import Layout

# The earliest files give only the total payment, which includes the patient's share.
HOSPITAL = {
    "average_paid": """Avg_Mdcr_Pymt_Amt, Average Medicare Payment Amount, Average Medicare Payments,
        Average Total Payments, Avg_Tot_Pymt_Amt""",
    "average_charged": "Average Estimated Submitted Charges",
}
MEDICAID = {
    "provider_id": "BILLING_PROVIDER_NPI_NUM",
    "billing_id": "BILLING_PROVIDER_NPI_NUM",
    "rendering_id": "SERVICING_PROVIDER_NPI_NUM",
    "service_month": "CLAIM_FROM_MONTH",
    "beneficiaries": "TOTAL_UNIQUE_BENEFICIARIES, TOTAL_PATIENTS",
    "services": "TOTAL_CLAIMS, TOTAL_CLAIM_LINES",
    "paid": "TOTAL_PAID",
}
PRESCRIBER = {
    "provider_id": "Prscrbr_NPI",
    "provider_name": "Prscrbr_Last_Org_Name",
    "provider_first_name": "Prscrbr_First_Name",
    "specialty": "Prscrbr_Type",
    "city": "Prscrbr_City",
    "state": "Prscrbr_State_Abrvtn",
    "code": "Brnd_Name",
    "description": "Gnrc_Name",
    "services": "Tot_30day_Fills, Tot_Clms",  # Fills of 30 days, so that 90 days' supply does not look dear.
    "paid": "Tot_Drug_Cst",
}
EQUIPMENT = {
    "modifier": "Suplr_Rentl_Ind",  # A month's rent and a purchase share a code, and must not share a price.
    "beneficiaries": "Tot_Suplr_Benes",
    "services": "Tot_Suplr_Srvcs",
    "average_paid": "Avg_Suplr_Mdcr_Pymt_Amt",
    "average_standardized_paid": "Avg_Suplr_Mdcr_Stdzd_Amt",
    "average_allowed": "Avg_Suplr_Mdcr_Alowd_Amt",
    "average_charged": "Avg_Suplr_Sbmtd_Chrg",
}


def _equipment(party: str) -> dict[str, str]:
    """The suppliers' file and the referrers' differ only in the prefix of the provider's columns."""
    return EQUIPMENT | {
        "provider_id": f"{party}_NPI",
        "provider_name": f"{party}_Prvdr_Last_Name_Org",
        "provider_first_name": f"{party}_Prvdr_First_Name",
        "entity_type": f"{party}_Prvdr_Ent_Cd",
        "specialty": f"{party}_Prvdr_Spclty_Desc, {party}_Prvdr_Type",
        "address": f"{party}_Prvdr_St1",
        "city": f"{party}_Prvdr_City",
        "state": f"{party}_Prvdr_State_Abrvtn",
        "zip": f"{party}_Prvdr_Zip5",
    }


LAYOUTS = (
    Layout(
        "CMS Part B, by provider and service",
        "Tot_Bene_Day_Srvcs | bene_day_srvc_cnt | Number of Distinct Medicare Beneficiary/Per Day Services",
        claim_type="professional",
    ),
    Layout("CMS Part B, by provider", "Rndrng_NPI, Tot_HCPCS_Cds", claim_type="professional"),
    Layout("CMS outpatient hospitals", "Provider ID, APC", HOSPITAL, "outpatient", provider_digits=6),
    Layout("CMS outpatient hospitals", "Rndrng_Prvdr_CCN, APC_Cd", HOSPITAL, "outpatient", provider_digits=6),
    Layout("CMS inpatient hospitals", "Provider ID, DRG Definition", HOSPITAL, "inpatient", provider_digits=6),
    Layout("CMS inpatient hospitals", "Rndrng_Prvdr_CCN, DRG_Cd", HOSPITAL, "inpatient", provider_digits=6),
    Layout("CMS Part D prescribers", "Prscrbr_NPI, Tot_Drug_Cst", PRESCRIBER, "pharmacy"),
    Layout("CMS equipment suppliers", "Suplr_NPI, Avg_Suplr_Mdcr_Pymt_Amt", _equipment("Suplr"), "equipment"),
    Layout("CMS equipment referrers", "Rfrg_NPI, Avg_Suplr_Mdcr_Pymt_Amt", _equipment("Rfrg"), "equipment"),
    Layout("HHS Medicaid provider spending", "BILLING_PROVIDER_NPI_NUM, CLAIM_FROM_MONTH", MEDICAID),
)
