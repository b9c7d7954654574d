"""Statistics of groups, for millions of rows at once. Groups are numbered from 0."""

import numpy as np


class Ranked:
    """Positive float32 values, sorted within their groups so that any quantile is a look-up."""

    def __init__(self, values: np.ndarray, group: np.ndarray) -> None:
        # The bits of positive floats sort as they do, so one sort of integers orders groups and values alike.
        order = np.argsort(group.astype(np.int64) << 32 | values.view(np.int32))
        self.group, self.sorted = group, values[order]
        self.sizes = np.bincount(group).astype(np.int32)
        self.starts = (np.cumsum(self.sizes) - self.sizes).astype(np.int32)
        self.place = np.empty(len(values), np.int32)
        self.place[order] = np.arange(len(values), dtype=np.int32)

    def median_of_others(self) -> np.ndarray:
        """One value a row: the median of the rest of its group, or its own value where it is alone."""
        others = self.sizes - 1
        return (self._of_others((others - 1) // 2) + self._of_others(others // 2)) / 2

    def upper_decile_of_others(self) -> np.ndarray:
        """One value a row: the least that nine in ten of the rest of its group are at or under."""
        return self._of_others((9 * (self.sizes - 1) + 9) // 10 - 1)

    def _of_others(self, offset: np.ndarray) -> np.ndarray:
        index = (self.starts + np.maximum(offset, 0))[self.group]
        last = (self.starts + self.sizes - 1)[self.group]
        return self.sorted[np.minimum(index + (index >= self.place), last)]


def mean_of_others(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """One value a row: the mean of the rest of its group, or zero where it is alone."""
    others = np.maximum(np.bincount(group) - 1, 1)[group]
    return ((np.bincount(group, values)[group] - values) / others).astype(np.float32)


def shrunk(own: np.ndarray, count: np.ndarray, wider: np.ndarray | float, trust: float) -> np.ndarray:
    """An estimate from `count` values, drawn toward a wider one that is worth `trust` of them."""
    return (count * own + trust * wider) / (count + trust)
