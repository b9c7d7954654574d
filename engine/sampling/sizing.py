"""How many units to draw, before anything is known of the outcome itself."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.core.words import number, percent, plural
from engine.errors import InputError
from engine.sampling.allocation import FEWEST, Counts, Moments, allocate
from engine.sampling.estimates import Estimate, Values

# The recommended limit imagines one more unit in each stratum, which costs a thin stratum dearly.
FEWEST_IN_AN_AUDIT = 10
USUAL_ERROR_RATE = 0.3  # what an audit is sized for until something better is known
CURVE_POINTS = 24


@dataclass(frozen=True)
class Sizing:
    """A size or a precision, and how to share it out. Costs and response are one value, or one a stratum."""

    size: int | None = None
    cv: float | None = None
    or_all: bool = False  # a size beyond the frame takes every unit, instead of being refused
    error_rate: float = 1.0  # 1 takes the outcome to vary just as the amounts do
    probe_size: int = 0  # above zero where the error rate came from a probe sample
    method: str = "optimal"
    costs: tuple[float, ...] = (1.0,)
    response: tuple[float, ...] = (1.0,)
    region_minimum: int = 0

    def __post_init__(self) -> None:
        if (self.size is None) == (self.cv is None):
            raise InputError("Give either a sample size or a precision, and not both.")

    def size_for(self, units: int) -> int | None:
        return min(self.size, units) if self.size and self.or_all else self.size

    @property
    def basis(self) -> str:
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
    """Costs or response, as typed: "1, 1, 2.5"."""
    try:
        return tuple(float(part) for part in text.split(","))
    except ValueError:
        raise InputError(f"Write the {setting} as numbers with commas between them, not as {text!r}.") from None


def cv_for(margin: float, confidence: float) -> float:
    """The CV that "± margin at this confidence" asks for."""
    if not (0 < margin <= 1 and 0.5 <= confidence < 1):
        raise InputError("Write the margin and the confidence as shares: ±5% at 95% is 0.05 and 0.95.")
    return margin / Estimate(0, 1).critical_value(confidence)


def margin_for(cv: float, confidence: float) -> float:
    return cv * Estimate(0, 1).critical_value(confidence)


@dataclass(frozen=True)
class Sizer:
    """One sizing applied to one frame's strata."""

    amounts: Moments
    regions: np.ndarray
    sizing: Sizing
    audit: bool

    def allocation(self) -> Counts:
        return self._allocate(self.sizing.size_for(int(self.amounts.sizes.sum())), self.sizing.cv)

    def cv(self, allocation: Counts) -> float | None:
        """The precision expected from those who answer. None where the amounts total zero."""
        try:
            return self._expected.cv(allocation * self._each("response"))
        except InputError:
            return None

    def curve(self, around: int) -> pd.DataFrame:
        """The `cv` at each `size`, from a quarter of this size to three times it."""
        fewest = int(self._minimums().sum())
        most = min(3 * around, int(self.amounts.sizes.sum()))
        marked = [around, min(2 * around, most)]
        sizes = np.union1d(np.geomspace(max(fewest, around // 4), most, CURVE_POINTS).round(), marked).astype(int)
        return pd.DataFrame({"size": sizes, "cv": [self.cv(self._allocate(int(size), None)) for size in sizes]})

    @property
    def _expected(self) -> Moments:
        return self.amounts.at_error_rate(self.sizing.error_rate)

    def _allocate(self, size: int | None, cv: float | None) -> Counts:
        return allocate(
            self._expected,
            size=size,
            cv=cv,
            method=self.sizing.method,
            costs=self._each("costs"),
            response=self._each("response"),
            minimums=self._minimums(),
        )

    def _minimums(self) -> Counts:
        """Each stratum's floor: enough for two answers, and its part of its region's minimum."""
        sizes, size, least = self.amounts.sizes, self.sizing.size, FEWEST
        if self.audit:
            affordable = size // np.count_nonzero(sizes) if size else FEWEST_IN_AN_AUDIT
            least = max(FEWEST, min(FEWEST_IN_AN_AUDIT, int(affordable)))
        floor = np.minimum(np.ceil(least / self._each("response")), sizes).astype(np.int64)
        for region in np.unique(self.regions):
            own = self.regions == region
            wanted = min(self.sizing.region_minimum, int(sizes[own].sum()))
            if wanted > floor[own].sum():
                within = Moments(sizes[own], self._expected.means[own], self._expected.spreads[own])
                floor[own] = allocate(within, size=wanted, method=self.sizing.method, minimums=floor[own])
        return floor

    def _each(self, setting: str) -> Values:
        values, used = getattr(self.sizing, setting), self.amounts.sizes > 0
        if len(values) not in (1, used.sum()):
            raise InputError(f"Give one value for the {setting}, or one for each of the {used.sum()} strata.")
        if min(values) <= 0:
            raise InputError(f"Every value for the {setting} must be above zero.")
        each = np.ones(len(used))
        each[used] = values
        return each
