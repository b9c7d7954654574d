"""Kim et al. (2013): k-means on the variables, then a small tree whose leaves are the strata."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.core.runner import task_seed
from engine.sampling.allocation import Counts, Floats
from engine.sampling.columns import numbers
from engine.sampling.rules import Rules, Tree
from engine.sampling.strata.bins import Bins
from engine.sampling.strata.portraits import portraits
from engine.sampling.strata.settings import StrataSettings
from engine.sampling.strata.units import Units

CHOICES = range(2, 9)
SILHOUETTE_UNITS = 1_500  # the silhouette compares every pair
UNITS_A_CLUSTER = 5
PRUNING = 0.002  # a split must remove this much Gini impurity


@dataclass(frozen=True)
class Clustering:
    """One group's clusters, and what helps to judge their number."""

    k: int
    scores: dict[int, float]  # the mean silhouette of each k tried
    silhouettes: pd.DataFrame  # cluster, silhouette: for some or all units, at the chosen k
    portraits: pd.DataFrame


def judge_clusters(settings: StrataSettings, units: Units) -> Clustering | None:
    """One group's clusters at the k asked for, or else the k with the best silhouette."""
    from sklearn.metrics import pairwise_distances, silhouette_samples

    _, points, most = _points(units, settings.variables)
    if most < 2:
        return None
    shown = np.random.default_rng(settings.seed).choice(
        len(units), min(len(units), SILHOUETTE_UNITS), replace=False, p=units.weights / units.weights.sum()
    )
    distances = pairwise_distances(points[shown])
    tried = sorted({min(k, most) for k in (*CHOICES, settings.clusters or 2)})
    fits = {k: _k_means(points, units.weights, k, settings.seed) for k in tried}
    widths = {
        k: silhouette_samples(distances, labels[shown], metric="precomputed")
        if len(set(labels[shown])) > 1
        else np.zeros(len(shown))
        for k, labels in fits.items()
    }
    scores = {k: round(float(each.mean()), 6) for k, each in widths.items()}
    k = min(settings.clusters, most) if settings.clusters else max(scores, key=scores.__getitem__)
    silhouettes = pd.DataFrame({"cluster": fits[k][shown], "silhouette": widths[k]})
    described = portraits(units.frame[list(settings.variables)], fits[k], units.weights)
    return Clustering(k, scores, silhouettes, described)


def cluster_rules(units: Units, settings: StrataSettings, clusters: Mapping[str, int]) -> Rules:
    """Each group's tree, given its number of clusters. A group that has none stays whole."""
    trees: dict[str, Tree] = dict.fromkeys(units.groups)
    for group, rows in units.groups.items():
        members = units.take(rows)
        bins, points, most = _points(members, settings.variables)
        if (k := min(clusters.get(group, 1), most)) > 1 and settings.most_strata > 1:
            labels = _k_means(points, members.weights, k, settings.seed)
            trees[group] = _tree(bins, labels, members.weights, settings.most_strata, settings.seed)
    return Rules(trees, units.by)


def _points(units: Units, variables: tuple[str, ...]) -> tuple[list[Bins], Floats, int]:
    """The variables in bins and as coordinates, and the most clusters that these units can form."""
    bins = [Bins.of(units.frame[name]) for name in variables]
    points = np.column_stack([_standardised(each, units) for each in bins])
    distinct = pd.util.hash_pandas_object(pd.DataFrame(points), index=False).nunique()
    return bins, points, min(distinct, len(units) // UNITS_A_CLUSTER)


def _k_means(points: Floats, weights: Floats, k: int, seed: int) -> Counts:
    """Each unit's cluster, numbered from 1 with the largest first."""
    from sklearn.cluster import KMeans

    labels = KMeans(k, n_init=4, random_state=task_seed(seed, k)).fit_predict(points, sample_weight=weights)
    return np.asarray(np.argsort(np.argsort(-np.bincount(labels, weights), kind="stable"))[labels] + 1)


def _standardised(bins: Bins, units: Units) -> Floats:
    """A number as a z-score, with blanks at the mean; a category as one 0/1 column for each value."""
    if bins.edges is None:
        return np.eye(bins.count)[bins.codes]
    values = numbers(units.frame[bins.name])
    weights = np.where(np.isnan(values), 0, units.weights)
    shares = weights / (weights.sum() or 1)
    centred = np.nan_to_num(values - np.nan_to_num(values) @ shares)
    return np.asarray(centred / (np.sqrt(centred**2 @ shares) or 1))


def _tree(variables: list[Bins], labels: Counts, weights: Floats, strata: int, seed: int) -> Tree:
    """A pruned classification tree on the bins, so that its thresholds are round."""
    from sklearn.tree import DecisionTreeClassifier

    # Each of the tree's features, as its value in each bin of one variable.
    features: list[tuple[Bins, Floats]] = []
    for bins in variables:
        ordered = [np.append(np.arange(bins.count - 1), np.nan)]
        features += [(bins, values) for values in (np.eye(bins.count) if bins.edges is None else ordered)]
    table = np.column_stack([values[bins.codes] for bins, values in features])
    model = DecisionTreeClassifier(
        max_leaf_nodes=strata, min_samples_leaf=2, ccp_alpha=PRUNING, random_state=task_seed(seed)
    )
    nodes = model.fit(table, labels, sample_weight=weights).tree_

    def convert(node: int, rows: NDArray[np.intp]) -> Tree:
        if nodes.children_left[node] < 0:
            return None
        bins, values = features[nodes.feature[node]]
        left_bins = np.where(np.isnan(values), bool(nodes.missing_go_to_left[node]), values <= nodes.threshold[node])
        left = left_bins[bins.codes[rows]]
        return bins.split(
            left_bins,
            np.bincount(bins.codes[rows], weights[rows], bins.count),
            convert(nodes.children_left[node], rows[left]),
            convert(nodes.children_right[node], rows[~left]),
        )

    return convert(0, np.arange(len(labels)))
