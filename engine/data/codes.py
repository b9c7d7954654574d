"""What coded values mean, and how many digits a code had before a spreadsheet dropped its leading zeros."""

import re

from engine.core.table import literal
from engine.data.reading.header import key
from engine.data.reading.values import matches

# Role -> meaning -> pattern, tried in order. Digits are the claim form's: a frequency code, or a type of bill.
MEANINGS = {
    "entity_type": {"person": "i|1|p|person|individual", "organisation": "o|2|org.*|facility|group"},
    "setting": {
        "inpatient": "ip|inpatient.*|0?11[0-9a-z]",
        "outpatient": "op|outpatient.*|emergency|0?(1[34]|7[1-7]|8[35])[0-9a-z]",
        "professional": "professional|physician|carrier|ambulatory|wellness|urgentcare",
    },
    "status": {
        "denied": "d|den(y|ied).*|reject(ed)?",
        "void": "v|void(ed)?|revers(al|ed)|cancell?(ed)?",
        "adjusted": "adjust(ed|ment)",
        "replacement": "replacement|correct(ed|ion)",
        "superseded": "replaced|superseded",
    },
    "adjustment": {
        "replacement": "(0?[0-9][0-9])?7|r|replace(ment)?|correct(ed|ion)|adjust(ed|ment)",
        "void": "(0?[0-9][0-9])?8|v|void(ed)?|revers(al|ed)|cancell?(ed)?",
        "superseded": "replaced|superseded",
    },
    "managed_care": {
        "true": "y|yes|t|true|1|x|mco?|enc(ounter)?|managed.?care|capitated",
        "false": "n|no|f|false|0|ffs|fee.for.service",
    },
}
# In the roles that decide which lines count, a value with no meaning should be one of these. Any other is reported.
ORDINARY = "p|pa(id|yable)|o|orig(inal)?|f|final.*|accepted|approved|n|no|false|0|(0?[0-9][0-9])?[1-5]"
DECIDING = ("status", "adjustment", "managed_care")
# A column called "adjustment" often holds dollars, and $108 must not pass for a void's type of bill.
DOLLARS = r".*[$].*|-.*\d|.*\d[.,](\d\d|[1-9])|[1-9]\d([.]0)?"
# Headers with a code list of their own.
HEADER_MEANINGS = {
    "finalaction": {"superseded": "n"},
    "adjstmtcd": {"replacement": "4", "void": "1"},
    "lineadjstmtcd": {"replacement": "4", "void": "1"},
    "lineprcsgindcd": {"false": "a|r|s", "true": ".+"},
    "clmmdcrnonpmtrsncd": {"true": ".+"},
    "clmtypecd": {"true": "[23bcvw]", "false": ".+"},
}
DIGITS = {"zip": 5, "drg": 3, "place_of_service": 2}
CODE_DIGITS = {"hcpcs|cpt|proc|prcdr": 5, "^apc": 4}


def meanings(role: str, header: str) -> dict[str, str] | None:
    return HEADER_MEANINGS.get(key(header).rstrip("0123456789")) or MEANINGS.get(role)


def decoded(value: str, patterns: dict[str, str]) -> str:
    cases = (
        f"when {matches(value, f'(?i)({pattern})([.]0)?')} then {literal(meaning)}"
        for meaning, pattern in patterns.items()
    )
    return f"case {' '.join(cases)} end"


def standard(role: str, header: str, value: str, provider_digits: int) -> str:
    """A code as its publisher writes it, so that one code is never taken for two."""
    if role == "modifier":
        words = f"regexp_extract_all(upper({value}), '[A-Z0-9]+')"
        return f"""case when strlen({value}) <= 2 then upper({value})
            when {value} is not null then nullif(array_to_string(list_sort(list_distinct({words})), ' '), '') end"""
    if role == "zip":
        value = f"""case when strlen({value}) > 5 and {matches(value, "[0-9]{4,5}-?[0-9]{4}")}
            then left(lpad(replace({value}, '-', ''), 9, '0'), 5) else {value} end"""
    digits = DIGITS.get(role, 0)
    if role == "code":
        digits = next((digits for name, digits in CODE_DIGITS.items() if re.search(name, key(header))), 0)
        value = f"upper({value})" if digits else value
    if role == "provider_id" and "npi" not in key(header):
        digits = provider_digits
    if not digits:
        return value
    short = f"strlen({value}) < {digits} and {matches(value, '[0-9]+')}"
    return f"case when {short} then lpad({value}, {digits}, '0') else {value} end"
