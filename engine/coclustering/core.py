"""Fit the degree-corrected model to the members who can inform it, and place the rest afterwards.

Once sizes are allowed for, a member with one link says nothing about who goes with whom. In a chain it only
copies its partner's label and then holds the partner to it, which looks like certainty. In real claims, most
beneficiaries are such members.
"""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from engine.coclustering.families import FAMILIES, TINY
from engine.coclustering.matrix import block_sums, indicator
from engine.coclustering.placement import place
from engine.coclustering.result import Fit

LEAST_DOUBT = 0.1  # so that where everyone is sure, everyone counts alike


def core_of(links: csr_array) -> list[np.ndarray]:
    """Who, on each side, has a link whose two ends both have other links."""
    rows, columns = links.sum(axis=1) > 1, links.sum(axis=0) > 1
    return [rows & (links @ columns > 0), columns & (rows @ links > 0)]


def for_everyone(
    fit: Fit, core: list[np.ndarray], counts: csr_array, unknown: csr_array, groups: list[np.ndarray]
) -> Fit:
    """Extend a fit of the `core` to the whole matrix."""
    sides = []
    for axis, cells in enumerate((counts, counts.T)):
        inside, side, group = core[axis], fit.sides[axis], groups[axis]
        informative = cells[~inside][:, core[1 - axis]]
        shares = _shares_by_group(side.probabilities, group, inside)
        # Someone with no link to the core most resembles the members whom their links leave in doubt.
        doubt = 1 - side.probabilities.max(axis=1, keepdims=True)
        unlinked = informative.sum(axis=1) == 0
        shares[unlinked] = _shares_by_group(side.probabilities * (doubt + LEAST_DOUBT), group, inside)[unlinked]
        everyone = np.empty((len(inside), side.clusters), np.float32)
        everyone[inside] = side.probabilities
        everyone[~inside] = place(fit, axis, informative, shares)
        sides.append(side.revised(everyone))
    sizes = _balanced(FAMILIES[fit.model].sizes(counts, unknown), [side.probabilities for side in sides], fit.rate)
    providers, beneficiaries = (replace(side, size=size) for side, size in zip(sides, sizes, strict=True))
    return replace(fit, providers=providers, beneficiaries=beneficiaries)


def labels_for_everyone(labels: list[np.ndarray], core: list[np.ndarray], links: csr_array) -> list[np.ndarray]:
    """Extend a partition of the `core`. Anyone else joins the usual company of its one partner there."""
    inner = links[core[0]][:, core[1]]
    blocks = block_sums(inner, labels, tuple(int(own.max()) + 1 for own in labels))
    extended = []
    for axis, cells in enumerate((links, links.T)):
        everyone = np.full(len(core[axis]), np.bincount(labels[axis]).argmax())
        member, partner = cells[~core[axis]][:, core[1 - axis]].tocoo().coords
        usual_company = blocks.argmax(axis=axis)
        everyone[np.flatnonzero(~core[axis])[member]] = usual_company[labels[1 - axis][partner]]
        everyone[core[axis]] = labels[axis]
        extended.append(everyone)
    return extended


def _shares_by_group(weights: np.ndarray, group: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """For each member outside the core, the clusters' weights among its own group inside."""
    totals = indicator(group[inside], group.max() + 1).T @ weights
    return np.asarray(totals + weights.sum() / len(weights), np.float32)[group[~inside]]


def _balanced(sizes: tuple[np.ndarray, ...], probabilities: list[np.ndarray], rate: np.ndarray) -> list[np.ndarray]:
    """Sizes at which the core's rates expect each member's own total."""
    balanced = list(sizes)
    for axis in (0, 1) * 5:
        mass = balanced[1 - axis].astype(np.float32) @ probabilities[1 - axis]
        reach = probabilities[axis] @ ((rate if axis == 0 else rate.T) @ mass).astype(np.float32)
        balanced[axis] = sizes[axis] * sizes[1 - axis].sum() / np.maximum(reach, TINY)
    return balanced
