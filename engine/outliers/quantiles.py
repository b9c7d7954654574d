"""Statistics of groups, for millions of rows at once. Groups are numbered from 0."""

import numpy as np


class Ranked:
    """Positive float32 values, sorted within their groups so that any quantile is a look-up."""

    def __init__(self, values: np.ndarray, group: np.ndarray) -> None:
        # The bits of positive floats sort as they do, so one sort of integers orders groups and values alike.
        self.sorted = np.sort(group.astype(np.int64) << 32 | values.view(np.int32)).astype(np.int32).view(np.float32)
        self.values, self.group = values, group
        self.sizes = np.bincount(group)
        self.starts = np.cumsum(self.sizes) - self.sizes

    def median(self) -> np.ndarray:
        """One value a row: the median of its group."""
        start, size = self.starts[self.group], self.sizes[self.group]
        return (self.sorted[start + (size - 1) // 2] + self.sorted[start + size // 2]) / 2

    def median_of_others(self) -> np.ndarray:
        """One value a row: the median of the rest of its group, or its own value where it is alone."""
        others = self.sizes - 1
        return (self._of_others((others - 1) // 2) + self._of_others(others // 2)) / 2

    def upper_decile_of_others(self) -> np.ndarray:
        """One value a row: the least that nine in ten of the rest of its group are at or under."""
        return self._of_others((9 * (self.sizes - 1) + 9) // 10 - 1)

    def _of_others(self, offset: np.ndarray) -> np.ndarray:
        index, last = self.starts + np.maximum(offset, 0), self.starts + self.sizes - 1
        at_offset, after_it = (self.sorted[np.minimum(each, last)][self.group] for each in (index, index + 1))
        return np.where(self.values > at_offset, at_offset, after_it)  # Without a lower value, the rest move down.


def mean_of_others(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """One value a row: the mean of the rest of its group, or zero where it is alone."""
    others = np.maximum(np.bincount(group) - 1, 1)[group]
    return ((np.bincount(group, values)[group] - values) / others).astype(np.float32)


def shrunk(own: np.ndarray, count: np.ndarray, wider: np.ndarray | float, trust: float) -> np.ndarray:
    """An estimate from `count` values, drawn toward a wider one that is worth `trust` of them."""
    return (count * own + trust * wider) / (count + trust)
