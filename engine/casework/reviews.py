"""Reviewed samples coming back: read, checked against their draw, appraised and recorded."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from engine.casework.audits import APPRAISAL, DRAW, REVIEW, stored_manifest
from engine.core.records import Records
from engine.core.words import listing
from engine.data import Dataset, read_column, read_table, stored_datasets
from engine.data.catalog import Entry
from engine.errors import InputError
from engine.sampling.appraisal import Appraisal, appraise
from engine.sampling.columns import is_numeric, labels, require
from engine.sampling.manifest import Manifest, Recipe
from engine.sampling.review import check_against, check_amounts, check_sample, marked_missing
from engine.sampling.sizing import probe_rate
from engine.sampling.survey import Survey, appraise_survey
from engine.sampling.universe import universe_lines
from engine.sampling.workbook import review_sheet
from engine.workspace import Workspace

KINDS = {
    "stratum": "id",
    "stratum_size": "number",
    "paid": "number",
    "audited": "number",
    "id": "id",
    "missing_record": "text",
    "sample": "text",
}
BOOKKEEPING = ("id", "stratum", "stratum_size", "weight", "position", "sample", "note")


@dataclass(frozen=True)
class Review:
    rows: pd.DataFrame  # indexed by each row's number in its file
    manifest: Manifest | None

    def __post_init__(self) -> None:
        check_sample(self.rows)
        if self.manifest:
            check_against(self.rows, self.manifest)

    @property
    def is_audit(self) -> bool:
        return "audited" in self.rows or bool(self.manifest and self.manifest.recipe.audit)

    @property
    def questions(self) -> list[str]:
        """The columns that could be a survey's outcome or subgroups: what came back first, then the frame's own."""
        known = self.manifest.items[0].details if self.manifest else {}
        filled = [name for name in self.rows if name not in BOOKKEEPING and self.rows[name].notna().any()]
        return sorted(filled, key=lambda name: (name in known, name != "outcome"))

    def audit(self) -> Appraisal:
        if lacking := [name for name in ("paid", "audited") if name not in self.rows]:
            raise InputError(
                f"The sample has no column named {listing(lacking, 'or')}. If it goes by another name, rename it or "
                f"give --column {lacking[0]}=NAME. For a survey, name the column to estimate with --outcome."
            )
        check_amounts(self.rows)
        rows = self.rows.assign(missing_record=marked_missing(self.rows))
        if self.manifest is None:
            return appraise(rows)
        return appraise(rows, self.manifest.known_paid, self.manifest.recipe.unit)

    def survey(self, outcome: str, by: str | None = None) -> Survey:
        require(self.rows, filter(None, (outcome, by)))
        rows = self.rows.copy()
        answers = rows[outcome].dropna()
        # One slip such as "19x5" must not turn a column of figures into a set of categories.
        if not is_numeric(answers) and pd.to_numeric(answers, errors="coerce").notna().mean() > 0.5:
            rows.attrs["rows"] = tuple(rows.index)
            rows[outcome] = read_column(rows, outcome, "number", "The sample")
        return appraise_survey(rows, outcome, by, self.manifest.recipe.unit if self.manifest else "unit")


def read_review(
    workspace: Workspace, path: Path, columns: Mapping[str, str] | None = None, manifest: Manifest | None = None
) -> Review:
    """A workbook names its sample, so one drawn in this workspace finds its own manifest."""
    columns = columns or {}
    if unknown := [role for role in columns if role not in KINDS]:
        raise InputError(f"A reviewed sample has no role {unknown[0]!r}. Its roles are {listing(KINDS)}.")
    headers = {columns.get(role, role): role for role in KINDS if role in columns or role not in columns.values()}
    optional = [role for role in KINDS if role not in (*columns, "stratum", "stratum_size")]
    rows = read_table(path, {header: KINDS[role] for header, role in headers.items()}, optional)
    numbers = rows.attrs.pop("rows")
    rows = rows.drop(columns=[role for role in columns if role in rows and role not in headers])
    rows = rows.rename(columns=headers).set_axis(list(numbers))
    rows = rows.assign(**{name: labels(rows[name]) for name in ("id", "stratum", "sample") if name in rows})
    keys = sorted({key for key in rows.get("sample", ()) if key.startswith("S-")})
    if len(keys) > 1:
        raise InputError(f"This file mixes rows of samples {listing(keys[:3])}. Appraise one sample at a time.")
    return Review(rows, manifest or (stored_manifest(workspace.records, keys[0]) if keys else None))


def drawn_in(workspace: Workspace, manifest: Manifest) -> list[Entry]:
    """The datasets that hold this sample. The same claims and seed give the same one in each."""
    holders = {record.dataset for record in workspace.records.history(DRAW, manifest.key)}
    return [entry for entry in stored_datasets(workspace) if entry.id in holders]


def save_review(entry: Entry, review: Review) -> None:
    """Record the review, and an audit's appraisal, with a dataset that holds its sample. Earlier ones are kept."""
    records = entry.workspace.records.of(entry.id)
    if not (review.manifest and records.get(DRAW, review.manifest.key)):
        raise InputError(f"This sample was not drawn from {entry.name}, so its review cannot be recorded there.")
    finding = review.audit().finding if review.is_audit else None
    body = {"columns": {name: json.loads(cells.to_json(orient="values")) for name, cells in review.rows.items()}}
    for kind, content in ((REVIEW, body), (APPRAISAL, finding and asdict(finding))):
        last = records.get(kind, review.manifest.key)
        if content and not (last and last.body == content):
            records.append(kind, review.manifest.key, content)


def stored_review(records: Records, key: str) -> Review | None:
    record = records.get(REVIEW, key)
    return Review(pd.DataFrame(record.body["columns"]), stored_manifest(records, key)) if record else None


def simulated_review(dataset: Dataset, manifest: Manifest, truth: pd.DataFrame) -> Review | None:
    """The workbook as a faultless reviewer would fill it in, given each claim line's `paid` and `audited`.

    None where the sample's units are neither providers nor part of one provider's claims.
    """
    recipe, rows = manifest.recipe, review_sheet(manifest).astype({"stratum": "str"})
    if recipe.universe:
        own = truth[truth["provider_id"] == recipe.universe.provider_id].drop(columns="paid")
        lines = universe_lines(dataset.lines, recipe.universe, recipe.programme.unpaid)
        lines = lines[lines["left_out"].isna()].merge(own, on=["claim_id", "line_number"])
    elif recipe.unit == "provider":
        lines = truth.assign(id=truth["provider_id"])
    else:
        return None
    totals = lines.groupby("id")[["paid", "audited"]].sum().reindex(rows["id"]).set_axis(rows.index)
    if recipe.audit:
        return Review(rows.assign(audited=(rows["paid"] * totals["audited"] / totals["paid"]).round(2)), manifest)
    return Review(rows.assign(**{"Dollars properly paid": totals["audited"].round(2)}), manifest)


def read_probe(path: Path, recipe: Recipe) -> tuple[float, int]:
    """The error rate that a probe sample implies, and its size.

    An audit's probe has `paid` and `audited`. A survey's has `outcome` and the column that the sample is sized from.
    """
    if recipe.audit:
        rows = read_table(path, {"paid": "number", "audited": "number"})
        check_amounts(rows.set_axis(list(rows.attrs["rows"])))
        amounts, outcomes = rows["paid"], rows["paid"] - rows["audited"]
    else:
        assert recipe.design
        amount = recipe.size_from or recipe.design.outcomes[0]
        rows = read_table(path, {amount: "number", "outcome": "number"}).dropna(subset=[amount, "outcome"])
        amounts, outcomes = rows[amount], rows["outcome"]
    return probe_rate(amounts.to_numpy(float), outcomes.to_numpy(float)), len(rows)


def listed_ids(path: Path) -> tuple[str, ...]:
    """The `id` column of a file, such as an earlier audit's sample."""
    return tuple(sorted(set(read_table(path, {"id": "id"})["id"].dropna())))
