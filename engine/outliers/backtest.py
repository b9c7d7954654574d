"""How well a ranking finds providers whose outcomes are known, with 95% intervals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import betaincinv, expit, logit

from engine.errors import InputError

TOP_PERCENTS = (1, 2, 5)
Z95 = 1.96


@dataclass(frozen=True)
class WithInterval:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Performance:
    auc: WithInterval  # The chance that a known case ranks above another provider
    found: dict[int, float]  # Known cases in the top so many percent. Tied providers share their places.
    lift: dict[int, WithInterval]  # The same, as a multiple of what chance would put there
    curve: pd.DataFrame  # By share of providers reviewed, the share of known cases found


def performance(score: np.ndarray, positive: np.ndarray) -> Performance:
    """A higher score ranks first."""
    providers, cases = len(score), int(positive.sum())
    if cases in (0, providers):
        raise InputError("A backtest needs some providers who are on the list of outcomes, and some who are not.")
    ranks = pd.Series(score).rank
    first, last = (ranks(ascending=False, method=end).to_numpy()[positive] for end in ("min", "max"))

    def found_in(places: int) -> float:
        return float(np.clip((places - first + 1) / (last - first + 1), 0, 1).sum())

    found, lift = {}, {}
    for percent in TOP_PERCENTS:
        places = max(round(providers * percent / 100), 1)
        found[percent] = found_in(places)
        lift[percent] = WithInterval(*(share * providers / places for share in _exact_share(found[percent], cases)))
    steps = np.unique(np.geomspace(1, providers, 120).astype(int))
    curve = pd.DataFrame({"reviewed": steps / providers, "found": [found_in(places) / cases for places in steps]})
    return Performance(_auc(score[positive], score[~positive]), found, lift, curve)


def _auc(cases: np.ndarray, others: np.ndarray) -> WithInterval:
    """DeLong's variance, on the logit scale so that the interval stays between 0 and 1."""
    beaten, beating = _share_below(cases, others), _share_below(others, cases)
    auc = float(beaten.mean())
    if auc in (0, 1) or min(len(cases), len(others)) < 2:  # No spread to measure, so each case counts as one trial.
        return WithInterval(*_exact_share(auc * len(cases), len(cases)))
    error = np.sqrt(beaten.var(ddof=1) / len(cases) + beating.var(ddof=1) / len(others))
    reach = Z95 * error / (auc * (1 - auc))
    return WithInterval(auc, float(expit(logit(auc) - reach)), float(expit(logit(auc) + reach)))


def _share_below(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """For each value, the share of `among` that is lower. A tie counts half."""
    ordered = np.sort(among)
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / (2 * len(among))


def _exact_share(hits: float, total: int) -> tuple[float, float, float]:
    """A share and its Clopper-Pearson interval."""
    low = betaincinv(hits, total - hits + 1, 0.025) if hits else 0
    high = betaincinv(hits + 1, total - hits, 0.975) if hits < total else 1
    return hits / total, float(low), float(high)
