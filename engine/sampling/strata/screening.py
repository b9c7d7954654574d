"""Which of a frame's units and variables a study can learn from, and what it says about the rest."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.core import words
from engine.errors import InputError
from engine.sampling.allocation import Floats
from engine.sampling.columns import is_numeric, labels, numbers, require, unit_ids
from engine.sampling.design import outcome_values
from engine.sampling.strata.settings import StrataSettings
from engine.sampling.strata.units import Units
from engine.sampling.thresholds import threshold_text

MOST_GROUPS = 300
FEWEST_KNOWN = 30  # outcomes, where most are blank


@dataclass(frozen=True)
class Screened:
    frame: pd.DataFrame  # in order of id, so that the file's order cannot matter
    kept: NDArray[np.intp]
    units: Units  # the kept rows
    settings: StrataSettings  # without the variables that are empty
    left_out: pd.DataFrame  # id, reason
    notes: tuple[str, ...]


def screen(frame: pd.DataFrame, settings: StrataSettings) -> Screened:
    grouping = [settings.by] if settings.by else []
    require(frame, [*settings.variables, *grouping, *(limit.column for limit in settings.limits)])
    ids = unit_ids(frame, settings.id_column)
    outcomes = outcome_values(frame, settings.outcomes)
    tests = _reasons(frame, outcomes, settings)
    texts, reasons = list(tests), np.select(list(tests.values()), range(len(tests)), -1)
    variables, notes = _usable_variables(frame, settings)
    if settings.by and (found := labels(frame[settings.by]).nunique()) > MOST_GROUPS:
        raise InputError(
            f"'{settings.by}' has {found:,} values, and separate strata can be built for at most {MOST_GROUPS}."
        )
    if settings.id_column:
        order = ids.argsort().to_numpy()
        frame, ids, outcomes, reasons = frame.iloc[order], ids.iloc[order], outcomes[order], reasons[order]

    kept, others = np.flatnonzero(reasons < 0), np.flatnonzero(reasons >= 0)
    left_out = pd.DataFrame({"id": ids.iloc[others].array, "reason": np.array(texts)[reasons[others]]}, dtype="str")
    counts = [(reason, words.plural(count, "unit")) for reason, count in left_out["reason"].value_counts().items()]
    if len(kept) < 2:
        causes = "".join(f" {reason} for {count}." for reason, count in counts)
        raise InputError(f"Strata need at least two units with a known outcome.{causes}")
    if (known := int((~np.isnan(outcomes).any(axis=1)).sum())) < min(FEWEST_KNOWN, len(frame) / 2):
        raise InputError(
            f"{words.listing(settings.outcomes)} is filled for only {known:,} of {len(frame):,} units, too few to "
            "promise a precision. Use last year's value, or something that moves with it."
        )
    notes += [
        f"{reason} for {count}: left out when the strata were built and compared, but still placed in one."
        for reason, count in counts
    ]
    learned = frame[list(dict.fromkeys([*variables, *grouping]))].iloc[kept].reset_index(drop=True)
    units = Units(learned, outcomes[kept], np.ones(len(kept)), settings.by)
    return Screened(frame, kept, units, replace(settings, variables=variables), left_out, tuple(notes))


def _reasons(frame: pd.DataFrame, outcomes: Floats, settings: StrataSettings) -> dict[str, NDArray[np.bool_]]:
    """Each reason to leave a unit out, and the units that it applies to."""
    reasons = {}
    for limit in settings.limits:
        values = numbers(frame[limit.column])
        if limit.low is not None:
            reasons[f"'{limit.column}' is under {threshold_text(limit.low)}"] = values < limit.low
        if limit.high is not None:
            reasons[f"'{limit.column}' is over {threshold_text(limit.high)}"] = values > limit.high
    for name, column in zip(settings.outcomes, outcomes.T, strict=True):
        reasons[f"'{name}' is blank"] = np.isnan(column)
    return reasons


def _usable_variables(frame: pd.DataFrame, settings: StrataSettings) -> tuple[tuple[str, ...], list[str]]:
    usable, notes = [], []
    for name in dict.fromkeys(settings.variables):
        column = frame[name]
        blank = float(column.isna().mean()) if len(column) else 0.0
        if blank == 1:
            notes.append(f"'{name}' is empty, so it was not used.")
            continue
        usable.append(name)
        if blank > 0.5:
            notes.append(f"'{name}' is mostly empty: {words.percent(blank)} of units have no value.")
        if is_numeric(column):
            numbers(column)
        elif pd.to_numeric(column.dropna().head(5_000), errors="coerce").notna().mean() > 0.9:
            notes.append(
                f"'{name}' was read as text, so its values are treated as categories. If it is an amount, "
                "correct the values in it that are not numbers."
            )
    if not usable:
        raise InputError(f"No variable is left to build strata from. {' '.join(notes)}")
    return tuple(usable), notes
