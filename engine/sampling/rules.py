"""Strata as rules. They form a tree, so any unit falls in exactly one stratum."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import takewhile

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.core.words import listing
from engine.errors import InputError
from engine.sampling.columns import is_numeric, labels, numbers, product, require
from engine.sampling.thresholds import threshold_text

Path = tuple[bool, ...]  # the turns from the root: True is left
MOST_RANGES = 100  # that own cut points may make in one group


@dataclass(frozen=True)
class Split:
    """Values under `threshold`, or in `categories`, go left. A side that is None is a stratum."""

    variable: str
    threshold: float | None = None
    categories: tuple[str, ...] = ()
    blank_left: bool = False
    left: "Split | None" = None
    right: "Split | None" = None

    def goes_left(self, column: pd.Series) -> NDArray[np.bool_]:
        if self.threshold is None:
            named = [*self.categories, ""] if self.blank_left else list(self.categories)
            return labels(column).isin(named).to_numpy()
        values = numbers(column)
        return np.where(np.isnan(values), self.blank_left, values < self.threshold)


Tree = Split | None
Steps = tuple[tuple[Split, bool], ...]  # each split on the way down, and the turn taken there


@dataclass(frozen=True)
class Rules:
    """One tree for each value of `by`, or a single tree under the key "".

    Strata are numbered from 1, left to right. With `by`, a last stratum takes any new group.
    """

    trees: dict[str, Tree]
    by: str | None = None
    dollars: tuple[str, ...] = ()  # the variables whose thresholds are written as money
    products: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the factors of variables such as "a × b"

    @property
    def count(self) -> int:
        return sum(map(leaf_count, self.trees.values())) + (self.by is not None)

    @property
    def variables(self) -> list[str]:
        """The columns that a frame must have."""
        used = [name for _, _, split in self.splits() for name in self.products.get(split.variable, [split.variable])]
        return list(dict.fromkeys([self.by, *used] if self.by else used))

    @property
    def categorical(self) -> list[str]:
        """The columns that are split by named values."""
        return list(dict.fromkeys(split.variable for _, _, split in self.splits() if split.categories))

    @property
    def shape(self) -> list[tuple[str, Path, str]]:
        """What moving a threshold leaves as it was."""
        return [(group, path, split.variable) for group, path, split in self.splits()]

    @classmethod
    def from_cuts(
        cls, cuts: Mapping[str, Sequence[float]], by: str | None = None, groups: Iterable[str] = ("",)
    ) -> "Rules":
        """Every combination of these variables' ranges, in each group. Blanks join a variable's lowest range."""

        def grow(remaining: list[tuple[str, list[float]]]) -> Tree:
            if not remaining:
                return None
            (name, points), *rest = remaining
            if not points:
                return grow(rest)
            middle = len(points) // 2
            below, above = (grow([(name, side), *rest]) for side in (points[:middle], points[middle + 1 :]))
            return Split(name, points[middle], blank_left=True, left=below, right=above)

        ranges = [(name, sorted(set(points))) for name, points in cuts.items()]
        if math.prod(len(points) + 1 for _, points in ranges) > MOST_RANGES:
            raise InputError(f"These cut points make more than {MOST_RANGES} strata.")
        return cls(dict.fromkeys(groups, grow(ranges)), by)

    def splits(self) -> Iterator[tuple[str, Path, Split]]:
        """Every split with its group and its place, parents first."""
        for group, tree in self.trees.items():
            for steps, node in walk(tree):
                if node:
                    yield group, tuple(turn for _, turn in steps), node

    def assign(self, frame: pd.DataFrame) -> NDArray[np.int64]:
        require(frame, self.variables)
        sides = {split.variable for _, _, split in self.splits() if split.threshold is not None}
        columns = {name: pd.Series(numbers(each)) if name in sides else each for name, each in self._columns(frame)}
        stratum = np.full(len(frame), self.count)

        def descend(tree: Tree, rows: NDArray[np.intp], first: int) -> None:
            if tree is None:
                stratum[rows] = first
                return
            left = tree.goes_left(columns[tree.variable].iloc[rows])
            descend(tree.left, rows[left], first)
            descend(tree.right, rows[~left], first + leaf_count(tree.left))

        members, first = groups(frame, self.by), 1
        for group, tree in self.trees.items():
            if group in members:
                descend(tree, members[group], first)
            first += leaf_count(tree)
        return stratum

    def with_threshold(self, group: str, path: Path, threshold: float) -> "Rules":
        def edit(tree: Tree, turns: Path) -> Split:
            assert tree is not None
            if not turns:
                return replace(tree, threshold=threshold)
            if turns[0]:
                return replace(tree, left=edit(tree.left, turns[1:]))
            return replace(tree, right=edit(tree.right, turns[1:]))

        return replace(self, trees={**self.trees, group: edit(self.trees[group], path)})

    def thresholds(self, group: str) -> dict[int, tuple[Path, Split]]:
        """A group's splits on numbers, each under the number of the stratum that starts at its threshold."""
        before = sum(leaf_count(self.trees[name]) for name in takewhile(group.__ne__, self.trees))
        found = {}
        for steps, node in walk(self.trees[group]):
            if node and node.threshold is not None:
                passed = sum(leaf_count(split.left) for split, left in (*steps, (node, False)) if not left)
                found[before + passed + 1] = tuple(turn for _, turn in steps), node
        return dict(sorted(found.items()))

    def sometimes_blank(self, frame: pd.DataFrame) -> tuple[str, ...]:
        return tuple(name for name, column in self._columns(frame) if _has_blanks(column))

    def _columns(self, frame: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
        for name in dict.fromkeys(split.variable for _, _, split in self.splits()):
            yield name, product(frame, self.products[name]) if name in self.products else frame[name]

    def describe(self, blanks: Collection[str] = ()) -> list[str]:
        """Each stratum's rule in words. Blanks are mentioned for the variables in `blanks`."""
        rules = []
        for group, tree in self.trees.items():
            for steps, node in walk(tree):
                if node is None:
                    parts = [f"{self.by} is {group or 'blank'}"] if self.by else []
                    names = dict.fromkeys(split.variable for split, _ in steps)
                    parts += [f"{name} is {self.condition(name, steps, blanks)}" for name in names]
                    rules.append(" and ".join(parts) or "All units")
        return [*rules, f"Any other {self.by}"] if self.by else rules

    def condition(self, name: str, steps: Steps, blanks: Collection[str]) -> str:
        """What the turns on one variable come to, such as "50 to under 200 (or blank)"."""
        steps = tuple(step for step in steps if step[0].variable == name)
        cuts = [(split.threshold, left) for split, left in steps if split.threshold is not None]
        if not cuts or any(left and split.threshold is None for split, left in steps):
            text = _among(steps)
        else:
            low = max((threshold for threshold, left in cuts if not left), default=None)
            high = min((threshold for threshold, left in cuts if left), default=None)
            text = between(low, high, partial(threshold_text, in_dollars=name in self.dollars))
        takes_blank = all(split.blank_left == left for split, left in steps)
        if not text:
            return "blank" if takes_blank else "impossible (the thresholds cross)"
        return f"{text} (or blank)" if takes_blank and name in blanks else text


def groups(frame: pd.DataFrame, by: str | None) -> dict[str, NDArray[np.intp]]:
    """The row positions of each value of `by`, in alphabetical order."""
    if by is None:
        return {"": np.arange(len(frame))}
    codes, names = pd.factorize(labels(frame[by]), sort=True)
    rows = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    return dict(zip(names, rows, strict=False))


def walk(tree: Tree, steps: Steps = ()) -> Iterator[tuple[Steps, Tree]]:
    yield steps, tree
    if tree:
        yield from walk(tree.left, (*steps, (tree, True)))
        yield from walk(tree.right, (*steps, (tree, False)))


def leaf_count(tree: Tree) -> int:
    return leaf_count(tree.left) + leaf_count(tree.right) if tree else 1


def _has_blanks(column: pd.Series) -> bool:
    return bool(column.isna().any() if is_numeric(column) else (labels(column) == "").any())


def between(low: float | None, high: float | None, written: Callable[[float], str]) -> str:
    """A range in words. It is empty where the range is."""
    if high is None:
        return f"{written(low or 0)} or more"
    if low is None:
        return f"under {written(high)}"
    return f"{written(low)} to under {written(high)}" if low < high else ""


def _among(steps: Steps) -> str:
    barred = {name for split, left in steps if not left for name in split.categories}
    listed = [set(split.categories) for split, left in steps if left]
    if listed:
        return listing(sorted(set.intersection(*listed) - barred), "or")
    return f"other than {listing(sorted(barred), 'or')}" if barred else "not blank"
