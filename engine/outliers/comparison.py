"""How far other detectors agree with ours, and how each does against known cases."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betaincinv

from engine.core.table import Table, quote

OURS = "ClaimScope"
YES, NO = ("yes", "y", "true", "t", "1", "1.0"), ("no", "n", "false", "f", "0", "0.0")


@dataclass(frozen=True)
class Rankings:
    methods: tuple[str, ...]
    providers: Table  # provider_id, then "<method>: rank" and "<method>: flagged"


def rankings_of(ids: pd.Series, verdicts: dict[str, tuple[np.ndarray, np.ndarray]]) -> Rankings:
    """Tied providers share the worst of their ranks, so that no method gains from the order of ids."""
    columns = {"provider_id": ids.to_numpy()}
    for method, (score, flagged) in verdicts.items():
        columns[f"{method}: rank"] = pd.Series(score).rank(method="max", ascending=False).to_numpy(np.int32)
        columns[f"{method}: flagged"] = flagged
    return Rankings(tuple(verdicts), Table(pd.DataFrame(columns)))


def with_ours(others: Rankings, ours: Table) -> pd.DataFrame:
    """Every provider, with each method's rank and flag."""
    return others.providers.query(f"{_BOTH} order by 2", ours=ours)


_BOTH = f"""select provider_id, ours.rank as "{OURS}: rank", ours.flagged as "{OURS}: flagged",
    t.* exclude provider_id from t join ours using (provider_id)"""


def compare(others: Rankings, ours: Table, known: pd.DataFrame | None = None) -> pd.DataFrame:
    """One row a method, ours first, against the `known` provider ids or else against our own flags.

    `hits` are those that the method flags, and `in_top` those among its first so many, which ignores its cut-off.
    """
    methods = (OURS, *others.methods)
    counts = ", ".join(f"count(*) filter ({quote(f'{method}: flagged')})" for method in methods)
    flagged = others.providers.query(f"select {counts} from ({_BOTH})", ours=ours).iloc[0].to_numpy()
    if known is None:
        cases = others.providers.query(f"{_BOTH} where ours.flagged", ours=ours)
    else:
        cases = others.providers.query(f"{_BOTH} where provider_id in (from known)", ours=ours, known=known)
    rows = []
    for method, total in zip(methods, flagged, strict=True):
        hits, ranks = int(cases[f"{method}: flagged"].sum()), np.sort(cases[f"{method}: rank"])
        rows.append(
            {"method": method, "flagged": total, "cases": len(cases), "hits": hits}
            | {"in_top": int((ranks <= len(cases)).sum())}
            | {"precision": _share(hits, total), "recall": _share(hits, len(cases))}
            | {"average_precision": np.mean(np.searchsorted(ranks, ranks, "right") / ranks) if len(ranks) else np.nan}
        )
    return pd.DataFrame(rows)


def _share(hits: int, total: int) -> str:
    """A share with its exact (Clopper-Pearson) 95% interval."""
    if not total:
        return ""
    low = betaincinv(hits, total - hits + 1, 0.025) if hits else 0
    high = betaincinv(hits + 1, total - hits, 0.975) if hits < total else 1
    return f"{hits / total:.1%} ({low:.1%} to {high:.1%})"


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
