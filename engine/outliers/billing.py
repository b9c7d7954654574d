"""The services view with integer keys, so that ten million rows are a few plain arrays."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.core.table import Table, total
from engine.outliers.families import Family, family_of

ALL = "All providers"  # The specialty of those who have none.
# Providers are peers only where all of these agree.
CELL = ["code", "modifier", "place_of_service", "year", "managed_care", "entity_type"]


@dataclass(frozen=True)
class Billing:
    providers: pd.DataFrame  # provider_id, specialty, state, paid; by specialty, then id.
    cells: pd.DataFrame  # CELL, description, drug, and the family's position, kind and unit; what sizes count.
    rows: pd.DataFrame  # provider and cell (positions in the above), services, beneficiaries, days, paid, standardized.
    families: tuple[Family, ...]
    mixes_fees: bool


def read_billing(services: Table, families: tuple[Family, ...]) -> Billing:
    """The view's rows, by provider and then cell."""
    providers = services.query(
        f"""select provider_id, coalesce(any_value(specialty), ?) as specialty, any_value(state) as state,
            coalesce({total("paid")}, 0) as paid, hash(provider_id) as key
        from t group by provider_id order by 2, 1""",
        [ALL],
    )
    cell = ", ".join(CELL)
    cells = services.query(
        f"""select {cell}, min(description) as description, coalesce(bool_or(drug), false) as drug, hash({cell}) as key
        from t group by {cell} order by all"""
    )
    # Looking up hashes takes a fraction of the time of a join on six text columns.
    found = services.arrow(
        f"""select hash(provider_id) as provider, hash({cell}) as cell, services::float as services,
            beneficiaries::float as beneficiaries, beneficiary_days::float as days, paid::float as paid,
            standardized_paid::float as standardized from t"""
    )
    columns = {name: found[name].to_numpy() for name in found.column_names}
    for name, keyed in {"provider": providers, "cell": cells}.items():
        columns[name] = pd.Index(keyed.pop("key")).get_indexer(columns[name]).astype(np.int32)
    order = np.argsort(columns["provider"].astype(np.int64) * len(cells) + columns["cell"])
    rows = pd.DataFrame({name: values[order] for name, values in columns.items()}, copy=False)
    cells["family"] = family_of(cells["code"], families)
    cells["kind"] = np.array([*(family.kind for family in families), ""])[cells["family"]]
    cells["unit"] = np.array([*(family.unit for family in families), "service"])[cells["family"]]
    cells["counted"] = "patients" if (rows["beneficiaries"] > 0).any() else "services"
    cells.loc[cells["drug"], "kind"] = "drug"
    providers = providers.astype({"specialty": "category", "state": "category"})
    return Billing(providers, cells, rows, families, _mixes_fees(rows, cells))


def _mixes_fees(rows: pd.DataFrame, cells: pd.DataFrame) -> bool:
    """Whether one cell holds whole and partial fees. Lines at under half the usual fee show it, and no cheat does."""
    rows = rows[(cells["kind"] == "several fees").to_numpy()[rows["cell"]] & (rows["paid"] > 0)]
    fee = rows["paid"] / rows["services"]
    return bool((fee < fee.groupby(rows["cell"]).transform("median") / 2).mean() > 0.01)
