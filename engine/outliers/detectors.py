"""The textbook detectors that Bauder and Khoshgoftaar cite, and an isolation forest, for comparison."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.cluster import KMeans
from sklearn.covariance import EmpiricalCovariance
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

from engine.core.runner import Runner

FEWEST_DISTINCT = 10
_TRAINING_ROWS = 20_000
_NEIGHBOURS, _CLUSTERS, _SMALLEST_CLUSTER = 20, 5, 0.02


def detect(providers: pd.DataFrame, seed: int, runner: Runner) -> dict[str, np.ndarray]:
    """Each method's score for the rows of the providers view: higher when more unusual within the specialty."""
    specialty = providers["specialty"].fillna("").to_numpy()
    paid = np.log1p(providers["paid"].fillna(0).clip(lower=0).to_numpy(float))
    scores = {name: _by_group(rule, paid, specialty) for name, rule in ON_PAYMENT.items()}
    features = _features(providers, paid, specialty)
    training = np.unique(features, axis=0)  # Repeated points would make a local density infinite.
    if len(training) < FEWEST_DISTINCT:
        return scores
    training = np.random.default_rng(seed).permutation(training)[:_TRAINING_ROWS]
    found = runner.map(partial(_run, training, features, seed), ON_PROFILE, "Running other methods")
    return scores | dict(zip(ON_PROFILE, found, strict=True))


def boxplot_rule(values: np.ndarray) -> np.ndarray:
    """Interquartile ranges above the upper quartile."""
    lower, upper = np.quantile(values, [0.25, 0.75])
    return (values - upper) / (upper - lower) if upper > lower else np.zeros(len(values))


def grubbs_statistic(values: np.ndarray) -> np.ndarray:
    """Standard deviations above the mean."""
    if len(values) < 3 or np.ptp(values) == 0:
        return np.zeros(len(values))
    return stats.zscore(values, ddof=1)


def _mahalanobis(training: np.ndarray, features: np.ndarray, seed: int) -> np.ndarray:
    return EmpiricalCovariance().fit(features).mahalanobis(features)


def _local_outlier_factor(training: np.ndarray, features: np.ndarray, seed: int) -> np.ndarray:
    model = LocalOutlierFactor(min(_NEIGHBOURS, len(training) // 2), novelty=True).fit(training)
    factor = -model.score_samples(features)
    # Scored as new, a training point would be its own nearest neighbour.
    place = pd.MultiIndex.from_arrays(training.T).get_indexer(pd.MultiIndex.from_arrays(features.T))
    return np.where(place >= 0, -model.negative_outlier_factor_[place], factor)


def _k_means_distance(training: np.ndarray, features: np.ndarray, seed: int) -> np.ndarray:
    model = KMeans(_CLUSTERS, n_init=3, random_state=seed).fit(training)
    # A blatant outlier earns a cluster of its own, where its distance would be zero.
    populous = np.bincount(model.labels_, minlength=_CLUSTERS) > _SMALLEST_CLUSTER * len(training)
    return model.transform(features)[:, populous].min(axis=1)


def _isolation_forest(training: np.ndarray, features: np.ndarray, seed: int) -> np.ndarray:
    return -IsolationForest(random_state=seed).fit(training).decision_function(features)


ON_PAYMENT = {"Boxplot rule": boxplot_rule, "Grubbs's test": grubbs_statistic}
ON_PROFILE = {
    "Mahalanobis distance": _mahalanobis,
    "Local outlier factor": _local_outlier_factor,
    "k-means distance": _k_means_distance,
    "Isolation forest": _isolation_forest,
}


def _run(training: np.ndarray, features: np.ndarray, seed: int, method: str) -> np.ndarray:
    return ON_PROFILE[method](training, features, seed)


def _by_group(rule: Callable[[np.ndarray], np.ndarray], values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    score = np.zeros(len(values))
    for rows in pd.Series(values).groupby(groups).indices.values():
        score[rows] = rule(values[rows])
    return score


def _features(providers: pd.DataFrame, paid: np.ndarray, specialty: np.ndarray) -> np.ndarray:
    """Paid, paid per service and services per patient, as z-scores of their logs. What is unknown is average."""
    totals = providers[["paid", "services", "beneficiaries"]].astype(float)
    logs = np.log(totals.where(totals > 0))
    price, volume = logs["paid"] - logs["services"], logs["services"] - logs["beneficiaries"]
    features = pd.DataFrame({"paid": paid, "price": price, "volume": volume})
    peers = features.groupby(specialty)
    spread = peers.transform("std")
    return ((features - peers.transform("mean")) / spread.where(spread > 1e-9)).fillna(0).to_numpy()
