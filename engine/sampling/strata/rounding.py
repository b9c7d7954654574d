"""Thresholds that a person can state in a sentence."""

import math
from collections.abc import Callable

from engine.sampling.allocation import Moments, allocate
from engine.sampling.rules import Rules

ROUNDING_COST = 0.0025  # the share of the sample that rounder thresholds may add
REACHES = (0.1, 0.04, 0.01, 0.003)  # how far a threshold may move, as a share of itself


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    if low < 0 <= high:
        return 0.0
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(top, max(top - 15, -300), -1):
        for step in (5, 1):
            unit = step * 10.0**power
            nearest = round((low + high) / 2 / unit)
            for multiple in (nearest, nearest + 1):
                if low < (value := float(f"{multiple * step}e{power}")) <= high:
                    return value
    return float(high)


def rounded(rules: Rules, measure: Callable[[Rules], Moments], cv: float) -> Rules:
    """Move each threshold to the roundest number nearby that costs next to nothing."""
    before = measure(rules)
    allowed = allocate(before, cv=cv).sum() * (1 + ROUNDING_COST)
    for group, path, split in list(rules.splits()):
        if not (at := split.threshold):
            continue
        nearby = (roundest(at - abs(at) * by, at + abs(at) * by) for by in REACHES)
        for threshold in dict.fromkeys(nearby):
            if threshold == at:
                break
            trial = rules.with_threshold(group, path, threshold)
            after = measure(trial)
            emptied = any((after.sizes < 2) & (after.sizes < before.sizes))
            if not emptied and allocate(after, cv=cv).sum() <= allowed:
                rules = trial
                break
    return rules
