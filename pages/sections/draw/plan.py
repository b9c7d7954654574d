"""What a draw will be: its size in a sentence, its precision, its strata, and how its frame reconciles."""

from dataclasses import asdict

import pandas as pd

from engine.analyses.samples import FramePlan, Request
from engine.core.words import count, percent, plural
from engine.figures.samples import precision_curve, rate_curve
from engine.sampling.draw import description
from engine.sampling.manifest import Recipe
from engine.sampling.programmes import OURS
from engine.sampling.sizing import margin_for
from pages.widgets import chart, heading, notes, table
from pages.widgets.display import Columns


def plan_heading(plan: FramePlan, request: Request, confidence: float) -> None:
    recipe, sizing = request.recipe, request.sizing
    forecast = "" if sizing.is_attribute else f" The margin is a forecast from {plan.sized_from}."
    rules = "" if recipe.programme == OURS else f" {recipe.programme.label} apply."
    heading(_finding(plan, request, confidence), f"{description(recipe)}.{forecast} {sizing.basis}{rules}")


def show_plan(plan: FramePlan, request: Request, confidence: float) -> None:
    recipe, sizing = request.recipe, request.sizing
    size, psus = _to_draw(plan, recipe)
    notes(plan.notes)
    if sizing.is_attribute:
        chart(rate_curve(plan.curve, size, sizing, recipe.unit))
    elif plan.cv:
        chart(precision_curve(plan.curve, psus or size, confidence, recipe.primary_unit if psus else recipe.unit))

    counts: Columns = {
        "size": (f"{recipe.unit.capitalize()}s", "count"),
        **_paid(recipe),
        "sampled": ("To draw", "count"),
    }
    if psus:
        groups = f"{recipe.primary_unit.capitalize()}s"
        counts = {"psu_count": (groups, "count"), "psus": (f"{groups} to draw", "count"), **counts}
    table(plan.strata, "allocation", {"number": ("Stratum", "count"), "rule": ("Rule", "long"), **counts})


def show_reconciliation(plan: FramePlan, recipe: Recipe) -> None:
    steps = pd.DataFrame(map(asdict, plan.reconciliation))
    left_out = steps.index[1:-1]  # The first is the file, and the last the frame.
    steps.loc[left_out, "label"] = "Left out: " + steps.loc[left_out, "label"].str.lower()
    rows = "Lines" if recipe.universe else "Rows"
    table(steps, "reconciliation", {"label": ("Part", "long"), "rows": (rows, "count"), **_paid(recipe)})


def _finding(plan: FramePlan, request: Request, confidence: float) -> str:
    recipe, sizing, units = request.recipe, request.sizing, plan.strata["size"].sum()
    size, psus = _to_draw(plan, recipe)
    if psus:
        draw = f"Draw {plural(psus, recipe.primary_unit)}, then about {plural(size, recipe.unit)} of theirs,"
    else:
        draw = f"Draw {count(size)} of {plural(units, recipe.unit)}"
    if sizing.is_attribute and size < units:
        return f"{draw} {sizing.purpose}."
    if plan.cv:
        what = "overpayment" if recipe.audit else "total"
        margin = percent(margin_for(plan.cv, confidence, plan.degrees), 1)
        return f"{draw} to estimate the {what} within ±{margin}, with {percent(confidence)} confidence."
    if size == units:
        return f"Review all {plural(size, recipe.unit)}, which leaves no sampling error."
    return f"{draw.rstrip(',')}."


def _to_draw(plan: FramePlan, recipe: Recipe) -> tuple[int, int]:
    """The units, and the primary units that hold them: none in a sample of one stage."""
    return int(plan.strata["sampled"].sum()), int(plan.strata["psus"].sum()) if recipe.psu else 0


def _paid(recipe: Recipe) -> Columns:
    return {"paid": ("Paid", "cents")} if recipe.audit else {}
