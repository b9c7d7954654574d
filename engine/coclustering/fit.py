"""Fit a block model: search for the clusters, then sample until the chains agree or the budget is spent."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from engine.coclustering.chains import Chains, Draws
from engine.coclustering.choice import choose
from engine.coclustering.convergence import convergence
from engine.coclustering.core import core_of, for_everyone
from engine.coclustering.families import FAMILIES, TINY
from engine.coclustering.matrix import LinkMatrix, block_sums
from engine.coclustering.model import Model, exposure, model_of, partition
from engine.coclustering.priors import Knowledge, knowledge, prior_of
from engine.coclustering.result import Fit, Memberships
from engine.coclustering.settings import Settings
from engine.coclustering.trust import STUCK_R_HAT, Trust
from engine.core.runner import Runner
from engine.errors import InputError

WARM_UP = 30
FIRST_ROUND = 120  # kept sweeps of each chain; a round that does not settle is discarded, and doubled
SHORT_ROUND = 30  # instead, where the first round is over budget and the warm-up shows that it cannot settle
BUDGET = 1.5e9  # of each chain, in units of `Chains.work`: counted in sweeps, so that results repeat
MOST_SWEEPS = 10_000
MOST_WITH_ONE_LINK = 0.25
SHARE_DRAWS = 1_000  # kept for plotting


def fit(matrix: LinkMatrix, settings: Settings, runner: Runner, attributes: list[pd.DataFrame] | None = None) -> Fit:
    """`attributes` (providers', then beneficiaries', in the matrix's order) serve covariates and beliefs."""
    _check(matrix, settings)
    known = knowledge(settings, attributes or [pd.DataFrame(index=range(n)) for n in matrix.counts.shape])
    counts = matrix.counts if settings.visits else matrix.links
    unknown = csr_array(counts.shape) if matrix.unknown is None else matrix.unknown
    rows, columns = core = core_of(matrix.links)
    enough = all(inside.sum() >= (wanted or 1) for inside, wanted in zip(core, settings.clusters, strict=True))
    if settings.model == "bernoulli" or not enough:
        return _fit_all(counts, unknown, known, settings, runner, matrix.of_patients)
    counts_in_core, unknown_in_core = (cells[rows][:, columns] for cells in (counts, unknown))
    inner = _fit_all(counts_in_core, unknown_in_core, known.within(core), settings, runner, matrix.of_patients)
    return for_everyone(inner, core, counts, unknown, known.groups)


def _fit_all(
    counts: csr_array, unknown: csr_array, known: Knowledge, settings: Settings, runner: Runner, of_patients: bool
) -> Fit:
    family, bernoulli = FAMILIES[settings.model], settings.model == "bernoulli"
    model = model_of(family, counts, unknown, known.groups)

    def tempered(labels: list[np.ndarray], shape: tuple[int, ...]) -> tuple[Model, float]:
        if not settings.visits:
            return model, 1.0
        spread = _dispersion(model, labels, shape)
        return model_of(family, counts / spread, unknown, known.groups), spread

    unclustered, _ = tempered([np.zeros(n, np.uint8) for n in counts.shape], (1, 1))
    best, agreement = choose(unclustered, settings, runner, rings_apart=of_patients and not bernoulli)

    sampled, dispersion = tempered(best.labels, best.shape)
    sampled = replace(sampled, truncated=of_patients and bernoulli and _omits_a_few(counts))
    chains = Chains(sampled, prior_of(known, sampled, best), best, settings.chains, settings.seed)
    draws, trust = _sample(chains, block_sums(counts, best.labels, best.shape), agreement, settings, runner)

    rates = draws.rates.reshape(-1, *best.shape)
    lower, upper = np.quantile(rates, [0.025, 0.975], axis=0).astype(float)
    providers, beneficiaries = (
        Memberships(probabilities.argmax(axis=1), probabilities, side.size, _thin(shares))
        for probabilities, side, shares in zip(draws.probabilities, model.sides, draws.shares, strict=True)
    )
    evidence = pd.DataFrame(
        [(*shape, score - best.score) for shape, score in sorted(best.evidence.items())],
        columns=["provider_clusters", "beneficiary_clusters", "log_evidence"],
    )
    rate = rates.mean(axis=0, dtype=float)
    return Fit(
        settings.model, settings.visits, providers, beneficiaries, rate, lower, upper, dispersion, evidence, trust
    )


def _check(matrix: LinkMatrix, settings: Settings) -> None:
    if not matrix.counts.nnz:
        raise InputError("There are no links to cluster.")
    for who, wanted, members in zip(("provider", "beneficiary"), settings.clusters, matrix.counts.shape, strict=True):
        if wanted is not None and wanted > members:
            raise InputError(f"{wanted} {who} clusters were asked for, but there are only {members:,} to put in them.")


def _sample(
    chains: Chains, links: np.ndarray, agreement: float, settings: Settings, runner: Runner
) -> tuple[Draws, Trust]:
    warm_up, kept = WARM_UP, FIRST_ROUND
    budget = min(MOST_SWEEPS, BUDGET / chains.work)
    if settings.sweeps:
        warm_up, kept, budget = settings.sweeps // 2, settings.sweeps - settings.sweeps // 2, 0
    early = chains.warm_up(warm_up, runner)
    if 0 < budget < kept and convergence(early.rates, early.shares, links)[0] > STUCK_R_HAT:
        kept = SHORT_ROUND
    del early  # it holds members x clusters
    while True:
        draws = chains.advance(kept, runner, "Measuring how sure each cluster is")
        trust = Trust(*convergence(draws.rates, draws.shares, links), settings.chains, chains.sweeps, agreement)
        if trust.settled or trust.out_of_reach(budget / kept) or chains.sweeps + 2 * kept > budget:
            return draws, trust
        kept *= 2


def _dispersion(model: Model, labels: list[np.ndarray], shape: tuple[int, ...]) -> float:
    """Visits come in runs, so they vary more than Poisson counts. This is their variance over their mean."""
    state = partition(model, labels, shape)
    rate = state.links / np.maximum(exposure(model, state), TINY)
    rows, columns = (np.bincount(own, side.size**2, n) for own, side, n in zip(labels, model.sides, shape, strict=True))
    visits = model.sides[0].counts.data.astype(float)
    return max(1.0, float((visits @ visits - rows @ rate**2 @ columns) / visits.sum()))


def _omits_a_few(links: csr_array) -> bool:
    """A list of links omits beneficiaries with none. Those with one tell how many, unless they are a large part."""
    degree = links.sum(axis=0)
    return bool(degree.min() > 0 and np.mean(degree == 1) <= MOST_WITH_ONE_LINK)


def _thin(shares: np.ndarray) -> np.ndarray:
    draws = shares.reshape(-1, shares.shape[-1])
    return draws[:: -(-len(draws) // SHARE_DRAWS)]
