"""The checks that a reviewed sample must pass before anything is concluded from it."""

import numpy as np
import pandas as pd

from engine.core.words import listing, plural
from engine.errors import InputError
from engine.sampling.appraisal import HALF_A_CENT
from engine.sampling.columns import labels
from engine.sampling.manifest import Manifest

LARGEST_STRATUM = 10**12


def check_sample(review: pd.DataFrame) -> None:
    """The columns that audits and surveys share. The index holds each row's number in its file."""
    _refuse(review["stratum"] == "", "'stratum' is blank")
    size = review["stratum_size"]
    _refuse(~size.between(1, LARGEST_STRATUM) | (size % 1 != 0), "'stratum_size' is not a whole number above zero")
    if "id" in review:
        _refuse((review["id"] != "") & review.duplicated(["stratum", "id"]), "The id repeats an earlier row's")


def marked_missing(review: pd.DataFrame) -> pd.Series:
    """Whether each row says that no record was supplied."""
    if "missing_record" not in review:
        return pd.Series(False, index=review.index)
    marks = labels(review["missing_record"]).str.lower()
    missing = marks.isin(("yes", "y", "true", "1", "x"))
    _refuse(~missing & ~marks.isin(("", "no", "n", "false", "0")), "'missing_record' is neither yes nor no")
    return missing


def check_amounts(review: pd.DataFrame) -> None:
    paid, audited = review["paid"], review["audited"]
    _refuse(paid.isna(), "'paid' is blank")
    _refuse(
        audited.isna(),
        "'audited' is blank",
        "An unreviewed row is never taken as zero. Enter what should have been paid, or 0 for a missing record.",
    )
    _refuse(
        (audited < 0) & (audited < paid),
        "'audited' is negative",
        "It is what should have been paid, not the difference, so an overpayment cannot exceed the payment.",
    )
    _refuse(
        marked_missing(review) & (audited != 0),
        "The record is marked as missing, yet 'audited' is not 0,",
        "A missing record counts as overpaid in full.",
    )


def check_against(review: pd.DataFrame, manifest: Manifest) -> None:
    """The rows must be the drawn ones, whole and unchanged, with any spares taken in their order."""
    if "id" not in review:
        raise InputError("To be checked against its manifest, the sample needs its 'id' column.")
    drawn = pd.concat([manifest.rows(), manifest.rows(spares=True)]).set_index("id")
    ids = review["id"]
    _refuse(~ids.isin(drawn.index), f"The id is not one of sample {manifest.key}")
    own = drawn.loc[ids].set_axis(review.index)
    changed = (review["stratum"] != own["stratum"].astype(int).astype(str)) | (
        review["stratum_size"] != own["stratum_size"]
    )
    _refuse(changed, "'stratum' or 'stratum_size' is not as it was drawn")
    if manifest.recipe.audit and {"paid", "audited"} <= set(review.columns):
        differs = (review["paid"] - own["paid"].astype(float)).abs() > HALF_A_CENT
        swapped = np.allclose(review["audited"], own["paid"].astype(float), rtol=0, atol=HALF_A_CENT)
        advice = "The paid and audited columns are swapped." if swapped else "Findings belong under 'audited'."
        _refuse(differs, "'paid' is not the amount that was drawn", advice)
    present = set(ids)
    for stratum in manifest.strata:
        back = [item.id in present for item in manifest.items if item.stratum == stratum.number]
        if absent := back[: stratum.sampled].count(False):
            raise InputError(
                f"The file lacks {plural(absent, 'drawn row')} of stratum {stratum.number}. "
                "Every drawn row must come back: a spare cannot replace one."
            )
        if back != sorted(back, reverse=True):
            raise InputError(f"A spare of stratum {stratum.number} was skipped. Spares must be used in their order.")


def _refuse(faulty: pd.Series, fault: str, advice: str = "") -> None:
    """Rows are named by number, since an id may be a patient's."""
    if rows := faulty.index[faulty].tolist():
        named = listing([*rows[:5], f"{len(rows) - 5:,} more"] if len(rows) > 6 else rows)
        raise InputError(f"{fault} in row{'s' if len(rows) > 1 else ''} {named}. {advice}".strip())
