"""A share before and after each month: a two-by-two table for every provider (rows) and month (columns)."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from engine.checks.shared.monthly import YEAR, blocks, window
from engine.checks.shared.scan import deviance

MONTHS_BEFORE, MONTHS_AFTER, FEWEST_VISITS = 3, 2, 25  # The last, on each side
FEWEST_BILLERS = 4  # For a group to have a trend of its own
SUSPECT_Z = 3  # A provider who moved this much is kept out of its peers' trend.


@dataclass(frozen=True)
class BeforeAndAfter:
    """Before is the previous twelve months. After runs from the month itself to the end."""

    top_before: np.ndarray
    visits_before: np.ndarray
    top_after: np.ndarray
    visits_after: np.ndarray
    usable: np.ndarray  # There is enough on both sides.

    @classmethod
    def of(cls, top: np.ndarray, visits: np.ndarray) -> "BeforeAndAfter":
        before, after = (-YEAR, 0), (0, visits.shape[1])
        visits_before, visits_after = window(visits, *before), window(visits, *after)
        long_enough = (window(visits > 0, *before) >= MONTHS_BEFORE) & (window(visits > 0, *after) >= MONTHS_AFTER)
        usable = long_enough & (np.minimum(visits_before, visits_after) >= FEWEST_VISITS)
        return cls(window(top, *before), visits_before, window(top, *after), visits_after, usable)

    def shares(self) -> tuple[np.ndarray, np.ndarray]:
        return self.top_before / np.maximum(self.visits_before, 1), self.top_after / np.maximum(self.visits_after, 1)

    def odds_terms(self) -> np.ndarray:
        """What each table adds to the numerator of Mantel and Haenszel's odds ratio, then to its denominator."""
        visits = np.maximum(self.visits_before + self.visits_after, 1)
        up = self.top_after * (self.visits_before - self.top_before) / visits
        down = self.top_before * (self.visits_after - self.top_after) / visits
        return np.hstack([up, down])

    def z(self, odds: np.ndarray) -> np.ndarray:
        """How far the share rose beyond this odds ratio: the root of the table's deviance, or 0 for no rise."""
        z = np.zeros(odds.shape)
        usable = BeforeAndAfter(**{name: values[self.usable] for name, values in vars(self).items()})
        z[self.usable] = usable._z(odds[self.usable])
        return z

    def _z(self, odds: np.ndarray) -> np.ndarray:
        top = self.top_before + self.top_after
        # With the margins fixed, the expected top visits after solve a quadratic (Breslow and Day).
        linear = self.visits_before - top + odds * (self.visits_after + top)
        constant = odds * self.visits_after * top
        root = np.sqrt(np.maximum(linear**2 + 4 * (1 - odds) * constant, 0))
        expected = 2 * constant / np.maximum(linear + root, 1e-9)
        cells = deviance(self._cells(self.top_after), self._cells(expected))
        return np.where(self.top_after > expected, np.sqrt(np.abs(cells.sum(axis=0))), 0)

    def _cells(self, top_after: np.ndarray) -> np.ndarray:
        top_before = self.top_before + self.top_after - top_after
        return np.array([top_after, self.visits_after - top_after, top_before, self.visits_before - top_before])


Split = tuple[slice, BeforeAndAfter, np.ndarray]


def splits(top: np.ndarray, visits: np.ndarray, groups: np.ndarray) -> Iterator[Split]:
    """Each block of providers, its tables, and the odds ratio of their peers. `groups` are numbered from 0."""
    is_suspect = np.zeros(len(groups), bool)
    for rows, split, odds in _beside_peers(top, visits, groups, np.ones(len(groups), bool)):
        is_suspect[rows] = (split.z(odds) >= SUSPECT_Z).any(axis=1)
    return _beside_peers(top, visits, groups, ~is_suspect)


def _beside_peers(top: np.ndarray, visits: np.ndarray, groups: np.ndarray, counted: np.ndarray) -> Iterator[Split]:
    """The odds ratio is over each provider's `counted` peers. A fall counts as no move."""
    members = sparse.csr_array((counted.astype(float), (np.arange(len(groups)), groups)))
    sums = np.zeros((members.shape[1], 2 * top.shape[1]))
    for rows in blocks(len(groups)):
        sums += members[rows].T @ BeforeAndAfter.of(top[rows], visits[rows]).odds_terms()
    sums[np.bincount(groups) < FEWEST_BILLERS] = sums.sum(axis=0)
    for rows in blocks(len(groups)):
        split = BeforeAndAfter.of(top[rows], visits[rows])
        up, down = np.hsplit(sums[groups[rows]] - split.odds_terms() * counted[rows, None], 2)
        yield rows, split, np.maximum((up + 0.5) / (down + 0.5), 1)
