"""Dates and claim numbers that only stand in for one, because a warehouse's column may not be empty."""

from engine.data.reading.columns import Columns
from engine.data.reading.values import PLACEHOLDER, matches

# Systems count days from 1900, 1960 or 1970, and write that day for none. "Never" is written as a distant year.
AFTER = {"date": "1970-01-01", "birth": "1900-01-01"}
BEFORE = "2078-01-01"


def real_date(value: str, kind: str) -> str:
    return f"case when {value} > date '{AFTER[kind]}' and {value} < date '{BEFORE}' then {value} end"


def real_claim_number(value: str, planner: Columns) -> str:
    """0 is a real number where the claims count up from it."""
    stands_in = f"{PLACEHOLDER}|pending|tbd|0+"
    if not planner.first(matches("trim(claim_id::varchar, ' ''')", f"({stands_in})([.]0)?")):
        return value
    counted_from_zero = planner.first(matches("claim_id::varchar", " *0*1([.]0)? *"))
    real = f"not {matches(value, stands_in)}" + (f" or {value} = '0'" if counted_from_zero else "")
    return f"case when {real} then {value} end"
