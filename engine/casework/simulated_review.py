"""A review filled in from known truth, for the demo."""

import pandas as pd

from engine.analyses.samples import in_view
from engine.casework.reviewed_sample import Review
from engine.data import Dataset
from engine.data.demo import demo_simulation
from engine.sampling.manifest import Manifest
from engine.sampling.projection import HALF_A_CENT
from engine.sampling.universe import universe_lines
from engine.sampling.workbook import review_sheet

USUAL_REASON = "Insufficient documentation"  # Honest providers lose a few records too.
# By scheme, why a line is denied in full, and why one is paid less
DENIED = {
    **dict.fromkeys(["ring", "bust-out", "volume", "long days", "during stay"], "Service not provided"),
    "scans for all": "Not medically necessary",
    "excluded": "Provider not eligible",
}
REDUCED = {"upcoding": "Incorrect code", "padded doses": "Incorrect units", "split panels": "Unbundled"}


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
        audited = (rows["paid"] * totals["audited"] / totals["paid"]).round(2)
        overpaid = lines[lines["id"].isin(rows["id"]) & (lines["paid"] - lines["audited"] >= HALF_A_CENT)]
        reasons = _reasons(overpaid).groupby(overpaid["id"]).first()
        return Review(rows.assign(audited=audited, reason=rows["id"].map(reasons).astype("str").fillna("")), manifest)
    return Review(rows.assign(**{"Dollars properly paid": totals["audited"].round(2)}), manifest)


def _reasons(overpaid: pd.DataFrame) -> pd.Series:
    """What a reviewer would write beside each of these lines of the demo."""
    demo = demo_simulation()
    theirs = demo.claims[demo.claims["provider_id"].isin(overpaid["provider_id"])]
    repeats = theirs.duplicated(["provider_id", "beneficiary_id", "service_date", "code", "line_number"])
    after_death = pd.to_datetime(theirs["service_date"]) > pd.to_datetime(theirs["death_date"])
    scheme = overpaid["provider_id"].map(demo.planted.groupby("provider_id")["scheme"].first())
    reasons = scheme.map(DENIED).fillna(USUAL_REASON)
    reasons = reasons.mask(overpaid["claim_id"].isin(theirs["claim_id"][repeats]), "Duplicate")
    reasons = reasons.mask(overpaid["claim_id"].isin(theirs["claim_id"][after_death]), "Patient not eligible")
    return reasons.where(overpaid["audited"] == 0, scheme.map(REDUCED).fillna("Paid above the fee schedule"))
