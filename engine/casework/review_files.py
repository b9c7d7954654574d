"""Reviewed samples as reviewers send them: a filled workbook, or any table."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from engine.casework.audits import stored_manifest
from engine.casework.reviewed_sample import Review
from engine.core.words import listing
from engine.data import read_column, read_table
from engine.data.reading.formats import format_of
from engine.data.reading.workbook import open_workbook
from engine.errors import InputError
from engine.sampling.columns import labels, plain_name
from engine.sampling.manifest import Manifest, Recipe
from engine.sampling.review import BOOKKEEPING, cell_texts, check_amounts, refuse
from engine.sampling.sizing import probe_rate
from engine.sampling.workbook import SPARE, SPARES
from engine.workspace import Workspace

KINDS = {
    "stratum": "id",
    "stratum_size": "number",
    "paid": "number",
    "audited": "number",
    "overpayment": "text",  # read as a number only where it stands in for `audited`
    "id": "id",
    "missing_record": "text",
    "reason": "text",
    "corrected_code": "text",
    "sample": "text",
    "psu": "id",
    "psu_count": "number",
    "psu_size": "number",
    "weight": "number",
}
# What other programs call the columns that describe a design. Passing over one would give a wrong total.
OTHER_NAMES = {
    "weight": (
        "samplingweight",
        "sampleweight",
        "finalweight",
        "designweight",
        "weights",
        "wt",
        "wgt",
        "pw",
        "pweight",
    ),
    "psu": ("psuid", "primarysamplingunit", "primaryunit"),
}


def read_review(
    workspace: Workspace, path: Path, columns: Mapping[str, str] | None = None, manifest: Manifest | None = None
) -> Review:
    """A workbook names its sample, so one drawn in this workspace finds its own manifest."""
    columns = columns or {}
    if unknown := [role for role in columns if role not in KINDS]:
        raise InputError(f"A reviewed sample has no role {unknown[0]!r}. Its roles are {listing(KINDS)}.")
    rows = _read_rows(path, columns, needed=(*columns, "stratum", "stratum_size"))
    for role, names in OTHER_NAMES.items():
        if role not in rows and (found := [name for name in rows if plain_name(name) in names]):
            rows = rows.rename(columns={found[0]: role})
    keys = sorted({key for key in rows.get("sample", ()) if key.startswith("S-")})
    if len(keys) > 1:
        raise InputError(f"This file mixes rows of samples {listing(keys[:3])}. Appraise one sample at a time.")
    manifest = manifest or (stored_manifest(workspace.records, keys[0]) if keys else None)
    if keys and "id" in rows and format_of(path) == "workbook" and SPARES in open_workbook(path).sheets:
        spares = _read_rows(path, {role: SPARE + role for role in KINDS}, needed=("id",))
        rows = _with_spares(rows, spares, manifest)
    return Review(rows, manifest)


def _read_rows(path: Path, columns: Mapping[str, str], needed: tuple[str, ...]) -> pd.DataFrame:
    """With each role under its own name, and indexed by each row's number in the file."""
    headers = {columns.get(role, role): role for role in KINDS if role in columns or role not in columns.values()}
    optional = [header for header, role in headers.items() if role not in needed]
    rows = read_table(path, {header: KINDS[role] for header, role in headers.items()}, optional, keep_na=True)
    rows = rows.drop(columns=[role for role in columns if role in rows and role not in headers]).rename(columns=headers)
    if {"paid", "overpayment"} <= set(rows) and ("audited" not in rows or rows["audited"].isna().all()):
        overpayment = read_column(rows, "overpayment", "number", path.name)
        rows = rows.drop(columns="overpayment").assign(audited=(rows["paid"] - overpayment).round(6))
    rows = rows.set_axis(list(rows.attrs.pop("rows")))
    return rows.assign(**{name: labels(rows[name]) for name in ("id", "stratum", "sample") if name in rows})


def _with_spares(rows: pd.DataFrame, spares: pd.DataFrame, manifest: Manifest | None) -> pd.DataFrame:
    """The review, followed by the spares that were filled in on their own sheet."""
    if manifest:
        given = {SPARE + name for name in manifest.items[0].details}
    else:
        given = {name for name in spares if name.startswith(SPARE)} - {SPARE + "outcome", SPARE + "note"}
    results = [name for name in spares if name not in {*given, *BOOKKEEPING, "paid"}]
    filled = spares[spares[results].notna().any(axis=1)].rename(columns=lambda name: name.removeprefix(SPARE))
    filled.index = pd.Index([f"{number} of the Spares sheet" for number in filled.index])
    copied = filled["id"].isin(rows["id"])
    copies = rows.drop_duplicates("id").set_index("id").loc[filled.loc[copied, "id"]].set_axis(filled.index[copied])
    for name in {"audited", "outcome"} & set(filled) & set(rows):
        differs = cell_texts(filled.loc[copied, name]) != cell_texts(copies[name])
        refuse(differs, f"'{name}' is not as on the Review sheet", "Keep each spare's result in one place.")
    return rows if copied.all() else pd.concat([rows, filled[~copied].dropna(axis="columns", how="all")])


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
