"""Whether a provider whom a record names is plainly the one who has that id in a dataset."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import pandas as pd

from engine.data import views
from engine.data.dataset import Dataset
from engine.data.roles import PARTIES

NPI_PREFIX = "80840"  # The check digit is worked out as if on a health card: 80 for health, 840 for the US.


@dataclass(frozen=True)
class Origin:
    """What was on the screen when a record about providers was made."""

    dataset: str = ""  # Its name then
    version: str = ""
    column: str = ""  # The header of the providers' ids
    names: dict[str, str] = field(default_factory=dict)  # By id, for those that had one

    @classmethod
    def of(cls, dataset: Dataset, names: Mapping[str, str]) -> "Origin":
        known = {provider_id: name for provider_id, name in names.items() if name}
        return cls(dataset.name, dataset.version, dataset.roles["provider_id"], known)

    def is_home(self, dataset: Dataset, filed_under: str | None) -> bool:
        """Whether its ids mean in `dataset` what they meant then. Biller 17 need not be doctor 17."""
        if filed_under is None:  # Format 1 filed its records under no dataset, and some of them name none.
            return self.dataset in ("", dataset.name)
        return filed_under == dataset.id and is_audited(dataset, self.column)


def is_audited(dataset: Dataset, column: str) -> bool:
    """Whether ids from under this header are the dataset's providers. They are, unless it has it for something else."""
    audited = {file.roles.named().get("provider_id") for file in dataset.files}
    headers = {header for file in dataset.files for header in (*file.source.headers, *file.roles.named().values())}
    return column not in headers - audited


def role_under(dataset: Dataset, column: str) -> str | None:
    """The column of `lines` that holds this header's ids today, whoever is audited. None where none does."""
    if is_audited(dataset, column):
        return "provider_id"
    return next((role for role in PARTIES if dataset.roles.get(role) == column), None)


def is_npi(provider_id: str) -> bool:
    """Ten digits, the first 1 or 2 and the last a Luhn check digit. One in ten of any ids passes the check alone."""
    if not re.fullmatch(r"[12][0-9]{9}", provider_id):
        return False
    digits = [int(digit) for digit in reversed(NPI_PREFIX + provider_id)]
    doubled = [sum(divmod(2 * digit, 10)) for digit in digits[1::2]]
    return (sum(digits[::2]) + sum(doubled)) % 10 == 0


def same_provider(provider_id: str, name: str | None, other_name: str | None) -> bool:
    """Whether one id in two datasets is one provider: it is an NPI, or both give it the same name."""
    words = _words(name)
    return is_npi(provider_id) or (bool(words) and words == _words(other_name))


def names_in(dataset: Dataset, provider_ids: Collection[str]) -> dict[str, str]:
    """Those of the ids that the dataset has, each with its name or else with ""."""
    if not (provider_ids and dataset.has("provider_id")):
        return {}
    found = views.providers(dataset).remembered(
        "select provider_id, coalesce(name, '') as name from t semi join wanted using (provider_id)",
        wanted=pd.DataFrame({"provider_id": list(provider_ids)}, dtype="str"),
    )
    return dict(zip(found.provider_id, found["name"], strict=True))


def _words(name: str | None) -> list[str]:
    """Case, punctuation and order aside, so that "DOE, JO" is "Jo Doe"."""
    return sorted(re.findall(r"\w+", re.sub(r"[.'’]", "", name or "").casefold()))
