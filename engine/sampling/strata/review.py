"""One set of rules, built or edited, measured on the whole frame."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from engine.core import words
from engine.sampling.allocation import Counts, Moments, allocate
from engine.sampling.design import NOTABLE_OPTIMISM, Design, outcome_values
from engine.sampling.rules import Rules, leaf_count
from engine.sampling.strata.conventional import parse
from engine.sampling.strata.portraits import portraits
from engine.sampling.strata.screening import screen
from engine.sampling.strata.settings import StrataSettings
from engine.sampling.strata.units import Units

SHIFTS = (-0.25, -0.1, 0.1, 0.25)


@dataclass(frozen=True)
class StrataReview:
    design: Design
    sample: Counts  # the units to draw from each stratum, for the precision asked
    fresh_sample: int  # the units needed where the outcomes are new to the rules
    simple_sample: int  # the units that a simple random sample would need
    portraits: pd.DataFrame
    sensitivity: pd.DataFrame  # group, variable, threshold, shift, moved_to, units_moved, extra_units
    blanks: tuple[str, ...]  # the rules' variables that are sometimes blank
    notes: tuple[str, ...]

    @property
    def finding(self) -> str:
        design, needed = self.design, int(self.sample.sum())
        sizes = design.moments().sizes
        units = words.plural(sizes.sum(), "provider" if design.source == "profiles" else "unit")
        strata = words.plural(int(np.count_nonzero(sizes)), "stratum", "strata")
        outcomes = words.listing(f"“{name}”" for name in design.outcomes)
        notable = design.optimism >= NOTABLE_OPTIMISM and self.fresh_sample > needed
        fresh = f" (about {self.fresh_sample:,} on a fresh frame)" if notable else ""
        return (
            f"With {strata}, a sample of {needed:,} of the {units}{fresh} estimates the total of {outcomes} "
            f"to within ±{words.number(100 * design.margin, 2)}% at 95% confidence. "
            f"A simple random sample needs {self.simple_sample:,}."
        )

    def strata_of(self, group: str) -> pd.DataFrame:
        trees = self.design.rules.trees
        owners = np.repeat(list(trees), [leaf_count(tree) for tree in trees.values()])
        return self.strata[owners == group]

    @property
    def strata(self) -> pd.DataFrame:
        """One row a stratum, with the first outcome's mean and standard deviation."""
        moments, rules = self.design.moments(), self.design.rules
        table = pd.DataFrame(
            {
                "stratum": np.arange(1, rules.count + 1),
                "rule": [each.rule for each in self.design.strata],
                "units": moments.sizes,
                "sample": self.sample,
                "take_all": (self.sample == moments.sizes) & (moments.sizes > 0),
                "mean": np.where(moments.sizes > 0, moments.means[:, 0], np.nan),
                "sd": np.where(moments.sizes > 1, moments.spreads[:, 0], np.nan),
            }
        )
        return table.iloc[:-1] if rules.by else table


def review(frame: pd.DataFrame, settings: StrataSettings, rules: Rules, optimism: float = 1.0) -> StrataReview:
    own = [name for name in rules.variables if name != settings.by]  # The user's rules may cut on any column.
    screened = screen(frame, replace(settings, variables=tuple(dict.fromkeys([*settings.variables, *own]))))
    frame, outcomes, cv = screened.frame, settings.outcomes, settings.cv
    details = {"id_column": settings.id_column, "method": settings.method, "source": settings.source}
    design = Design.on(frame, rules, outcomes, cv=cv, optimism=optimism, **details)
    stratum = design.assign(frame)
    whole = Moments.measure(np.ones(len(frame), dtype=np.int64), outcome_values(frame, outcomes), 1)
    compared = [parse(term, frame)[0] for term in settings.compare_by]
    described = list(dict.fromkeys([*outcomes, *screened.settings.variables, *compared]))
    notes = [
        f"The rules use the outcome '{name}' itself, so they serve only where it is known before the survey."
        for name in outcomes
        if name in rules.variables
    ]
    return StrataReview(
        design,
        allocate(design.moments(), cv=cv),
        int(allocate(design.forecast(stratum), cv=cv).sum()),
        int(allocate(whole, cv=cv).sum()),
        portraits(frame[described], stratum),
        sensitivity(screened.units.thinned(settings.seed), rules, cv),
        rules.sometimes_blank(frame),
        tuple(notes),
    )


def sensitivity(units: Units, rules: Rules, cv: float) -> pd.DataFrame:
    """What moving each threshold alone does: units that change stratum, and extra units to sample."""
    stratum, needed = units.assign(rules), allocate(units.measure(rules), cv=cv).sum()
    rows = []
    for group, path, split in rules.splits():
        if split.threshold is None:
            continue
        for shift in SHIFTS:
            threshold = float(f"{split.threshold + shift * abs(split.threshold):.12g}")
            trial = rules.with_threshold(group, path, threshold)
            moved = round(units.weights @ (units.assign(trial) != stratum))
            extra = int(allocate(units.measure(trial), cv=cv).sum() - needed)
            rows.append((group, split.variable, split.threshold, shift, threshold, moved, extra))
    columns = ["group", "variable", "threshold", "shift", "moved_to", "units_moved", "extra_units"]
    return pd.DataFrame(rows, columns=columns)
