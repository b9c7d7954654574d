"""Independent searches, none of which gives rings a cluster of their own, and which of them the chains start from."""

from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice

import numpy as np
from scipy.sparse import csr_array

from engine.coclustering.chains import matching
from engine.coclustering.model import Model, model_of
from engine.coclustering.rings.find import find_rings
from engine.coclustering.rings.null_model import ring_sized
from engine.coclustering.search import Found, Shape, best_of, search
from engine.coclustering.settings import Settings
from engine.core.runner import Runner, task_seed

FIRST_LINKS, FIRST_SEARCHES = 120_000, (2, 8)  # as many searches as come to so many links, within these bounds
POOLED_LINKS, POOLED_SEARCHES = 3_200_000, (8, 20)  # the same, where the first searches disagree
SAME_GROUPING = 0.98  # of providers
USUAL_CHAINS = 4
KEPT = 0.75  # of the pooled searches: the worst have failed, rather than found another mode
RING_MADE = 0.25  # a small cluster with this share of its providers in rings owes its place to them


@dataclass(frozen=True)
class Searches:
    model: Model  # what was searched
    found: list[Found]


def first_searches(model: Model, settings: Settings, runner: Runner, rings_apart: bool) -> Searches:
    rows, columns = model.sides
    numbers = range(np.clip(FIRST_LINKS // rows.counts.nnz, *FIRST_SEARCHES))
    found = _search(model, settings, numbers, runner)
    if rings_apart and settings.provider_clusters is None:
        ordinary = _without_rings(rows.counts, best_of(found).labels, runner)
        if ordinary is not None:
            model = model_of(model.family, ordinary, rows.unknown, [rows.group, columns.group])
            found = _search(model, settings, numbers, runner)
    return Searches(model, found)


def chain_starts(first: Searches, settings: Settings, runner: Runner) -> list[Found]:
    """A partition for each chain, the best first.

    Where most searches reach the best grouping, the others were only unlucky. Where they do not, the posterior has many
    modes, and every chain gets a search of its own.
    """
    found = first.found
    pooled = settings.chains or int(np.clip(POOLED_LINKS // first.model.sides[0].counts.nnz, *POOLED_SEARCHES))
    for searches in (min(USUAL_CHAINS, pooled), pooled):
        best = best_of(found)
        alike = [other for other in found if _agreement(other, best) >= SAME_GROUPING]
        if 2 * len(alike) > len(found):
            return _best_first(alike, settings.chains or USUAL_CHAINS)
        found = found + _search(first.model, settings, range(len(found), searches), runner, best.shape)
    return _best_first(found, settings.chains or max(POOLED_SEARCHES[0], round(KEPT * pooled)))


def _best_first(found: list[Found], chains: int) -> list[Found]:
    _, *others = sorted(found, key=lambda other: -other.score)
    return list(islice(cycle([best_of(found), *others]), chains))


def _search(
    model: Model, settings: Settings, numbers: range, runner: Runner, earlier: Shape | None = None
) -> list[Found]:
    seeds = [task_seed(settings.seed, "search", number) for number in numbers]
    label = "Looking for other groupings" if earlier else "Choosing the clusters"
    return runner.map(partial(search, model, settings.clusters, earlier=earlier), seeds, label)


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


def _agreement(found: Found, best: Found) -> float:
    names = matching(found.labels[0], best.labels[0], max(found.shape[0], best.shape[0]))
    return float(np.mean(names[found.labels[0]] == best.labels[0]))
