"""An aim applied to a frame's strata: how many to draw from each, and what other sizes would give."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.core.words import plural
from engine.errors import InputError
from engine.sampling.allocation import FEWEST, Counts, Moments, allocate
from engine.sampling.attributes import TIE, count_limits
from engine.sampling.estimates import Values
from engine.sampling.sizing import Sizing, expected_degrees, margin_for

# The recommended limit imagines one more unit, which costs a thin stratum dearly.
FEWEST_IN_AN_AUDIT = 10
CURVE_POINTS = 24


@dataclass(frozen=True)
class Sizer:
    """One sizing applied to one frame's strata."""

    amounts: Moments
    regions: np.ndarray
    sizing: Sizing
    audit: bool
    clustered: bool = False  # whether the units are primary ones, of which only a part is seen
    unavoidable: float = 0.0  # the CV that is then left when all are drawn

    def allocation(self) -> Counts:
        if self.sizing.sizes:
            return self._own_sizes()
        if self.sizing.cv is not None:
            return self._precise_enough(self.sizing.cv)
        size = self.sizing.size_for(int(self.amounts.sizes.sum()))
        return self._like_a_simple_sample(size) if size and self.sizing.is_attribute else self._allocate(size, None)

    def cv(self, allocation: Counts) -> float | None:
        """The precision expected from those who answer. None where the amounts total zero."""
        try:
            return math.hypot(self._reducible_cv(allocation), self.unavoidable)
        except InputError:
            return None

    def degrees(self, allocation: Counts) -> float:
        """Of the forecast margin. An audit in one stage is sized with z, as in RAT-STATS."""
        return math.inf if self.audit and not self.clustered else expected_degrees(allocation, self._each("response"))

    def curve(self, around: int) -> pd.DataFrame:
        """`cv` and `degrees` at each `size`, from a quarter of this one to thrice it. For an attribute, the `rate`."""
        if self.sizing.is_attribute:
            return self._rate_curve(around)
        fewest = min(int(self._minimums().sum()), around)
        most = min(3 * around, int(self.amounts.sizes.sum()))
        marked = [around, min(2 * around, most)]
        sizes = np.union1d(np.geomspace(max(fewest, around // 4), most, CURVE_POINTS).round(), marked).astype(int)
        scaled = [self._scaled(int(size), around) for size in sizes]
        return pd.DataFrame({"size": sizes, "cv": map(self.cv, scaled), "degrees": map(self.degrees, scaled)})

    def _precise_enough(self, cv: float) -> Counts:
        """The fewest that reach this CV, and then those that a margin needs because t exceeds z."""
        allocation = self._allocate(None, math.sqrt(cv**2 - self.unavoidable**2) if self.unavoidable else cv)
        confidence = self.sizing.confidence
        while self.sizing.for_margin and (reducible := self._reducible_cv(allocation)):
            margin = margin_for(math.hypot(reducible, self.unavoidable), confidence, self.degrees(allocation))
            if margin <= margin_for(cv, confidence) * TIE:
                break
            allocation = self._allocate(None, reducible / TIE)
        return allocation

    def _reducible_cv(self, allocation: Counts) -> float:
        return self._expected.cv(allocation * self._each("response"))

    def _scaled(self, size: int, around: int) -> Counts:
        """Another size's allocation. Own sizes keep their proportions, and a stratum taken whole stays so."""
        if not self.sizing.sizes:
            return self._allocate(size, None)
        own, units = self._own_sizes(), self.amounts.sizes
        whole = own == units
        factor = (size - own[whole].sum()) / max(around - own[whole].sum(), 1)
        return np.where(whole, units, np.minimum(np.maximum((own * factor).round(), FEWEST), units)).astype(np.int64)

    def _rate_curve(self, around: int) -> pd.DataFrame:
        """The margin on a share, or the rate that would be discovered. `around` is worth the aim's simple sample."""
        sizing, universe = self.sizing, int(self.amounts.sizes.sum())
        worth = (sizing.size_for(universe) or around) / around
        sizes = np.unique(np.minimum(np.ceil(around * 2 ** (np.arange(-6, 5) / 3)), universe)).astype(int)
        rates = []
        for simple in np.maximum((sizes * worth).round(), 1).astype(int).tolist():
            if sizing.discovery is None:
                fewest, most = count_limits(universe, simple, round(sizing.share * simple), sizing.confidence)
                rates.append((most - fewest) / 2 / universe)
            else:
                rates.append((count_limits(universe, simple, 0, 2 * sizing.confidence - 1)[1] + 1) / universe)
        return pd.DataFrame({"size": sizes, "rate": rates})

    def _own_sizes(self) -> Counts:
        units, used = self.amounts.sizes, np.flatnonzero(self.amounts.sizes)
        if len(self.sizing.sizes) != len(used):
            raise InputError(f"Give a size for each stratum: the frame has {plural(len(used), 'stratum', 'strata')}.")
        allocation = np.zeros_like(units)
        for index, size in zip(used, self.sizing.sizes, strict=True):
            least = min(FEWEST, units[index])
            if size is not None and not least <= size <= units[index]:
                raise InputError(f"Stratum {index + 1} can give from {least} to {units[index]:,}, and not {size:,}.")
            allocation[index] = size or units[index]
        return np.where(self._taken_whole(), units, allocation)

    def _like_a_simple_sample(self, size: int) -> Counts:
        """Strata that do as well for an attribute as a simple random sample of this size."""
        units, response = self.amounts.sizes, self._each("response")
        universe, floor = int(units.sum()), self._minimums()
        if self.sizing.discovery is not None or size == universe:  # Errors may lie in any stratum.
            shares = np.ceil((size * units / universe / response).round(9)).astype(np.int64)
            if (shares > units).any():
                raise InputError("At the expected response, even asking every unit would not give enough answers.")
            return np.maximum(shares, floor)
        alike = Moments.given(units, np.ones(len(units)), np.ones(len(units)))
        cv = math.sqrt(1 / size - 1 / universe)
        return allocate(
            alike, cv=cv, method=self.sizing.method, costs=self._each("costs"), response=response, minimums=floor
        )

    def _taken_whole(self) -> np.ndarray:
        numbers = np.arange(1, len(self.amounts.sizes) + 1)
        if unknown := set(self.sizing.take_all) - set(numbers[self.amounts.sizes > 0]):
            raise InputError(f"The frame has no stratum {min(unknown)} to take whole.")
        return np.isin(numbers, self.sizing.take_all)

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
        sizes, size, least, whole = self.amounts.sizes, self.sizing.size, FEWEST, self._taken_whole()
        if self.audit:
            sampled = max(int(np.count_nonzero(sizes[~whole])), 1)
            affordable = (size - sizes[whole].sum()) // sampled if size else FEWEST_IN_AN_AUDIT
            least = max(FEWEST, min(FEWEST_IN_AN_AUDIT, int(affordable)))
        floor = np.where(whole, sizes, np.minimum(np.ceil(least / self._each("response")), sizes)).astype(np.int64)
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
