"""Run Gibbs chains in short batches. Each has its own start and numbers of clusters, and keeps its own labels apart."""

from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array

from engine.coclustering.matrix import indicator
from engine.coclustering.model import Model, Partition, partition
from engine.coclustering.search import Found
from engine.coclustering.sweep import sweep
from engine.core.runner import Runner, task_seed

SCRAMBLED = 0.3  # the share of labels that each chain starts with at random
MATCHED = 4_000  # members of a side that are enough to match its labels
BATCH_WORK = 3e8  # about a third of a second, so that progress shows and a cancel is prompt

Labels = list[np.ndarray]


@dataclass(frozen=True)
class Draws:
    """What one chain drew, under its own names for the clusters."""

    rates: np.ndarray  # draw x K x L
    shares: list[np.ndarray]  # draw x cluster, for each side
    probabilities: list[csr_array]  # member x cluster, for each side


@dataclass(frozen=True)
class Batch:
    state: Partition  # where the chain stopped
    rates: np.ndarray
    shares: list[np.ndarray]
    departures: list[csr_array]  # member x cluster: the draws in which a label was unlike the reference


class Chains:
    """One chain around each of the partitions that it is given. They can be continued."""

    def __init__(self, model: Model, starts: list[Found], seed: int) -> None:
        self.model, self.seed, self.sweeps = model, seed, 0
        self.references = [start.labels for start in starts]
        self.states = [
            partition(model, _scramble(start, task_seed(seed, "start", chain)), start.shape)
            for chain, start in enumerate(starts)
        ]
        # A sweep in rough nanoseconds: links, then members by clusters, then the cost of any sweep at all.
        members = sum(len(labels) * (n + 4) for labels, n in zip(starts[0].labels, starts[0].shape, strict=True))
        self.work = 6 * model.sides[0].counts.nnz + 3 * members + 150_000

    def warm_up(self, sweeps: int, runner: Runner) -> None:
        """Run some sweeps, then align to the last draw: the search may leave a faint cluster empty."""
        self.advance(sweeps, runner, "Warming up the chains")
        self.references = [state.labels for state in self.states]

    def advance(self, sweeps: int, runner: Runner, label: str) -> list[Draws]:
        """Continue every chain by `sweeps`, and return those draws alone."""
        end, quiet, rounds = self.sweeps + sweeps, runner.quiet(), []
        while self.sweeps < end:
            runner.report(label, 1 - (end - self.sweeps) / sweeps)
            length = min(end - self.sweeps, max(10, int(BATCH_WORK / self.work)))
            seeds = [task_seed(self.seed, chain, self.sweeps) for chain in range(len(self.states))]
            jobs = zip(self.states, self.references, seeds, strict=True)
            rounds.append(quiet.map(partial(_run_batch, self.model, length), jobs, label))
            self.states = [batch.state for batch in rounds[-1]]
            self.sweeps += length
        return list(map(_joined, zip(*rounds, strict=True), self.references))


def matching(labels: np.ndarray, reference: np.ndarray, clusters: int) -> np.ndarray:
    """The new name of each label that agrees best with `reference` (Hungarian matching)."""
    step = 1 + len(labels) // MATCHED
    pairs = labels[::step].astype(np.intp) * clusters + reference[::step]
    overlap = np.bincount(pairs, minlength=clusters**2).reshape(clusters, clusters)
    # On a tie, as for a cluster too small to be seen here, a label keeps its name.
    return np.asarray(linear_sum_assignment(overlap + np.eye(clusters) / (2 * clusters), maximize=True)[1])


def _scramble(start: Found, seed: int) -> Labels:
    rng = np.random.default_rng(seed)
    return [
        np.where(rng.random(len(labels)) < SCRAMBLED, rng.integers(clusters, size=len(labels)), labels)
        for labels, clusters in zip(start.labels, start.shape, strict=True)
    ]


def _run_batch(model: Model, length: int, job: tuple[Partition, Labels, int]) -> Batch:
    start, reference, seed = job
    rng, state = np.random.default_rng(seed), deepcopy(start)  # a cluster may run a task twice
    shape = state.links.shape
    rates = np.empty((length, *shape), np.float32)
    shares = [np.empty((length, clusters), np.float32) for clusters in shape]
    departures: list[list[np.ndarray]] = [[], []]
    for draw in range(length):
        rate = sweep(model, state, rng)
        names = list(map(matching, state.labels, reference, shape))
        rates[draw, names[0][:, None], names[1]] = rate
        for axis, name in enumerate(names):
            # The shares of all members together, whatever groups a covariate puts them in.
            shares[axis][draw, name] = rng.dirichlet(1 + state.members[axis].sum(axis=0))
            aligned = name.astype(np.uint8).take(state.labels[axis])
            away = np.flatnonzero(aligned != reference[axis])
            departures[axis].append(away * len(name) + aligned[away])
    tallies = [
        _tally(np.concatenate(cells), len(own), n) for cells, own, n in zip(departures, reference, shape, strict=True)
    ]
    return Batch(state, rates, shares, tallies)


def _tally(cells: np.ndarray, members: int, clusters: int) -> csr_array:
    """How often each cell occurs, where a cell is member * clusters + label."""
    rows, columns = np.divmod(cells, clusters)
    ones = np.ones(len(cells), np.float32)
    return csr_array((ones, (rows.astype(np.int32), columns.astype(np.int32))), (members, clusters))


def _joined(batches: tuple[Batch, ...], reference: Labels) -> Draws:
    rates = np.concatenate([batch.rates for batch in batches])
    shares, probabilities = [], []
    for axis, home in enumerate(reference):
        shares.append(np.concatenate([batch.shares[axis] for batch in batches]))
        away = sum((batch.departures[axis] for batch in batches[1:]), batches[0].departures[axis])
        at_home = indicator(home.astype(np.int32), away.shape[1]).multiply((len(rates) - away.sum(axis=1))[:, None])
        probabilities.append(csr_array((away + at_home) / len(rates), dtype=np.float32))
    return Draws(rates, shares, probabilities)
