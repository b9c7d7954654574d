"""Limits for how many units have an attribute, such as being in error."""

import math
from bisect import bisect_left

import numpy as np
import scipy
from scipy import special

from engine.sampling.estimates import Estimate, Estimator, Values

TIE = 1 + 1e-9  # a tail that equals its threshold but for rounding is not above it
LONGEST_TOOTH = 50
NEAR_ENOUGH = 1.002  # times the width asked for


def projected_count(universe: int, sample: int, found: int) -> int:
    """The sample's share of the universe, in whole units. RAT-STATS rounds 145.5 to 145."""
    return (2 * universe * found + sample - 1) // (2 * sample)


def count_limits(universe: int, sample: int, found: int, confidence: float) -> tuple[int, int]:
    """Exact two-sided limits from a simple random sample, by inverting the hypergeometric."""
    tail = (1 - confidence) / 2
    fewest = _fewest(universe, sample, found, tail)
    return fewest, universe - _fewest(universe, sample, sample - found, tail)


def share_limits(estimator: Estimator, marked: Values, among: Values, confidence: float) -> tuple[float, float]:
    """Two-sided limits for the share of the units `among` that are `marked` (both 0 or 1).

    They are exact for a whole stratum. Otherwise they are Clopper-Pearson limits at the sample's
    effective size, which stay open when no unit or every unit is marked.
    """
    rows = estimator.rows
    if estimator.is_simple and among[rows].all():
        universe = estimator.universe_size
        fewest, most = count_limits(universe, len(rows), int(marked[rows].sum()), confidence)
        return fewest / universe, most / universe
    share = estimator.ratio(marked, among)
    effective = _effective_size(estimator, among)
    if np.isinf(effective):
        return share.value, share.value
    if share.standard_error > 0:
        effective = min(effective, share.value * (1 - share.value) / share.standard_error**2)
    if estimator.clustered:  # Korn and Graubard's allowance for a variance measured on few primary units
        t_of_rows = Estimate(0, 1, max(len(rows) - 1, 1)).critical_value(confidence)
        effective *= (t_of_rows / share.critical_value(confidence)) ** 2
    yes, no, tail = effective * share.value, effective * (1 - share.value), (1 - confidence) / 2
    lower = special.betaincinv(yes, no + 1, tail) if yes > 0 else 0.0
    upper = special.betaincinv(yes + 1, no, 1 - tail) if no > 0 else 1.0
    return float(lower), float(upper)


def size_for_width(universe: int, share: float, width: float, confidence: float) -> int:
    """The simple random sample whose exact limits are `width` apart, if it finds this share.

    As in RAT-STATS's worked examples, it is the last size before they come closer than that.
    """

    def apart(sample: int) -> float:
        fewest, most = count_limits(universe, sample, math.floor(share * sample + 0.5), confidence)
        return (most - fewest) / universe

    def closer(sample: int) -> bool:
        return apart(sample) * TIE < width

    beyond = 2
    while beyond < universe and not closer(beyond):
        beyond *= 2
    found = 1 + bisect_left(range(1, min(beyond, universe)), True, key=closer)
    # Whole errors make the width a sawtooth, so a size a little smaller may do.
    tooth = min(math.ceil(1 / min(share, 1 - share)), LONGEST_TOOTH)
    first = next(filter(closer, range(max(found - tooth, 1), found + 1)))
    return first - 1 if first > 1 and apart(first - 1) <= width * NEAR_ENOUGH else first


def size_for_discovery(universe: int, rate: float, confidence: float) -> int:
    """The smallest simple random sample that holds an error with this confidence, if `rate` of the units are wrong."""
    wrong = max(math.ceil(round(rate * universe, 6)), 1)

    def enough(sample: int) -> bool:
        return scipy.stats.hypergeom.pmf(0, universe, wrong, sample) <= (1 - confidence) * TIE

    return 1 + bisect_left(range(1, universe), True, key=enough)


def _effective_size(estimator: Estimator, among: Values) -> float:
    """The simple random sample as precise as this one, were the share alike in all strata."""
    variance = sum(among[each.rows] @ (each.weights * (each.weights - 1)) for each in estimator.strata)
    return estimator.total(among).value ** 2 / float(variance) if variance > 0 else np.inf


def _fewest(universe: int, sample: int, found: int, tail: float) -> int:
    """The smallest count in the universe that makes `found` or more likelier than `tail`."""
    possible = range(found, universe - (sample - found) + 1)
    position = bisect_left(possible, True, key=lambda count: _at_least(universe, sample, count, found) > tail * TIE)
    return possible[position]


def _at_least(universe: int, sample: int, count: int, found: int) -> float:
    """The hypergeometric upper tail, from ratios of neighbouring terms: precise at billions."""
    expected = sample * count / universe
    reach = 12 * math.sqrt(expected) + 50  # terms further out are too small to move the sum
    least = max(0, sample - (universe - count), math.floor(expected - reach))
    x = np.arange(least, min(sample, count, math.ceil(expected + reach)), dtype=float)
    ratios = (count - x) * (sample - x) / ((x + 1) * (universe - count - sample + x + 1))
    logs = np.concatenate([[0.0], np.cumsum(np.log(ratios))])
    terms = np.exp(logs - logs.max())
    return float(terms[max(found - least, 0) :].sum() / terms.sum())
