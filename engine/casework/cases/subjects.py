"""Whom a case is about, and what they were paid."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

import pandas as pd

from engine.casework.masking import Mask
from engine.core.table import total
from engine.core.words import day, dollars, listing
from engine.data import Dataset, views
from engine.data.identity import is_audited, names_in, role_under
from engine.errors import InputError
from engine.explore.names import is_on_a_line

MOST_NAMED = 3
DATES = ("paid_date", "service_date", "service_month")
IDENTIFIERS = ["beneficiary_id", "claim_id"]


@dataclass(frozen=True)
class Subject:
    """A provider as one column of the claims knows it, or someone who is not in the claims and has only a name."""

    name: str
    id: str = ""
    column: str = ""  # The header of its id. Biller 17 need not be doctor 17.

    @property
    def key(self) -> str:
        return f"{self.column}={self.id}" if self.id else self.name.casefold()

    @property
    def label(self) -> str:
        if not self.id:
            return self.name
        return f"{self.name} ({self.id})" if self.name else f"Provider {self.id}"

    def is_provider_in(self, dataset: Dataset | None) -> bool:
        """Whether its id means this subject on the dataset's pages today."""
        return bool(self.id and dataset and is_audited(dataset, self.column))


def providers_as_subjects(dataset: Dataset, provider_ids: Sequence[str]) -> tuple[Subject, ...]:
    names = names_in(dataset, provider_ids)
    return tuple(Subject(names.get(each, ""), each, dataset.roles["provider_id"]) for each in provider_ids)


def subjects_named(dataset: Dataset, typed: Iterable[str]) -> tuple[Subject, ...]:
    """Each is a provider's id or name, or else the name of someone who is not in the claims."""
    subjects = [_named(dataset, " ".join(text.split())) for text in typed if text.strip()]
    return tuple({subject.key: subject for subject in subjects}.values())


def in_short(subjects: Iterable[Subject]) -> str:
    labels = [subject.label for subject in subjects]
    if len(labels) > MOST_NAMED:
        labels[MOST_NAMED - 1 :] = [f"{len(labels) - MOST_NAMED + 1} others"]
    return listing(labels)


def paid_to(dataset: Dataset, subjects: Iterable[Subject]) -> tuple[str, list[object]]:
    """The SQL condition for these subjects' lines, and its values."""
    ids: dict[str, list[str]] = {}
    for subject in subjects:
        if subject.id and (role := role_under(dataset, subject.column)):
            ids.setdefault(role, []).append(subject.id)
    return " or ".join(f"{role} in (select unnest(?))" for role in ids) or "false", list(ids.values())


def paid_by_year(dataset: Dataset, subjects: Iterable[Subject]) -> pd.DataFrame:
    """`year, paid`. Lines with no date have a blank year."""
    theirs, values = paid_to(dataset, subjects)
    return dataset.lines.query(f"select year, {total('paid')} as paid from t where {theirs} group by year", values)


def mask_for(dataset: Dataset | None, subjects: Iterable[Subject], lines: Iterable[pd.DataFrame]) -> Mask:
    """Over the patients of these subjects, and those on any other `lines` that a document may speak of."""
    known = [pd.DataFrame(columns=IDENTIFIERS), *(each[IDENTIFIERS] for each in lines)]
    if dataset:
        theirs, values = paid_to(dataset, subjects)
        known.append(dataset.lines.query(f"select distinct {', '.join(IDENTIFIERS)} from t where {theirs}", values))
    return Mask(pd.concat(known).dropna(subset="beneficiary_id").drop_duplicates())


@dataclass(frozen=True)
class PaidSince:
    paid: float | None  # None where the claims cannot tell
    sentence: str


def paid_since(dataset: Dataset | None, subjects: Sequence[Subject], opened: date) -> PaidSince:
    """By the date of payment or, for a line that has none, of service. A month's total counts from its first day."""
    if not (dataset and dataset.has("paid") and any(map(dataset.has, DATES))):
        return PaidSince(None, "Without dated payments, what was paid since the case was opened is not known.")
    theirs, values = paid_to(dataset, subjects)
    if not values:
        return PaidSince(None, "No subject is in the claims, so nothing is known of their payments.")
    paid, last = dataset.lines.query(
        f"""
        select coalesce({total(f"if(dated >= ? and ({theirs}), paid, null)")}, 0), max(dated)
        from (select *, coalesce({", ".join(DATES)}) as dated from t)""",
        [opened, *values],
    ).iloc[0]
    reach = f"The claims end on {day(last)}"
    if last.date() < opened:
        return PaidSince(None, f"{reach}, before the case was opened, so later payments are unknown.")
    who = "the subject was" if len(subjects) == 1 else "the subjects were"
    basis = "" if dataset.has("paid_date") else ", going by dates of service"
    return PaidSince(paid, f"Since the case was opened {who} paid {dollars(paid)}{basis}. {reach}.")


def _named(dataset: Dataset, text: str) -> Subject:
    if not dataset.has("provider_id"):
        return Subject(text)
    sql = "select provider_id from t where provider_id = $1 or lower(name) = lower($1) order by provider_id"
    found = list(views.providers(dataset).query(sql, [text]).provider_id)
    if text in found or is_on_a_line(dataset, text):
        found = [text]
    if len(found) > 1:
        raise InputError(f"{len(found)} providers are named {text}. Give the id, such as {listing(found[:3], 'or')}.")
    if not found and len(dataset.lines.query("select 1 from t where beneficiary_id = ? limit 1", [text])):
        raise InputError("That is a patient's id, which must stay out of a case's title. Describe the person instead.")
    return providers_as_subjects(dataset, found)[0] if found else Subject(text)
