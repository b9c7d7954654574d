"""Samples that no dataset here holds, known again by their rows, so that an appeal cannot raise their demand either."""

import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd

from engine.casework.reviewed_sample import Review
from engine.core.records import Records
from engine.sampling.appraisal import overpayments
from engine.sampling.manifest import DESIGN_COLUMNS
from engine.sampling.review import cell_texts

# Filed under the sample's fingerprint. It holds amounts alone: no id, and so nothing of a patient.
OUTSIDE_REVIEW = "outside review"
RECOGNISED = (
    "A sample with the same units, strata and payments was appraised here before, so this counts as a later review "
    "of it."
)


def remembered(records: Records, review: Review) -> Review:
    """Keep an audit's results, and give its review as it follows those kept before of the same sample."""
    rows = review.amounts
    units = _units(review)
    overpaid = overpayments(rows)
    # Units that nothing tells apart are paired by the rank of their results, so the rows may come in any order.
    order = np.lexsort((overpaid, units.to_numpy(str)))
    key = hashlib.sha256("\n".join(units.iloc[order]).encode()).hexdigest()
    results = overpaid[order].tolist()
    kept = [record.body["overpayments"] for record in records.history(OUTSIDE_REVIEW, key)]
    if kept[-1:] != [results]:
        records.append(OUTSIDE_REVIEW, key, {"overpayments": results})
    places = np.argsort(order)
    earlier = (review.rows.assign(audited=rows["paid"] - np.array(each)[places]) for each in kept)
    return replace(review, earlier=tuple(earlier))


def _units(review: Review) -> pd.Series:
    """For each row, as one text, all that its review cannot change."""
    fixed = ("stratum", "stratum_size", *DESIGN_COLUMNS, "id", "paid")
    cells = review.rows.reindex(columns=list(fixed)).apply(cell_texts)
    return cells.agg("\t".join, axis="columns")
