"""One posterior from chains that may hold different groupings.

A chain seldom leaves the mode that it starts in, so alone it is far too sure. Each chain's clusters are named after
those of the chains' average, and every chain then counts alike. With the numbers of clusters given, that only permutes
labels, so chains that do mix give the model's exact posterior.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array, hstack

from engine.coclustering.chains import Draws
from engine.coclustering.families import TINY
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
    votes: list[list[csr_array]]  # for each side, each chain's member x cluster probabilities, less its abstentions

    def probabilities(self, axis: int) -> np.ndarray:
        return _tally(self.votes[axis])

    def confusion(self, axis: int) -> np.ndarray:
        """Cluster x cluster: where the chains put those whom the pool puts in each cluster."""
        pooled = self.probabilities(axis)
        clusters = pooled.shape[1]
        first_cell = pooled.argmax(axis=1) * clusters
        cells = [(first_cell + own.toarray().argmax(axis=1))[own.sum(axis=1) > 0] for own in self.votes[axis]]
        table = np.bincount(np.concatenate(cells), minlength=clusters**2).reshape(clusters, clusters) + np.eye(clusters)
        return np.asarray(table / table.sum(axis=1, keepdims=True))


def pool(model: Model, chains: list[Draws], fixed: Fixed) -> Pool:
    sides = [[chain.probabilities[axis] for chain in chains] for axis in (0, 1)]
    averages = _in_order(model, [_consensus(side, wanted is None) for side, wanted in zip(sides, fixed, strict=True)])
    shares, votes, weights = [], [], []
    for axis, (side, average) in enumerate(zip(sides, averages, strict=True)):
        overlaps = [own.T @ average for own in side]
        renamings = [_renaming(overlap, fixed[axis] is None) for overlap in overlaps]
        votes.append([_votes(own, average, fixed[axis] is None) for own in side])
        shares.append(np.array([chain.shares[axis] @ new for chain, new in zip(chains, renamings, strict=True)]))
        masses = [model.sides[axis].size @ own for own in side]
        weights.append(list(map(_rate_weights, renamings, overlaps, masses)))
    rates = [rows.T @ chain.rates @ columns for chain, rows, columns in zip(chains, *weights, strict=True)]
    return Pool(np.array(rates, np.float32), shares, votes)


def halves(chains: list[Draws], axis: int, free: bool) -> tuple[np.ndarray, np.ndarray]:
    """One side's probabilities from two pools that share no chain, under the first one's names."""
    pools = []
    for start in (0, 1):
        side = [chain.probabilities[axis] for chain in chains[start::2]]
        average = _consensus(side, free)
        pools.append(_tally([_votes(own, average, free) for own in side]))
    first, second = pools
    return first, np.asarray(second @ _renaming(second.T @ first, free))


def _consensus(side: list[csr_array], free: bool) -> np.ndarray:
    """The chains' average. Where the number of clusters is `free`, it has those that are somebody's likeliest."""
    average = _likeliest(_every_cluster(side)) if free else side[0].toarray()
    for _ in range(REALIGNMENTS):
        average = _average([own @ _renaming(own.T @ average, free) for own in side])
        if free:
            average = _likeliest(average)
    return average


def _every_cluster(side: list[csr_array]) -> np.ndarray:
    """The chains' sum, in which a spare cluster starts a new column: the first chain may lack one that most have."""
    total = side[0]
    for own in side[1:]:
        overlap = (own.T @ total).toarray()
        renaming = _renaming(overlap, free=True)
        spare = _spare(renaming, overlap)
        total = hstack([total + own[:, ~spare] @ renaming[~spare], own[:, spare]], format="csr")
    return np.asarray(total.toarray())


def _likeliest(table: np.ndarray) -> np.ndarray:
    return table[:, np.unique(table.argmax(axis=1))]


def _votes(own: csr_array, average: np.ndarray, free: bool) -> csr_array:
    """One chain's probabilities under the pool's names, which are in doubt where it has other clusters than the pool.

    A cluster that holds two of the pool's could take either name, so its vote is divided by their squared overlaps:
    evenly between equals, and 94 to 6 where one is four times the other. A spare cluster abstains.
    """
    overlap = own.T @ average
    renaming = _renaming(overlap, free)
    if not free:
        return own @ renaming
    named = renaming.toarray()
    lacking = ~named.any(axis=0)
    holds = overlap == overlap.max(axis=0)
    weights = (overlap * (named + lacking * holds)) ** 2 + named * TINY
    weights /= weights.sum(axis=1, keepdims=True)
    weights[_spare(renaming, overlap)] = 0
    return own @ csr_array(weights, dtype=np.float32)


def _tally(votes: list[csr_array]) -> np.ndarray:
    """The average vote. An abstention says nothing, so it counts as the prior: the clusters' shares."""
    cast = _average(votes)
    abstained = np.maximum(1 - cast.sum(axis=1), 0)
    shares = cast.sum(axis=0) / cast.sum()
    cast += np.outer(abstained, shares)
    return cast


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
    named = renaming.toarray()
    best_claim = np.where(named, overlap, -1).argmax(axis=0)
    return np.asarray(best_claim[named.argmax(axis=1)] != np.arange(len(named)))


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
