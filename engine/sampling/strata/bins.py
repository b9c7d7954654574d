"""A variable reduced to a few dozen bins, whose edges are the round thresholds a rule may use."""

from dataclasses import dataclass
from itertools import compress, pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.sampling.columns import is_numeric, labels, numbers
from engine.sampling.rules import Split, Tree
from engine.sampling.strata.rounding import roundest

Flags = NDArray[np.bool_]

MOST_CATEGORIES = 60
RAREST_CATEGORY = 5  # units
EVEN_STEPS, TAIL_STEPS = 40, 22  # With the categories' limit, these keep a bin's number within a byte.
TAIL_SHARE = 0.2


@dataclass(frozen=True)
class Bins:
    """The last bin holds blanks. Among categories, the one before it holds all the rare ones."""

    name: str
    codes: NDArray[np.intp]
    edges: tuple[float, ...] | None = None
    categories: tuple[str, ...] = ()

    @classmethod
    def of(cls, column: pd.Series) -> "Bins":
        name = str(column.name)
        if is_numeric(column):
            values = numbers(column)
            edges = _edges(np.sort(values[~np.isnan(values)]))
            codes = np.searchsorted(edges, values, side="right") + np.isnan(values)
            return cls(name, codes, edges=edges)
        codes, names = pd.factorize(labels(column), sort=True)
        named = np.asarray(names) != ""
        counts = np.bincount(codes) * named
        common = np.sort(np.argsort(-counts, kind="stable")[: min(MOST_CATEGORIES, sum(counts >= RAREST_CATEGORY))])
        bins = len(common) + ~named
        bins[common] = np.arange(len(common))
        return cls(name, bins[codes], categories=tuple(names[common]))

    @property
    def count(self) -> int:
        return len(self.categories if self.edges is None else self.edges) + 2

    def left_bins(self, split: Split) -> Flags:
        left = np.zeros(self.count, dtype=bool)
        if self.edges is None:
            left[:-2] = [name in split.categories for name in self.categories]
        elif split.threshold is not None:
            left[: self.edges.index(split.threshold) + 1] = True
        left[-1] = split.blank_left
        return left

    def split(self, left_bins: Flags, units: NDArray[np.float64], left: Tree, right: Tree) -> Split:
        """The rule that sends these bins left. Values that were not seen join the larger side."""
        seen = units > 0
        left_is_larger = bool(units @ left_bins >= units @ ~left_bins)
        if self.edges is None:
            if left_bins[-2] if seen[-2] else left_is_larger:
                left_bins, left, right = ~left_bins, right, left
            named = left_bins & seen
            return Split(self.name, None, tuple(compress(self.categories, named)), bool(named[-1]), left, right)
        below, above = (np.flatnonzero((seen & side)[:-1]) for side in (left_bins, ~left_bins))
        if not len(below) or not len(above):  # blanks against all the rest
            return Split(self.name, None, (), True, *((right, left) if len(below) else (left, right)))
        # Any edge between the two sides' nearest units would do: take the shortest.
        threshold = min(self.edges[below[-1] : above[0]], key=lambda edge: len(str(edge).strip("-0.")))
        blank_left = bool(left_bins[-1]) if seen[-1] else left_is_larger
        return Split(self.name, threshold, (), blank_left, left, right)


def _edges(ordered: NDArray[np.float64]) -> tuple[float, ...]:
    """The roundest number in each step between quantiles, with finer steps in the tails."""
    if not len(ordered):
        return ()
    tail = np.geomspace(1 / len(ordered), TAIL_SHARE, TAIL_STEPS)
    shares = np.concatenate([np.linspace(0, 1, EVEN_STEPS + 1), tail[::3], 1 - tail])  # Skew is mostly upward.
    steps = np.unique(ordered[(shares * (len(ordered) - 1)).round().astype(int)])
    return tuple(roundest(low, high) for low, high in pairwise(steps.tolist()))
