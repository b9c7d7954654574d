"""The frame: every unit that could be drawn, in its stratum and in a fixed order."""

import hashlib
import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.core.words import listing, percent
from engine.errors import InputError
from engine.sampling.allocation import Moments
from engine.sampling.carry_over import differences
from engine.sampling.columns import labels, numbers, require
from engine.sampling.design import NOTABLE_OPTIMISM, Design, outcome_values
from engine.sampling.estimates import Values
from engine.sampling.universe import Period, Step

ORDER = "Within a stratum by id: shorter ids first, then by Unicode code point. Positions count from 1."
MOST_REGIONS = 200
ENOUGH_FILLED = 0.5  # the share of a stratum's units whose values can stand for its spread


@dataclass(frozen=True)
class Frame:
    units: pd.DataFrame  # id, stratum, position, an audit's paid and any psu; the index is that of `table`
    table: pd.DataFrame  # everything else known of each unit
    design: Design
    rules: list[str]  # stratum 1 first
    moments: Moments  # of the amounts that the sample is sized from
    sized_from: str
    regions: np.ndarray  # each stratum's region, all "" where there are none
    reconciliation: tuple[Step, ...]
    period: Period | None = None
    amounts: Values | None = None  # each unit's, where the sample is sized from a column of this frame
    notes: tuple[str, ...] = ()

    @classmethod
    def build(
        cls,
        table: pd.DataFrame,
        design: Design,
        paid: str | None = None,
        size_from: str | None = None,
        region: str | None = None,
        keep_unpaid: bool = False,
        psu: str | None = None,
    ) -> "Frame":
        """Apply a design. Naming a `paid` column makes it an audit, which as a rule leaves out unpaid units."""
        require(table, filter(None, (paid, size_from, region, psu)))
        table = table.reset_index(drop=True)
        units = pd.DataFrame({"id": design.ids(table), "stratum": design.assign(table)})
        if paid:
            units["paid"] = np.round(numbers(table[paid]), 2)
            belongs = units["paid"] >= 0 if keep_unpaid else units["paid"] > 0
        steps = [_step("In the table", units)]
        if paid and not belongs.all():
            label = "A blank or negative payment" if keep_unpaid else "Nothing paid, or a negative payment"
            steps.append(_step(label, units[~belongs]))
            units = units[belongs]
        steps.append(_step("In the universe", units))
        if units.empty:
            raise InputError("The frame has no units to sample.")
        if psu:
            units = units.assign(psu=labels(table[psu]))
            if blank := int((units["psu"] == "").sum()):
                raise InputError(f"Every unit needs its primary unit, but '{psu}' is blank for {blank:,} of them.")

        parents, regions, rules = _strata(units, table, design, region)
        units = units.assign(length=units["id"].str.len()).sort_values(["stratum", "length", "id"])
        units = units.drop(columns="length").assign(position=units.groupby("stratum").cumcount() + 1)
        moments, sized_from, amounts = _forecast(design, table, size_from or paid, units["stratum"], parents)
        notes = tuple(differences(design, table))
        return cls(units, table, design, rules, moments, sized_from, regions, tuple(steps), None, amounts, notes)

    @property
    def hash(self) -> str:
        return frame_hash(self.units)


def frame_hash(units: pd.DataFrame) -> str:
    """SHA-256 of a line for each unit in frame order: stratum, id, any payment and any primary unit, between tabs."""
    lines = units["stratum"].astype("str") + "\t" + units["id"]
    if "paid" in units:
        lines += "\t" + units["paid"].map("{:.2f}".format)
    if "psu" in units:
        lines += "\t" + units["psu"]
    return hashlib.sha256("\n".join([*lines.tolist(), ""]).encode()).hexdigest()


def paid_by_stratum(units: pd.DataFrame) -> dict[int, float]:
    return units.groupby("stratum")["paid"].agg(math.fsum).round(2).to_dict() if "paid" in units else {}


def _forecast(
    design: Design, table: pd.DataFrame, chosen: str | None, placed: pd.Series, parents: np.ndarray
) -> tuple[Moments, str, Values | None]:
    """The moments to size from, where they came from in words, and each unit's first amount if the frame gave them.

    A few filled values say little of a spread. Where most of a stratum's are blank, the design's stands in.
    """
    outcomes, stratum, count = (chosen,) if chosen else design.outcomes, placed.to_numpy(), len(parents)
    sizes, stored = np.bincount(stratum - 1, minlength=count), design.forecast(parents + 1)
    stored = Moments(sizes, stored.means[parents], stored.spreads[parents])
    as_stored = f"{listing(outcomes)} as stored in the design, allowing for how its rules fared on held-out units"
    if not (chosen or set(outcomes) <= set(table.columns)):
        return stored, as_stored, None
    values = outcome_values(table, outcomes)[placed.index]
    filled = ~np.isnan(values).any(axis=1)
    measured, in_frame = Moments.measure(stratum, values, count), f"{listing(outcomes)} in this frame"
    thin = np.bincount(stratum - 1, filled, count) < ENOUGH_FILLED * sizes
    if chosen and filled.mean() < ENOUGH_FILLED:
        raise InputError(
            f"'{chosen}' is filled for only {filled.sum():,} of {len(filled):,} units, too few to size from."
        )
    if not chosen and (filled.mean() < ENOUGH_FILLED or not np.nan_to_num(values).any()):
        return stored, f"{as_stored} (this frame has too few values of its own)", None
    if chosen or not thin.any():
        return measured, in_frame + _caution(design, measured), values[:, 0]
    means = np.where(thin[:, None], stored.means, measured.means)
    spreads = np.where(thin[:, None], stored.spreads, measured.spreads)
    return Moments(sizes, means, spreads), f"{in_frame}, and as stored in the design where it is mostly blank", None


def _caution(design: Design, measured: Moments) -> str:
    """A precision is exact for the values that the rules were built on, and flatters any others."""
    totals = design.moments().totals
    built_on = totals.shape == measured.totals.shape and np.allclose(totals, measured.totals, rtol=1e-6)
    if not built_on or design.optimism < NOTABLE_OPTIMISM:
        return ""
    wider = f"{percent(design.optimism - 1)} wider" if design.optimism < 3 else "several times as wide"
    return f" (the rules were fitted to these values: on new ones, expect a margin {wider})"


def _step(label: str, units: pd.DataFrame) -> Step:
    return Step(label, len(units), round(math.fsum(units["paid"].dropna()), 2) if "paid" in units else None)


def _strata(
    units: pd.DataFrame, table: pd.DataFrame, design: Design, region: str | None
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """Each stratum's place in the design, its region and its rule.

    Only a stratum's sample is certain, so a minimum for each region splits strata by region,
    and renumbers `units` to match.
    """
    rules = design.rules.describe(design.rules.sometimes_blank(table))
    if region is None:
        return np.arange(len(rules)), np.full(len(rules), ""), rules
    codes, names = pd.factorize(labels(table[region])[units.index], sort=True)
    if len(names) > MOST_REGIONS:
        raise InputError(f"'{region}' has {len(names):,} values, too many for regions. The most is {MOST_REGIONS}.")
    cells, index = np.unique((units["stratum"].to_numpy() - 1) * len(names) + codes, return_inverse=True)
    units["stratum"] = index + 1
    parents, regions = cells // len(names), np.asarray(names, dtype=str)[cells % len(names)]
    if region == design.rules.by:
        return parents, regions, [rules[parent] for parent in parents]
    return parents, regions, [f"{rules[p]}; {region} is {r or 'blank'}" for p, r in zip(parents, regions, strict=True)]
