"""Fit a block model: search for the clusters, then sample until the chains agree or the budget is spent."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from engine.coclustering.chains import Chains, Draws
from engine.coclustering.choice import chain_starts, first_searches
from engine.coclustering.core import core_of, for_everyone, labels_for_everyone
from engine.coclustering.families import FAMILIES
from engine.coclustering.matrix import LinkMatrix, block_sums
from engine.coclustering.model import model_of
from engine.coclustering.pooling import Pool, halves, pool
from engine.coclustering.priors import covariate_groups, named_by, with_belief
from engine.coclustering.result import Fit, Memberships
from engine.coclustering.search import Fixed, best_of
from engine.coclustering.settings import Settings
from engine.coclustering.trust import Trust, convergence, repeatability
from engine.coclustering.weighting import Weighting, dispersion_of, weighting_of
from engine.core.runner import Runner
from engine.errors import InputError

WARM_UP = 30
FIRST_ROUND = 480  # kept sweeps of all chains together; a round that does not settle is discarded, and doubled
SHORTEST_ROUND = 40  # of each chain, whatever the budget
BUDGET = 6e9  # of all chains, in units of `Chains.work`: counted in sweeps, so that results repeat
MOST_SWEEPS = 40_000  # of all chains
LEAST_GAIN = 1.2  # in effective draws, from doubling a round: with less, the chains hold different groupings
MOST_WITH_ONE_LINK = 0.25
SHARE_DRAWS = 1_000  # kept for plotting


def fit(matrix: LinkMatrix, settings: Settings, runner: Runner, attributes: list[pd.DataFrame] | None = None) -> Fit:
    """`attributes` (providers', then beneficiaries', in the matrix's order) serve covariates and beliefs."""
    _check(matrix, settings)
    attributes = attributes or [pd.DataFrame(index=range(n)) for n in matrix.counts.shape]
    groups = covariate_groups(settings, attributes)
    named = [named_by(belief, attributes) for belief in settings.beliefs]
    weighting = weighting_of(matrix, settings.visits)
    counts = weighting.cells(matrix)
    unknown = csr_array(counts.shape) if matrix.unknown is None else matrix.unknown

    rows, columns = core = core_of(matrix.links)
    enough = all(inside.sum() >= (wanted or 1) for inside, wanted in zip(core, settings.clusters, strict=True))
    if settings.model == "bernoulli" or not enough:
        fitted = _fit_all(counts, unknown, groups, weighting, settings, runner, matrix.of_patients)
    else:
        in_core = counts[rows][:, columns], unknown[rows][:, columns], [groups[0][rows], groups[1][columns]]
        inner = _fit_all(*in_core, weighting, settings, runner, matrix.of_patients)
        fitted = for_everyone(inner, core, counts, unknown, groups)
    for belief, members in zip(settings.beliefs, named, strict=True):
        fitted = with_belief(fitted, matrix.links, belief, members)
    return fitted


def best_clusters(matrix: LinkMatrix, seed: int, runner: Runner) -> list[np.ndarray]:
    """Each side's clusters in the default model's best grouping. It runs no chains, and is all that rings need."""
    rows, columns = core = core_of(matrix.links)
    if not rows.any():
        return [np.zeros(members, int) for members in matrix.counts.shape]
    settings = Settings(seed=seed)
    model = model_of(FAMILIES[settings.model], matrix.links[rows][:, columns])
    best = best_of(first_searches(model, settings, runner, rings_apart=True).found)
    return labels_for_everyone(best.labels, core, matrix.links)


def _fit_all(
    counts: csr_array,
    unknown: csr_array,
    groups: list[np.ndarray],
    weighting: Weighting,
    settings: Settings,
    runner: Runner,
    of_patients: bool,
) -> Fit:
    family, bernoulli = FAMILIES[settings.model], settings.model == "bernoulli"
    model = searched = sampled = model_of(family, counts, unknown, groups)
    if settings.visits:
        unclustered = dispersion_of(model, [np.zeros(n, np.uint8) for n in counts.shape], (1, 1))
        searched = model_of(family, counts / unclustered, unknown, groups)
    first = first_searches(searched, settings, runner, rings_apart=of_patients and not bernoulli)
    starts = chain_starts(first, settings, runner)
    best = starts[0]
    if settings.visits:
        weighting = replace(weighting, dispersion=dispersion_of(model, best.labels, best.shape))
        sampled = model_of(family, counts / weighting.dispersion, unknown, groups)
    sampled = replace(sampled, truncated=of_patients and bernoulli and _omits_a_few(counts))
    pooled, (providers, beneficiaries), trust = _sample(Chains(sampled, starts, settings.seed), settings, runner)

    rates = np.concatenate(pooled.rates)
    lower, upper = np.quantile(rates, [0.025, 0.975], axis=0).astype(float)
    evidence = pd.DataFrame(
        [(*shape, score - best.score) for shape, score in sorted(best.evidence.items())],
        columns=["provider_clusters", "beneficiary_clusters", "log_evidence"],
    )
    return Fit(
        model=settings.model,
        weighting=weighting,
        providers=replace(providers, size=model.sides[0].size),
        beneficiaries=replace(beneficiaries, size=model.sides[1].size),
        rate=rates.mean(axis=0, dtype=float),
        lower_95=lower,
        upper_95=upper,
        evidence=evidence,
        trust=trust,
        asked=settings.clusters,
        notes=weighting.notes,
    )


def _check(matrix: LinkMatrix, settings: Settings) -> None:
    if not matrix.counts.nnz:
        raise InputError("There are no links to cluster.")
    for who, wanted, members in zip(("provider", "beneficiary"), settings.clusters, matrix.counts.shape, strict=True):
        if wanted is not None and wanted > members:
            raise InputError(f"{wanted} {who} clusters were asked for, but there are only {members:,} to put in them.")


def _sample(chains: Chains, settings: Settings, runner: Runner) -> tuple[Pool, list[Memberships], Trust]:
    number = len(chains.states)
    budget = min(MOST_SWEEPS, BUDGET / chains.work) / number
    warm_up, kept = WARM_UP, int(max(SHORTEST_ROUND, min(FIRST_ROUND / number, budget)))
    if settings.sweeps:
        warm_up, kept, budget = settings.sweeps // 2, settings.sweeps - settings.sweeps // 2, 0
    chains.warm_up(warm_up, runner)
    earlier_ess = 0.0
    while True:
        draws = chains.advance(kept, runner, "Measuring how sure each cluster is")
        pooled = pool(chains.model, draws, settings.clusters)
        sides = [_memberships(pooled, axis, side.size) for axis, side in enumerate(chains.model.sides)]
        trust = _trust(chains, draws, pooled, sides, settings.clusters)
        futile = trust.out_of_reach(budget / kept) or (trust.repeatable and trust.ess < LEAST_GAIN * earlier_ess)
        if trust.settled or futile or chains.sweeps + 2 * kept > budget:
            return pooled, sides, trust
        kept, earlier_ess = 2 * kept, trust.ess


def _memberships(pooled: Pool, axis: int, size: np.ndarray) -> Memberships:
    probabilities, shares = pooled.probabilities(axis), np.concatenate(pooled.shares[axis])
    thinned = shares[:: math.ceil(len(shares) / SHARE_DRAWS)]
    cluster = probabilities.argmax(axis=1)
    return Memberships(cluster, probabilities, size, thinned, pooled.confusion(axis))


def _trust(chains: Chains, draws: list[Draws], pooled: Pool, sides: list[Memberships], fixed: Fixed) -> Trust:
    """The worse side sets each figure of repeatability."""
    labels = [side.cluster for side in sides]
    links = block_sums(chains.model.sides[0].counts, labels, pooled.rates.shape[2:])
    r_hat, ess = convergence(pooled.rates, pooled.shares, links)
    agreement = float(sides[0].confusion.diagonal()[labels[0]].mean())
    figures = [repeatability(*halves(draws, axis, wanted is None)) for axis, wanted in enumerate(fixed)]
    repeated, drift = zip(*figures, strict=True)
    one_cluster = all(np.ptp(own) == 0 for own in labels)
    return Trust(r_hat, ess, len(chains.states), chains.sweeps, agreement, min(repeated), max(drift), one_cluster)


def _omits_a_few(links: csr_array) -> bool:
    """A list of links omits beneficiaries with none. Those with one tell how many, unless they are a large part."""
    degree = links.sum(axis=0)
    return bool(degree.min() > 0 and np.mean(degree == 1) <= MOST_WITH_ONE_LINK)
