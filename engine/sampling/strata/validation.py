"""Rules built without one fold of the units at a time, and the number of strata that does best that way."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from engine.core.runner import Runner
from engine.sampling.allocation import Counts
from engine.sampling.rules import Rules
from engine.sampling.strata.precision import rules_by_number
from engine.sampling.strata.scoring import HeldOut
from engine.sampling.strata.settings import StrataSettings
from engine.sampling.strata.units import Units

Built = TypeVar("Built")

FOLDS = 5
NUMBERS = (1, 3, 6, 12)  # more than a dozen rules are not read
WORTH_MORE_STRATA = 1.05  # fewer strata are kept unless they need this many times the sample


def numbers_to_try(settings: StrataSettings) -> tuple[int, ...]:
    # Cuts on the outcome itself always gain from more strata, though the survey's real outcome would not.
    if settings.strata or settings.cuts_on_outcomes:
        return (settings.most_strata,)
    return NUMBERS[:-1] if settings.by else NUMBERS  # groups multiply the strata


@dataclass(frozen=True)
class CrossValidation:
    units: Units
    fold: Counts
    runner: Runner

    def build(self, method: Callable[[Units], Built], label: str) -> list[Built]:
        return self.runner.map(method, map(self._without, range(FOLDS)), label, FOLDS)

    def best_number(self, settings: StrataSettings) -> tuple[int, list[Rules]]:
        """The fewest strata that need about the smallest sample on held-out units, and each fold's rules."""
        numbers = numbers_to_try(settings)
        by_fold = self.build(partial(rules_by_number, settings=settings, most_strata=numbers), "Cross-validating")
        built = {most: [each[most] for each in by_fold] for most in numbers}
        needed = {}
        for most in numbers:
            strata = [self.units.assign(rules) for rules in built[most]]
            needed[most] = HeldOut(self.units, strata, self.fold).units_needed(settings.cv)
        best = min(most for most in needed if needed[most] <= WORTH_MORE_STRATA * min(needed.values()))
        return best, built[best]

    def _without(self, number: int) -> Units:
        """The other units, weighted up to the whole frame, which is what the sample is drawn from."""
        kept = self.fold != number
        return self.units.take(np.flatnonzero(kept), 1 / kept.mean())
