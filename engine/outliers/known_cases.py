"""Which providers a table or a user's list marks as known cases."""

import pandas as pd

from engine.core.table import Table, quote

YES, NO = ("yes", "y", "true", "t", "1", "1.0"), ("no", "n", "false", "f", "0", "0.0")


def marked_ids(table: Table, id_column: str, candidates: list[str]) -> dict[str, pd.DataFrame]:
    """For each candidate that is a yes/no column, the providers that have a yes on any row."""
    found = {}
    for name in candidates:
        cell = f"nullif(lower(trim({quote(name)}::varchar)), '')"
        if table.query(f"select 1 from t where {cell} not in {YES + NO} limit 1").empty:
            yes = f"select distinct {quote(id_column)}::varchar as provider_id from t where {cell} in {YES} order by 1"
            if len(ids := table.query(yes).dropna()):
                found[f"Those marked yes in “{name}”"] = ids
    return found


def listed_ids(listed: pd.DataFrame, providers: Table) -> dict[str, pd.DataFrame]:
    """The readings of a user's list: by each of its yes/no columns, then every id in it.

    Its ids are in the column that names most of our providers; there may be none.
    """

    def matches(ids: pd.Series) -> int:
        asked = pd.DataFrame({"id": ids.astype("str")})
        return int(providers.query("select count(*) from t where provider_id in (from asked)", asked=asked).iat[0, 0])

    cells = listed.convert_dtypes().astype("str")
    id_column = max(cells, key=lambda name: matches(cells[name]))
    ids = cells[id_column].dropna()
    if matches(header := pd.Series([id_column])):  # A bare list has an id where a header would be.
        ids = pd.concat([header, ids])
    if not matches(ids):
        return {}
    marked = marked_ids(Table(cells), id_column, [name for name in cells if name != id_column])
    return marked | {"Everyone on the list": ids.drop_duplicates().to_frame("provider_id")}
