"""From a provider's comparisons to one excess over peers, and its spread among ordinary providers.

No weight depends on the figure that is being judged, so a higher ratio can only raise the excess.
"""

import numpy as np
import pandas as pd

from engine.outliers import tuning
from engine.outliers.peers import counting_variance


def pooled(rows: pd.DataFrame, test: tuning.Test, has_codes: bool = True) -> pd.DataFrame:
    """By provider: excess and spread (on the log scale), stake (all its weight) and size (its largest).

    Without codes, a service is a visit in one specialty and a milligram in the next, so they share no scale.
    """
    by = _ByProvider(rows["provider"].to_numpy())
    log_ratio, spread, weight = np.log(rows["ratio"].to_numpy()), rows["spread"].to_numpy(), rows["weight"].to_numpy()
    size = by.largest(rows["size"].to_numpy())
    limited = np.clip(log_ratio, -tuning.FURTHEST_BELOW * spread, test.furthest_above * spread)
    if test == tuning.HEAVY_USE and has_codes:
        excess, common_spread = _root_mean_square(by, log_ratio, spread, weight)
        courses = by.total(weight * _luck_of_courses(rows)) / by.total(weight)
        pooled_spread = np.sqrt(common_spread**2 + courses**2 + counting_variance(size, test.measure))
    elif test == tuning.HEAVY_USE:  # The spread is that of services alone, so they alone are judged by it.
        excess, pooled_spread = _mean(by, np.log(rows["observed"] / rows["median"]).to_numpy(), spread, weight)
    elif test == tuning.LEVELS:
        # Upcoding is sought where the money is: in the provider's own billing, and in the whole file's.
        weight = weight * np.bincount(rows["cell"], weight)[rows["cell"]]
        excess, pooled_spread = _highest(by, limited, spread, weight)
    else:
        excess, pooled_spread = _mean(by, limited, spread, weight**tuning.DOLLAR_POWER / spread**2)
    found = {"excess": excess, "spread": pooled_spread, "stake": by.total(weight), "size": size}
    return pd.DataFrame(found, rows["provider"].to_numpy()[by.starts])


def magnitude(rows: pd.DataFrame, ratio: pd.Series, token: float) -> pd.Series:
    """How large each provider's excess use is, whether or not it is rare. With r = the ratio, or 1 if that is more:

    magnitude = log √(Σ w r² / Σ w) × (Σ dollars × (1 − 1 / r))^¼

    Both sums of the first factor gain `token` dollars at the peers' level, so a tiny practice counts for less.
    """
    by = _ByProvider(rows["provider"].to_numpy())
    w, r = rows["weight"].to_numpy(float), ratio.clip(lower=1).to_numpy(float)
    level = np.log((by.total(w * r**2) + token) / (by.total(w) + token)) / 2
    dollars = by.total(rows["dollars"].to_numpy() * (1 - 1 / r))
    found = (level * dollars**tuning.DOLLAR_POWER).round(4)  # Rounding error must not put anyone above peers.
    return pd.Series(found, rows["provider"].to_numpy()[by.starts])


class _ByProvider:
    def __init__(self, provider: np.ndarray) -> None:
        self.starts = np.flatnonzero(np.diff(provider, prepend=-1))

    def total(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts, dtype=float)

    def largest(self, values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values, self.starts).astype(float)


def _luck_of_courses(rows: pd.DataFrame) -> np.ndarray:
    """The standard deviation of log(services per patient) that comes from which patients happened to attend.

    If each service is the last with the same chance, courses of mean length m have a squared CV of 1 − 1 / m.
    """
    return np.sqrt((1 - 1 / rows["median"]).clip(lower=0) / rows["size"]).to_numpy()


def _highest(
    by: _ByProvider, log_ratio: np.ndarray, spread: np.ndarray, w: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Upcoding one family is a whole scheme, which a mean would dilute. With the weights w scaled to add to one:

    excess = spread × the largest of (log(ratio) / its spread + DOLLAR_POWER × log w), where spread = Σ w spread
    """
    highest = by.largest(log_ratio / spread + tuning.DOLLAR_POWER * np.log(w))
    mean_spread = by.total(w * spread) / by.total(w)
    with_unit_weights = highest - tuning.DOLLAR_POWER * np.log(by.total(w))
    return mean_spread * with_unit_weights, mean_spread


def _mean(by: _ByProvider, log_ratio: np.ndarray, spread: np.ndarray, w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With the weights w scaled to add to one, and ρ the correlation between a provider's codes:

    excess = Σ w log(ratio)
    spread² = ρ (Σ w spread)² + (1 − ρ) Σ (w spread)²
    """
    together, apart = by.total(w * spread) ** 2, by.total((w * spread) ** 2)
    variance = tuning.CORRELATION * together + (1 - tuning.CORRELATION) * apart
    return by.total(w * log_ratio) / by.total(w), np.sqrt(variance) / by.total(w)


def _root_mean_square(
    by: _ByProvider, log_ratio: np.ndarray, spread: np.ndarray, w: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """excess = log √(Σ w ratio²), with one spread for everyone: twice the use is twice the use, whatever the code.

    Squaring counts a code by about the dollars that were paid for it. Where peers themselves differ wildly, as when
    one drug has two uses, the log ratio is scaled down by as much as their spread is too wide.
    """
    widest = tuning.WIDEST_SPREAD * float(np.average(spread, weights=w))
    ratio = np.exp(log_ratio * np.minimum(1, widest / spread), dtype=float)
    excess = np.log(by.total(w * ratio**2) / by.total(w)) / 2
    _, own_spread = _mean(by, log_ratio, np.minimum(spread, widest), w)
    return excess, np.full(len(excess), np.median(own_spread))
