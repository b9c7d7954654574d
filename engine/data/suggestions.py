"""Guesses at the roles of headers that no layout knows. They are shown to the user, and never applied unasked."""

import re
from collections.abc import Sequence

from engine.data.mapping import Roles

DERIVED = r"per|rank|std\w*|dev|national|coefficient|ratio|rate|pct|percent|score"
COUNT = r"num|number|count|cnt|n|total|tot|unique"
PATIENT = r"benes?|beneficiar\w+|patients?|pat|members?|mbr|recipients?|recip|clients?|enrollees?"
PROVIDER = r"providers?|prov|prvdr|physician|doctor|npi|practitioner"
ORDERER = r"referring|referrer|ordering|orderer|prescriber|prescribing"
OTHER_DATES = (
    r"birth|death|end|thru|to|admit|admission|discharge|received|paid|payment|pd|adjudicat\w+|process\w*|extract|load"
)
# Most checks need these. Once a file is known to be claims, no other role is worth a question.
NEEDED_BY_CHECKS = ("service_date", "beneficiary_id", "code")
AVERAGE_WORDS = r"avg|average|mean|per"

# Role -> (words that a header must have, one of each; words that it must not have). Earlier roles choose first.
HINTS = {
    "specialty": ([r"specialt\w+|speciality|spclty|spec|taxonomy"], "referring"),
    "description": (["description|desc"], "diagnosis|dx"),
    "diagnosis": ([r"diagnos[ie]s|diag|dx|dgns|icd"], "desc|description|type|version|poa|count|procedure|proc|group"),
    "referring_id": ([ORDERER], "name|type|specialty|date|dt|city|state|zip|count"),
    "beneficiary_zip": ([PATIENT, "zip|postal|zipcode"], DERIVED),
    "paid_date": (["paid|payment|pd", "date|dt"], DERIVED),
    "service_date": (["date|dt|dos|day"], OTHER_DATES),
    "paid": (
        [r"paid|payments?|pymt|pmt|pd|reimburse\w*|amount|amt"],
        "std\\w*|national|date|dt|id|allowed|billed|charged?",
    ),
    "allowed": (["allowed|alowd"], DERIVED),
    "charged": (["charged?|charges|billed|chrg"], DERIVED),
    "beneficiaries": ([COUNT, r"benes|beneficiaries|patients|members|recipients|clients"], DERIVED),
    "services": (["services|srvcs|svcs|units?|qty|quantity"], DERIVED),
    "claim_id": (["claim|clm|icn|tcn"], "type|status|line|count|original|orig"),
    "code": (["hcpcs|cpt|procedure|proc|billing|service|svc", "hcpcs|cpt|procedure|proc|code|cd"], "place|modifier"),
    "beneficiary_id": ([PATIENT], f"{DERIVED}|name|age|sex|gender|zip|state|count"),
    "provider_name": ([PROVIDER, "name"], "first"),
    "provider_id": ([PROVIDER], f"{DERIVED}|name|type|city|state|zip|street|providers|referring"),
}


def suggest(headers: Sequence[str], roles: Roles) -> dict[str, str]:
    """Role -> header, for the roles still open. An amount whose name says "average" goes to its `average_` twin."""
    if roles.layout:
        return {}
    known, guesses = set(roles.columns), _guesses(headers, roles)
    if "provider_id" not in {*known, *guesses}:
        return {}  # In a table with no provider, a word such as "amount" is only a coincidence.
    if not ({"provider_id", "paid"} <= known and {"code", "beneficiary_id"} & known):
        return guesses
    if "beneficiaries" in {*known, *guesses}:
        return {}  # A summary names no patient or day.
    return {role: header for role, header in guesses.items() if role in NEEDED_BY_CHECKS}


def _guesses(headers: Sequence[str], roles: Roles) -> dict[str, str]:
    free = [header for header in headers if not any(header in found for found in roles.columns.values())]
    guesses = {}
    for role, (needed, barred) in HINTS.items():
        fitting = [h for h in free if all(_has(h, words) for words in needed) and not _has(h, barred)]
        if fitting and role not in roles.columns:
            average = role in ("paid", "allowed", "charged") and _has(fitting[0], AVERAGE_WORDS)
            guesses[f"average_{role}" if average else role] = fitting[0]
            free.remove(fitting[0])
    return guesses


def _has(header: str, words: str) -> bool:
    parts = re.findall(r"[A-Z]+(?![a-z])|[A-Za-z][a-z]*", header)
    return any(re.fullmatch(words, part.lower()) for part in parts)
