"""A review filled in from known truth, for the demo."""

import pandas as pd

from engine.analyses.samples import in_view
from engine.casework.reviewed_sample import Review
from engine.data import Dataset
from engine.sampling.manifest import Manifest
from engine.sampling.universe import universe_lines
from engine.sampling.workbook import review_sheet


def simulated_review(dataset: Dataset, manifest: Manifest, truth: pd.DataFrame) -> Review | None:
    """The workbook as a faultless reviewer would fill it in, given each claim line's `paid` and `audited`.

    None where the sample's units are neither providers nor their claims.
    """
    recipe, rows = manifest.recipe, review_sheet(manifest).astype({"stratum": "str"})
    if recipe.universe:
        own = truth[truth["provider_id"] == recipe.universe.provider_id].drop(columns="paid")
        lines = universe_lines(
            dataset.lines, recipe.universe, recipe.programme.unpaid, in_view(dataset, recipe.universe)
        )
        lines = lines[lines["left_out"].isna()].merge(own, on=["claim_id", "line_number"])
    elif recipe.unit == "provider":
        lines = truth.assign(id=truth["provider_id"])
    elif recipe.unit == "claim":
        lines = truth.assign(id=truth["provider_id"] + "/" + truth["claim_id"])
    else:
        return None
    totals = lines.groupby("id")[["paid", "audited"]].sum().reindex(rows["id"]).set_axis(rows.index)
    if recipe.audit:
        return Review(rows.assign(audited=(rows["paid"] * totals["audited"] / totals["paid"]).round(2)), manifest)
    return Review(rows.assign(**{"Dollars properly paid": totals["audited"].round(2)}), manifest)
