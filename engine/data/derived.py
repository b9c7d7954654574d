"""Roles that take several cells, or that follow from other roles. Each function gives SQL."""

from collections.abc import Mapping

from engine.core.table import literal
from engine.data import codes
from engine.data.known_headers import MOST_SIDE_BY_SIDE
from engine.data.mapping import Roles
from engine.data.reading import values
from engine.data.roles import sql_type

YEAR_AND_MONTH = r"^\s*((?:19|20)\d\d)[-/]?(\d\d)\s*$"


def combined(role: str, cells: list[str]) -> str:
    """One raw cell for a role, from all of its columns."""
    texts = [f"{cell}::varchar" for cell in cells]
    if role == "service_month":
        return rf"regexp_replace({texts[0]}, {literal(YEAR_AND_MONTH)}, '\1-\2-01')"
    if len(cells) == 1:
        return cells[0]
    if role == "diagnosis":
        return f"concat_ws(' ', {', '.join(texts)})"
    if role == "modifier":
        return f"concat_ws(' ', {', '.join(map(values.identifier, texts))})"
    if role == "bill_type":
        facility, care, frequency = map(values.identifier, texts)
        return f"{facility} || {care} || coalesce({frequency}, '')"
    # An id may start like a date that means none, such as 1000-01-01.
    empty = values.NO_DATE if sql_type(role) == "date" else r" *0+(\.0+)? *"
    stands_in = f"{values.PLACEHOLDER}|{empty}"
    preferred = [f"case when not {values.matches(text, stands_in)} then {values.text(text)} end" for text in texts[:-1]]
    return f"coalesce({', '.join(preferred)}, {values.text(texts[-1])})"


def derived(final: Mapping[str, str], roles: Roles) -> dict[str, str]:
    """The roles that follow from others. `final` has each role's value, which is "null" where no column gives it."""
    found = {role: f"({final[role]})::double * ({final['services']})::double" for role in roles.averages}
    dates = [role for role in ("service_date", "admission_date", "service_month") if role in roles.columns]
    found["year"] = _first(final["year"], *(f"year({final[role]})" for role in dates))
    if "service_month" in roles.columns:
        found["service_month"] = f"date_trunc('month', {final['service_month']})"
    if "drg" in roles.columns:
        found["code"] = _first(final["code"], final["drg"])
    if "status" in roles.columns:
        found["denied"] = f"if({final['status']} = 'denied', true, ({final['denied']})::boolean)"
    if "bill_type" in roles.columns and "adjustment" not in roles.columns:
        found["adjustment"] = codes.decoded(f"substr({final['bill_type']}, 3)", codes.FREQUENCIES)
    if roles.claim_type == "pharmacy":
        found["drug"] = "true"
    if roles.side_by_side and "line_number" not in roles.side_by_side:
        segment = f"coalesce(try_cast({final['line_number']} as int), 1)"
        found["line_number"] = f"({segment} - 1) * {MOST_SIDE_BY_SIDE} + slot"
    found["claim_type"] = found["setting"] = _claim_type(final, roles)
    return found


def _claim_type(final: Mapping[str, str], roles: Roles) -> str:
    """What the file says, the most exact first. Dates and places of service say nothing of the claim's type."""
    said = []
    if "bill_type" in roles.columns:
        said.append(codes.decoded(f"left({final['bill_type']}, 2)", codes.BILL_TYPES))
    if {"claim_type", "setting"} <= set(roles.columns):
        # A doctor's claim, or a nursing facility's, may well have the setting "inpatient" or "outpatient".
        said.append(f"nullif(nullif({final['claim_type']}, 'inpatient'), 'outpatient')")
    said += [final["setting"], final["claim_type"]]
    if roles.claim_type:
        said.append(literal(roles.claim_type))
    elif "drg" in roles.columns:
        said.append(f"if(({final['drg']}) is null, null, 'inpatient')")  # Only a hospital stay is grouped.
    return _first(*said)


def _first(*candidates: str) -> str:
    present = [value for value in candidates if value != "null"]
    return f"coalesce({', '.join(present)})" if present else "null"
