"""What each column of an exclusion list means. Every publisher has its own headers, so they go by their words."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from engine.data.reading.header import key
from engine.errors import InputError

IGNORE = "ignore"
FIELDS = {
    "npi": "NPI",
    "number": "Another provider number",
    "name": "Whole name",
    "last_name": "Last name",
    "first_name": "First name",
    "middle_name": "Middle name",
    "business": "Name of a business",
    "alias": "Also known as",
    "excluded": "The day the exclusion began",
    "reinstated": "The day the exclusion ended",
    "reapply": "When they may apply again",
    "status": "Status or kind of sanction",
    "waived": "Waiver, or its date",
    "waiver_state": "State of the waiver",
    "birth_date": "Date of birth",
    "address": "Address",
    "city": "City",
    "state": "State",
    "zip": "ZIP code",
    "specialty": "Specialty",
    "license": "License number",
    "reason": "Reason",
    IGNORE: "Something else: leave it out",
}
NAMES = ("name", "last_name", "business")
SEVERAL = ("npi", "number", "alias", "address", "license", "reason", "status")  # These may fill several columns.
DATE_ORDERS = {"month-first": "Month first", "day-first": "Day first"}

# Patterns are searched for in a header's key (no case, spaces or punctuation), and the first to be found wins.
DATE = "(date|dte|dt)"
SANCTION = "excl|sanc|susp|debar|preclu|inelig|revo[ck]|termin|term|action"
FILED = "add(?!r)|list|post|updat|chang|modif|letter|noti[cf]|creat|publi|enter|entry|receiv|refresh|asof"
ANY_CELLS = {
    IGNORE: "affiliat|related|associat|employer|^owner(?!.*provider)|flag$|phone|fax|email|^ssn|ssn$|fein|taxid|^upin",
    "birth_date": "^dob|dob$|birth",
    "waiver_state": "(waiver|wvr)st",
    "waived": "waiver|wvr",
    "reapply": "reappl|reenrol|(?<!in)eligib|^term$|(period|duration|timeframe|length)(?!.*(start|begin|end))",
    "reinstated": (
        f"^(?!lic|dea|.*(licen|reason|comment)).*(reinstat|reindate|rescind|lifted|expir|until|thru|through"
        f"|^to{DATE}?$|(?<!susp)end(ing|ed|s)?{DATE}?$|(?<!susp)end{DATE}|^endof)"
    ),
}
DATE_CELLS = {
    IGNORE: "^lic|licen|^dea|convict",
    "filed": FILED,
    "effective": "effect|efctv|eff(date|dt)|start|begin|^from|from$|^activedate",
    "sanctioned": f"{SANCTION}|^{DATE}$",
}
TEXT_CELLS = {
    "npi": "npi|nationalprov",
    "license": "licen|^lic(no|num|nbr)?$",
    "last_name": "last.*nam|nam.*last|surname|^last$|^lname",
    "first_name": "first.*nam|nam.*first|given|^first$|^fname",
    "middle_name": "middle|^mid(nam|init|$)|mdl|^(provider)?mi$|^mname",
    "alias": "aka|dba|alias|alsoknown|doingbus|alt$|altern|maiden|former|othername",
    "reason": "reason|rsn|comment|^notes?$|remarks|authority|basis|^excltype$",
    "status": f"status|^({SANCTION})[a-z]{{0,6}}(type|taken)$|^typeof({SANCTION})|^(admin.*)?(action|sanction)$",
    "specialty": "special|occupation|profession|type|categor|classif",
    "number": "(prov|prvdr|medicaid|vendor|legacy).*(id|no|num|nbr|number)s?$|^id(s|number)?$|identifiers?$",
    "address": "addr|street|location|city.*(state|zip)|state.*zip",
    "city": "city|^town",
    "zip": "zip|postal",
    "state": "^(provider|prvdr|mailing|practice|business)?st(ate)?(cd|code|abbr.*)?$",
    IGNORE: "title|suffix|prefix|county|country|enrlmt",
    "business": "^(bus|org|compan|entity|facility|practice|corp|legalbus|nambus)(?!.*(indiv|person))",
    "name": "name|individual|entity|party|person|(provider|practitioner|subject|vendor)s?$",
}
# A header of two names, such as "Name (Last, First)", holds the whole of one. An alias may come in parts.
WHOLE_NAME = "last.*first|first.*last|^(provider|full|legal)?name.*(dba|aka|alias|npi)"
PART_OF_ALIAS = "^(alias|aka|former|other).*(last|first|mid)"
CLAIMS_HEADER = "^(bene|member|patient|claim|clm)(ficiary)?id$|^(paid|paidamount|amountpaid|servicedate)$"

DATE_TEXT = (
    r"\b\d{4}[-/.]\d\d?[-/.]\d\d?|\b\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)\b"
    r"|\b[A-Za-z]{3,9}\.? \d\d?,? \d{4}|\b\d\d?[- ]?[A-Za-z]{3,9}[- ]?(?:\d{4}|\d\d)\b"
)
COMPACT_DATE = r"^(?:19|20)\d\d[01]\d[0-3]\d(?:\.0+)?$"
SAMPLE = 500


@dataclass(frozen=True)
class Answers:
    """What a person said of a list, where it does not speak for itself."""

    columns: Mapping[str, str] = field(default_factory=dict)  # Header -> one of FIELDS
    dates: str | None = None  # One of DATE_ORDERS
    issuer: str | None = None  # The postal code of the state whose list it is


class Question(InputError):
    """The list can be read in more than one way. `header` is the column in doubt, or None for the order of dates."""

    def __init__(self, message: str, file: str, header: str | None, choices: Mapping[str, str]) -> None:
        if header is None:
            options = [f'"{file}:dates={order}"' for order in choices]
        else:
            options = [f'"{file}:{choice}={header}"' for choice in choices]
        super().__init__(message, f"Answer with --list-column {' or '.join(options)}.")
        self.header, self.choices = header, choices


class KnownHeaders:
    """The keys that may be headers of a list, by which its row of headers is found."""

    def __contains__(self, header: object) -> bool:
        patterns = (ANY_CELLS, DATE_CELLS, TEXT_CELLS)
        return len(str(header)) < 60 and any(_first_match(each, str(header)) for each in patterns)


def meanings(cells: pd.DataFrame, answers: Answers) -> tuple[dict[str, str], dict[str, tuple[str, ...]]]:
    """Header -> field for one sheet, and header -> its possible fields for the columns that a person must settle."""
    said = {key(header): name for header, name in answers.columns.items()}
    answered = {header: said[key(header)] for header in cells if key(header) in said}
    guessed = {header: _guess(header, cells[header]) for header in cells if header not in answered}
    # An answer takes a field from the column that only seemed to hold it.
    taken = set(answered.values()) - set(SEVERAL)
    found = answered | {header: name for header, name in guessed.items() if name in FIELDS and name not in taken}

    def headers(*guesses: str) -> list[str]:
        return [header for header, guess in guessed.items() if guess in guesses]

    # A termination starts a sanction in some lists and ends it in others, so beside another start it is asked about.
    starts = headers("effective") or headers("sanctioned")
    terminations = [header for header in headers("sanctioned") if "term" in key(header)]
    rivals = {re.sub(r"\d+$", "", key(header)) for header in starts + terminations}
    if len(rivals) == 1 and "excluded" not in taken:
        found |= dict.fromkeys(starts, "excluded")  # Of numbered columns, each row's first date counts.

    doubts: dict[str, tuple[str, ...]] = {}
    if "excluded" not in found.values():
        dated = starts + terminations + headers("sanctioned", "date", "filed")
        doubts = dict.fromkeys(dated, ("excluded", "reinstated", IGNORE))
    elif "reinstated" not in found.values():
        dated = [header for header in terminations + headers("date") if header not in found]
        doubts = dict.fromkeys(dated, ("reinstated", IGNORE))
    if "npi" not in found.values():
        doubts |= dict.fromkeys(headers("ten digits"), ("npi", "number", IGNORE))
    return {header: found.get(header, IGNORE) for header in cells}, doubts


def holds_claims(cells: pd.DataFrame) -> bool:
    return any(re.search(CLAIMS_HEADER, key(header)) for header in cells)


def _guess(header: str, cells: pd.Series) -> str | None:
    """A field, or a kind of column that `meanings` weighs against the others."""
    words = key(header.replace("#", "no"))
    if name := _first_match(ANY_CELLS, words):
        return name
    filled = cells[cells.str.contains("[1-9]", na=False)].head(SAMPLE)
    if _mostly(filled, f"^.{{0,12}}(?:{DATE_TEXT})|{COMPACT_DATE}") and "comment" not in words:
        return _first_match(DATE_CELLS, words) or "date"
    if re.search(r"(?i)date|(\b|_)dte?(\b|_)", header):
        return _first_match(DATE_CELLS, words) or ("date" if len(filled) else IGNORE)
    if re.search(PART_OF_ALIAS, words):
        return "alias"
    if re.search(WHOLE_NAME, words):
        return "name"
    name = _first_match(TEXT_CELLS, words)
    if name in (None, *NAMES) and 2 * len(filled) > cells.head(SAMPLE).count() and _mostly(filled, r"^\d{10}\b"):
        return "ten digits"
    return name


def _mostly(cells: pd.Series, pattern: str) -> bool:
    return 2 * cells.str.contains(pattern).sum() > len(cells)


def _first_match(patterns: Mapping[str, str], words: str) -> str | None:
    return next((name for name, pattern in patterns.items() if re.search(pattern, words)), None)
