"""Strata on several variables: a tree grown, then adjusted, to lower the strata's total cost."""

from collections.abc import Iterator
from dataclasses import replace
from hashlib import blake2b

import numpy as np

from engine.sampling.allocation import Floats
from engine.sampling.rules import Split, Tree, leaf_count
from engine.sampling.strata.bins import Bins, Flags
from engine.sampling.strata.cost import stratum_cost
from engine.sampling.strata.kernels import Leaves, Places
from engine.sampling.strata.splits import Branch, Splitter

BREADTH = 5  # trees kept at each step of the thorough search
LEAST_GAIN = 0.5  # sample units that a split must save
TIE = 1e-9  # a split gives way only to one that is cheaper by more than rounding


class Grower:
    """Divides units into at most `strata`, none with fewer than `smallest` of them."""

    def __init__(self, variables: list[Bins], sums: Floats, strata: int, smallest: int) -> None:
        self.variables = {bins.name: bins for bins in variables if bins.codes.min() < bins.codes.max()}
        self.strata, self.smallest = strata, smallest
        self.splitter = Splitter(list(self.variables.values()), sums, smallest)
        self.everyone = np.arange(len(sums))
        self.columns = self.splitter.columns

    def alternatives(self, price: Floats) -> list[Tree]:
        return [self.grow(price, BREADTH)]

    def grow(self, price: Floats, breadth: int = 1) -> Tree:
        """Add one stratum at a time to the few best trees so far, readjusting their earlier splits."""
        self.price, self.breadth = price, breadth
        self.costs: dict[Tree, float] = {}
        self.placed: dict[Tree, Leaves] = {None: np.zeros(len(self.everyone), dtype=np.int8)}
        self.tried: dict[tuple[bytes, Tree, Tree], list[tuple[float, Split]]] = {}
        leaders: list[Tree] = [None]
        for _ in range(self.strata - 1):
            options = {
                option: self._cost(tree) + change
                for tree in leaders
                for change, option in self._extensions(tree, self.everyone)
                if change < -LEAST_GAIN
            }
            promising = sorted(options, key=options.__getitem__)[:breadth]
            adjusted = dict.fromkeys(self._adjusted(tree, self.everyone) for tree in promising)
            if not adjusted or min(map(self._cost, adjusted)) > self._cost(leaders[0]):
                break
            leaders = sorted(adjusted, key=self._cost)
        return self._adjusted(leaders[0], self.everyone)

    def _extensions(self, tree: Tree, rows: Places) -> Iterator[tuple[float, Tree]]:
        """The best ways to split each stratum, and the change in cost."""
        if tree is None:
            whole = self._cost(None, rows)
            yield from ((cost - whole, split) for cost, split in self._best_splits(rows, None, None))
            return
        left = self._goes_left(tree, rows)
        for change, branch in self._extensions(tree.left, rows[left]):
            yield change, replace(tree, left=branch)
        for change, branch in self._extensions(tree.right, rows[~left]):
            yield change, replace(tree, right=branch)

    def _adjusted(self, tree: Tree, rows: Places) -> Tree:
        """Each split chosen again, from the top, now that the splits below it are known."""
        if tree is None:
            return None
        current = self._cost(tree, rows) - TIE, tree
        _, tree = min([current, *self._best_splits(rows, tree.left, tree.right)], key=lambda each: each[0])
        left = self._goes_left(tree, rows)
        return replace(tree, left=self._adjusted(tree.left, rows[left]), right=self._adjusted(tree.right, rows[~left]))

    def _best_splits(self, rows: Places, left: Tree, right: Tree) -> list[tuple[float, Split]]:
        """As many as the search can keep. The same question recurs, so its answer is kept."""
        key = blake2b(rows.tobytes()).digest(), left, right
        if key not in self.tried:
            on_left, on_right = (Branch(tree, self._leaves(tree)[rows]) for tree in (left, right))
            self.tried[key] = self.splitter.best(rows, on_left, on_right, self.price, self.breadth)
        return self.tried[key]

    def _cost(self, tree: Tree, rows: Places | None = None) -> float:
        if rows is None or len(rows) == len(self.everyone):
            if tree not in self.costs:
                self.costs[tree] = self._total(tree, self._leaves(tree), self.columns)
            return self.costs[tree]
        return self._total(tree, self._leaves(tree)[rows], self.columns.take(rows, axis=1))

    def _total(self, tree: Tree, leaves: Leaves, columns: Floats) -> float:
        sums = np.column_stack([np.bincount(leaves, column, leaf_count(tree)) for column in columns])
        return float(stratum_cost(sums.astype(float), self.price, self.smallest if tree else 0).sum())

    def _leaves(self, tree: Tree) -> Leaves:
        """Where each unit would end up under this branch alone, from 0. Branches recur, so it is kept."""
        if tree not in self.placed and tree:
            bins = self.variables[tree.variable]
            right = leaf_count(tree.left) + self._leaves(tree.right)
            self.placed[tree] = np.where(bins.left_bins(tree)[bins.codes], self._leaves(tree.left), right)
        return self.placed[tree]

    def _goes_left(self, split: Split, rows: Places) -> Flags:
        return self._leaves(split)[rows] < leaf_count(split.left)
