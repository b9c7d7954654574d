"""Estimates for part of a universe, with intervals that allow for how little of the sample fell in it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from engine.core.words import count, listing
from engine.errors import InputError
from engine.sampling.attributes import share_limits
from engine.sampling.columns import labels, one_spelling, require
from engine.sampling.estimates import Estimate, Estimator, Values

CONFIDENCE = 0.95
EVERYONE, BLANK = "All", "(blank)"
MOST_SUBGROUPS = 200
FEWEST_EFFECTIVE = 10  # draws of equal weight
FEWEST_FOR_SKEW = 5  # draws
MOST_SKEW = 0.7  # of an estimate, beyond which one or two answers decide it
SKEW_ALLOWANCE = 2  # samples that miss the long tail understate both the spread and the skew
DERIVED = {"year": ("first_date", "service_date"), "code": ("codes",)}  # and the columns that give each

Limits = tuple[float, float]


def groupings(rows: pd.DataFrame) -> list[str]:
    """The names that can be derived from these rows' columns."""
    return [name for name, sources in DERIVED.items() if name not in rows and any(each in rows for each in sources)]


def group_labels(rows: pd.DataFrame, by: str) -> pd.Series:
    """Each row's group, "" where blank. A unit's year is that of its first service."""
    if by not in groupings(rows):
        require(rows, [by])
        return one_spelling(labels(rows[by]))
    source = labels(rows[next(name for name in DERIVED[by] if name in rows)])
    return (source.str.extract(r"((?:19|20)\d\d)", expand=False).fillna("") if by == "year" else source).rename(by)


def members(groups: pd.Series, counted: np.ndarray) -> Iterator[tuple[str, Values]]:
    """Each group that has a counted row, and a 0/1 column for those rows."""
    groups = groups.replace({"": BLANK, EVERYONE: f'"{EVERYONE}"'})
    for group in distinct(groups[counted], MOST_SUBGROUPS):
        yield group, (groups == group).to_numpy(dtype=float) * counted


def distinct(column: pd.Series, most: int) -> list[str]:
    values = sorted(column.unique())
    if len(values) > most:
        raise InputError(f"'{column.name}' has {count(len(values))} different values; at most {most} can be shown.")
    return values


def too_small_notes(estimates: pd.DataFrame) -> Iterator[str]:
    if names := list(estimates.loc[estimates["too_small"], "subgroup"].unique()):
        named = listing([*names[:8], f"{len(names) - 8} more"] if len(names) > 9 else names)
        yield (
            f"Too small for an interval to be relied on: {named}. The sample has too few units there, or one or two "
            "of them decide the result."
        )


@dataclass(frozen=True)
class Subgroup:
    """The sampled rows that are `among` a group (1, or else 0)."""

    estimator: Estimator
    among: Values
    is_strata: bool = False  # whether it is known to have no units in strata where none was sampled

    def amounts(self, values: Values, skew_adjusted: bool = True) -> dict[str, float]:
        """The mean and total of a number. `values` also holds the other groups', whose shape is borrowed."""
        own = values * self.among
        mean, total = self._mean_and_total(own)
        residuals = own - mean.value * self.among
        skews = [self._skew(residuals), self._skew(own)]
        borrowed = self._skew_of_one(values) / math.sqrt(self._effective_size)
        limits = [mean.interval(CONFIDENCE), total.interval(CONFIDENCE)]
        if skew_adjusted and self._draws >= FEWEST_FOR_SKEW:
            limits = [_widened(each, skew, borrowed) for each, skew in zip((mean, total), skews, strict=True)]
            if (values >= 0).all():
                limits = [(max(limits[0][0], 0.0), limits[0][1]), (max(limits[1][0], math.fsum(own)), limits[1][1])]
        if self._draws < 2 and not self._is_census:
            limits[0] = math.nan, math.nan  # one draw shows no spread, which is not certainty
        unsteady = max(map(abs, skews)) > MOST_SKEW or not mean.standard_error > 1e-12 * abs(mean.value)
        return self._row(mean, total, limits[0], limits[1], too_small=self._is_thin or unsteady)

    def total(self, values: Values) -> dict[str, float]:
        """The total alone, for an audit. With no spread in the sample it has no interval, unless it is certain."""
        own = values * self.among
        total, skew = self._mean_and_total(own)[1], self._skew(own)
        unknown = not (total.standard_error or self._is_census)
        lower, upper = (math.nan, math.nan) if unknown else _widened(total, skew)
        too_small = unknown or replace(self, among=1.0 * (own != 0))._is_thin or abs(skew) > MOST_SKEW
        return {
            "estimate": total.value,
            "standard_error": total.standard_error,
            "lower_95": max(lower, math.fsum(own)) if (values >= 0).all() else lower,
            "upper_95": upper,
            "too_small": too_small and not self._is_census,
        }

    def shares(self, marked: Values) -> dict[str, float]:
        """The share and number of units that are marked."""
        own = marked * self.among
        share, total = self._mean_and_total(own)
        low, high = share_limits(self.estimator, own, self.among, CONFIDENCE)
        # The number is the share times the group's size, and the margins of the two add as squares.
        size = replace(self.estimator.total(self.among), degrees=share.degrees)
        margin = size.critical_value(CONFIDENCE) * size.standard_error
        lower = total.value - math.hypot(size.value * (share.value - low), low * margin)
        upper = total.value + math.hypot(size.value * (high - share.value), high * margin)
        totals = max(lower, float(own.sum())), min(upper, max(self.estimator.universe_size, total.value))
        return self._row(share, total, (low, high), totals, too_small=self._is_thin or low == high)

    def _mean_and_total(self, own: Values) -> tuple[Estimate, Estimate]:
        """Degrees of freedom are the group's own draws less its strata, as for a subset in R survey."""
        strata = sum(stratum.draws(self.among).any() for stratum in self.estimator.strata)
        degrees = max(self._draws - int(strata), 1)
        mean, total = self.estimator.ratio(own, self.among), self.estimator.total(own)
        return replace(mean, degrees=degrees), replace(total, degrees=degrees)

    def _row(self, mean: Estimate, total: Estimate, means: Limits, totals: Limits, too_small: bool) -> dict[str, float]:
        return {
            "respondents": int(self.among.sum()),
            "mean": mean.value,
            "mean_standard_error": mean.standard_error,
            "mean_lower_95": means[0],
            "mean_upper_95": means[1],
            "total": total.value,
            "standard_error": total.standard_error,
            "lower_95": totals[0],
            "upper_95": totals[1],
            "too_small": bool(too_small and not self._is_census),
        }

    @cached_property
    def _draws(self) -> int:
        return sum(int(np.count_nonzero(stratum.draws(self.among))) for stratum in self.estimator.strata)

    @cached_property
    def _effective_size(self) -> float:
        """Kish's: how many draws of equal weight the group's are worth."""
        sizes = np.concatenate([stratum.draws(self.among) for stratum in self.estimator.strata])
        return float(sizes.sum() ** 2 / (sizes @ sizes)) if sizes.any() else 0.0

    @property
    def _is_thin(self) -> bool:
        return round(self._effective_size, 6) < FEWEST_EFFECTIVE

    @property
    def _is_census(self) -> bool:
        strata = [each for each in self.estimator.strata if not self.is_strata or self.among[each.rows].any()]
        return not any(stratum.unsampled for stratum in strata)

    def _skew(self, values: Values) -> float:
        """The skewness of the estimated total of these values."""
        draws = [stratum.draws(values) for stratum in self.estimator.strata if stratum.unsampled]
        return _skewness(np.concatenate([[], *(each - each.mean() for each in draws)]))

    def _skew_of_one(self, values: Values) -> float:
        """The skewness of a single unit's value, in the whole universe."""
        own, weights = values[self.estimator.rows], np.concatenate([each.weights for each in self.estimator.strata])
        deviations = own - np.average(own, weights=weights)
        variance, third = (float(np.average(deviations**power, weights=weights)) for power in (2, 3))
        return third / variance**1.5 if variance > 0 else 0.0


def _skewness(deviations: Values) -> float:
    squares = float(deviations @ deviations)
    return float(np.sum(deviations**3)) / squares**1.5 if squares > 0 else 0.0


def _widened(estimate: Estimate, *skews: float) -> Limits:
    """The t interval, with the Cornish-Fisher term added on the side of each skew and never taken off the other."""
    lower, upper = estimate.interval(CONFIDENCE)
    z = Estimate(0, 1).critical_value(CONFIDENCE)
    shift = SKEW_ALLOWANCE * estimate.standard_error * (2 * z**2 + 1) / 6
    return lower + shift * min(*skews, 0), upper + shift * max(*skews, 0)
