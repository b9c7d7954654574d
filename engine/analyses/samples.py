"""The frame that a dataset gives for a sample, and the plan for drawing from it."""

import re
from dataclasses import dataclass, replace

import pandas as pd

from engine.analyses.strata import columns_of, frame_of
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table
from engine.data import Dataset
from engine.explore.names import lists_orderers
from engine.explore.selection import Selection
from engine.sampling.claims import PROVIDER_PAID, design_by_provider
from engine.sampling.columns import is_numeric
from engine.sampling.design import CLAIMS, Design
from engine.sampling.frames import Frame
from engine.sampling.manifest import Recipe
from engine.sampling.rules import Rules
from engine.sampling.sample_designs import Plan, sample_design
from engine.sampling.sizing import Sizing
from engine.sampling.strata.cuts import design_by_amount
from engine.sampling.universe import UNITS, InView, Step, Universe, paid_ranges, period_of, universe_units

IDENTIFYING = re.compile(r"name|address|street|city|state|zip|phone|mail|specialty|npi|(^|[^a-z])id$", re.IGNORECASE)
MOST_DETAILS = 20
USUAL_PROVIDERS = 30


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
    notes: tuple[str, ...]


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
        **vars(planned),
        reconciliation=frame.reconciliation,
        sized_from=frame.sized_from,
        frame_hash=frame.hash,
        notes=frame.notes,
    )


@analysis("Comparing the frame with today's data")
def frame_today(dataset: Dataset, request: Request, runner: Runner) -> FrameUnits:
    frame = frame_for(dataset, request)
    return FrameUnits(frame.hash, Table(frame.units))


@analysis("Grouping the providers")
def provider_strata(dataset: Dataset, asked: tuple[int, tuple[float, ...], Sizing], runner: Runner) -> Design:
    """For drawing providers and then their claims: at most this many strata, or those at these cut points."""
    strata, cuts, sizing = asked
    claims = columns_of(dataset, CLAIMS, ["provider_id", "paid", PROVIDER_PAID])
    return design_by_provider(claims, len(sizing.sizes) or strata, cuts, sizing.size or USUAL_PROVIDERS)


def frame_for(dataset: Dataset, request: Request, with_details: bool = False) -> Frame:
    """`with_details` adds the columns of a list that say which unit to visit."""
    recipe, sizing = request.recipe, request.sizing
    unpaid = recipe.programme.unpaid
    if recipe.universe is None:
        assert recipe.design
        design, offered = recipe.design, frame_of(dataset, recipe.design.source)
        needed = [design.id_column, *design.rules.variables, recipe.paid, recipe.size_from, recipe.region, recipe.psu]
        outcomes = [name for name in design.outcomes if name in offered.columns]
        details = _details(offered, design) if with_details else []
        table = columns_of(dataset, design.source, [*details, *outcomes, *needed])
        return Frame.build(table, design, recipe.paid, recipe.size_from, recipe.region, unpaid, recipe.psu)
    _require_roles(dataset, recipe.universe)
    set_aside = [Step(reason, lines, round(paid, 2)) for reason, lines, paid in dataset.account.set_aside]
    units, reconciliation = universe_units(
        dataset.lines, recipe.universe, set_aside, unpaid, in_view(dataset, recipe.universe)
    )
    design = recipe.design or _by_amount(units, recipe.universe, sizing)
    frame = Frame.build(units, design, "paid", keep_unpaid=unpaid)
    return replace(
        frame,
        rules=paid_ranges(design.rules),
        reconciliation=reconciliation,
        sized_from="the amounts paid",
        period=period_of(units),
    )


def in_view(dataset: Dataset, universe: Universe) -> InView:
    if not universe.filters:
        return None
    own = Selection.of(provider_id=universe.provider_id).where(*universe.filters)
    return own.frame(dataset, "select line_id from chosen")["line_id"].tolist()


def _details(table: Table, design: Design) -> list[str]:
    """Names and addresses first, then other text. Where units are known only by their row, numbers too."""
    empty = table.query("from t limit 0")
    wanted = [name for name in empty if IDENTIFYING.search(name)]
    wanted += [name for name in empty if not is_numeric(empty[name])]
    wanted += [] if design.id_column else list(empty)
    kept = list(dict.fromkeys(wanted))[:MOST_DETAILS]
    return [name for name in empty if name in kept]


def _by_amount(units: pd.DataFrame, universe: Universe, sizing: Sizing) -> Design:
    """Amounts say nothing of how many units are wrong, so a sample for that is simple unless cuts are given."""
    if universe.cuts or sizing.is_attribute:
        return Design.on(units, Rules.from_cuts({"paid": universe.cuts}), ("paid",), id_column="id")
    strata, size = len(sizing.sizes) or universe.strata, sizing.size_for(len(units))
    return design_by_amount(
        units, "paid", strata, cv=sizing.cv, size=size, error_rate=sizing.error_rate, id_column="id"
    )


def units_available(dataset: Dataset) -> list[str]:
    """What one provider's audit can sample from this file, the usual choice first."""
    if not dataset.has("provider_id", "paid") or lists_orderers(dataset):  # An orderer was not paid, so not overpaid.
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
