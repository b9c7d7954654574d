"""Dates and claim numbers that only stand in for one, because a warehouse's column may not be empty."""

from engine.data.reading.columns import Columns
from engine.data.reading.values import PLACEHOLDER, SHORT_PLACEHOLDER, matches

# Systems count days from 1900, 1960 or 1970, and write that day for none. "Never" is written as a distant year.
AFTER = {"date": "1970-01-01", "birth": "1900-01-01"}
BEFORE = "2078-01-01"
NO_NUMBER = r"pending|tbd|unassigned|temp|dummy|blank|not?[ _-]\D+"


def real_date(value: str, kind: str) -> str:
    return f"case when {value} > date '{AFTER[kind]}' and {value} < date '{BEFORE}' then {value} end"


def real_claim_number(value: str, planner: Columns) -> str:
    """0 and 99999 are real numbers where the claims count up from 1."""
    stands_in = f"{PLACEHOLDER}|{SHORT_PLACEHOLDER}|{NO_NUMBER}"
    if not planner.first(matches("claim_id::varchar", f"[ ']*({stands_in})([.]0)? *")):
        return value
    real = f"not {matches(value, stands_in)}"
    if planner.first(matches("claim_id::varchar", " *0*1([.]0)? *")):
        real += f" or {value} in ('0', '99999', '999999')"
    return f"case when {real} then {value} end"
