"""Drawing a sample from a frame, and checking a manifest by drawing it again."""

import json
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from engine import __version__
from engine.errors import InputError
from engine.sampling.frames import ORDER, Frame, frame_hash
from engine.sampling.generator import random_numbers, seed_text, stratum_seeds
from engine.sampling.manifest import DrawnStratum, Item, Manifest, Recipe
from engine.sampling.sizing import Sizer, Sizing
from engine.sampling.workbook import RESERVED

GENERATOR = "RAT-STATS single-stage random numbers (Wichmann-Hill), from 1 to each stratum's size"


def sizer(frame: Frame, sizing: Sizing) -> Sizer:
    return Sizer(frame.moments, frame.regions, sizing, audit="paid" in frame.units)


def strata_of(frame: Frame, allocation: np.ndarray) -> pd.DataFrame:
    """`number, rule, size, paid, sampled` for each stratum that has units."""
    paid = _paid_by_stratum(frame.units)
    return pd.DataFrame(
        {"number": number, "rule": rule, "size": int(size), "paid": paid.get(number), "sampled": int(sampled)}
        for number, (rule, size, sampled) in enumerate(
            zip(frame.rules, frame.moments.sizes, allocation, strict=True), 1
        )
        if size
    )


def draw(frame: Frame, recipe: Recipe, sizing: Sizing, seed: float, spares: int = 0, source: str = "") -> Manifest:
    """`spares` more units are drawn in each stratum, as far as it has any left."""
    if spares < 0:
        raise InputError("The number of spares cannot be negative.")
    sized = sizer(frame, sizing)
    allocation = sized.allocation()
    rows = strata_of(frame, allocation).to_dict("records")
    strata = tuple(
        DrawnStratum(**row, spares=min(spares, row["size"] - row["sampled"]), seed=seed_text(own_seed))
        for row, own_seed in zip(rows, stratum_seeds(seed, len(rows)), strict=True)
    )
    return Manifest(
        software=f"ClaimScope {__version__}",
        source=source,
        description=description(recipe),
        seed=seed_text(seed),
        generator=GENERATOR,
        frame_hash=frame.hash,
        frame_order=ORDER,
        reconciliation=frame.reconciliation,
        sizing=sizing,
        sized_from=frame.sized_from,
        expected_cv=sized.cv(allocation),
        strata=strata,
        recipe=replace(recipe, design=frame.design),
        items=_items(frame, recipe, strata),
    )


def description(recipe: Recipe) -> str:
    if recipe.universe:
        return recipe.universe.description
    assert recipe.design
    known_by = "" if recipe.unit == "provider" else f", known by its {recipe.design.id_column or 'row number'}"
    return f"Every {'paid ' if recipe.audit else ''}{recipe.unit} in the frame{known_by}"


def verify(units: pd.DataFrame, manifest: Manifest) -> None:
    """Raise unless this frame's units and the manifest's seed give exactly the manifest's sample."""
    if frame_hash(units) != manifest.frame_hash:
        raise InputError(
            f"This file does not give the frame that was drawn from. It has {len(units):,} units to the "
            f"manifest's {manifest.universe_size:,}, and their ids, strata or payments differ."
        )
    paid = _paid_by_stratum(units)
    found = [[number, size, paid.get(number)] for number, size in units.groupby("stratum").size().items()]
    if found != [[stratum.number, stratum.size, stratum.paid] for stratum in manifest.strata]:
        raise InputError("The manifest's stratum sizes or payments are not those of its frame.")
    seeds = stratum_seeds(float(manifest.seed), len(manifest.strata))
    if [stratum.seed for stratum in manifest.strata] != [seed_text(seed) for seed in seeds]:
        raise InputError("The manifest's stratum seeds do not follow from its seed.")
    if _drawn(units, manifest.strata)[0] != [replace(item, details={}) for item in manifest.items]:
        raise InputError("The manifest's seed does not give the sample that it lists.")


def _paid_by_stratum(units: pd.DataFrame) -> dict[int, float]:
    return units.groupby("stratum")["paid"].agg(math.fsum).round(2).to_dict() if "paid" in units else {}


def _items(frame: Frame, recipe: Recipe, strata: Sequence[DrawnStratum]) -> tuple[Item, ...]:
    items, rows = _drawn(frame.units, strata)
    details = _details(frame, recipe, rows)
    return tuple(replace(item, details=known) for item, known in zip(items, details, strict=True))


def _drawn(units: pd.DataFrame, strata: Sequence[DrawnStratum]) -> tuple[list[Item], pd.Index]:
    """The items that the strata's seeds pick, without their details, and their rows."""
    places, spare, first = [], [], 0
    for stratum in strata:
        sample, spares = list(range(1, stratum.size + 1)), list[int]()
        if stratum.sampled < stratum.size:
            sample, spares = random_numbers(float(stratum.seed), 1, stratum.size, stratum.sampled, stratum.spares)
        places += [first + position - 1 for position in sample + spares]
        spare += [False] * len(sample) + [True] * len(spares)
        first += stratum.size
    drawn = units.iloc[places]
    items = [
        Item(unit["id"], unit["stratum"], unit["position"], is_spare, unit.get("paid"), {})
        for unit, is_spare in zip(drawn.to_dict("records"), spare, strict=True)
    ]
    return items, drawn.index


def _details(frame: Frame, recipe: Recipe, rows: pd.Index) -> list[dict]:
    repeated = (recipe.paid, frame.design.id_column)
    shown = [name for name in frame.table.columns if name.lower() not in RESERVED and name not in repeated]
    if not shown:
        return [{} for _ in rows]
    return json.loads(frame.table.loc[rows, shown].to_json(orient="records", date_format="iso"))
