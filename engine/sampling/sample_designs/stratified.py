"""A simple random sample without replacement from each stratum."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from engine.errors import InputError
from engine.sampling.columns import numbers
from engine.sampling.estimates import Estimator, Values
from engine.sampling.frames import Frame, paid_by_stratum
from engine.sampling.generator import generator_for, random_numbers, seed_text, stratum_seeds
from engine.sampling.manifest import DrawnStratum, Item, Manifest, Recipe
from engine.sampling.sample_designs import Picked, Plan, SampleDesign
from engine.sampling.sizer import Sizer
from engine.sampling.sizing import Sizing


class Stratified(SampleDesign):
    def plan(self, frame: Frame, recipe: Recipe, sizing: Sizing) -> Plan:
        sized = sizer(frame, sizing)
        allocation = sized.allocation()
        curve = sized.curve(int(allocation.sum()))
        return Plan(strata_of(frame, allocation), sized.cv(allocation), sized.degrees(allocation), curve)

    def draw(self, frame: Frame, recipe: Recipe, sizing: Sizing, seed: float, spares: int) -> Picked:
        sized = sizer(frame, sizing)
        allocation = sized.allocation()
        rows = strata_of(frame, allocation).to_dict("records")
        strata = tuple(
            DrawnStratum(**row, spares=min(spares, row["size"] - row["sampled"]), seed=seed_text(own_seed))
            for row, own_seed in zip(rows, stratum_seeds(seed, len(rows)), strict=True)
        )
        generator = generator_for((stratum.size, stratum.sampled) for stratum in strata)
        return Picked(strata, _items(frame.units, strata, generator), sized.cv(allocation), generator)

    def verify(self, units: pd.DataFrame, manifest: Manifest) -> None:
        require_repeated(manifest, _items(units, manifest.strata, manifest.generator_name))

    def appraise(self, rows: pd.DataFrame) -> Estimator:
        estimator = Estimator.of(rows)
        if "weight" in rows:
            _check_weights(estimator, numbers(rows["weight"]), every_row="audited" in rows)
        return estimator


def require_repeated(manifest: Manifest, again: tuple[Item, ...]) -> None:
    """`again` is what the strata's seeds pick now."""
    seeds = stratum_seeds(float(manifest.seed), len(manifest.strata))
    if [stratum.seed for stratum in manifest.strata] != [seed_text(seed) for seed in seeds]:
        raise InputError("The manifest's stratum seeds do not follow from its seed.")
    if again != tuple(replace(item, details={}) for item in manifest.items):
        raise InputError("The manifest's seed does not give the sample that it lists.")


def _check_weights(estimator: Estimator, weights: Values, every_row: bool) -> None:
    """Stated weights must be this design's. Spares have none, and a survey may have dropped its silent units."""
    for stratum in estimator.strata:
        stated = weights[stratum.rows][~np.isnan(weights[stratum.rows])]
        if not len(stated):
            continue
        rounding = 0.5 if (stated % 1 == 0).all() else 0.05
        too_light = every_row and stated[0] < stratum.weights[0] - rounding
        if np.ptp(stated) > 0.001 * abs(stated[0]) or too_light:
            raise InputError(
                f"The weights in stratum {stratum.name} are not all its size over its rows, {stratum.weights[0]:,.2f}, "
                "so these rows are not a whole simple random sample of it. To use the weights, add a 'psu' column: "
                "the group that each row was drawn with, or its own id. If 'weight' is something else, rename it."
            )


def sizer(frame: Frame, sizing: Sizing) -> Sizer:
    return Sizer(frame.moments, frame.regions, sizing, audit="paid" in frame.units)


def strata_of(frame: Frame, allocation: np.ndarray) -> pd.DataFrame:
    """`number, rule, size, paid, sampled` for each stratum that has units."""
    paid = paid_by_stratum(frame.units)
    return pd.DataFrame(
        {"number": number, "rule": rule, "size": int(size), "paid": paid.get(number), "sampled": int(sampled)}
        for number, (rule, size, sampled) in enumerate(
            zip(frame.rules, frame.moments.sizes, allocation, strict=True), 1
        )
        if size
    )


def _items(units: pd.DataFrame, strata: Sequence[DrawnStratum], generator: str) -> tuple[Item, ...]:
    """The units that the strata's seeds pick."""
    places, spare, first = [], [], 0
    for stratum in strata:
        sample, spares = list(range(1, stratum.size + 1)), list[int]()
        if stratum.sampled < stratum.size:
            seed = float(stratum.seed)
            sample, spares = random_numbers(seed, 1, stratum.size, stratum.sampled, stratum.spares, generator)
        places += [first + position - 1 for position in sample + spares]
        spare += [False] * len(sample) + [True] * len(spares)
        first += stratum.size
    return tuple(
        Item(unit["id"], unit["stratum"], unit["position"], is_spare, unit.get("paid"), {})
        for unit, is_spare in zip(units.iloc[places].to_dict("records"), spare, strict=True)
    )


SAMPLE_DESIGN = Stratified()
