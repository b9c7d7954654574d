"""Planning and drawing a sample from a dataset, and the records that draws and appraisals leave."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import pandas as pd

from engine.analyses.strata import columns_of, frame_of
from engine.core.cache import analysis
from engine.core.records import Record
from engine.core.runner import Runner
from engine.data import Dataset
from engine.sampling import draw
from engine.sampling.appraisal import Finding
from engine.sampling.frames import Frame
from engine.sampling.manifest import Manifest, Recipe
from engine.sampling.sizing import Sizing
from engine.sampling.strata.cuts import design_by_amount
from engine.sampling.universe import UNITS, Step, Universe, in_dollars, universe_units
from engine.workspace import Workspace

# Lists read only the short DRAW and APPRAISAL records; the rows are in MANIFEST and REVIEW.
DRAW, MANIFEST, APPRAISAL, REVIEW = "draw", "manifest", "appraisal", "review"
HELPS_REVIEWERS = ("name", "specialty", "city", "state")


@dataclass(frozen=True)
class Request:
    recipe: Recipe
    sizing: Sizing


@dataclass(frozen=True)
class Plan:
    """All that a draw will be, but for which units it takes."""

    strata: pd.DataFrame  # number, rule, size, paid, sampled
    cv: float | None
    curve: pd.DataFrame  # size, cv
    reconciliation: tuple[Step, ...]
    sized_from: str
    frame_hash: str


@dataclass(frozen=True)
class SavedFinding(Finding):
    who: str
    when: datetime
    sample: str


@dataclass(frozen=True)
class Sample:
    key: str
    who: str
    when: datetime
    description: str
    sentence: str
    provider_id: str | None
    frame_hash: str
    appraisal: SavedFinding | None


@analysis("Planning the sample")
def plan(dataset: Dataset, request: Request, runner: Runner) -> Plan:
    frame = frame_for(dataset, request)
    runner.report("Sizing the sample", 0.8)
    sizer = draw.sizer(frame, request.sizing)
    allocation = sizer.allocation()
    curve = sizer.curve(int(allocation.sum()))
    strata = draw.strata_of(frame, allocation)
    return Plan(strata, sizer.cv(allocation), curve, frame.reconciliation, frame.sized_from, frame.hash)


def frame_for(dataset: Dataset, request: Request) -> Frame:
    recipe, sizing = request.recipe, request.sizing
    if recipe.universe is None:
        assert recipe.design
        design, offered = recipe.design, frame_of(dataset, recipe.design.source).columns
        needed = [design.id_column, *design.rules.variables, recipe.paid, recipe.size_from, recipe.region]
        helpful = [name for name in offered if name in design.outcomes or name.lower() in HELPS_REVIEWERS]
        table = columns_of(dataset, design.source, [*helpful, *needed])
        return Frame.build(table, design, recipe.paid, recipe.size_from, recipe.region)
    _require_roles(dataset, recipe.universe)
    set_aside = [Step(reason, lines, round(paid, 2)) for reason, lines, paid in dataset.account.set_aside]
    units, reconciliation = universe_units(dataset.lines, recipe.universe, set_aside)
    design = recipe.design or design_by_amount(
        units,
        "paid",
        recipe.universe.strata,
        cv=sizing.cv,
        size=sizing.size_for(len(units)),
        error_rate=sizing.error_rate,
        id_column="id",
    )
    frame = Frame.build(units, design, "paid")
    return replace(
        frame, rules=[*map(in_dollars, frame.rules)], reconciliation=reconciliation, sized_from="the amounts paid"
    )


def units_available(dataset: Dataset) -> list[str]:
    """What one provider's audit can sample from this file, the usual choice first."""
    if not dataset.has("provider_id", "paid"):
        return []
    return [unit for unit, role in UNITS.items() if unit == "line" or dataset.has(role)]


def draw_sample(dataset: Dataset, request: Request, seed: float, spares: int = 0) -> tuple[Manifest, Frame]:
    """Draw, and record that it was drawn. Repeating a draw keeps its first record."""
    frame = frame_for(dataset, request)
    manifest = draw.draw(frame, request.recipe, request.sizing, seed, spares, dataset.name)
    if manifest.key not in (sample.key for sample in samples_of(dataset)):
        universe = request.recipe.universe
        summary = {
            "description": manifest.description,
            "sentence": manifest.sentence,
            "provider_id": universe and universe.provider_id,
            "frame_hash": manifest.frame_hash,
        }
        dataset.records.append(MANIFEST, manifest.key, {"json": manifest.to_json()})
        dataset.records.append(DRAW, manifest.key, summary)
    return manifest, frame


def verify_sample(dataset: Dataset, manifest: Manifest) -> Frame:
    """The frame, rebuilt from this dataset, once it is shown to give the manifest's sample."""
    frame = frame_for(dataset, Request(manifest.recipe, manifest.sizing))
    draw.verify(frame, manifest)
    return frame


def stored_manifest(workspace: Workspace, key: str) -> Manifest | None:
    record = workspace.records.get(MANIFEST, key)
    return Manifest.from_json(record.body["json"]) if record else None


def samples_of(dataset: Dataset, provider_id: str | None = None) -> list[Sample]:
    """The samples drawn from a dataset, or from one provider's claims in it, newest first."""
    records = dataset.workspace.records
    appraisals = records.latest(APPRAISAL)
    return [
        Sample(record.key, **_stamp(record), **record.body, appraisal=_finding(appraisals.get(record.key)))
        for record in reversed(records.history(DRAW))
        if record.dataset == dataset.id and provider_id in (None, record.body["provider_id"])
    ]


def appraisals_of(dataset: Dataset, provider_id: str) -> list[SavedFinding]:
    """The latest appraisal of each of a provider's samples, newest sample first."""
    return [sample.appraisal for sample in samples_of(dataset, provider_id) if sample.appraisal]


def already_audited(dataset: Dataset, provider_id: str) -> dict[str, tuple[str, ...]]:
    """The ids, by unit, that were reviewed in this provider's appraised samples."""
    audited: dict[str, set[str]] = {}
    for finding in appraisals_of(dataset, provider_id):
        if review := dataset.workspace.records.get(REVIEW, finding.sample):
            audited.setdefault(finding.unit, set()).update(review.body["columns"]["id"])
    return {unit: tuple(sorted(ids)) for unit, ids in audited.items()}


def _require_roles(dataset: Dataset, universe: Universe) -> None:
    dataset.require("An audit of one provider", "provider_id", "paid")
    if universe.unit != "line":
        dataset.require(f"A sample of {universe.unit}s", UNITS[universe.unit])
    if universe.start or universe.end:
        dataset.require("Limiting an audit by date", "service_date")
    if universe.codes:
        dataset.require("Limiting an audit by code", "code")


def _stamp(record: Record) -> dict[str, Any]:
    return {"who": record.actor, "when": datetime.fromisoformat(record.at)}


def _finding(record: Record | None) -> SavedFinding | None:
    return SavedFinding(**record.body, **_stamp(record), sample=record.key) if record else None
