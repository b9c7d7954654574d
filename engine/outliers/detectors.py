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

Verdict = tuple[np.ndarray, np.ndarray]  # a score, higher when more unusual; and whether the method's own rule flags it

FEWEST_DISTINCT = 10
_TRAINING_ROWS = 20_000
_GRUBBS_LEVEL, _MAHALANOBIS_LEVEL, _LOF_LIMIT = 0.05, 0.025, 1.5
_NEIGHBOURS, _CLUSTERS, _SMALLEST_CLUSTER = 20, 5, 0.02


def detect(providers: pd.DataFrame, seed: int, runner: Runner) -> dict[str, Verdict]:
    """Each method's verdict on the rows of the providers view, every provider measured against its specialty."""
    specialty = providers["specialty"].fillna("").to_numpy()
    paid = np.log1p(providers["paid"].fillna(0).clip(lower=0).to_numpy(float))
    verdicts = {name: _by_group(rule, paid, specialty) for name, rule in ON_PAYMENT.items()}
    features = _features(providers, paid, specialty)
    training = np.unique(features, axis=0)  # Repeated points would make a local density infinite.
    if len(training) < FEWEST_DISTINCT:
        return verdicts
    training = np.random.default_rng(seed).permutation(training)[:_TRAINING_ROWS]
    found = runner.map(partial(_run, training, features, seed), ON_PROFILE, "Running other methods")
    return verdicts | dict(zip(ON_PROFILE, found, strict=True))


def boxplot_rule(values: np.ndarray) -> Verdict:
    """Above the upper quartile by more than 1.5 interquartile ranges."""
    lower, upper = np.quantile(values, [0.25, 0.75])
    score = (values - upper) / (upper - lower) if upper > lower else np.zeros(len(values))
    return score, score > 1.5


def grubbs_test(values: np.ndarray) -> Verdict:
    """The one-sided test of the largest value, repeated without it until it passes."""
    if len(values) < 3 or np.ptp(values) == 0:
        return np.zeros(len(values)), np.zeros(len(values), bool)
    score = stats.zscore(values, ddof=1)
    rest, limit = np.sort(score), np.inf
    while (n := len(rest)) > 2 and rest[0] < rest[-1]:
        t = stats.t.isf(_GRUBBS_LEVEL / n, n - 2)
        if (rest[-1] - rest.mean()) / rest.std(ddof=1) <= (n - 1) * t / np.sqrt(n * (n - 2 + t * t)):
            break
        rest, limit = rest[:-1], rest[-1]
    return score, score >= limit


def _mahalanobis(training: np.ndarray, features: np.ndarray, seed: int) -> Verdict:
    squared = EmpiricalCovariance().fit(features).mahalanobis(features)
    return squared, squared > stats.chi2.isf(_MAHALANOBIS_LEVEL, np.linalg.matrix_rank(training - training[0]))


def _local_outlier_factor(training: np.ndarray, features: np.ndarray, seed: int) -> Verdict:
    model = LocalOutlierFactor(min(_NEIGHBOURS, len(training) // 2), novelty=True).fit(training)
    factor = -model.score_samples(features)
    # Scored as new, a training point would be its own nearest neighbour.
    place = pd.MultiIndex.from_arrays(training.T).get_indexer(pd.MultiIndex.from_arrays(features.T))
    factor = np.where(place >= 0, -model.negative_outlier_factor_[place], factor)
    return factor, factor > _LOF_LIMIT


def _k_means_distance(training: np.ndarray, features: np.ndarray, seed: int) -> Verdict:
    model = KMeans(_CLUSTERS, n_init=3, random_state=seed).fit(training)
    # A blatant outlier earns a cluster of its own, where its distance would be zero.
    populous = np.bincount(model.labels_, minlength=_CLUSTERS) > _SMALLEST_CLUSTER * len(training)
    distance = model.transform(features)[:, populous].min(axis=1)
    return distance, boxplot_rule(distance)[1]


def _isolation_forest(training: np.ndarray, features: np.ndarray, seed: int) -> Verdict:
    score = -IsolationForest(random_state=seed).fit(training).decision_function(features)
    return score, score > 0


ON_PAYMENT = {"Boxplot rule": boxplot_rule, "Grubbs's test": grubbs_test}
ON_PROFILE = {
    "Mahalanobis distance": _mahalanobis,
    "Local outlier factor": _local_outlier_factor,
    "k-means distance": _k_means_distance,
    "Isolation forest": _isolation_forest,
}


def _run(training: np.ndarray, features: np.ndarray, seed: int, method: str) -> Verdict:
    return ON_PROFILE[method](training, features, seed)


def _by_group(rule: Callable[[np.ndarray], Verdict], values: np.ndarray, groups: np.ndarray) -> Verdict:
    score, flagged = np.zeros(len(values)), np.zeros(len(values), bool)
    for rows in pd.Series(values).groupby(groups).indices.values():
        score[rows], flagged[rows] = rule(values[rows])
    return score, flagged


def _features(providers: pd.DataFrame, paid: np.ndarray, specialty: np.ndarray) -> np.ndarray:
    """Paid, paid per service and services per patient, as z-scores of their logs. What is unknown is average."""
    totals = providers[["paid", "services", "beneficiaries"]].astype(float)
    logs = np.log(totals.where(totals > 0))
    price, volume = logs["paid"] - logs["services"], logs["services"] - logs["beneficiaries"]
    features = pd.DataFrame({"paid": paid, "price": price, "volume": volume})
    peers = features.groupby(specialty)
    spread = peers.transform("std")
    return ((features - peers.transform("mean")) / spread.where(spread > 1e-9)).fillna(0).to_numpy()
