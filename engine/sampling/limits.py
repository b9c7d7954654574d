"""Limits on a total overpayment that hold where the conventional ones do not.

The conventional lower limit trusts the sample's spread. When nearly every claim is wrong, a sample often
holds none that was paid correctly or too little, shows no spread, and demands too much. So the sample gets
one extra, imagined unit that was underpaid, in the stratum where that costs most. Each stratum's unreviewed
units are filled in from its reviewed ones, and that one (a Polya urn: Dirichlet(1, ..., 1) weights, then a
multinomial draw).

The simulation uses our own generator from a fixed seed, sorted amounts and whole cents, so the
limit is the same to the cent in any row order and under any library version.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from engine.sampling.allocation import Counts
from engine.sampling.estimates import Estimator, Values
from engine.sampling.generator import Stream

RISK = 0.10  # the chance that a one-sided limit is on the wrong side of the truth
SIMULATIONS = 20_000
SIMULATION_SEED = 1.0
NUMBERS_AT_ONCE = 250_000
UNSEEN_UNDERPAYMENT = 0.5  # the imagined unit's, as a share of its stratum's mean payment


def conventional_lower_limit(estimator: Estimator, overpaid: Values, risk: float = RISK) -> float:
    return estimator.total(overpaid).interval(1 - 2 * risk)[0]


def conventional_lower_limits(estimator: Estimator, samples: Values, risk: float = RISK) -> Values:
    """For each row of `samples`, rounded down to the cent."""
    return _whole_cents(np.array([conventional_lower_limit(estimator, row, risk) for row in samples])) / 100


def recommended_lower_limits(estimator: Estimator, samples: Values, paid: Values | None, risk: float = RISK) -> Values:
    """The lower of the conventional and the simulated limit, rounded down to the cent, and never below zero.

    `samples` holds one sample's overpayments in each row, and `paid` its payments, so that a study of coverage can
    pass thousands of samples through the very code that appraises one. `paid` is None where underpayments do not
    count against the total: the imagined unit is then worth nothing.
    """
    if estimator.clustered:  # The urn fills in units that were drawn one by one.
        return np.maximum(conventional_lower_limits(estimator, samples, risk), 0)
    cents = _whole_cents(samples)
    payments = np.zeros_like(cents) if paid is None else np.broadcast_to(_whole_cents(paid), cents.shape)
    urns = [
        (stratum.unsampled, _urn_amounts(cents[:, stratum.rows], payments[:, stratum.rows]))
        for stratum in estimator.strata
        if stratum.unsampled
    ]
    urns.sort(key=lambda urn: (urn[0], urn[1][0].tolist()))  # whatever the strata's names
    hashable = tuple((unsampled, amounts.tobytes()) for unsampled, amounts in urns)
    simulated = (cents.sum(axis=1) + _unreviewed_limits(hashable, len(samples), risk)) / 100
    return np.maximum(np.minimum(simulated, conventional_lower_limits(estimator, samples, risk)), 0)


def upper_limit_without_errors(estimator: Estimator, paid: Values) -> float:
    """The most that can be overpaid, at 90% confidence, when the sample found nothing.

    A sample misses d wrong units of a stratum with chance at most (1 - n/N)^d. The worst case puts
    them where a dollar hides best, each wholly wrong and as large as the largest one reviewed there.
    """
    if estimator.clustered:  # Errors may keep to whole primary units, and m draws miss a share p with chance (1 - p)^m.
        totals = [stratum.draws(paid).tolist() for stratum in estimator.strata if stratum.unsampled]
        return round(max(((1 - RISK ** (1 / len(own))) * len(own) * max(own) for own in totals), default=0.0), 2)
    best_hidden, everything = 0.0, 0.0
    for stratum in estimator.strata:
        if stratum.unsampled:
            largest = max(float(paid[stratum.rows].max()), 0.0)
            missed = math.log(RISK) / math.log(stratum.unsampled / stratum.size)
            best_hidden = max(best_hidden, missed * largest)
            everything += stratum.unsampled * largest
    return round(min(best_hidden, everything), 2)


def _urn_amounts(overpaid: Values, paid: Values) -> Values:
    """In each row, the imagined unit and then a stratum's results in order, all in cents."""
    unseen = np.floor(-UNSEEN_UNDERPAYMENT * np.maximum(paid.mean(axis=1), 0))
    return np.column_stack([np.minimum(overpaid.min(axis=1), unseen), np.sort(overpaid)])


@lru_cache(maxsize=8)
def _unreviewed_limits(urns: tuple[tuple[int, bytes], ...], samples: int, risk: float) -> Values:
    """For each sample, the total of its unreviewed units that `risk` of the simulations do not pass.

    It is kept, because a review is appraised both to show it and to record it, and thousands of rows take seconds.
    """
    amounts = [(unsampled, np.frombuffer(cents).reshape(samples, -1)) for unsampled, cents in urns]
    totals = _simulated_totals(amounts, samples)
    rank = round(risk * SIMULATIONS) - 1
    totals.partition(rank)
    return totals[:, rank].copy()


def _simulated_totals(urns: Sequence[tuple[int, Values]], samples: int) -> Values:
    """The unreviewed units' total in each simulation, for each sample.

    Sharing the imagined unit among the strata would leave too little of it in one that outweighs the rest.
    """
    stream = Stream(SIMULATION_SEED)
    totals = np.zeros((samples, SIMULATIONS))
    costs = np.array([_cost_of_imagining(unsampled, amounts) for unsampled, amounts in urns])
    for number, (unsampled, amounts) in enumerate(urns):
        costliest = costs.argmax(axis=0) == number
        _fill_in(totals, np.flatnonzero(costliest), stream, unsampled, amounts)
        _fill_in(totals, np.flatnonzero(~costliest), stream, unsampled, amounts[:, 1:])
    return totals


def _cost_of_imagining(unsampled: int, amounts: Values) -> Values:
    """How far the imagined unit lowers a stratum's expected total."""
    imagined, reviewed = amounts[:, 0], amounts[:, 1:]
    return unsampled / amounts.shape[1] * (reviewed.mean(axis=1) - imagined)


def _fill_in(totals: Values, samples: Counts, stream: Stream, units: int, amounts: Values) -> None:
    """Add `units` drawn from its urn of amounts to each simulation of each of these samples.

    Sums of whole cents are exact in floating point, in whatever order BLAS adds them.
    """
    if not len(samples):
        return
    step = max(1, NUMBERS_AT_ONCE // amounts.shape[1])
    for start in range(0, SIMULATIONS, step):
        copies = urn_counts(stream, units, amounts.shape[1] - 1, min(step, SIMULATIONS - start))
        totals[samples, start : start + step] += amounts[samples] @ copies.T.astype(float)


def urn_counts(stream: Stream, units: int, dividers: int, rows: int) -> Counts:
    """In each row, a way to share `units` among `dividers + 1` amounts, all ways equally likely.

    That is the urn's distribution. Placing dividers instead of drawing units makes the cost follow
    the sample, not the universe: each takes one of the units + 1 gaps, or joins an earlier divider.
    """
    choices = units + 1 + np.arange(dividers)
    places = (stream.uniforms(rows * dividers).reshape(rows, dividers) * choices).astype(np.int64)
    flat = places.reshape(-1)
    joining = np.flatnonzero(flat > units)
    while len(joining):
        flat[joining] = flat[joining - joining % dividers + flat[joining] - units - 1]
        joining = joining[flat[joining] > units]
    if units <= np.iinfo(np.int32).max:
        places = places.astype(np.int32)  # They sort in half the time.
    places.sort()
    return np.diff(places, prepend=0, append=units)


def _whole_cents(dollars: Values) -> Values:
    """Rounded down, after forgiving the error of binary fractions."""
    return np.floor(np.round(dollars * 100, 3)) + 0.0  # adding zero turns -0.0 into 0.0
