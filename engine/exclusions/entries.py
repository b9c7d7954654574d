"""A list's sheets as entries in one shape, with what the list cannot tell."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from engine.core.words import listing, plural, short_listing
from engine.data.reading.header import key
from engine.errors import InputError
from engine.exclusions import cells
from engine.exclusions.cells import joined
from engine.exclusions.fields import (
    DATE_ORDERS,
    FIELDS,
    IGNORE,
    NAMES,
    SEVERAL,
    Answers,
    Question,
    holds_claims,
    meanings,
)
from engine.exclusions.people import people_in
from engine.exclusions.sheets import ListFile, ListSheet
from engine.exclusions.states import STATES
from engine.exclusions.terms import ENDED, ENDED_ON, terms_in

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
LESSER_SANCTION = r"(?i)probation|censure|reprimand|warning|\bfined?\b|monetary|corrective action|prepay"
BARRING = r"(?i)exclu|preclu|suspen|terminat|revo[ck]|\b(?:de)?bar|surrender"
NPI_IN_NAME = r"(?i)[\s,;(-]*(?:npi\W*)?\b(\d{10})\b\)?"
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
    people, doubts_of_ids = people_in(file.name, text)
    terms, doubts_of_dates = terms_in(text, day_first, "reinstated" in columns.values())
    born = cells.dates(text.birth_date, day_first, birth=True)["first"]
    born_as_written = text.birth_date.where(text.birth_date.str.contains("[1-9]", na=False))
    entries = pd.concat([text[["row", *AS_WRITTEN]], people, terms], axis="columns")
    entries["birth_date"] = born.fillna(born_as_written)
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
        column = sheet.cells[header]
        text[name] = joined(text[name], column, "; ") if name in SEVERAL else text[name].fillna(column)
    if "npi" not in fields.values():
        # Some lists mix NPIs with the state's own numbers.
        text["npi"], text["number"] = text.number, text.npi
    # Some keep an NPI beside the name, or a reinstatement in a comment.
    text["npi"] = joined(text.npi, text.name.str.extract(NPI_IN_NAME)[0], "; ")
    text["name"] = text.name.str.replace(NPI_IN_NAME, "", regex=True)
    text["reinstated"] = text.reinstated.fillna(joined(text.status, text.reason, "; ").str.extract(ENDED_ON)[0])
    if pd.Series([sheet.title]).str.contains(ENDED).all():
        text["status"] = joined(text.status, pd.Series("Reinstated", text.index, dtype="str"), "; ")
    return text.assign(row=f"{sheet.title} row ".lstrip() + text.index.astype("str"))


def _date_order(file: str, text: pd.DataFrame) -> str:
    order, example = cells.order_of(pd.concat([text[name] for name in (*DATED, IGNORE)]))
    if order is None:
        raise Question(f'Does the month or the day come first in "{example}", in {file}?', file, None, DATE_ORDERS)
    return order


def _note(rows: pd.Series, what: str) -> list[str]:
    """What to say of some rows, if there are any."""
    if rows.empty:
        return []
    return [f"{plural(len(rows), 'entry', 'entries')} ({short_listing(rows, ROWS_NAMED)}): {what}"]
