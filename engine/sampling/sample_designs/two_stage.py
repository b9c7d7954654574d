"""A random sample of each stratum's primary units, such as facilities, and then of the units in each one drawn."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.core.words import listing, percent
from engine.errors import InputError
from engine.sampling.allocation import Counts, Moments
from engine.sampling.columns import labels, numbers
from engine.sampling.estimates import Estimate, Estimator, Stratum, Values
from engine.sampling.frames import Frame
from engine.sampling.generator import generator_for, random_numbers, seed_text, stratum_seeds
from engine.sampling.manifest import DrawnStratum, Item, Manifest, Recipe
from engine.sampling.sample_designs import Picked, Plan, SampleDesign
from engine.sampling.sample_designs.stratified import require_repeated, strata_of
from engine.sampling.sizer import Sizer
from engine.sampling.sizing import Sizing

CORRELATION = 0.1  # assumed, for sizing only, between errors in one primary unit


@dataclass(frozen=True)
class ClusteredStratum(Stratum):
    """Each array has a value for each of `rows`.

    Where only weights are known, `psu_count` is infinite: the primary units' spread then stands for both stages.
    """

    psu: NDArray[np.intp]  # numbered from 0
    psu_size: Values
    psu_count: float
    row_weights: Values

    @property
    def weights(self) -> Values:
        return self.row_weights

    @property
    def declared(self) -> dict[str, object]:
        counts = {"psu_count": int(self.psu_count), "psu_size": self.psu_size} if self.psu_count < math.inf else {}
        return {"psu": self.psu, **counts}

    def draws(self, values: Values) -> Values:
        weighted = self.weights * values[self.rows]
        return np.array([math.fsum(weighted[places]) for places in self._places])

    def total(self, values: Values) -> float:
        return math.fsum(self.draws(values))

    def variance(self, values: Values) -> float:
        """M (M − m) s² / m between primary units, and M / m times the variances of their own totals."""
        totals = self.draws(values)
        fraction = len(totals) / self.psu_count
        between = totals[0] ** 2 if len(totals) == 1 else len(totals) * totals.var(ddof=1)
        if not fraction:
            return float(between)
        psus = [Stratum("", int(self.psu_size[places[0]]), self.rows[places]) for places in self._places]
        within = math.fsum(psu.variance(values) for psu in psus)
        return float((1 - fraction) * between + within / fraction)

    def only(self, kept: NDArray[np.bool_]) -> "ClusteredStratum":
        """Those who answered stand for their primary unit, and the primary units that answered for the rest."""
        own = kept[self.rows]
        sent, back = np.bincount(self.psu, self.weights), np.bincount(self.psu, self.weights * own)
        present, psu = np.unique(self.psu[own], return_inverse=True)
        weights = self.weights[own] * (sent[present] / back[present])[psu] * len(sent) / max(len(present), 1)
        return replace(self, rows=self.rows[own], psu=psu, psu_size=self.psu_size[own], row_weights=weights)

    @cached_property
    def _places(self) -> list[NDArray[np.intp]]:
        """Where each primary unit's are among `rows`."""
        return np.split(np.argsort(self.psu, kind="stable"), np.cumsum(np.bincount(self.psu))[:-1])


class ClusteredEstimator(Estimator):
    clustered = True

    @property
    def degrees(self) -> float:
        """Primary units less strata."""
        ones = np.ones(self.rows.max() + 1)
        return max(sum(len(stratum.draws(ones)) - 1 for stratum in self.strata), 1)

    def mean(self, values: Values) -> Estimate:
        """Over the estimated number of units, whose error largely cancels the total's."""
        return self.ratio(values, np.ones(len(values)))


class TwoStage(SampleDesign):
    columns = ("psu",)

    def plan(self, frame: Frame, recipe: Recipe, sizing: Sizing) -> Plan:
        sizer = _first_stage(frame, sizing)
        allocation = sizer.allocation()
        psus = frame.units.groupby(["stratum", "psu"]).size().clip(upper=sizing.per_psu)
        taken = psus.groupby("stratum").mean().reindex(range(1, len(allocation) + 1), fill_value=0)
        strata = strata_of(frame, (allocation * taken.to_numpy()).round())  # as expected: small ones give fewer
        used = strata["number"] - 1
        strata = strata.assign(psu_count=sizer.amounts.sizes[used], psus=allocation[used])
        return Plan(strata, sizer.cv(allocation), sizer.degrees(allocation), sizer.curve(int(allocation.sum())))

    def draw(self, frame: Frame, recipe: Recipe, sizing: Sizing, seed: float, spares: int) -> Picked:
        if spares:
            raise InputError("A two-stage sample has no spares.")
        plan = self.plan(frame, recipe, sizing)
        rows = plan.strata.to_dict("records")
        strata = [
            DrawnStratum(**row, spares=0, seed=seed_text(own_seed))
            for row, own_seed in zip(rows, stratum_seeds(seed, len(rows)), strict=True)
        ]
        largest = int(frame.units.groupby(["stratum", "psu"]).size().max())
        stages = [(stratum.psu_count, stratum.psus) for stratum in strata] + [(largest, min(largest, sizing.per_psu))]
        generator = generator_for(stages)
        items = tuple(_items(frame.units, strata, sizing.per_psu, generator))
        sampled = np.bincount([item.stratum for item in items])
        drawn = tuple(replace(stratum, sampled=int(sampled[stratum.number])) for stratum in strata)
        return Picked(drawn, items, plan.cv, generator)

    def verify(self, units: pd.DataFrame, manifest: Manifest) -> None:
        if units.groupby("stratum")["psu"].nunique().tolist() != [stratum.psu_count for stratum in manifest.strata]:
            raise InputError("The manifest's numbers of primary units are not those of its frame.")
        again = _items(units, manifest.strata, manifest.sizing.per_psu, manifest.generator_name)
        require_repeated(manifest, tuple(again))

    def appraise(self, rows: pd.DataFrame) -> Estimator:
        """From `psu`, and either `psu_count` (in the stratum) and `psu_size` (its units), or `weight`."""
        needed = ["psu_count", "psu_size"] if {"psu_count", "psu_size"} <= set(rows) else ["weight"]
        if needed[0] not in rows:
            raise InputError(
                "A sample with a 'psu' column also needs each row's 'weight', or else 'psu_count' (the primary units "
                "in its stratum) and 'psu_size' (the units in its primary unit)."
            )
        design = pd.DataFrame({name: numbers(rows[name]) for name in needed}).assign(psu=labels(rows["psu"]).array)
        if (design["psu"] == "").any() or not (design[needed] > 0).all(axis=None):
            raise InputError(f"Every row needs its psu, and a number above zero under {listing(needed)}.")
        return ClusteredEstimator(tuple(_clustered(each, design.iloc[each.rows]) for each in Estimator.of(rows).strata))


def _clustered(stratum: Stratum, design: pd.DataFrame) -> ClusteredStratum:
    psu = pd.factorize(design["psu"], sort=True)[0]
    taken = np.bincount(psu)
    if "weight" in design:
        count, sizes, weights = math.inf, np.full(len(psu), math.inf), design["weight"].to_numpy()
    else:
        count, sizes = float(design["psu_count"].iloc[0]), design["psu_size"].to_numpy()
        if design["psu_count"].nunique() > 1 or design.groupby("psu")["psu_size"].nunique().max() > 1:
            raise InputError(f"Stratum {stratum.name} has more than one 'psu_count', or 'psu_size' for a primary unit.")
        if count < len(taken) or (sizes < taken[psu]).any():
            raise InputError(f"Stratum {stratum.name} has more in the sample than 'psu_count' or 'psu_size' allows.")
        weights = count / len(taken) * sizes / taken[psu]
    if len(taken) == 1 < count:
        raise InputError(f"Stratum {stratum.name} has one primary unit, and precision needs two to be measured.")
    return ClusteredStratum(stratum.name, stratum.size, stratum.rows, psu, sizes, count, weights)


def _first_stage(frame: Frame, sizing: Sizing) -> Sizer:
    """A sizer of primary units.

    With B the variance between their totals and W the mean variance of estimating one, a stratum's variance is
    M (M − m) (B + W) / m + M W: that of a single stage whose variance is B + W, and a constant.
    """
    if sizing.is_attribute:
        raise InputError(
            "How precise a share is in two stages depends on how alike each primary unit's results are, which is "
            "not known yet. Give a size, or a margin on the total."
        )
    if frame.amounts is None or np.isnan(frame.amounts).any():
        raise InputError("A two-stage sample is sized from a column with a number for every unit. Choose one.")
    rate = sizing.error_rate
    units = frame.units.assign(amount=frame.amounts, square=frame.amounts**2).groupby(["stratum", "psu"])
    size, total, squares = units.size(), units["amount"].sum(), units["square"].sum()
    taken = size.clip(upper=sizing.per_psu)
    spread = rate * units["amount"].var().fillna(0) + rate * (1 - rate) * (1 - CORRELATION) * (total / size) ** 2
    within = size * (size - taken) * spread / taken
    from_errors = rate * (1 - rate) * (squares + CORRELATION * (total**2 - squares))

    stratum, count = size.index.get_level_values("stratum"), len(frame.rules)
    totals = Moments.measure(stratum, rate * total, count)
    added = Moments.measure(stratum, within + from_errors, count).means
    moments = replace(totals, spreads=np.sqrt(totals.spreads**2 + added))
    unavoidable = math.sqrt(within.sum()) / abs(moments.totals[0]) if moments.totals[0] else 0.0
    if sizing.cv is not None and sizing.cv <= unavoidable:
        raise InputError(
            f"Even with every primary unit drawn, the standard error would be {percent(unavoidable, 1)} of the total. "
            "Take more units from each, or ask for less precision."
        )
    audit, sizing = "paid" in frame.units, replace(sizing, error_rate=1.0)
    return Sizer(moments, frame.regions, sizing, audit, clustered=True, unavoidable=unavoidable)


def _items(units: pd.DataFrame, strata: Sequence[DrawnStratum], per_psu: int, generator: str) -> Iterator[Item]:
    """Primary units are ordered as ids are. Each one drawn has a seed of its own, derived from its stratum's."""
    for stratum in strata:
        own, seed = units[units["stratum"] == stratum.number], float(stratum.seed)
        places: dict[str, Counts] = {str(name): np.asarray(rows) for name, rows in own.groupby("psu").indices.items()}
        names = sorted(places, key=lambda name: (len(name), name))
        seeds = stratum_seeds(seed, max(stratum.psus, 2))
        for index, psu_seed in zip(_picked(seed, len(names), stratum.psus, generator), seeds, strict=False):
            psu, rows = names[index], places[names[index]]
            for unit in own.iloc[rows[_picked(psu_seed, len(rows), per_psu, generator)]].to_dict("records"):
                yield Item(unit["id"], stratum.number, unit["position"], False, unit.get("paid"), {}, psu, len(rows))


def _picked(seed: float, size: int, wanted: int, generator: str) -> list[int]:
    """Places from 0, in draw order."""
    if wanted >= size:
        return list(range(size))
    return [position - 1 for position in random_numbers(seed, 1, size, wanted, 0, generator)[0]]


SAMPLE_DESIGN = TwoStage()
