"""Choose K and L: start with too many clusters, merge down to one, and keep the best on the way.

The score is the exact integrated completed likelihood (ICL): the log probability of the links and
the labels together, with the rates and shares integrated out. Each cluster also pays a penalty. Claims never
follow the model exactly, so with enough links every referral pair would otherwise earn a cluster.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from engine.coclustering.families import Family
from engine.coclustering.model import Model, Partition, exposure, partition
from engine.coclustering.starts import spectral_labels
from engine.coclustering.sweep import sweep

START_SIZES = (24, 64)  # the larger is tried only if the smaller turns out crowded
CROWDED = 0.7
RING_SIZED = 20  # fewer providers than this are for the ring search, which needs the clusters as its null
CLUSTER_PENALTY = 0.002  # the log evidence, for each link, that a cluster must earn
WELL_PAST = 0.75  # of the best's clusters: with fewer, the score does not recover
STRIDE = 0.12  # the share of clusters merged between two refinements, away from the best

Shape = tuple[int, ...]
Fixed = tuple[int | None, int | None]


@dataclass(frozen=True)
class Found:
    labels: list[np.ndarray]
    shape: Shape
    evidence: dict[Shape, float]  # of this shape, and of the others visited

    @property
    def score(self) -> float:
        return self.evidence[self.shape]


class Merge(NamedTuple):
    """Two clusters to join. The greatest is made first."""

    due: bool  # it gains evidence, or removes a cluster that is too small
    required: bool  # a side must reach its fixed number before the other gives up any evidence
    gain: float
    axis: int
    keep: int
    drop: int


def search(model: Model, fixed: Fixed, seed: int, earlier: Shape | None = None) -> Found:
    """The best partition found, with the numbers of clusters in `fixed` where they are given.

    Given the shape that an `earlier` search chose, it passes over the numbers of clusters that are far too few.
    """
    rng = np.random.default_rng(seed)
    attempts = []
    for size in START_SIZES[1:] if earlier and _crowded(earlier, fixed, START_SIZES[0]) else START_SIZES:
        start = tuple(
            min(max(size, (wanted or 0) * 5 // 4), len(side.size))
            for side, wanted in zip(model.sides, fixed, strict=True)
        )
        labels = spectral_labels(model.sides[0].counts, start, rng)
        attempts.append(_descend(model, partition(model, labels, start), fixed, rng, to_the_end=not earlier))
        if not _crowded(attempts[-1].shape, fixed, size):
            break
    return best_of(attempts)


def best_of(attempts: list[Found]) -> Found:
    """The best attempt, with the best evidence that any attempt saw for each shape."""
    best = max(attempts, key=lambda found: found.score)
    scores = sorted((score, shape) for found in attempts for shape, score in found.evidence.items())
    return Found(best.labels, best.shape, {shape: score for score, shape in scores})


def log_evidence(model: Model, state: Partition) -> float:
    blocks = model.family.log_evidence(state.links, exposure(model, state)).sum()
    labels = sum(gammaln(members + 1).sum() + _log_normaliser(members, members.shape[1]) for members in state.members)
    return float(blocks + labels)


def _crowded(shape: Shape, fixed: Fixed, size: int) -> bool:
    return any(clusters > CROWDED * size for clusters, wanted in zip(shape, fixed, strict=True) if wanted is None)


def _descend(model: Model, state: Partition, fixed: Fixed, rng: np.random.Generator, to_the_end: bool) -> Found:
    floor = tuple(wanted or 1 for wanted in fixed)
    visited = []
    best: Found | None = None
    mixing = 6
    while True:
        for greedy in [False] * mixing + [True] * 2:
            sweep(model, state, rng, greedy=greedy)
        mixing = 1
        shape = state.links.shape
        score = log_evidence(model, state) - _penalty(state) * sum(shape)
        visited.append((score, shape))
        as_asked = all(wanted in (None, n) for wanted, n in zip(fixed, shape, strict=True))
        eligible = as_asked and (fixed[0] or not _too_small(state.members[0]).any())
        if eligible and (best is None or score > best.score):
            best = Found([labels.copy() for labels in state.labels], shape, {shape: score})
        if best is not None and (shape == floor or (not to_the_end and sum(shape) < WELL_PAST * sum(best.shape))):
            # What scored better was ruled out, so it is no evidence about the choice.
            return replace(best, evidence={shape: score for score, shape in visited if score <= best.score})
        behind = best.score - score if best else 0.0
        state = _merge(model, state, fixed, behind)


def _penalty(state: Partition) -> float:
    return CLUSTER_PENALTY * float(state.links.sum())


def _too_small(members: np.ndarray) -> np.ndarray:
    """Provider clusters that are ring-sized, and small beside both the whole and the usual cluster."""
    sizes = members.sum(axis=0)
    usual = sizes @ sizes / sizes.sum()
    return np.asarray(sizes < min(RING_SIZED, sizes.sum() // 20, usual / 4))


def _merge(model: Model, state: Partition, fixed: Fixed, behind: float) -> Partition:
    """Make the best merge, and a stride of further ones while they are due or lose little beside `behind`."""
    links, known, members = state.links, exposure(model, state), list(state.members)
    renumber = [np.arange(clusters) for clusters in links.shape]
    for step in range(max(1, round(STRIDE * sum(links.shape)))):
        options = []
        for axis, wanted in enumerate(fixed):
            if links.shape[axis] > (wanted or 1):
                blocks = (links, known) if axis == 0 else (links.T, known.T)
                small = _too_small(members[0]) if axis == 0 and not wanted else np.zeros(links.shape[axis], bool)
                gain, keep, drop = _best_pair(model.family, *blocks, members[axis], small)
                gain += _penalty(state)
                options.append(Merge(bool(small.any()) or gain > 0, bool(wanted), gain, axis, keep, drop))
        if not options:
            break
        due, _, gain, axis, keep, drop = max(options)
        if step and not due and -gain > behind / 4:
            break
        links, known = _fold(links, keep, drop, axis), _fold(known, keep, drop, axis)
        members[axis] = _fold(members[axis], keep, drop, 1)
        renumber[axis][renumber[axis] == drop] = keep
        renumber[axis] -= renumber[axis] > drop
    labels = [new[old] for new, old in zip(renumber, state.labels, strict=True)]
    return partition(model, labels, links.shape)


def _best_pair(
    family: Family, links: np.ndarray, known: np.ndarray, members: np.ndarray, small: np.ndarray
) -> tuple[float, int, int]:
    """The best gain in evidence from merging two row clusters, and those two. Small ones go first."""
    clusters = len(links)
    a, b = np.triu_indices(clusters, 1)
    if small.any():
        a, b = a[small[a] | small[b]], b[small[a] | small[b]]
    apart = family.log_evidence(links, known).sum(axis=1) + gammaln(members + 1).sum(axis=0)
    merged = family.log_evidence(links[a] + links[b], known[a] + known[b]).sum(axis=1)
    merged += gammaln(members[:, a] + members[:, b] + 1).sum(axis=0)
    gain = merged - apart[a] - apart[b]
    gain += _log_normaliser(members, clusters - 1) - _log_normaliser(members, clusters)
    pair = gain.argmax()
    return float(gain[pair]), int(a[pair]), int(b[pair])


def _log_normaliser(members: np.ndarray, clusters: int) -> float:
    """Of a flat Dirichlet-multinomial for each group's labels."""
    return float((gammaln(clusters) - gammaln(members.sum(axis=1) + clusters)).sum())


def _fold(table: np.ndarray, keep: int, drop: int, axis: int) -> np.ndarray:
    folded = np.delete(table, drop, axis)
    folded.swapaxes(0, axis)[keep] += table.swapaxes(0, axis)[drop]
    return folded
