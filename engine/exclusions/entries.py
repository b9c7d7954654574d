"""A list's sheets as entries in one shape, with what the list cannot tell."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from engine.core.words import count, listing, plural
from engine.data.reading.header import key
from engine.data.reading.values import FORMULA_ERROR
from engine.errors import InputError
from engine.exclusions import cells
from engine.exclusions.fields import (
    DATE_ORDERS,
    DATE_TEXT,
    FIELDS,
    IGNORE,
    NAMES,
    SEVERAL,
    Answers,
    Question,
    holds_claims,
    meanings,
)
from engine.exclusions.sheets import ListFile, ListSheet
from engine.exclusions.states import STATES, postal_codes

# Every column is text, and dates are YYYY-MM-DD.
COLUMNS = (
    "entry",  # Stays the same in next month's list, so rulings do too.
    "row",  # Where it stands in the file
    *("npis", "numbers"),  # With spaces between
    *("name", "middle_name", "aliases"),  # Aliases have semicolons between.
    "kind",  # "person" or "business", where the list has columns for each
    *("birth_date", "address", "city", "state", "zip", "specialty", "license", "status", "reason"),
    *("excluded", "reinstated", "waived", "waiver_state"),
    "sure_until",  # From this day the list cannot tell whether the exclusion still stood.
    "undated_end",  # Set where it says "reinstated", but not when
)
AS_WRITTEN = ("middle_name", "address", "city", "zip", "specialty", "license", "status", "reason")
DATED = ("excluded", "reinstated", "reapply", "waived", "birth_date")
# The federal lists, by the header of their date of exclusion
FEDERAL = {"excldate": "OIG", "revocationefctvdt": "CMS"}
ENDING = r"(?<!not )(?<!for )(?<!be )(?<!license )\b(?:reinstated|rescinded|lifted|vacated|overturned)"
ENDED = rf"(?i){ENDING}|(?<!not )(?<!for )(?<!license )\b(?:reinstatements?\s*$|removed|expired)|^inactive$"
ENDED_ON = rf"(?i){ENDING}\W+(?:on |effective |eff\.? |as of )?({DATE_TEXT})"  # As a comment may say it
LESSER_SANCTION = r"(?i)probation|censure|reprimand|warning|\bfined?\b|monetary|corrective action|prepay"
BARRING = r"(?i)exclu|preclu|suspen|terminat|revo[ck]|\b(?:de)?bar|surrender"
NPI_IN_NAME = r"(?i)[\s,;(-]*(?:npi\W*)?\b(\d{10})\b\)?"
NO_NAME = r"(?i)na|null|none|unknown"
ROWS_NAMED = 3


@dataclass(frozen=True, eq=False)
class ListReading:
    name: str
    entries: pd.DataFrame
    issuer: str | None  # "OIG", "CMS" or a state's postal code
    layout: str  # The same for lists with the same headers
    columns: dict[str, str]  # Header -> field, for the columns that were read
    notes: tuple[str, ...]


def read_entries(file: ListFile, answers: Answers) -> ListReading:
    """Every row of every sheet that names someone. Raises a Question where the file can be read in two ways."""
    _check_answers(file, answers)
    notes = list(file.notes)
    parts = []
    columns: dict[str, str] = {}
    for sheet in file.sheets:
        fields = _fields(file, sheet, answers)
        if not _names_anyone(fields):
            notes.append(f'The sheet "{sheet.title}" has no column of names or NPIs, and was not read.')
            continue
        parts.append(_text(sheet, fields))
        columns |= {header: name for header, name in fields.items() if name != IGNORE}
    if not parts:
        headers = listing(f'"{header}"' for header in file.sheets[0].cells.columns[:20])
        raise InputError(
            f"{file.name} has no column that looks like a name or an NPI. Its columns are {headers}.",
            f'Say which with --list-column "{file.name}:name=COLUMN" or "{file.name}:npi=COLUMN".',
        )
    text = pd.concat(parts, ignore_index=True)
    lesser = text.status.str.contains(LESSER_SANCTION, na=False) & ~text.status.str.contains(BARRING, na=False)
    notes += _note(text.row[lesser], "left out, since a sanction such as probation does not bar billing.")
    text = text[~lesser].reset_index(drop=True)
    day_first = (answers.dates or _date_order(file.name, text)) == "day-first"
    people, doubts_of_ids = _people(file.name, text)
    periods, doubts_of_dates = _periods(text, day_first, "reinstated" in columns.values())
    born = cells.dates(text.birth_date, day_first, birth=True)["first"]
    entries = pd.concat([text[["row", *AS_WRITTEN]], people, periods], axis="columns").assign(
        birth_date=born.fillna(text.birth_date.where(text.birth_date.str.contains("[1-9]", na=False)))
    )
    for rows, what in doubts_of_ids + doubts_of_dates:
        notes += _note(text.row[rows], what)
    federal = next((FEDERAL[key(header)] for header in columns if key(header) in FEDERAL), None)
    layout = _digest(sorted(map(key, columns)))
    return ListReading(file.name, identified(entries), answers.issuer or federal, layout, columns, tuple(notes))


def settled_columns(file: ListFile) -> dict[str, str]:
    """Header -> field, for the columns that raise no question."""
    readings = [meanings(sheet.cells, Answers()) for sheet in file.sheets]
    return {header: name for fields, doubts in readings for header, name in fields.items() if header not in doubts}


def identified(entries: pd.DataFrame) -> pd.DataFrame:
    """With `entry`, and all of COLUMNS. Stored rulings name these ids, so the recipe cannot change."""
    entries = entries.reindex(columns=COLUMNS).astype("str")
    identities = entries[["npis", "name", "middle_name", "city", "state", "excluded"]].fillna("")
    return entries.assign(entry=[_digest(identity) for identity in identities.to_numpy().tolist()])


def _digest(parts: list[str]) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def _check_answers(file: ListFile, answers: Answers) -> None:
    headers = {key(header) for sheet in file.sheets for header in sheet.cells}
    for header, name in answers.columns.items():
        if name not in FIELDS:
            raise InputError(f'A list has no field "{name}". Its fields are {listing(FIELDS)}.')
        if key(header) not in headers:
            raise InputError(f'{file.name} has no column "{header}".')
    if answers.dates not in (None, *DATE_ORDERS):
        raise InputError(f"The order of dates is {listing(DATE_ORDERS, 'or')}, not {answers.dates}.")
    if answers.issuer not in (None, *STATES, *FEDERAL.values()):
        raise InputError(f"A list's issuer is OIG, CMS or a state's postal code, not {answers.issuer}.")


def _names_anyone(fields: Mapping[str, str]) -> bool:
    return bool({"npi", "number", *NAMES} & set(fields.values()))


def _fields(file: ListFile, sheet: ListSheet, answers: Answers) -> dict[str, str]:
    fields, doubts = meanings(sheet.cells, answers)
    if holds_claims(sheet.cells) and "excluded" not in fields.values():
        raise InputError(f"{file.name} looks like a file of claims, and not like an exclusion list.")
    for header, choices in doubts.items():
        if _names_anyone(fields) or "npi" in choices:
            example = "".join(f', such as "{cell[:30]}"' for cell in sheet.cells[header].dropna().head(1))
            question = f'What does the column "{header}" of {file.name} hold{example}?'
            raise Question(question, file.name, header, {choice: FIELDS[choice] for choice in choices})
    return fields


def _text(sheet: ListSheet, fields: Mapping[str, str]) -> pd.DataFrame:
    """One sheet's cells, with a column for every field."""
    text = pd.DataFrame(index=sheet.cells.index, columns=list(FIELDS), dtype="str")
    for header, name in fields.items():
        text[name] = (
            _joined(text[name], sheet.cells[header], "; ")
            if name in SEVERAL
            else text[name].fillna(sheet.cells[header])
        )
    if "npi" not in fields.values():
        # Some lists mix NPIs with the state's own numbers.
        text["npi"], text["number"] = text.number, text.npi
    # Some keep an NPI beside the name, or a reinstatement in a comment.
    text["npi"] = _joined(text.npi, text.name.str.extract(NPI_IN_NAME)[0], "; ")
    text["name"] = text.name.str.replace(NPI_IN_NAME, "", regex=True)
    text["reinstated"] = text.reinstated.fillna(_joined(text.status, text.reason, "; ").str.extract(ENDED_ON)[0])
    if pd.Series([sheet.title]).str.contains(ENDED).all():
        text["status"] = _joined(text.status, pd.Series("Reinstated", text.index, dtype="str"), "; ")
    return text.assign(row=f"{sheet.title} row ".lstrip() + text.index.astype("str"))


def _joined(left: pd.Series, right: pd.Series, between: str) -> pd.Series:
    return (left + between + right).fillna(left).fillna(right)


def _date_order(file: str, text: pd.DataFrame) -> str:
    order, example = cells.order_of(pd.concat([text[name] for name in (*DATED, IGNORE)]))
    if order is None:
        raise Question(f'Does the month or the day come first in "{example}", in {file}?', file, None, DATE_ORDERS)
    return order


def _people(file: str, text: pd.DataFrame) -> tuple[pd.DataFrame, list[tuple[pd.Series, str]]]:
    """Who each entry is, and the rows in doubt."""
    is_error = text.npi.str.fullmatch(FORMULA_ERROR, na=False)
    listed = cells.ids(text.npi.mask(is_error))
    others = cells.ids(text.number.mask(text.number.str.contains(r"\d[eE]\+", na=False)))
    if (rounded := listed.isna()).any():
        raise InputError(
            f"{file}, {text.row[rounded].iloc[0]}: the NPI has lost digits to scientific notation, as Excel does to "
            "long ids. Download the list again, and load it without saving it from Excel."
        )
    npis = [" ".join(dict.fromkeys(filter(cells.is_npi, tokens))) for tokens in listed]
    numbers = [
        " ".join([token for token in tokens if not cells.is_npi(token)] + (more or []))
        for tokens, more in zip(listed, others, strict=True)
    ]
    first, business, whole, alias = (
        text[name].mask(text[name].str.fullmatch(NO_NAME, na=False))
        for name in ("first_name", "business", "name", "alias")
    )
    last = text.last_name.mask(first.isna() & text.last_name.str.fullmatch(NO_NAME, na=False))
    person = _joined(first, last, " ")
    name = person.where(last.notna()).fillna(whole).fillna(business).fillna(person).fillna(alias)
    aliases = _joined(_joined(business.mask(business == name), whole.mask(whole == name), "; "), alias, "; ")
    kind = pd.Series("person", text.index, dtype="str").where(first.notna() & last.notna())
    people = pd.DataFrame(
        {
            "npis": pd.Series(npis, dtype="str").replace("", None),
            "numbers": pd.Series(numbers, dtype="str").replace("", None),
            "name": name,
            "aliases": aliases,
            "kind": kind.mask(name == business, "business"),
            "state": postal_codes(text.state).fillna(text.state.str.upper()),
        }
    )
    mistyped = people.npis.isna() & text.npi.str.fullmatch(r"[\d -]{9,}", na=False) & people.numbers.notna()
    nobody = people[["npis", "numbers", "name"]].isna().all(axis="columns")
    return people, [
        (mistyped, "the number is not of ten digits, so it is not taken for an NPI."),
        (is_error, "a spreadsheet's error stands in place of the NPI."),
        (nobody, "no name or number, so nobody can be matched."),
    ]


def _periods(
    text: pd.DataFrame, day_first: bool, lists_reinstatements: bool
) -> tuple[pd.DataFrame, list[tuple[pd.Series, str]]]:
    """When each entry was in force, and the rows in doubt. Doubt always counts fewer dollars, never more."""
    start, end, reapply, waiver = (
        cells.dates(text[name], day_first) for name in ("excluded", "reinstated", "reapply", "waived")
    )
    excluded = start["first"].where(start.is_range, start["last"])
    reinstated = end["first"].fillna(start["last"].where(start.is_range))
    backwards = reinstated < excluded
    says_ended = text.status.str.contains(ENDED, na=False) | end.unreadable
    undated_end = reinstated.isna() & says_ended

    # Leave to apply again is no reinstatement. But a list that records none cannot tell what happened after it.
    sure_until = reapply["last"].mask(reapply["last"] <= excluded).fillna(cells.years_after(excluded, text.reapply))
    sure_until = sure_until.mask(pd.Series(lists_reinstatements, text.index))
    lapses = sure_until.notna()
    waiver_state = postal_codes(text.waiver_state)
    undated_waiver = waiver.unreadable | (waiver["first"].isna() & waiver_state.notna())
    periods = pd.DataFrame(
        {
            "excluded": excluded,
            "reinstated": reinstated.mask(backwards),
            "sure_until": sure_until.mask(undated_end | backwards, excluded),
            "undated_end": text.row.where(undated_end),
            "waived": waiver["first"].mask(undated_waiver, excluded),
            "waiver_state": waiver_state,
        }
    )
    several = ~start.is_range & (start["first"] < start["last"])
    no_dollars = "so a match counts no dollars."
    return periods, [
        (excluded.isna() & ~start.unreadable, f"no date of exclusion, {no_dollars}"),
        (start.unreadable, f"a date of exclusion that cannot be read, {no_dollars}"),
        (several, "several dates of exclusion, of which the last is taken."),
        (undated_end, "ended, with no readable date for it. This counts no dollars, and ends any earlier entry."),
        (backwards, f"an end before the start, {no_dollars}"),
        (lapses, "a day when the bar runs out, and no word on what followed. Later payments are not counted."),
    ]


def _note(rows: pd.Series, what: str) -> list[str]:
    """What to say of some rows, if there are any."""
    if rows.empty:
        return []
    more = [f"{count(len(rows) - ROWS_NAMED)} more"] if len(rows) > ROWS_NAMED else []
    return [f"{plural(len(rows), 'entry', 'entries')} ({listing([*rows.head(ROWS_NAMED), *more])}): {what}"]
