"""What coded values mean, and how many digits a code had before a spreadsheet dropped its leading zeros."""

import re

from engine.core.table import literal
from engine.data.reading.header import key
from engine.data.reading.values import matches

# The first two digits of a type of bill: the kind of facility, and the kind of care.
BILL_TYPES = {
    "inpatient": "[14][12]",
    "outpatient": "[14][34]|7[1-79]|8[3-57]",
    "nursing facility": "2[1-8]|[14]8|6[56]",
    "home health": "3[1-4]",
    "hospice": "8[12]",
}
WORD = "(.*[^a-z])?({})([^a-z].*)?"  # Anywhere in a label, between spaces, underscores or punctuation
NURSING = "snf|nf|ltc|icf|nursing.?(facility|home)|skilled.?nursing|swing.?bed"
CLAIM_TYPE_WORDS = {
    "pharmacy": ".*pharmacy.*|rx|drugs?|prescriptions?|part.?d|pde|ncpdp",
    "equipment": f"{WORD.format('dme(pos|rc)?')}|.*equipment.*",
    "professional": ".*professional.*|prof|physician|carrier|837.?p|(cms|hcfa).?1500|ambulatory|wellness|urgentcare",
    "nursing facility": f"{WORD.format(NURSING)}|.*long.?term.?care",
    "home health": ".*home.?health.*|hha?|home",
    "hospice": ".*hospice.*",
    "inpatient": "ip|.*inpatient.*",
    "outpatient": "op|.*outpatient.*|emergency",
}
CLAIM_TYPES = {
    name: f"{words}|0?({BILL_TYPES[name]})[0-9a-z]" if name in BILL_TYPES else words
    for name, words in CLAIM_TYPE_WORDS.items()
}
# The third character of a type of bill. The letters are the adjustments that Medicare and its contractors start.
FREQUENCIES = {"replacement": "[7fghijkmpqy]", "void": "8"}
BILL = "(0?[0-9][0-9])?"

# Role -> meaning -> pattern, tried in order.
MEANINGS = {
    "entity_type": {"person": "i|1|p|person|individual", "organisation": "o|2|org.*|facility|group"},
    "claim_type": CLAIM_TYPES,
    "setting": CLAIM_TYPES,
    "status": {
        "denied": "d|den(y|ied).*|reject(ed)?",
        "void": "v|void(ed)?|revers(al|ed)|cancell?(ed)?",
        "adjusted": "adjust(ed|ment)",
        "replacement": "replacement|correct(ed|ion)",
        "superseded": "replaced|superseded",
    },
    "adjustment": {
        "replacement": f"{BILL}{FREQUENCIES['replacement']}|r|replace(ment)?|correct(ed|ion)|adjust(ed|ment)",
        "void": f"{BILL}{FREQUENCIES['void']}|v|void(ed)?|revers(al|ed)|cancell?(ed)?",
        "superseded": "replaced|superseded",
    },
    "managed_care": {
        "true": "y|yes|t|true|1|x|mco?|enc(ounter)?|managed.?care|capitated",
        "false": "n|no|f|false|0|ffs|fee.for.service",
    },
}
# In the roles that decide which lines count, a value with no meaning should be one of these. Any other is reported.
ORDINARY = f"p|pa(id|yable)|o|orig(inal)?|f|final.*|accepted|approved|n|no|false|{BILL}[0-59]"
DECIDING = ("status", "adjustment", "managed_care")
# A column called "adjustment" often holds dollars, and $108 must not pass for a void's type of bill.
DOLLARS = r".*[$].*|-.*\d|.*\d[.,](\d\d|[1-9])|[1-9]\d([.]0)?"

NCH_CLAIM_TYPES = {
    "home health": "10",
    "nursing facility": "20|30",
    "outpatient": "40",
    "hospice": "50",
    "inpatient": "6[01]",
    "professional": "7[12]",
    "equipment": "8[12]",
}
TAF_ADJUSTMENTS = {"void": "1", "replacement": "[24]"}
LINE_DENIED = {"false": "a|r|s", "true": "[^~].*"}  # CCLF writes ~ for a blank.
CLAIM_DENIED = {"true": "[^~].*"}
# Role -> header -> a code list of that header's own.
HEADER_MEANINGS = {
    "claim_type": {"NCH_CLM_TYPE_CD": NCH_CLAIM_TYPES, "CLM_TYPE_CD": NCH_CLAIM_TYPES},
    "status": {"FINAL_ACTION": {"superseded": "n"}, "LINE_ADJUST_CD": TAF_ADJUSTMENTS},
    "adjustment": {
        "FINAL_ACTION": {"superseded": "n"},
        # Codes 3, 5 and 6 are credits and debits, which stand beside the claim that they name.
        "ADJUST_CD": TAF_ADJUSTMENTS | {"original": "[0356]"},
        "LINE_ADJUST_CD": TAF_ADJUSTMENTS,
        "CLM_ADJSMT_TYPE_CD": {"cancellation": "0?1", "replacement": "0?2"},
        "ADJSTMT_DLTN_CD": {"void": "d", "replacement": "a|r"},
    },
    "denied": {
        "LINE_PRCSG_IND_CD": LINE_DENIED,
        "CLM_PRCSG_IND_CD": LINE_DENIED,
        "CLM_MDCR_NON_PMT_RSN_CD": CLAIM_DENIED,
        "CLM_MDCR_NPMT_RSN_CD": CLAIM_DENIED,
        "CARR_CLM_PMT_DNL_CD": {"false": "0?[1-9]|a|b", "true": ".+"},
    },
    "managed_care": {"CLM_TYPE_CD": {"true": "[23bcvw]", "false": ".+"}},
    # Capitation, lump sums and payments on top of an encounter
    "supplemental": {"CLM_TYPE_CD": {"true": "[2bv4dx5ey]", "false": ".+"}},
    "modifier": {"Suplr_Rentl_Ind": {"RR": "y"}},  # RR is the claim form's modifier for a rental.
}
DIGITS = {"zip": 5, "beneficiary_zip": 5, "drg": 3, "place_of_service": 2, "revenue_code": 4}
CODE_DIGITS = {"hcpcs|cpt|proc|prcdr": 5, "^apc": 4, "ndc|prodsrvcid": 11}
ICD_10 = "[A-Z][0-9][0-9A-Z][.]?[0-9A-Z]*"
MEDICARE_DRGS = ("clmdrgcd", "dgnsdrgcd")  # Four characters since 2021, of which the first is a zero


def meanings(role: str, header: str) -> dict[str, str] | None:
    own = {key(name): patterns for name, patterns in HEADER_MEANINGS.get(role, {}).items()}
    return own.get(key(header).rstrip("0123456789")) or MEANINGS.get(role)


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
    if role == "diagnosis":
        return _diagnoses(value)
    if role == "bill_type":
        return f"nullif(ltrim(upper({value}), '0'), '')"
    if role == "drg":
        if key(header) in MEDICARE_DRGS:
            value = f"ltrim({value}, '0')"
        value = f"case when ltrim({value}, '0') <> '' then {value} end"  # 000 stands for no group.
    if role in ("zip", "beneficiary_zip"):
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
    # A billing code that still starts with a zero has lost none: 0450 is a revenue code, and 00450 an anaesthetic.
    bare = "[1-9][0-9]*" if role == "code" else "[0-9]+"
    short = f"strlen({value}) < {digits} and {matches(value, bare)}"
    return f"case when {short} then lpad({value}, {digits}, '0') else {value} end"


def _diagnoses(cell: str) -> str:
    """The codes in a cell, each once, without dots and in the file's order, which puts the principal one first."""
    # A spreadsheet writes 4019 as 4019.0, while 250.0 is a code with its dot.
    undotted = rf"replace(regexp_replace(upper({cell}), '\b(\d{{4,}})[.]0\b', '\1', 'g'), '.', '')"
    codes = rf"regexp_extract_all({undotted}, '\b([A-Z]+\d|\d\d\d)[A-Z0-9]*')"
    each_once = "lambda codes: list_filter(codes, lambda code, place: list_position(codes, code) = place)"
    plain = f"replace({cell}, '.', '')"
    listed = f"string_split({plain}, ' ')"
    return f"""case when {matches(cell, f"{ICD_10}( {ICD_10})*")} and list_unique({listed}) = len({listed}) then {plain}
        else nullif(array_to_string(list_transform([{codes}], {each_once})[1], ' '), '') end"""
