"""A share before and after each month: a two-by-two table for every provider (rows) and month (columns)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.checks.shared.scan import YEAR, deviance, window

MONTHS_BEFORE, MONTHS_AFTER, FEWEST_VISITS = 3, 2, 25  # The last, on each side
FEWEST_BILLERS = 4  # For a group to have a trend of its own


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

    def peers_odds(self, groups: np.ndarray, counted: np.ndarray) -> np.ndarray:
        """Mantel and Haenszel's odds ratio over each provider's `counted` peers. A fall counts as no move."""
        visits = np.maximum(self.visits_before + self.visits_after, 1)
        up = self.top_after * (self.visits_before - self.top_before) / visits
        down = self.top_before * (self.visits_after - self.top_after) / visits
        has_peers = pd.Series(groups).groupby(groups).transform("size").to_numpy() >= FEWEST_BILLERS

        def among_others(terms: np.ndarray) -> np.ndarray:
            terms = terms * counted[:, None]
            in_group = pd.DataFrame(terms).groupby(groups).transform("sum").to_numpy()
            return np.where(has_peers[:, None], in_group, terms.sum(axis=0)) - terms

        return np.maximum((among_others(up) + 0.5) / (among_others(down) + 0.5), 1)

    def z(self, odds: np.ndarray) -> np.ndarray:
        """How far the share rose beyond this odds ratio: the root of the table's deviance, or 0 for no rise."""
        top = self.top_before + self.top_after
        # With the margins fixed, the expected top visits after solve a quadratic (Breslow and Day).
        linear = self.visits_before - top + odds * (self.visits_after + top)
        constant = odds * self.visits_after * top
        root = np.sqrt(np.maximum(linear**2 + 4 * (1 - odds) * constant, 0))
        expected = 2 * constant / np.maximum(linear + root, 1e-9)
        cells = deviance(self._cells(self.top_after), self._cells(expected))
        return np.where(self.usable & (self.top_after > expected), np.sqrt(np.abs(cells.sum(axis=0))), 0)

    def _cells(self, top_after: np.ndarray) -> np.ndarray:
        top_before = self.top_before + self.top_after - top_after
        return np.array([top_after, self.visits_after - top_after, top_before, self.visits_before - top_before])
