"""A sample's reviews in the records: each is kept beside those before it."""

import json
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import zip_longest

import pandas as pd

from engine.casework.audits import APPRAISAL, DRAW, REVIEW, saved_projection, stored_manifest
from engine.casework.reviewed_sample import Review
from engine.core.records import Record, Records
from engine.core.stored import to_builtins
from engine.core.words import dollars, plural
from engine.data import stored_datasets
from engine.data.catalog import Entry
from engine.errors import InputError
from engine.sampling.manifest import Manifest
from engine.sampling.projection import Projection
from engine.sampling.review import (
    changes_between,
)
from engine.workspace import Workspace


@dataclass(frozen=True)
class PastReview:
    """One revision of a sample's review."""

    who: str
    when: datetime
    rows: pd.DataFrame
    changed: int | None  # the units whose results differ from the revision before
    projection: Projection | None

    @property
    def description(self) -> str:
        what = f"{plural(self.changed, 'result')} changed." if self.changed is not None else "The first review."
        if not self.projection:
            return what
        return f"{what} The sample's figure was {dollars(self.projection.demand, cents=True)}."


def drawn_in(workspace: Workspace, manifest: Manifest) -> list[Entry]:
    """The datasets that hold this sample. The same claims and seed give the same one in each."""
    holders = {record.dataset for record in workspace.records.history(DRAW, manifest.key)}
    return [entry for entry in stored_datasets(workspace) if entry.id in holders]


def with_earlier_reviews(review: Review, records: Records) -> Review:
    """As it follows the reviews that a dataset's records hold of its sample."""
    assert review.manifest
    earlier = tuple(map(_rows_in, records.history(REVIEW, review.manifest.key)))
    appraised = records.get(APPRAISAL, review.manifest.key) if earlier else None
    return replace(review, earlier=earlier, recorded=saved_projection(appraised) if appraised else None)


def save_review(entry: Entry, review: Review, seen: int | None = None) -> None:
    """Record the review, and an audit's appraisal, with a dataset that holds its sample. Earlier ones are kept.

    `seen` is how many reviews the person knew of when they agreed to replace the last.
    """
    records = entry.workspace.records.of(entry.id)
    if not (review.manifest and records.get(DRAW, review.manifest.key)):
        raise InputError(f"This sample was not drawn from {entry.name}, so its review cannot be recorded there.")
    key, review = review.manifest.key, with_earlier_reviews(Review(review.rows, review.manifest), records)
    projection = review.audit().projection if review.is_audit else None
    require_filled(review)
    if not review.earlier or len(review.changes):
        body = {"columns": {name: json.loads(cells.to_json(orient="values")) for name, cells in review.rows.items()}}
        records.append(REVIEW, key, body, after=len(review.earlier) if seen is None else seen)
    if projection and (len(review.changes) or not review.recorded):
        records.append(APPRAISAL, key, to_builtins(projection))


def require_filled(review: Review) -> None:
    if not review.is_filled:
        raise InputError("This workbook has no results in it. Fill in its outcome column, and open it again.")


def stored_review(records: Records, key: str) -> Review | None:
    record = records.get(REVIEW, key)
    return with_earlier_reviews(Review(_rows_in(record), stored_manifest(records, key)), records) if record else None


def review_history(records: Records, key: str) -> list[PastReview]:
    """Every review of a sample, oldest first, with the figure that stood while it did."""
    revisions, appraisals = records.history(REVIEW, key), records.history(APPRAISAL, key)
    history: list[PastReview] = []
    for record, following in zip_longest(revisions, revisions[1:]):
        rows = _rows_in(record)
        changed = changes_between(history[-1].rows, rows)["id"].nunique() if history else None
        so_far = [each for each in appraisals if following is None or each.at < following.at]
        projection = saved_projection(so_far[-1]) if so_far else None
        history.append(PastReview(record.actor, datetime.fromisoformat(record.at), rows, changed, projection))
    return history


def _rows_in(record: Record) -> pd.DataFrame:
    return pd.DataFrame(record.body["columns"])
