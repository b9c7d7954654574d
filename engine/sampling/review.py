"""A reviewed sample's rows: the checks that they must pass, their results, and how two reviews differ."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from engine.core.words import listing, plural
from engine.errors import InputError
from engine.sampling.columns import is_numeric, labels
from engine.sampling.manifest import DESIGN_COLUMNS, Manifest
from engine.sampling.projection import HALF_A_CENT

LARGEST_STRATUM = 10**12
BOOKKEEPING = ("id", "stratum", "stratum_size", *DESIGN_COLUMNS, "position", "sample", "note")
NO_RECORD = "No record supplied"


def check_sample(review: pd.DataFrame) -> None:
    """The columns that audits and surveys share. The index holds each row's number in its file."""
    refuse(review["stratum"] == "", "'stratum' is blank")
    size = review["stratum_size"]
    refuse(~size.between(1, LARGEST_STRATUM) | (size % 1 != 0), "'stratum_size' is not a whole number above zero")
    if "id" in review:
        refuse((review["id"] != "") & review.duplicated(["stratum", "id"]), "The id repeats an earlier row's")


def marked_missing(review: pd.DataFrame) -> pd.Series:
    """Whether each row says that no record was supplied."""
    if "missing_record" not in review:
        return pd.Series(False, index=review.index)
    marks = labels(review["missing_record"]).str.lower()
    missing = marks.isin(("yes", "y", "true", "1", "x"))
    refuse(~missing & ~marks.isin(("", "no", "n", "false", "0")), "'missing_record' is neither yes nor no")
    return missing


def check_amounts(review: pd.DataFrame) -> None:
    paid, audited = review["paid"], review["audited"]
    refuse(paid.isna(), "'paid' is blank")
    refuse(
        audited.isna(),
        "'audited' is blank",
        "An unreviewed row is never taken as zero. Enter what should have been paid, or 0 for a missing record.",
    )
    refuse(
        (audited < 0) & (audited < paid),
        "'audited' is negative",
        "It is what should have been paid, not the difference, so an overpayment cannot exceed the payment.",
    )
    refuse(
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
    refuse(~ids.isin(drawn.index), f"The id is not one of sample {manifest.key}")
    own = drawn.loc[ids].set_axis(review.index)
    changed = (review["stratum"] != own["stratum"].astype(int).astype(str)) | (
        review["stratum_size"] != own["stratum_size"]
    )
    refuse(changed, "'stratum' or 'stratum_size' is not as it was drawn")
    if manifest.recipe.audit and {"paid", "audited"} <= set(review.columns):
        differs = (review["paid"] - own["paid"].astype(float)).abs() > HALF_A_CENT
        swapped = np.allclose(review["audited"], own["paid"].astype(float), rtol=0, atol=HALF_A_CENT)
        advice = "The paid and audited columns are swapped." if swapped else "Results belong under 'audited'."
        refuse(differs, "'paid' is not the amount that was drawn", advice)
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


def results_of(review: pd.DataFrame) -> pd.DataFrame:
    """`id, stratum, paid, audited, overpayment, missing_record, reason, corrected_code, note`. Blank text is ""."""
    texts = review.reindex(columns=["id", "reason", "corrected_code", "note"]).apply(labels)
    missing = marked_missing(review)
    return pd.DataFrame(
        {
            "id": texts["id"],
            **review[["stratum", "paid", "audited"]],
            "overpayment": (review["paid"] - review["audited"]).round(2),
            "missing_record": missing,
            "reason": texts["reason"].mask(missing & (texts["reason"] == ""), NO_RECORD),
            **texts[["corrected_code", "note"]],
        }
    )


def changes_between(before: pd.DataFrame, now: pd.DataFrame, ignoring: Collection[str] = ()) -> pd.DataFrame:
    """`id, column, before, now` for each cell that differs, whatever the order of rows and columns."""
    fixed = {*BOOKKEEPING, *ignoring} - {"note"}
    cells = [
        rows.set_index("id")
        .drop(columns=list(fixed), errors="ignore")
        .apply(cell_texts)
        .rename_axis(columns="column")
        .stack()
        for rows in (before, now)
    ]
    both = pd.concat(cells, axis="columns", keys=["before", "now"]).fillna("")
    return both[both["before"] != both["now"]].reset_index()


def cell_texts(column: pd.Series) -> pd.Series:
    """The same for the same cells, however a spreadsheet or a record stored them."""
    return labels(column.round(6) if is_numeric(column) else column)


def refuse(faulty: pd.Series, fault: str, advice: str = "") -> None:
    """Rows are named by number, since an id may be a patient's."""
    if rows := faulty.index[faulty].tolist():
        named = listing([*rows[:5], f"{len(rows) - 5:,} more"] if len(rows) > 6 else rows)
        raise InputError(f"{fault} in row{'s' if len(rows) > 1 else ''} {named}. {advice}".strip())
