"""The workbook that reviewers fill in, and that the appraisal reads back."""

import pandas as pd

from engine.core.export import workbook_bytes
from engine.sampling.manifest import DESIGN_COLUMNS, Manifest
from engine.sampling.review import NO_RECORD

SPARES = "Spares"
SPARE = "spare "  # Headers of their own keep the spares' sheet from being read as the review.
REASONS = (
    NO_RECORD,
    "Insufficient documentation",
    "Not medically necessary",
    "Service not provided",
    "Incorrect code",
    "Incorrect units",
    "Unbundled",
    "Duplicate",
    "Not covered",
    "No valid order or signature",
    "Provider not eligible",
    "Patient not eligible",
    "Other",
)

FOR_AN_AUDIT = (
    "For every row of the Review sheet, enter under 'audited' what should have been paid.",
    "If the payment was right, enter the same amount. If too little was paid, enter the larger amount.",
    "If no record was supplied, enter 0, and put yes under 'missing_record'.",
    "Where the payment was wrong, pick a 'reason' or type your own. If another code should have been billed, "
    "put it under 'corrected_code'.",
    "Never leave 'audited' blank: an unreviewed row is not taken as zero, and stops the appraisal.",
    "If a row turns out not to belong in the audit, keep it, and enter the amount that was paid.",
)
FOR_A_SURVEY = (
    "For every row of the Review sheet, enter its result under 'outcome'. Add a column for each further question.",
    "If a unit did not answer, keep its row and leave the result blank. Enter 0 only for an answer of zero.",
    "If the question does not apply to a unit, or the unit has closed, enter 'not applicable'.",
)
FOR_BOTH = (
    "Do not delete rows, or change the columns that came filled in. Sorting whole rows is fine.",
    "Spares enlarge a sample and never replace a row. To use some, fill them in on the Spares sheet, "
    "taking each stratum's from the top without skipping any. Decide how many before looking at results.",
    "When it is complete, open this workbook on ClaimScope's Appraise page.",
)


def reserved_names(audit: bool) -> set[str]:
    """A frame's own columns may not take these names, or a result could be read from the wrong one."""
    names = {"id", "stratum", "stratum_size", "weight", "position", "sample", "paid", "audited", "missing_record"}
    return (
        names | {"outcome", "note", *DESIGN_COLUMNS} | ({"overpayment", "reason", "corrected_code"} if audit else set())
    )


def review_sheet(manifest: Manifest, spares: bool = False) -> pd.DataFrame:
    """What identifies each item, then the blanks to fill, then what the appraisal needs."""
    rows = manifest.rows(spares).drop(columns=["weight", "position"])
    blanks = (
        ["audited", "missing_record", "reason", "corrected_code", "note"]
        if manifest.recipe.audit
        else ["outcome", "note"]
    )
    last = ["stratum", "stratum_size", *(name for name in DESIGN_COLUMNS if name in rows)]
    return rows.drop(columns=last).assign(**dict.fromkeys(blanks)).join(rows[last]).assign(sample=manifest.key)


def reviewers_workbook(manifest: Manifest) -> bytes:
    steps = (*(FOR_AN_AUDIT if manifest.recipe.audit else FOR_A_SURVEY), *FOR_BOTH)
    about = f"Sample {manifest.key}. {manifest.description}: {manifest.sentence}"
    sheets = {"Review": review_sheet(manifest), "Instructions": pd.DataFrame({"How to fill this in": [about, *steps]})}
    if any(stratum.spares for stratum in manifest.strata):
        sheets[SPARES] = review_sheet(manifest, spares=True).add_prefix(SPARE)
    formats = {"id": "@", "corrected_code": "@", "paid": "#,##0.00", "audited": "#,##0.00"}
    choices = {"reason": REASONS, "missing_record": ("yes", "no")} if manifest.recipe.audit else {}
    return workbook_bytes(sheets, _on_both_sheets(formats), _on_both_sheets(choices))


def _on_both_sheets(by_column: dict) -> dict:
    return by_column | {SPARE + name: value for name, value in by_column.items()}
