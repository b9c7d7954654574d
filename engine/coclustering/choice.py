"""The best of several independent searches, how far they agree, and no cluster that exists only for rings."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array

from engine.coclustering.chains import matching
from engine.coclustering.families import TINY
from engine.coclustering.model import Model, exposure, model_of, partition
from engine.coclustering.rings.chance import ring_sized
from engine.coclustering.rings.find import find_rings
from engine.coclustering.search import Found, best_of, search
from engine.coclustering.settings import Settings
from engine.core.runner import Runner, task_seed

SEARCH_LINKS = 120_000  # a small matrix gets as many independent searches as come to this, from 2 to 8
RING_MADE = 0.25  # a small cluster with this share of its providers in rings owes its place to them


def choose(model: Model, settings: Settings, runner: Runner, rings_apart: bool) -> tuple[Found, float]:
    """The best partition, and the share of providers that the other searches typically grouped as it did."""
    rows, columns = model.sides
    seeds = [task_seed(settings.seed, "search", n) for n in range(np.clip(SEARCH_LINKS // rows.counts.nnz, 2, 8))]

    def searches(searched: Model) -> list[Found]:
        return runner.map(partial(search, searched, settings.clusters), seeds, "Choosing the clusters")

    attempts = searches(model)
    if rings_apart and settings.provider_clusters is None:
        ordinary = _without_rings(rows.counts, best_of(attempts).labels, runner)
        if ordinary is not None:
            attempts = searches(model_of(model.family, ordinary, rows.unknown, [rows.group, columns.group]))
    best = _in_order(model, best_of(attempts))
    return best, float(np.median(sorted(_agreement(found, best) for found in attempts)[:-1]))  # less the best itself


def _without_rings(counts: csr_array, labels: list[np.ndarray], runner: Runner) -> csr_array | None:
    """The matrix less its rings' cells, if rings have earned a cluster. Two in one region can, with hangers-on."""
    small = ring_sized(labels[0])
    if not small.any():
        return None
    rings = find_rings(counts > 0, labels[0].astype(int), labels[1].astype(int), runner).rings
    in_ring = np.isin(np.arange(counts.shape[0]), [provider for ring in rings for provider in ring.providers])
    if not np.any(small & (np.bincount(labels[0], in_ring) > RING_MADE * np.bincount(labels[0]))):
        return None
    ordinary = counts.copy()
    for ring in rings:
        for provider in ring.providers:
            row = slice(*ordinary.indptr[provider : provider + 2])
            ordinary.data[row][np.isin(ordinary.indices[row], ring.beneficiaries)] = 0
    ordinary.eliminate_zeros()
    return ordinary


def _in_order(model: Model, found: Found) -> Found:
    """Number provider clusters from the largest, and each beneficiary cluster after the one that favours it."""
    state = partition(model, found.labels, found.shape)
    rows = np.argsort(-state.members[0].sum(axis=0), kind="stable")
    favoured = (state.links / np.maximum(exposure(model, state), TINY))[rows].argmax(axis=0)
    columns = np.lexsort((-state.mass[1], favoured))
    labels = [np.argsort(order).astype(np.uint8)[own] for order, own in zip((rows, columns), found.labels, strict=True)]
    return Found(labels, found.shape, found.evidence)


def _agreement(found: Found, best: Found) -> float:
    names = matching(found.labels[0], best.labels[0], max(found.shape[0], best.shape[0]))
    return float(np.mean(names[found.labels[0]] == best.labels[0]))
