"""One Gibbs sweep, for both models, in O((links + members) * clusters).

Ekin et al. (2013), equations 4 to 6, with two corrections: a member's label is conditioned on its
whole row or column, not on one cell, and the shares count each member once.
"""

import numpy as np
from numba import njit
from scipy.sparse import csr_array

from engine.coclustering.families import TINY
from engine.coclustering.model import Model, Partition, exposure

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]  # a sparse matrix: starts, columns, values


def sweep(model: Model, state: Partition, rng: np.random.Generator, greedy: bool = False) -> np.ndarray:
    """Draw the rates, which are returned, and the shares, then every label (`greedy`: the likeliest)."""
    known = exposure(model, state)
    rate = model.family.draw(state.links, known, rng)
    per_link, per_exposure = model.family.weights(rate)
    shares = []
    for axis, side in enumerate(model.sides):
        share = np.maximum(rng.standard_gamma(1.0 + state.members[axis]), TINY)
        share /= share.sum(axis=1, keepdims=True)
        shares.append(share)
        # The kernel wants opposite clusters x own clusters.
        per_link, per_exposure = per_link.T.copy(), per_exposure.T.copy()
        links = state.links if axis == 0 else state.links.T.copy()
        _relabel(
            _rows(side.counts),
            _rows(side.unknown),
            (side.size, side.group, state.labels[axis]),
            (model.sides[1 - axis].size, state.labels[1 - axis]),
            (np.log(share), per_link, per_exposure, state.mass[1 - axis] @ per_exposure),
            np.zeros(len(side.size)) if greedy else rng.random(len(side.size)),
            (state.members[axis], state.mass[axis], links),
        )
        state.links = links if axis == 0 else links.T.copy()
    if model.truncated:
        _impute_unseen(state, shares[1] * np.exp(per_exposure.T @ state.mass[0]), rng)
    return rate


def _impute_unseen(state: Partition, unlinked: np.ndarray, rng: np.random.Generator) -> None:
    """Draw how many beneficiaries have no link, given each group's chance of being in a cluster and having none.

    With a prior of 1 / N on a group's true number, they are negative multinomial: a Gamma mixture of Poissons.
    """
    seen = state.members[1] - state.unseen
    everyone = rng.standard_gamma(seen.sum(axis=1)) / np.maximum(1 - unlinked.sum(axis=1), TINY)
    state.unseen = rng.poisson(everyone[:, None] * unlinked)
    state.members[1] = seen + state.unseen
    state.mass[1] = state.members[1].sum(axis=0, dtype=float)


def _rows(cells: csr_array) -> Rows:
    # Unsigned indices spare the kernel numba's check for negative ones.
    return cells.indptr.view(np.uint32), cells.indices.view(np.uint32), cells.data


@njit(cache=True, nogil=True)
def _relabel(
    counts: Rows,
    unknown: Rows,
    own: tuple[np.ndarray, ...],
    opposite: tuple[np.ndarray, ...],
    weights: tuple[np.ndarray, ...],
    uniforms: np.ndarray,
    totals: tuple[np.ndarray, ...],
) -> None:
    """Draw each label of one side given the other side's, and move the totals with it."""
    starts, partners, values = counts
    gap_starts, gap_partners, _ = unknown
    size, group, labels = own
    partner_size, partner_labels = opposite
    log_shares, per_link, per_exposure, per_size = weights
    members, mass, links = totals
    clusters = len(mass)
    score = np.empty(clusters)
    tally = np.zeros(len(per_link))  # this member's links to each opposite cluster
    touched = np.empty(len(per_link) + 1, np.uint8)  # the clusters where that is not zero

    for i in range(len(labels)):
        reached = 0
        for at in range(starts[i], starts[i + 1]):
            other = partner_labels[partners[at]]
            touched[reached] = other
            reached += tally[other] == 0
            tally[other] += values[at]

        own_group, own_size = group[i], size[i]
        for k in range(clusters):
            score[k] = log_shares[own_group, k] + own_size * per_size[k]
        for at in range(reached):
            other = touched[at]
            count = tally[other]
            for k in range(clusters):
                score[k] += count * per_link[other, k]
        for at in range(gap_starts[i], gap_starts[i + 1]):
            j = gap_partners[at]
            for k in range(clusters):
                score[k] -= own_size * partner_size[j] * per_exposure[partner_labels[j], k]

        old, new = labels[i], _choose(score, uniforms[i])
        if new != old:
            labels[i] = new
            members[own_group, old] -= 1
            members[own_group, new] += 1
            mass[old] -= own_size
            mass[new] += own_size
            for at in range(reached):
                links[old, touched[at]] -= tally[touched[at]]
                links[new, touched[at]] += tally[touched[at]]
        for at in range(reached):
            tally[touched[at]] = 0


@njit(cache=True, nogil=True, inline="always")
def _choose(score: np.ndarray, uniform: float) -> int:
    """Draw k with probability proportional to exp(score[k]), by inversion with the best k first.

    Most members are nearly sure of their cluster, and then a bound settles the draw exactly with
    no exponential at all.
    """
    best, top, second = 0, score[0], -np.inf
    for k in range(1, len(score)):
        second = max(second, min(top, score[k]))
        best = k if score[k] > top else best
        top = max(top, score[k])
    lead = (1 + (top - second) / 8) ** 8  # at most exp(top - second)
    if uniform * (len(score) - 1) <= (1 - uniform) * lead:
        return best

    total = 0.0
    for k in range(len(score)):
        score[k] = np.exp(score[k] - top)
        total += score[k]
    left = uniform * total - 1
    score[best] = 0
    for k in range(len(score)):
        if left >= 0 and left < score[k]:
            return k
        left -= score[k]
    return best
