"""The days that a claim line covers, as SQL over a dataset's lines."""

# A doctor's claim may carry a stay's dates too, so where the type of claim is known, it decides.
IN_STAY = """coalesce(claim_type in ('inpatient', 'nursing facility', 'hospice'),
    admission_date is not null and discharge_date is not null)"""


def last_day(first_day: str) -> str:
    """The line's own end, or else its stay's, and never before `first_day`."""
    return f"greatest({first_day}, coalesce(end_date, if({IN_STAY}, discharge_date, null)))"
