"""Totals, means and ratios from a stratified random sample, with their standard errors.

Sums are exactly rounded (`math.fsum`), so the order of rows cannot move a figure.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import special

from engine.errors import InputError

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    """A figure for the whole universe. Its limits use t, or z where `degrees` is infinite."""

    value: float
    standard_error: float
    degrees: float = math.inf

    def critical_value(self, confidence: float) -> float:
        """The t or z value of a two-sided interval."""
        tail = (1 + confidence) / 2
        if math.isinf(self.degrees):
            return float(special.ndtri(tail))
        return float(special.stdtrit(self.degrees, tail))

    def interval(self, confidence: float) -> tuple[float, float]:
        """Two-sided limits. The lower one at 80% is the one-sided 90% limit."""
        margin = self.critical_value(confidence) * self.standard_error
        return self.value - margin, self.value + margin

    def times(self, factor: float) -> "Estimate":
        return Estimate(self.value * factor, self.standard_error * abs(factor), self.degrees)


@dataclass(frozen=True)
class Stratum:
    """A stratum's size in the universe, and the rows of the sample that came from it."""

    name: str
    size: int
    rows: NDArray[np.intp]

    @property
    def unsampled(self) -> int:
        return self.size - len(self.rows)

    @property
    def weights(self) -> Values:
        """How many units each of its rows stands for."""
        return np.full(len(self.rows), self.size / len(self.rows))

    @property
    def declared(self) -> dict[str, object]:
        """The columns, beside the weights, that describe it to other programs."""
        return {"stratum_size": self.size}

    def only(self, kept: NDArray[np.bool_]) -> "Stratum":
        """As if just these of the sample's rows had been drawn."""
        return replace(self, rows=self.rows[kept[self.rows]])

    def draws(self, values: Values) -> Values:
        """What each independent draw adds to the estimated total."""
        return values[self.rows] * self.weights

    def total(self, values: Values) -> float:
        return math.fsum(values[self.rows]) * (self.size / len(self.rows))

    def spread(self, values: Values) -> float:
        """The variance among the sampled values."""
        own = values[self.rows]
        if len(own) == 1 < self.size:
            return float(own[0] ** 2)  # a survey's lone respondent: measured from zero, which errs on the wide side
        if own.min() == own.max():
            return 0.0
        deviations = own - math.fsum(own) / len(own)
        return math.fsum(deviations * deviations) / (len(own) - 1)

    def variance(self, values: Values) -> float:
        """The variance of the estimated total."""
        return self.size * self.unsampled * self.spread(values) / len(self.rows)


@dataclass(frozen=True)
class Estimator:
    """The strata of one sample. Its methods take one value for each of the sample's rows."""

    strata: tuple[Stratum, ...]
    clustered: ClassVar[bool] = False  # whether units were drawn in groups

    @classmethod
    def of(cls, sample: pd.DataFrame) -> "Estimator":
        """From the columns `stratum` and `stratum_size`."""
        if sample.empty:
            raise InputError("The sample has no rows.")
        sizes = sample["stratum_size"].to_numpy()
        strata = []
        for name, rows in sample.groupby(sample["stratum"].astype(str)).indices.items():
            stated = np.unique(sizes[rows])
            if len(stated) > 1:
                raise InputError(f"Stratum {name} is given more than one size: {stated[0]:,.0f} and {stated[1]:,.0f}.")
            strata.append(_checked(Stratum(str(name), int(stated[0]), np.asarray(rows))))
        return cls(tuple(sorted(strata, key=lambda stratum: _natural_order(stratum.name))))

    @property
    def universe_size(self) -> int:
        return sum(stratum.size for stratum in self.strata)

    @property
    def sample_size(self) -> int:
        return sum(len(stratum.rows) for stratum in self.strata)

    @property
    def rows(self) -> NDArray[np.intp]:
        return np.concatenate([stratum.rows for stratum in self.strata])

    @property
    def degrees(self) -> float:
        """RAT-STATS's rule: t for one stratum, z for several."""
        return max(self.sample_size - 1, 1) if len(self.strata) == 1 else math.inf

    @property
    def is_simple(self) -> bool:
        """Whether this is one simple random sample, for which counts have exact limits."""
        return len(self.strata) == 1 and not self.clustered

    def each_stratum(self) -> Iterator[tuple[str, "Estimator"]]:
        return ((stratum.name, replace(self, strata=(stratum,))) for stratum in self.strata)

    def total(self, values: Values) -> Estimate:
        value = math.fsum(stratum.total(values) for stratum in self.strata)
        variance = math.fsum(stratum.variance(values) for stratum in self.strata)
        return Estimate(value, math.sqrt(variance), self.degrees)

    def mean(self, values: Values) -> Estimate:
        return self.total(values).times(1 / self.universe_size)

    def ratio(self, values: Values, base: Values) -> Estimate:
        """One total over another, by linearisation. It is NaN where the base totals zero."""
        base_total = self.total(base).value
        if base_total == 0:
            return Estimate(math.nan, math.nan, self.degrees)
        ratio = self.total(values).value / base_total
        error = self.total(values - ratio * base).standard_error / abs(base_total)
        return Estimate(ratio, error, self.degrees)

    def combined_ratio_total(self, values: Values, base: Values, known: Mapping[str, float]) -> Estimate:
        """The overall ratio, times the base's known total."""
        return self.ratio(values, base).times(math.fsum(known.values()))

    def separate_ratio_total(self, values: Values, base: Values, known: Mapping[str, float]) -> Estimate:
        """Each stratum's own ratio, times the base's known total there."""
        parts = [one.ratio(values, base).times(known[name]) for name, one in self.each_stratum()]
        variance = math.fsum(part.standard_error**2 for part in parts)
        return Estimate(math.fsum(part.value for part in parts), math.sqrt(variance), self.degrees)


def _checked(stratum: Stratum) -> Stratum:
    name, size, sampled = stratum.name, stratum.size, len(stratum.rows)
    if sampled > size:
        raise InputError(f"Stratum {name} has {sampled:,} sampled rows, but its size is given as {size:,}.")
    if sampled == 1 < size:
        raise InputError(
            f"Stratum {name} has results for 1 of its {size:,} units, and precision cannot be measured "
            "from fewer than two. Review another of its units, such as its first spare."
        )
    return stratum


def _natural_order(name: str) -> tuple[int, str]:
    return len(name) if name.isdigit() else 0, name  # stratum 10 follows stratum 9
