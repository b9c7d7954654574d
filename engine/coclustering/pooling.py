"""One posterior from chains that may hold different groupings.

A chain seldom leaves the mode that it starts in, so alone it is far too sure. Each chain's clusters are named after
those of the chains' average, and every chain then counts alike. With the numbers of clusters given, that only permutes
labels, so chains that do mix give the model's exact posterior.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from engine.coclustering.chains import Draws
from engine.coclustering.matrix import indicator
from engine.coclustering.model import Model, exposure, partition
from engine.coclustering.search import Fixed

REALIGNMENTS = 3
FORCED = 0.25  # a match with less than this share of the cluster's largest overlap is only what was left over


@dataclass(frozen=True)
class Pool:
    """Every chain's draws, under one set of names."""

    rates: np.ndarray  # chain x draw x K x L
    shares: list[np.ndarray]  # chain x draw x cluster, for each side
    by_chain: list[list[csr_array]]  # for each side, each chain's member x cluster probabilities
    apart: list[np.ndarray]  # for each side, each member's share of draws in a cluster that the pool lacks

    def probabilities(self, axis: int) -> np.ndarray:
        return _average(self.by_chain[axis])

    def confusion(self, axis: int) -> np.ndarray:
        """Cluster x cluster: where the chains put those whom the pool puts in each cluster."""
        pooled = self.probabilities(axis)
        clusters = pooled.shape[1]
        first_cell = pooled.argmax(axis=1) * clusters
        cells = [first_cell + own.toarray().argmax(axis=1) for own in self.by_chain[axis]]
        table = np.bincount(np.concatenate(cells), minlength=clusters**2).reshape(clusters, clusters) + np.eye(clusters)
        return np.asarray(table / table.sum(axis=1, keepdims=True))


def pool(model: Model, chains: list[Draws], fixed: Fixed) -> Pool:
    """The first chain gives the names to start from."""
    sides = [[chain.probabilities[axis] for chain in chains] for axis in (0, 1)]
    averages = _in_order(model, [_consensus(side, wanted is None) for side, wanted in zip(sides, fixed, strict=True)])
    shares, by_chain, apart, weights = [], [], [], []
    for axis, (side, average) in enumerate(zip(sides, averages, strict=True)):
        overlaps = [own.T @ average for own in side]
        renamings = [_renaming(overlap, fixed[axis] is None) for overlap in overlaps]
        by_chain.append([own @ renaming for own, renaming in zip(side, renamings, strict=True)])
        spare = map(_spare, renamings, overlaps)
        apart.append(np.mean([own @ left_over for own, left_over in zip(side, spare, strict=True)], axis=0).clip(0, 1))
        shares.append(np.array([chain.shares[axis] @ new for chain, new in zip(chains, renamings, strict=True)]))
        masses = [model.sides[axis].size @ own for own in side]
        weights.append(list(map(_rate_weights, renamings, overlaps, masses)))
    rates = [rows.T @ chain.rates @ columns for chain, rows, columns in zip(chains, *weights, strict=True)]
    return Pool(np.array(rates, np.float32), shares, by_chain, apart)


def halves(chains: list[Draws], axis: int, free: bool) -> tuple[np.ndarray, np.ndarray]:
    """One side's probabilities from two pools that share no chain, under the first one's names."""
    first, second = (_consensus([chain.probabilities[axis] for chain in chains[start::2]], free) for start in (0, 1))
    return first, np.asarray(second @ _renaming(second.T @ first, free))


def _consensus(side: list[csr_array], free: bool) -> np.ndarray:
    """The chains' average. Where the number of clusters is `free`, one that is nobody's likeliest is dropped."""
    average = side[0].toarray()
    for _ in range(REALIGNMENTS):
        average = _average([own @ _renaming(own.T @ average, free) for own in side])
        if free:
            average = average[:, np.unique(average.argmax(axis=1))]
    return average


def _renaming(overlap: np.ndarray, free: bool) -> csr_array:
    """A chain's clusters x the pool's, with a 1 at each one's new name.

    They are matched one to one (the Hungarian method), and a cluster that is left over goes to its largest overlap.
    """
    names = overlap.argmax(axis=1)
    own, matched = linear_sum_assignment(overlap, maximize=True)
    real = overlap[own, matched] >= (FORCED if free else 0) * overlap[own].max(axis=1)
    names[own[real]] = matched[real]
    return indicator(names, overlap.shape[1]).astype(np.float32)


def _spare(renaming: csr_array, overlap: np.ndarray) -> np.ndarray:
    """Which of a chain's clusters have only borrowed their name, from one with a better claim to it."""
    claims = renaming.toarray() * overlap
    return np.asarray((claims < renaming.toarray() * claims.max(axis=0)).any(axis=1))


def _rate_weights(renaming: csr_array, overlap: np.ndarray, mass: np.ndarray) -> np.ndarray:
    """How a chain's rates average into the pool's: by mass, where several of its clusters share a name.

    A cluster that the chain lacks has the rates of the one that holds most of its members.
    """
    weights = renaming.toarray() * (mass[:, None] + 1e-9)
    lacking = np.flatnonzero(~weights.any(axis=0))
    weights[overlap[:, lacking].argmax(axis=0), lacking] = 1
    return np.asarray(weights / weights.sum(axis=0))


def _in_order(model: Model, averages: list[np.ndarray]) -> list[np.ndarray]:
    """Number provider clusters from the largest, and each beneficiary cluster after the one that favours it."""
    state = partition(model, [own.argmax(axis=1) for own in averages], tuple(own.shape[1] for own in averages))
    rows = np.argsort(-state.members[0].sum(axis=0), kind="stable")
    favoured = (state.links / np.maximum(exposure(model, state), 1e-9))[rows].argmax(axis=0)
    columns = np.lexsort((-state.mass[1], favoured, state.mass[1] == 0))
    return [averages[0][:, rows], averages[1][:, columns]]


def _average(tables: list[csr_array]) -> np.ndarray:
    return np.asarray(sum(tables[1:], tables[0]).toarray() / np.float32(len(tables)))
