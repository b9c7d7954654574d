"""Ring finding at default settings, block model included, on markets that it has never seen."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.cluster import SpectralCoclustering

from benchmarks.measurement import Measurement
from benchmarks.ring_markets import Extras, dated_market
from engine.coclustering.fit import best_clusters
from engine.coclustering.matrix import LinkMatrix, link_matrix
from engine.coclustering.rings.days import meetings_of
from engine.coclustering.rings.find import Ring, find_rings
from engine.core.runner import Runner, task_seed
from engine.data.simulator.market import Group, MarketShape, simulate_market

TOP = 5  # only the first few groups count, or a method would win by reporting hundreds
FULL = MarketShape()
HALF = MarketShape(providers=1_000, beneficiaries=25_000, links=150_000, regions=4, rings=4)
FAINT = replace(HALF, ring_providers=(3, 5), ring_beneficiaries=(25, 45))
CASES = [  # job, shape, markets, target
    ("Rings inside one region", replace(FULL, rings_across_regions=0), 2, 0.95),
    ("Rings across regions", replace(FULL, rings_across_regions=1), 2, 0.95),
    ("Faint rings (3 to 5 providers, 25 to 45 patients)", FAINT, 4, 0.8),
    ("Rings whose members each bill half of the list", replace(HALF, ring_density=0.5), 2, None),
    ("Rings among laboratories and many referrals", replace(HALF, hubs=8, referring=0.3), 2, None),
    ("Rings among 40 neighbourhoods", replace(HALF, neighbourhoods=10, locality=0.6), 1, None),
]
LOOKALIKES = [
    ("laboratories and many referrals", replace(HALF, hubs=6, referring=0.4), Extras()),
    ("40 neighbourhoods each", replace(HALF, neighbourhoods=10, locality=0.6), Extras()),
    ("160 tight neighbourhoods each", replace(HALF, neighbourhoods=40, locality=0.7), Extras()),
    ("40 providers each who refer to two or three colleagues", HALF, Extras(senders=40)),
    ("20 teams each that work the same day", HALF, Extras(teams=20)),
]


@dataclass(frozen=True)
class Trial:
    planted: Sequence[Group]
    matrix: LinkMatrix
    rings: tuple[Ring, ...]

    @property
    def groups(self) -> list[set[str]]:
        return [{*self.matrix.providers[r.providers], *self.matrix.beneficiaries[r.beneficiaries]} for r in self.rings]

    @property
    def false_rings(self) -> int:
        return sum(all(_f1(group, ring.members) < 0.3 for ring in self.planted) for group in self.groups)

    @property
    def scores(self) -> list[float]:
        """Each planted ring's F1, among the first few groups reported."""
        return _scores(self.planted, self.groups[: max(TOP, len(self.planted))])


def measure(seed: int) -> Iterator[Measurement]:
    everything = []
    for job, shape, markets, target in CASES:
        trials = [_trial(shape, task_seed(seed, job, n)) for n in range(markets)]
        everything += trials
        scores = [score for trial in trials for score in trial.scores]
        peer = np.mean(_scores(trials[0].planted, _spectral_groups(trials[0].matrix, shape)))
        false = sum(trial.false_rings for trial in trials)
        result = f"F1 {np.mean(scores):.3f} over {len(scores)} rings, {false} false; SpectralCoclustering {peer:.2f}"
        met = None if target is None else bool(np.mean(scores) >= target)
        yield Measurement(job, f"mean F1 at least {target}" if target else "", result, met)

    false = sum(len(_trial(replace(FULL, rings=0), task_seed(seed, "honest", n)).rings) for n in range(5))
    yield Measurement("Five ring-free markets with honest referrals", "at most 1 ring", f"{false} rings", false <= 1)
    yield from faint_rings(seed)
    yield _calibration(everything)
    yield _scaling(seed)


def _trial(shape: MarketShape, seed: int) -> Trial:
    market = simulate_market(shape, seed)
    matrix = link_matrix(market.links())
    return Trial(market.rings, matrix, find_rings(matrix.links, *best_clusters(matrix, seed, Runner()), Runner()).rings)


def faint_rings(seed: int) -> Iterator[Measurement]:
    job = "Fainter rings, whose members each bill 50 to 70% of the list"
    shape = replace(FULL, rings=4, ring_providers=FAINT.ring_providers, ring_beneficiaries=FAINT.ring_beneficiaries)
    densities = enumerate(np.linspace(0.5, 0.7, 10))
    yield _fainter(
        f"{job}: 10 markets", [_trial(replace(shape, ring_density=d), task_seed(seed, n)) for n, d in densities]
    )
    without, dated = _dated_trials(HALF, Extras(faint_rings=4, on_one_day=0.3), 10, task_seed(seed, "fainter"))
    yield _fainter("The same in 10 markets of half the size", without)
    yield _fainter("Those, with dates, where 30% of a list is seen on one day", dated)
    for job, shape, extras in LOOKALIKES:
        without, dated = (
            [ring for trial in own for ring in trial.rings] for own in _dated_trials(shape, extras, 2, seed)
        )
        teams = sum(ring.team and ring.local for ring in dated)
        result = f"{len(without)} from links; {len(dated) - teams} with dates, {teams} set apart as teams"
        yield Measurement(f"False rings in 2 honest markets: {job}", "", result, None)


def _fainter(job: str, trials: list[Trial]) -> Measurement:
    mean, false = np.mean([trial.scores for trial in trials]), sum(trial.false_rings for trial in trials)
    return Measurement(job, "mean F1 at least 0.75", f"F1 {mean:.3f}, {false} false", bool(mean >= 0.75))


def _dated_trials(shape: MarketShape, extras: Extras, markets: int, seed: int) -> tuple[list[Trial], list[Trial]]:
    """The same markets without their dates, and with them."""
    trials: tuple[list[Trial], list[Trial]] = [], []
    for number in range(markets):
        market = dated_market(shape, extras, task_seed(seed, number))
        matrix = link_matrix(market.visits)
        clusters = best_clusters(matrix, seed, Runner())
        for own, meetings in zip(trials, (None, meetings_of(market.visits.drop_duplicates(), matrix)), strict=True):
            own.append(Trial(market.rings, matrix, find_rings(matrix.links, *clusters, Runner(), meetings).rings))
    return trials


def _f1(found: set[str], planted: set[str]) -> float:
    return 2 * len(found & planted) / (len(found) + len(planted))


def _scores(planted: Sequence[Group], groups: list[set[str]]) -> list[float]:
    return [max((_f1(group, ring.members) for group in groups), default=0) for ring in planted]


def _spectral_groups(matrix: LinkMatrix, shape: MarketShape) -> list[set[str]]:
    """The peer is told how many regions and rings there are, and all of its groups count."""
    peer = SpectralCoclustering(shape.regions * shape.neighbourhoods + shape.rings, random_state=0).fit(matrix.links)
    return [{*matrix.providers[r], *matrix.beneficiaries[c]} for r, c in zip(peer.rows_, peer.columns_, strict=True)]


def _calibration(trials: list[Trial]) -> Measurement:
    given, right = [], []
    for trial in trials:
        planted = set().union(*(ring.members for ring in trial.planted))
        for ring in trial.rings:
            middling = (ring.beneficiary_probability > 0.65) & (ring.beneficiary_probability < 0.92)
            given += list(ring.beneficiary_probability[middling])
            right += [member in planted for member in trial.matrix.beneficiaries[ring.beneficiaries[middling]]]
    result = f"{len(given)} patients given {np.mean(given):.2f} on average; {np.mean(right):.0%} were members"
    return Measurement("Ring members given about 0.8", "about 80% right", result, bool(abs(np.mean(right) - 0.8) < 0.1))


def _scaling(seed: int) -> Measurement:
    """The ring search alone, given the true regions."""
    seconds = []
    for scale in (1, 10):
        shape = MarketShape(2_700 * scale, 67_000 * scale, 400_000 * scale, regions=8 * scale, rings=3 * scale)
        market = simulate_market(shape, seed)
        matrix = link_matrix(market.links())
        regions = (
            market.provider_region[np.unique(market.provider)],
            market.beneficiary_region[np.unique(market.beneficiary)],
        )
        start = time.process_time()
        find_rings(matrix.links, *regions, Runner())
        seconds.append(time.process_time() - start)
    result = f"{seconds[0]:.2f} s and {seconds[1]:.2f} s of CPU time: {seconds[1] / seconds[0]:.1f} times"
    return Measurement(
        "Ring search on 0.4 and 4 million links", "at most 12 times", result, seconds[1] <= 12 * seconds[0]
    )
