"""How many units to draw, before anything is known of the outcome itself."""

import math
import re
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from engine.core.words import number, percent, plural
from engine.errors import InputError
from engine.sampling.allocation import FEWEST
from engine.sampling.attributes import size_for_discovery, size_for_width
from engine.sampling.estimates import Estimate, Values

USUAL_ERROR_RATE = 0.3  # what an audit is sized for until something better is known
USUAL_PER_PSU = 10
SMALLEST_RATE = 0.001


@dataclass(frozen=True)
class Sizing:
    """One aim, and how to share the sample out. Costs and response are one value, or one a stratum.

    In two stages, sizes count primary units.
    """

    size: int | None = None
    cv: float | None = None
    or_all: bool = False  # a size beyond the frame takes every unit, instead of being refused
    error_rate: float = 1.0  # 1 takes the outcome to vary just as the amounts do
    probe_size: int = 0  # above zero where the error rate came from a probe sample
    method: str = "optimal"
    costs: tuple[float, ...] = (1.0,)
    response: tuple[float, ...] = (1.0,)
    region_minimum: int = 0
    sizes: tuple[int | None, ...] = ()  # an aim: each stratum's own, where None takes it whole
    points: float | None = None  # an aim: the margin on a share, such as 0.03
    discovery: float | None = None  # an aim: to find an error, if this share of the units are wrong
    share: float = 0.5  # that is expected, for `points`
    confidence: float = 0.95  # of `points`, `discovery` or a margin
    for_margin: bool = False  # whether `cv` stands for a margin, by z, which an appraisal by t must still meet
    take_all: tuple[int, ...] = ()  # the numbers of strata
    per_psu: int = USUAL_PER_PSU

    def __post_init__(self) -> None:
        if [self.size, self.cv, self.sizes or None, self.points, self.discovery].count(None) != 4:
            raise InputError("Give one aim: a size, a precision, a margin in points, discovery or own sizes.")
        if self.points is not None and not SMALLEST_RATE <= self.points < 0.5:
            raise InputError("The margin on a share must be from 0.1 to under 50 points.")
        if self.discovery is not None and not SMALLEST_RATE / 10 <= self.discovery < 1:
            raise InputError("The tolerable rate must be from 0.01% to under 100%: write 5% as 0.05.")
        if not (0 < self.share < 1 and 0.5 <= self.confidence < 1):
            raise InputError("Write the expected share and the confidence as shares under 1: 20% is 0.2.")
        if self.per_psu < FEWEST:
            raise InputError("Take at least two units from each primary unit.")

    @property
    def is_attribute(self) -> bool:
        """Whether the aim concerns how many units are wrong, and not by how much."""
        return self.points is not None or self.discovery is not None

    def size_for(self, units: int) -> int | None:
        """The size that the aim fixes, if any. For an attribute it is that of a simple random sample."""
        if self.points is not None:
            return size_for_width(units, self.share, 2 * self.points, self.confidence)
        if self.discovery is not None:
            return size_for_discovery(units, self.discovery, self.confidence)
        if self.sizes:
            return min(sum(size or FEWEST for size in self.sizes), units)
        return min(self.size, units) if self.size and self.or_all else self.size

    @property
    def purpose(self) -> str:
        """An attribute's aim, as in "Draw 59 claims …"."""
        confidence = f"{number(100 * self.confidence)}%"
        if self.discovery is not None:
            return f"to be {confidence} sure of finding an error, if {number(100 * self.discovery)}% or more are wrong"
        margin, share = number(100 * (self.points or 0)), number(100 * self.share)
        return f"to estimate a share near {share}% within ±{margin} points, with {confidence} confidence"

    @property
    def basis(self) -> str:
        if self.discovery is not None:
            return "If the sample then holds no error, the rate is below that one, with that confidence."
        if self.points is not None:
            return "The margin is half the interval's width. It is widest for a share of 50%."
        if self.probe_size:
            return (
                f"The outcome is taken to vary as it did in a probe sample of {plural(self.probe_size, 'unit')}, "
                f"which is as if {percent(self.error_rate, 1)} of the amounts counted in full and the rest not at all."
            )
        if self.error_rate < 1:
            return f"For sizing only, the error rate is taken to be {number(100 * self.error_rate)}%."
        return "The outcome is taken to vary just as those values do."


def probe_rate(amounts: Values, outcomes: Values) -> float:
    """The rate of whole errors that is as hard to estimate as a probe sample's results.

    If the outcome is a random share of the amount, with mean m and mean square q, that rate is m² / q.
    It is pooled over the whole probe, which is too small to say much of each stratum.
    """
    if len(amounts) < FEWEST or math.fsum(amounts) <= 0 or math.fsum(outcomes) <= 0:
        raise InputError(
            "The probe sample cannot size a sample: it needs two rows or more, and results that total "
            "more than zero. Give an expected error rate instead."
        )
    mean = math.fsum(outcomes) / math.fsum(amounts)
    return min(mean**2 * math.fsum(amounts**2) / math.fsum(outcomes**2), 1.0)


def number_list(text: str, setting: str) -> tuple[float, ...]:
    """Costs, as typed: "1, 1, 2.5"."""
    try:
        return tuple(float(part) for part in text.split(","))
    except ValueError:
        raise InputError(f"Write the {setting} as numbers with commas between them, not as {text!r}.") from None


def share_list(text: str, setting: str, bare_per: float = 1) -> tuple[float, ...]:
    """Shares, as typed: "80%, 0.5". `bare_per` is 100 where a number with no sign is a percentage too."""
    numbers, parts = number_list(text.replace("%", ""), setting), text.split(",")
    return tuple(number / (100 if "%" in part else bare_per) for number, part in zip(numbers, parts, strict=True))


def size_list(text: str) -> tuple[int | None, ...]:
    """Each stratum's size, as typed: "30, 30, all"."""
    parts = [part.strip().casefold() for part in text.split(",")]
    if not all(re.fullmatch(r"all|[0-9]{1,12}", part) for part in parts):
        raise InputError(f"Write a whole number or 'all' for each stratum, such as 30, 30, all, and not {text!r}.")
    return tuple(None if part == "all" else int(part) for part in parts)


def stratum_list(text: str) -> tuple[int, ...]:
    """The numbers of strata, as typed: "3, 4". It may be empty."""
    parts = text.replace(",", " ").split()
    if not all(re.fullmatch(r"[0-9]{1,6}", part) for part in parts):
        raise InputError(f"Name the strata to take whole by their numbers, such as 3, 4, and not as {text!r}.")
    return tuple(sorted(set(map(int, parts))))


def cv_for(margin: float, confidence: float) -> float:
    """The CV that "± margin at this confidence" asks for."""
    if not (0 < margin <= 1 and 0.5 <= confidence < 1):
        raise InputError("Write the margin and the confidence as shares: ±5% at 95% is 0.05 and 0.95.")
    return margin / Estimate(0, 1).critical_value(confidence)


def margin_for(cv: float, confidence: float, degrees: float = math.inf) -> float:
    return cv * Estimate(0, 1, degrees).critical_value(confidence)


def expected_degrees(draws: ArrayLike, response: ArrayLike = 1) -> float:
    """The degrees of freedom that an appraisal by t will have: each stratum's expected answers, less one."""
    answers = np.asarray(draws) * np.asarray(response)
    return max(float(np.maximum(answers - 1, 0).sum()), 1)
