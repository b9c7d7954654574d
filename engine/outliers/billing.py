"""The services view with integer keys, so that ten million code totals are a few plain arrays."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.core.table import Table, total
from engine.outliers.background import Background
from engine.outliers.families import Family, family_of

ALL = "All providers"  # The specialty of those who have none.
# Providers are peers only where all of these agree.
CELL = ["code", "modifier", "place_of_service", "year", "managed_care", "claim_type", "entity_type"]
FIGURES = {
    "services": "services",
    "patients": "beneficiaries",
    "days": "beneficiary_days",
    "paid": "paid",
    "standardized": "standardized_paid",
}
# CMS has written one specialty with and without these words.
_INCIDENTAL = re.compile(r"in private practice|\band\b|[^a-z0-9]")


@dataclass(frozen=True)
class Billing:
    providers: pd.DataFrame  # provider_id, specialty, state, zip, paid, year (its first); by id.
    cells: pd.DataFrame  # CELL, description, and its family's position, kind and unit.
    rows: pd.DataFrame  # provider and cell (positions in the above), services, patients, days, paid, standardized.
    families: tuple[Family, ...]
    background: Background
    one_year_each: bool  # The file spans years, but no provider does. Its years are then pooled.

    @property
    def has_codes(self) -> bool:
        return bool(self.cells["code"].notna().any())

    def positions(self, ids: pd.Series) -> np.ndarray:
        return pd.Index(self.providers["provider_id"]).get_indexer(ids)


def read_billing(services: Table, families: tuple[Family, ...], background: Background) -> Billing:
    """The view's rows, by provider and then cell."""
    providers = services.query(
        f"""select provider_id, coalesce(any_value(specialty), ?) as specialty, any_value(state) as state,
            coalesce({total("paid")}, 0) as paid, min(year) as year, max(year) as last_year,
            hash(provider_id) as key
        from t group by provider_id order by 1""",
        [ALL],
    )
    cell = ", ".join(CELL)
    cells = services.query(
        f"""select {cell}, min(description) as description, coalesce(bool_or(drug), false) as drug, hash({cell}) as key
        from t group by {cell} order by all"""
    )
    rows = _rows(services, pd.Index(providers.pop("key")), pd.Index(cells.pop("key")))

    cells["family"] = family_of(cells["code"], families)
    cells["kind"] = np.array([*(family.kind for family in families), ""])[cells["family"]]
    cells["unit"] = np.array([*(family.unit for family in families), "service"])[cells["family"]]
    cells.loc[cells.pop("drug"), "kind"] = "drug"

    providers["specialty"] = _under_one_name(providers["specialty"], background.renamed)
    providers["zip"] = None
    if background.zips is not None:
        providers["zip"] = background.zips.query("select zip from t order by provider_id")["zip"]
    spans_years = providers["year"] < providers.pop("last_year")
    one_year_each = providers["year"].nunique() > 1 and not spans_years.any()
    return Billing(providers, cells, rows, families, background, one_year_each)


def _rows(services: Table, providers: pd.Index, cells: pd.Index) -> pd.DataFrame:
    """The indexes hold hashes. Looking those up takes a fraction of the time of a join on seven text columns."""
    figures = ", ".join(f"{column}::float as {name}" for name, column in FIGURES.items())
    keys = {"provider": providers, "cell": cells}
    columns = {name: np.empty(len(services), np.int32 if name in keys else np.float32) for name in [*keys, *FIGURES]}
    start = 0
    for batch in services.batches(f"select hash(provider_id) provider, hash({', '.join(CELL)}) cell, {figures} from t"):
        for name, column in columns.items():
            values = batch[name].to_numpy(zero_copy_only=False)
            column[start : start + len(batch)] = keys[name].get_indexer(values) if name in keys else values
        start += len(batch)
    order = np.argsort(columns["provider"].astype(np.int64) * len(cells) + columns["cell"], kind="stable")
    return pd.DataFrame({name: columns.pop(name)[order] for name in list(columns)}, copy=False)


def _under_one_name(specialty: pd.Series, renamed: dict[str, str]) -> pd.Series:
    """Renamed specialties and other spellings of one, such as "Cardiovascular Disease (Cardiology)", become one."""
    for old, new in renamed.items():
        specialty = specialty.replace(old, new)
    names = sorted(specialty.unique(), key=lambda name: (len(name), name))
    first_spelled: dict[str, str] = {}
    one_name = {}
    for name in names:
        spellings = [_INCIDENTAL.sub("", part) for part in (name.lower(), *re.split(r"[()]", name.lower()))]
        known = [first_spelled[spelling] for spelling in spellings if spelling and spelling in first_spelled]
        one_name[name] = first_spelled[spellings[0]] = known[0] if known else name
    return specialty.map(one_name).astype("category")
