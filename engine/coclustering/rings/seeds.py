"""Where to look: pairs of providers who share too many beneficiaries, and a third who sees those as well.

Honest referrals fill the list of pairs. It is the third provider that makes a pair worth a closer look.
"""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array, vstack
from scipy.special import rel_entr

from engine.coclustering.rings.null_model import CERTAIN, NullModel
from engine.core.runner import Runner

FEWEST_SHARED = 4
PARTNERS = 8  # kept for each provider, so that the work grows with the providers and not with their pairs
THIRDS = 2  # kept for each pair
PAIR_SURPRISE = 3.0  # surprises are log likelihood ratios
TRIO_SURPRISE = 5.0
BATCH = 4_000_000  # cells of a sparse product held at once


def seed_trios(null: NullModel, runner: Runner) -> np.ndarray:
    """Rows of three providers, the most surprising first."""
    shared = _shared(null, runner)
    pairs = _surprising_pairs(null, shared)
    needs = null.by_cluster(null.need(null.beneficiary_cluster, null.degree))
    # A faint trio shows in its pairs alone, and is looked at last.
    triangles = _lone_triangles(pairs, len(null.size))
    trios, surprises = [triangles], [np.zeros(len(triangles))]
    for batch in _batches(null.size[pairs].sum(axis=1) * null.degree.mean()):
        runner.report("Looking for a third provider", batch[0] / len(pairs))
        trio, surprise = _with_thirds(null, shared, needs, pairs[batch])
        trios.append(trio)
        surprises.append(surprise)
    return np.concatenate(trios)[np.argsort(-np.concatenate(surprises), kind="stable")]


def _lone_triangles(pairs: np.ndarray, providers: int) -> np.ndarray:
    """Three surprising pairs that close, and of which none is in another such triangle, as in a neighbourhood it is."""
    partners = csr_array((np.ones(len(pairs)), pairs.T), (providers, providers))
    partners = partners + partners.T
    thirds = csr_array(partners[pairs[:, 0]].multiply(partners[pairs[:, 1]]))
    lone = np.flatnonzero(np.diff(thirds.indptr) == 1)
    trios, sides = np.unique(np.sort(np.column_stack([pairs[lone], thirds[lone].indices])), axis=0, return_counts=True)
    return np.asarray(trios[sides == 3])


def _shared(null: NullModel, runner: Runner) -> csr_array:
    """How many beneficiaries each two providers share, where that is more than a few."""
    order = np.argsort(null.provider_cluster, kind="stable")  # a cluster's beneficiaries then stay in the CPU's cache
    parts = []
    for batch in _batches((null.links @ null.degree)[order]):
        runner.report("Counting shared patients", batch[0] / len(null.size))
        part = null.links[order[batch]] @ null.seen
        part.data[part.data < FEWEST_SHARED] = 0
        part.eliminate_zeros()
        parts.append(part.sorted_indices())
    return csr_array(vstack(parts))[np.argsort(order)]


def _surprising_pairs(null: NullModel, shared: csr_array) -> np.ndarray:
    cells = shared.tocoo()
    first, second = cells.coords
    # degree * (degree - 1) estimates the square of a beneficiary's need without bias.
    overlap = null.rate * np.bincount(null.beneficiary_cluster, null.degree * (null.degree - 1)) @ null.rate.T
    clusters = null.provider_cluster
    expected = null.size[first] * null.size[second] * overlap[clusters[first], clusters[second]]
    surprise = _surprise(cells.data, np.minimum(null.size[first], null.size[second]), expected)
    keep = _strongest(first, surprise, (first != second) & (surprise > PAIR_SURPRISE), PARTNERS)
    return np.unique(np.sort(np.column_stack([first[keep], second[keep]])), axis=0)


def _with_thirds(
    null: NullModel, shared: csr_array, needs: csr_array, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    both = csr_array(null.links[pairs[:, 0]].multiply(null.links[pairs[:, 1]]))
    cells = (both @ null.seen).tocoo()
    pair, third = cells.coords
    in_pair = both.sum(axis=1)[pair]
    often = (cells.data >= np.maximum(FEWEST_SHARED, in_pair / 5)) & (pairs[pair] != third[:, None]).all(axis=1)
    pair, third, in_pair, in_trio = pair[often], third[often], in_pair[often], cells.data[often]
    if not len(pair):
        return np.empty((0, 3), int), np.empty(0)

    by_chance = null.size[third] * ((both @ needs) @ null.rate.T)[pair, null.provider_cluster[third]]
    # A neighbour sees as many of the beneficiaries who visit just one of the pair; a ring's member does not.
    alone = [(shared[one, third] - in_trio) / (null.size[one] - in_pair + 1) for one in pairs[pair].T]
    # That says nothing where the pair has few patients of its own.
    as_neighbour = np.where(in_pair < 0.45 * null.size[pairs[pair]].max(axis=1), np.minimum(*alone), 0)
    surprise = _surprise(in_trio, in_pair, np.maximum(by_chance, in_pair * as_neighbour))
    keep = _strongest(pair, surprise, surprise > TRIO_SURPRISE, THIRDS)
    return np.column_stack([pairs[pair[keep]], third[keep]]), surprise[keep]


def _surprise(observed: np.ndarray, trials: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """The binomial log likelihood ratio of an excess, and 0 for a shortfall."""
    expected = np.minimum(expected, CERTAIN * trials)
    ratio = rel_entr(observed, expected) + rel_entr(trials - observed, trials - expected)
    return np.where(observed > expected, ratio, 0)


def _strongest(owner: np.ndarray, surprise: np.ndarray, allowed: np.ndarray, most: int) -> np.ndarray:
    """The positions of each owner's few highest allowed surprises."""
    positions = np.flatnonzero(allowed)
    positions = positions[np.lexsort((-surprise[positions], owner[positions]))]
    owners = owner[positions]
    return positions[np.arange(len(owners)) - np.searchsorted(owners, owners) < most]


def _batches(work: np.ndarray) -> Iterator[np.ndarray]:
    starts = np.flatnonzero(np.diff(np.cumsum(work) // BATCH)) + 1
    return (batch for batch in np.split(np.arange(len(work)), starts) if len(batch))
