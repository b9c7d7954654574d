"""Innocent reasons to differ from peers, for MARS to weigh. A provider's own overbilling barely moves any."""

import numpy as np
import pandas as pd

from engine.outliers.billing import Billing
from engine.outliers.quantiles import Ranked, shrunk
from engine.outliers.tuning import AREA_TRUST, FEW_NEIGHBOURS, FEWEST_FOR_MARS, SIZE_RANGE, TOTAL, Measure

SIZE, LOCAL_PRICES, YEAR = "Size of the practice (log)", "Prices of other providers nearby (log)", "Year"


def patients_risks(billing: Billing, practice: np.ndarray) -> pd.DataFrame:
    """Each sign of sick patients, less its median among the provider's peers. What is unknown is typical."""
    risks = pd.DataFrame(index=billing.providers.index)
    for label, known in billing.background.risks.items():
        known = known.set_axis(billing.positions(known["provider_id"])).reindex(risks.index)
        above_peers = known["value"] - known["value"].groupby(practice).transform("median")
        risks[f"{label}, against peers"] = (above_peers * known["reliability"]).fillna(0)
    return risks


def predictors(pooled: pd.DataFrame, measure: Measure, billing: Billing, circumstances: pd.DataFrame) -> pd.DataFrame:
    """One row for each provider in `pooled`. `circumstances` are patients' risks and local prices, where known."""
    if len(pooled) < FEWEST_FOR_MARS:
        return pd.DataFrame(index=pooled.index)
    found, providers = circumstances.loc[pooled.index], billing.providers.loc[pooled.index]
    if measure != TOTAL:
        found[SIZE] = np.log(pooled["size"].clip(*pooled["size"].quantile(SIZE_RANGE)))
    if billing.one_year_each:
        found[YEAR] = providers["year"].astype(float).fillna(providers["year"].median())
    return found.loc[:, found.min() < found.max()]


def local_prices(excess: pd.Series, everyone: pd.DataFrame) -> pd.Series:
    """The median excess price in a three-digit ZIP area, shrunk toward the two-digit area's and the state's.

    A provider is left out only where it has few neighbours. Elsewhere all share one median: that of the others is a
    hair lower for whoever is above it, and MARS would read each provider's own price from the difference.
    """
    providers = everyone.loc[excess.index]
    zips = providers["zip"].astype("str")
    ratio, level = np.exp(excess.to_numpy(np.float32)), np.zeros(len(excess))
    for places in (providers["state"], zips.str[:2], zips.str[:3]):
        area = pd.factorize(places)[0] + 1  # Area 0 is the unknown one, which has no neighbours.
        neighbours = np.where(area > 0, np.bincount(area)[area] - 1, 0)
        ranked = Ranked(ratio, area)
        median = np.where(neighbours < FEW_NEIGHBOURS, ranked.median_of_others(), ranked.median())
        level = shrunk(np.log(median), neighbours, level, AREA_TRUST)
    return pd.Series(level, excess.index).reindex(everyone.index, fill_value=0)
