"""Place members in a fitted model from their links alone, without a refit: newcomers, and a later period."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import softmax

from engine.coclustering.families import FAMILIES
from engine.coclustering.matrix import LinkMatrix
from engine.coclustering.result import Fit
from engine.coclustering.trust import SURE

ROLES = ("provider", "beneficiary")
MOVING = 0.02  # the prior chance that a member's cluster is drawn afresh in a new period


def place(fit: Fit, axis: int, counts: csr_array, shares: np.ndarray | None = None) -> np.ndarray:
    """Newcomer x cluster probabilities. `counts` has a row for each, against the fit's opposite side.

    `shares` is what is believed of each beforehand; by default, the clusters' own shares.
    """
    own, opposite = fit.sides[axis], fit.sides[1 - axis]
    rate = (fit.rate.T if axis == 0 else fit.rate).astype(np.float32)  # halves the two large arrays below
    per_link, per_exposure = FAMILIES[fit.model].weights(opposite.probabilities @ rate)
    counts = counts / fit.weighting.dispersion
    size = np.ones(counts.shape[0]) if fit.model == "bernoulli" else counts.sum(axis=1) / opposite.size.sum()
    score = counts @ per_link + np.outer(size, opposite.size.astype(np.float32) @ per_exposure)
    score += np.log(own.shares.mean(axis=0) if shares is None else shares)
    return np.asarray(softmax(score, axis=1), np.float32)


def newcomers(fit: Fit, ids: list[pd.Index], matrix: LinkMatrix) -> pd.DataFrame:
    """The likeliest cluster of everyone in `matrix` who is not among the fit's `ids`."""
    tables = []
    for axis, role in enumerate(ROLES):
        members, counts = against_fit(fit, ids, matrix, axis)
        new = ids[axis].get_indexer(members) < 0
        probabilities = _hedged(fit, axis, counts[new])
        columns = {"cluster": probabilities.argmax(axis=1) + 1, "probability": _top(probabilities)}
        links = np.diff(counts.indptr)[new]
        tables.append(pd.DataFrame({"role": role, "id": members[new], **columns, "known_links": links}))
    return pd.concat(tables, ignore_index=True)


def movers(fit: Fit, ids: list[pd.Index], later: LinkMatrix) -> pd.DataFrame:
    """Members who were surely in one cluster, and whose `later` links surely put them in another."""
    tables = []
    for axis, role in enumerate(ROLES):
        members, counts = against_fit(fit, ids, later, axis)
        position = ids[axis].get_indexer(members)
        returning, side = position >= 0, fit.sides[axis]
        before = side.probabilities[position[returning]]
        after = _hedged(fit, axis, counts[returning], (1 - MOVING) * before + MOVING * side.shares.mean(axis=0))
        columns = {"before": before.argmax(axis=1) + 1, "after": after.argmax(axis=1) + 1, "probability": _top(after)}
        links = np.diff(counts.indptr)[returning]
        both = pd.DataFrame({"role": role, "id": members[returning], **columns, "known_links": links})
        moved = both[(both["before"] != both["after"]) & (both["probability"] >= SURE) & (_top(before) >= SURE)]
        tables.append(moved.sort_values("known_links", ascending=False, kind="stable"))
    return pd.concat(tables, ignore_index=True)


def against_fit(fit: Fit, ids: list[pd.Index], matrix: LinkMatrix, axis: int) -> tuple[pd.Index, csr_array]:
    """One side of `matrix`, and its links to the opposite members that the fit knows, in the fit's order."""
    sides = [pd.Index(matrix.providers, "str"), pd.Index(matrix.beneficiaries, "str")]
    counts = fit.weighting.of_newcomers(matrix)
    cells = (counts if axis == 0 else counts.T).tocoo()
    partner = ids[1 - axis].get_indexer(sides[1 - axis])[cells.col]
    known = partner >= 0
    shape = len(sides[axis]), len(ids[1 - axis])
    return sides[axis], csr_array((cells.data[known], (cells.row[known], partner[known])), shape)


def _hedged(fit: Fit, axis: int, counts: csr_array, shares: np.ndarray | None = None) -> np.ndarray:
    """However many links a newcomer has, it is no surer of a cluster than the chains are of that cluster's members."""
    return np.asarray(place(fit, axis, counts, shares) @ fit.sides[axis].confusion)


def _top(probabilities: np.ndarray) -> np.ndarray:
    return np.asarray(probabilities.max(axis=1), float).round(4)
