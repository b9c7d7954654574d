"""Drawing a sample from a frame, and checking a manifest by drawing it again, whatever the sample design."""

import json
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from engine import __version__
from engine.errors import InputError
from engine.sampling.frames import ORDER, Frame, frame_hash, paid_by_stratum
from engine.sampling.generator import GENERATORS, seed_text
from engine.sampling.manifest import Item, Manifest, Recipe
from engine.sampling.sample_designs import sample_design
from engine.sampling.sizing import Sizing
from engine.sampling.workbook import reserved_names


def draw(frame: Frame, recipe: Recipe, sizing: Sizing, seed: float, spares: int = 0, source: str = "") -> Manifest:
    """`spares` more units are drawn in each stratum, as far as it has any left."""
    if spares < 0:
        raise InputError("The number of spares cannot be negative.")
    selection = sample_design(recipe).draw(frame, recipe, sizing, seed, spares)
    recipe.programme.require_size(sum(stratum.sampled for stratum in selection.strata), len(frame.units))
    return Manifest(
        software=f"ClaimScope {__version__}",
        source=source,
        description=description(recipe),
        seed=seed_text(seed),
        generator=GENERATORS[selection.generator].description,
        frame_hash=frame.hash,
        frame_order=ORDER,
        reconciliation=frame.reconciliation,
        sizing=sizing,
        sized_from=frame.sized_from,
        expected_cv=selection.cv,
        strata=selection.strata,
        recipe=replace(recipe, design=frame.design),
        items=_with_details(selection.items, frame, recipe),
        generator_name=selection.generator,
        period=frame.period,
    )


def description(recipe: Recipe) -> str:
    unpaid = recipe.programme.unpaid
    if recipe.universe:
        return recipe.universe.described(unpaid)
    assert recipe.design
    known_by = "" if recipe.unit != "unit" else f", known by its {recipe.design.id_column or 'row number'}"
    return f"Every {'paid ' if recipe.audit and not unpaid else ''}{recipe.unit} in the frame{known_by}"


def verify(units: pd.DataFrame, manifest: Manifest) -> None:
    """Raise unless this frame's units and the manifest's seed give exactly the manifest's sample."""
    if frame_hash(units) != manifest.frame_hash:
        raise InputError(
            f"This file does not give the frame that was drawn from. It has {len(units):,} units to the "
            f"manifest's {manifest.universe_size:,}, and their ids, strata or payments differ."
        )
    paid = paid_by_stratum(units)
    found = [[number, size, paid.get(number)] for number, size in units.groupby("stratum").size().items()]
    if found != [[stratum.number, stratum.size, stratum.paid] for stratum in manifest.strata]:
        raise InputError("The manifest's stratum sizes or payments are not those of its frame.")
    sample_design(manifest.recipe).verify(units, manifest)


def _with_details(items: Sequence[Item], frame: Frame, recipe: Recipe) -> tuple[Item, ...]:
    """Each item with the frame's other columns, which help a reviewer to find it."""
    repeated, reserved = (recipe.paid, frame.design.id_column), reserved_names(recipe.audit)
    others = [name for name in frame.table.columns if name not in repeated]
    # The list's own "id" may be the only thing that says which unit to visit.
    shown = {name: f"{name} in the list" if name.lower() == "id" else name for name in others}
    shown = {name: header for name, header in shown.items() if header.lower() not in reserved}
    if not shown:
        return tuple(items)
    rows = frame.units.index[pd.Index(frame.units["id"]).get_indexer(pd.Index([item.id for item in items]))]
    drawn = frame.table.loc[rows, list(shown)].rename(columns=shown)
    details = json.loads(drawn.to_json(orient="records", date_format="iso"))
    return tuple(replace(item, details=known) for item, known in zip(items, details, strict=True))
