"""Rows of a monthly summary, such as HHS's Medicaid provider spending, that are no provider's payment."""

from collections.abc import Mapping

MOST_IN_A_MONTH = 1e9  # For one provider and code. The published file has a few rows in the trillions.
REASONS = {
    "totals row": "A totals row, which names no provider",
    "impossible": "An impossible payment: $1 billion or more to one provider, for one code in one month",
}


def exclusions(final: Mapping[str, str]) -> str:
    """The `when` clauses that give a key of REASONS, from the SQL of each role. They hold whatever their share."""
    if "null" in (final["service_month"], final["paid"], final["billing_id"]):
        return ""
    return f""" when coalesce({final["billing_id"]}, {final["provider_id"]}) is null then 'totals row'
        when abs(read_paid) >= {MOST_IN_A_MONTH} and isfinite(read_paid) then 'impossible'"""
