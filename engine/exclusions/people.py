"""Whom each entry of a list names: their ids, their name and any others."""

import pandas as pd

from engine.data.reading.values import FORMULA_ERROR
from engine.errors import InputError
from engine.exclusions import cells
from engine.exclusions.cells import Doubts, joined
from engine.exclusions.states import postal_codes

NO_NAME = r"(?i)na|null|none|unknown"


def people_in(file: str, text: pd.DataFrame) -> tuple[pd.DataFrame, Doubts]:
    """`npis`, `numbers`, `name`, `aliases`, `kind` and `state`, from `text`, which has a column for every field."""
    is_error = text.npi.str.fullmatch(FORMULA_ERROR, na=False)
    people = _ids(file, text.assign(npi=text.npi.mask(is_error))).join(_names(text))
    people["state"] = postal_codes(text.state).fillna(text.state.str.upper())
    mistyped = people.npis.isna() & text.npi.str.fullmatch(r"[\d -]{9,}", na=False) & people.numbers.notna()
    nobody = people[["npis", "numbers", "name"]].isna().all(axis="columns")
    return people, [
        (mistyped, "the number is not of ten digits, so it is not taken for an NPI."),
        (is_error, "a spreadsheet's error stands in place of the NPI."),
        (nobody, "no name or number, so nobody can be matched."),
    ]


def _ids(file: str, text: pd.DataFrame) -> pd.DataFrame:
    listed = cells.ids(text.npi)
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
    return pd.DataFrame({"npis": npis, "numbers": numbers}, dtype="str").replace("", None)


def _names(text: pd.DataFrame) -> pd.DataFrame:
    first, business, whole, alias = (
        text[name].mask(text[name].str.fullmatch(NO_NAME, na=False))
        for name in ("first_name", "business", "name", "alias")
    )
    last = text.last_name.mask(first.isna() & text.last_name.str.fullmatch(NO_NAME, na=False))
    person = joined(first, last, " ")
    name = person.where(last.notna()).fillna(whole).fillna(business).fillna(person).fillna(alias)
    aliases = joined(joined(business.mask(business == name), whole.mask(whole == name), "; "), alias, "; ")
    kind = pd.Series("person", text.index, dtype="str").where(first.notna() & last.notna())
    return pd.DataFrame({"name": name, "aliases": aliases, "kind": kind.mask(name == business, "business")})
