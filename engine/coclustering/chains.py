"""Run chains in short batches, with every draw's labels aligned to one reference partition."""

from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.optimize import linear_sum_assignment

from engine.coclustering.model import Model, Partition, partition
from engine.coclustering.search import Found
from engine.coclustering.sweep import Prior, sweep
from engine.core.runner import Runner, task_seed

SCRAMBLED = 0.3  # the share of labels that each chain starts with at random
MATCHED = 4_000  # members of a side that are enough to match its labels
BATCH_WORK = 3e8  # about a third of a second, so that progress shows and a cancel is prompt

Labels = list[np.ndarray]


@dataclass(frozen=True)
class Draws:
    rates: np.ndarray  # chain x draw x K x L
    shares: list[np.ndarray]  # chain x draw x cluster, for each side
    probabilities: list[np.ndarray]  # member x cluster, for each side


@dataclass(frozen=True)
class Batch:
    state: Partition  # where the chain stopped
    rates: np.ndarray
    shares: list[np.ndarray]
    departures: list[np.ndarray]  # member * clusters + label, for each draw unlike the reference


class Chains:
    """Chains that start apart, around the best partition found, and can be continued."""

    def __init__(self, model: Model, prior: Prior, reference: Found, chains: int, seed: int) -> None:
        self.model, self.prior, self.reference, self.seed = model, prior, reference, seed
        starts = (_scramble(reference, task_seed(seed, "start", chain)) for chain in range(chains))
        self.states = [partition(model, labels, reference.shape) for labels in starts]
        self.sweeps = 0
        # In rough nanoseconds: links, then members by clusters, then the cost of any sweep at all.
        members = sum(len(labels) * (n + 4) for labels, n in zip(reference.labels, reference.shape, strict=True))
        self.work = 6 * model.sides[0].counts.nnz + 3 * members + 150_000

    def warm_up(self, sweeps: int, runner: Runner) -> Draws:
        """Run some sweeps, then align to a draw: the search may leave a faint cluster empty. Returns the later half."""
        self.advance(sweeps // 2, runner, "Starting the chains")
        later = self.advance(sweeps - sweeps // 2, runner, "Warming up the chains")
        shape = self.reference.shape
        draws = (state.labels for state in self.states)
        fullest = min(draws, key=lambda draw: sum(np.square(np.bincount(own) / len(own)).sum() for own in draw))
        names = map(matching, fullest, self.reference.labels, shape)
        aligned = [name.astype(np.uint8)[own] for name, own in zip(names, fullest, strict=True)]
        self.reference = replace(self.reference, labels=aligned)
        return later

    def advance(self, sweeps: int, runner: Runner, label: str) -> Draws:
        """Continue every chain by `sweeps`, and return those draws alone."""
        shape, end = self.reference.shape, self.sweeps + sweeps
        tallies = [np.zeros((len(own), n), np.float32) for own, n in zip(self.reference.labels, shape, strict=True)]
        quiet = runner.quiet()
        rates, shares = [], []
        while self.sweeps < end:
            runner.report(label, 1 - (end - self.sweeps) / sweeps)
            length = min(end - self.sweeps, max(10, int(BATCH_WORK / self.work)))
            jobs = [(own, length, task_seed(self.seed, n, self.sweeps)) for n, own in enumerate(self.states)]
            batches = quiet.map(partial(_run_batch, self.model, self.prior, self.reference), jobs, label)
            self.states = [batch.state for batch in batches]
            self.sweeps += length
            rates.append([batch.rates for batch in batches])
            shares.append([[batch.shares[axis] for batch in batches] for axis in (0, 1)])
            for axis, tally in enumerate(tallies):
                for batch in batches:
                    np.add.at(tally.reshape(-1), batch.departures[axis], np.float32(1))
        draws = sweeps * len(self.states)
        for tally, home in zip(tallies, self.reference.labels, strict=True):
            tally[np.arange(len(home)), home] = draws - tally.sum(axis=1)
            tally /= draws
        return Draws(np.hstack(rates), [np.hstack(side) for side in zip(*shares, strict=True)], tallies)


def matching(labels: np.ndarray, reference: np.ndarray, clusters: int) -> np.ndarray:
    """The new name of each label that agrees best with `reference` (Hungarian matching)."""
    step = 1 + len(labels) // MATCHED
    pairs = labels[::step].astype(np.intp) * clusters + reference[::step]
    overlap = np.bincount(pairs, minlength=clusters**2).reshape(clusters, clusters)
    # On a tie, as for a cluster too small to be seen here, a label keeps its name.
    return np.asarray(linear_sum_assignment(overlap + np.eye(clusters) / (2 * clusters), maximize=True)[1])


def _scramble(reference: Found, seed: int) -> Labels:
    rng = np.random.default_rng(seed)
    return [
        np.where(rng.random(len(labels)) < SCRAMBLED, rng.integers(clusters, size=len(labels)), labels)
        for labels, clusters in zip(reference.labels, reference.shape, strict=True)
    ]


def _run_batch(model: Model, prior: Prior, reference: Found, job: tuple[Partition, int, int]) -> Batch:
    start, length, seed = job
    rng, state = np.random.default_rng(seed), deepcopy(start)  # a cluster may run a task twice
    rates = np.empty((length, *reference.shape), np.float32)
    shares = [np.empty((length, clusters), np.float32) for clusters in reference.shape]
    departures: list[list[np.ndarray]] = [[], []]
    group_shares = [members.sum(axis=1) / members.sum() for members in state.members]
    for draw in range(length):
        rate, share = sweep(model, state, rng, prior)
        names = list(map(matching, state.labels, reference.labels, reference.shape))
        rates[draw, names[0][:, None], names[1]] = rate
        for axis, name in enumerate(names):
            shares[axis][draw, name] = group_shares[axis] @ share[axis]
            aligned = name.astype(np.uint8).take(state.labels[axis])
            away = np.flatnonzero(aligned != reference.labels[axis])
            departures[axis].append(away * len(name) + aligned[away])
    return Batch(state, rates, shares, [np.concatenate(side) for side in departures])
