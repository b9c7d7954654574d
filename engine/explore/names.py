"""What ids stand for: providers' names, and the files' own descriptions of codes."""

import pandas as pd

from engine.core.table import Table, total
from engine.data import Dataset, views
from engine.data.roles import PARTIES
from engine.data.view_cache import cached_view

ORDERERS_FILES = ("CMS equipment referrers", "CMS Part D prescribers")
ONLY_ORDERED = "This file lists those who order or prescribe. The payments went to suppliers or pharmacies."


def lists_orderers(dataset: Dataset) -> bool:
    """Whether its providers only ordered or prescribed, so that the payments went to others."""
    return all(file.roles.layout in ORDERERS_FILES for file in dataset.files)


def is_on_a_line(dataset: Dataset, provider_id: str) -> bool:
    """In any role, such as the orderer's."""
    return not dataset.lines.query(f"select 1 from t where ? in ({', '.join(PARTIES)}) limit 1", [provider_id]).empty


def paid_or_ordered(dataset: Dataset) -> str:
    """The word for its providers' dollars."""
    return "ordered" if lists_orderers(dataset) else "paid"


def codes(dataset: Dataset) -> Table:
    """One row a code, with its `description` and `paid`."""
    sql = f"""select code, max(description) as description, {total("paid")} as paid
        from lines where code is not null group by code order by code"""
    return cached_view(dataset, "described_codes", lambda db: sql)


def names_of(dataset: Dataset, column: str, values: pd.Series) -> pd.Series:
    """For values of a column, each one's name or description. It is blank where there is none."""
    if column == "code" and dataset.has("description"):
        known, key, name = codes(dataset), "code", "description"
    elif column in PARTIES and dataset.has("provider_id"):
        known, key, name = views.providers(dataset), "provider_id", "name"
    else:
        return pd.Series(index=values.index, dtype="str")
    wanted = pd.DataFrame({key: values.astype("str")})
    found = known.remembered(f"select {key}, {name} from t semi join wanted using ({key})", wanted=wanted)
    return values.map(found.set_index(key)[name]).astype("str")


def with_providers(dataset: Dataset, lines: pd.DataFrame) -> pd.DataFrame:
    """`lines`, with the name or else the id of each one's `provider`."""
    return lines.assign(provider=names_of(dataset, "provider_id", lines.provider_id).fillna(lines.provider_id))
