"""The frame that a dataset gives for a sample, and the plan for drawing from it."""

from dataclasses import dataclass, replace

from engine.analyses.strata import columns_of, frame_of
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table
from engine.data import Dataset
from engine.sampling.frames import Frame
from engine.sampling.manifest import Recipe
from engine.sampling.sample_designs import Plan, sample_design
from engine.sampling.sizing import Sizing
from engine.sampling.strata.cuts import design_by_amount
from engine.sampling.universe import UNITS, Step, Universe, in_dollars, period_of, universe_units

HELPS_REVIEWERS = ("name", "specialty", "city", "state")


@dataclass(frozen=True)
class Request:
    recipe: Recipe
    sizing: Sizing


@dataclass(frozen=True)
class FramePlan(Plan):
    """A plan, and what a page shows of its frame."""

    reconciliation: tuple[Step, ...]
    sized_from: str
    frame_hash: str


@dataclass(frozen=True)
class FrameUnits:
    hash: str
    units: Table


@analysis("Planning the sample")
def plan(dataset: Dataset, request: Request, runner: Runner) -> FramePlan:
    frame = frame_for(dataset, request)
    runner.report("Sizing the sample", 0.8)
    planned = sample_design(request.recipe).plan(frame, request.recipe, request.sizing)
    return FramePlan(
        **vars(planned), reconciliation=frame.reconciliation, sized_from=frame.sized_from, frame_hash=frame.hash
    )


@analysis("Comparing the frame with today's data")
def frame_today(dataset: Dataset, request: Request, runner: Runner) -> FrameUnits:
    frame = frame_for(dataset, request)
    return FrameUnits(frame.hash, Table(frame.units))


def frame_for(dataset: Dataset, request: Request) -> Frame:
    recipe, sizing = request.recipe, request.sizing
    unpaid = recipe.programme.unpaid
    if recipe.universe is None:
        assert recipe.design
        design, offered = recipe.design, frame_of(dataset, recipe.design.source).columns
        needed = [design.id_column, *design.rules.variables, recipe.paid, recipe.size_from, recipe.region]
        helpful = [name for name in offered if name in design.outcomes or name.lower() in HELPS_REVIEWERS]
        table = columns_of(dataset, design.source, [*helpful, *needed])
        return Frame.build(table, design, recipe.paid, recipe.size_from, recipe.region, unpaid)
    _require_roles(dataset, recipe.universe)
    set_aside = [Step(reason, lines, round(paid, 2)) for reason, lines, paid in dataset.account.set_aside]
    units, reconciliation = universe_units(dataset.lines, recipe.universe, set_aside, unpaid)
    design = recipe.design or design_by_amount(
        units,
        "paid",
        recipe.universe.strata,
        cv=sizing.cv,
        size=sizing.size_for(len(units)),
        error_rate=sizing.error_rate,
        id_column="id",
    )
    frame = Frame.build(units, design, "paid", keep_unpaid=unpaid)
    return replace(
        frame,
        rules=[*map(in_dollars, frame.rules)],
        reconciliation=reconciliation,
        sized_from="the amounts paid",
        period=period_of(units),
    )


def units_available(dataset: Dataset) -> list[str]:
    """What one provider's audit can sample from this file, the usual choice first."""
    if not dataset.has("provider_id", "paid"):
        return []
    return [unit for unit, role in UNITS.items() if unit == "line" or dataset.has(role)]


def _require_roles(dataset: Dataset, universe: Universe) -> None:
    dataset.require("An audit of one provider", "provider_id", "paid")
    if universe.unit != "line":
        dataset.require(f"A sample of {universe.unit}s", UNITS[universe.unit])
    if universe.start or universe.end:
        dataset.require("Limiting an audit by date", "service_date")
    if universe.codes:
        dataset.require("Limiting an audit by code", "code")
