"""A simple random sample without replacement from each stratum."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from engine.errors import InputError
from engine.sampling.estimates import Estimator
from engine.sampling.frames import Frame, paid_by_stratum
from engine.sampling.generator import generator_for, random_numbers, seed_text, stratum_seeds
from engine.sampling.manifest import DrawnStratum, Item, Manifest, Recipe
from engine.sampling.sample_designs import Plan, SampleDesign, Selection
from engine.sampling.sizing import Sizer, Sizing


class Stratified(SampleDesign):
    def plan(self, frame: Frame, recipe: Recipe, sizing: Sizing) -> Plan:
        sized = sizer(frame, sizing)
        allocation = sized.allocation()
        return Plan(strata_of(frame, allocation), sized.cv(allocation), sized.curve(int(allocation.sum())))

    def draw(self, frame: Frame, recipe: Recipe, sizing: Sizing, seed: float, spares: int) -> Selection:
        sized = sizer(frame, sizing)
        allocation = sized.allocation()
        rows = strata_of(frame, allocation).to_dict("records")
        strata = tuple(
            DrawnStratum(**row, spares=min(spares, row["size"] - row["sampled"]), seed=seed_text(own_seed))
            for row, own_seed in zip(rows, stratum_seeds(seed, len(rows)), strict=True)
        )
        generator = generator_for((stratum.size, stratum.sampled) for stratum in strata)
        return Selection(strata, _items(frame.units, strata, generator), sized.cv(allocation), generator)

    def verify(self, units: pd.DataFrame, manifest: Manifest) -> None:
        seeds = stratum_seeds(float(manifest.seed), len(manifest.strata))
        if [stratum.seed for stratum in manifest.strata] != [seed_text(seed) for seed in seeds]:
            raise InputError("The manifest's stratum seeds do not follow from its seed.")
        listed = tuple(replace(item, details={}) for item in manifest.items)
        if _items(units, manifest.strata, manifest.generator_name) != listed:
            raise InputError("The manifest's seed does not give the sample that it lists.")

    def appraise(self, rows: pd.DataFrame) -> Estimator:
        return Estimator.of(rows)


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
