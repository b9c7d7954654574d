"""Claim lines as a table, the same wherever they are shown."""

from collections.abc import Callable

import pandas as pd

from engine.data import Dataset
from engine.data.roles import PARTIES
from engine.explore.names import lists_orderers
from pages.widgets import open_provider, table
from pages.widgets.display import Columns

LINES: Columns = {
    "service_date": ("Date", "date"),
    "beneficiary_id": "Patient",
    "provider_id": "Paid to",
    "provider": "Name",
    "code": "Code",
    "paid": ("Paid", "cents"),
    "detail": "Why it is marked",
    "services": ("Services", "number"),
    "beneficiaries": ("Patients", "count"),
    "referring_id": "Ordered by",
    "rendering_id": "Rendered by",
    "attending_id": "Attending",
    "claim_id": "Claim",
    "line_number": "Line",
    "modifier": "Modifiers",
    "diagnosis": "Diagnoses",
    "place_of_service": "Place of service",
    "admission_date": ("Admitted", "date"),
    "discharge_date": ("Discharged", "date"),
    "service_month": ("Month", "date"),
    "year": "Year",
    "denied": ("Denied", "yes/no"),
    "description": "Description",
    "source_file": "File",
    "source_row": ("Row in the file", "count"),
}


def lines_table(
    dataset: Dataset,
    rows: pd.DataFrame,
    name: str,
    everything: Callable[[], pd.DataFrame] | None = None,
    without: tuple[str, ...] = (),
) -> None:
    """Each patient and provider in it leads to their own page."""
    held = [column for column in LINES if column in rows and (rows[column].notna().any() or dataset.has(column))]
    if not dataset.has("provider_name"):
        without += ("provider",)
    columns = {column: LINES[column] for column in held if column not in without}
    if "provider_id" in columns and lists_orderers(dataset):
        columns["provider_id"] = "Ordered by"
    if "paid" in columns and lists_orderers(dataset):
        columns["paid"] = ("Paid to others", "cents")
    links = {column: _opening(column) for column in PARTIES if column in columns}
    table(rows, name, columns, patient="beneficiary_id", links=links, everything=everything)


def _opening(column: str) -> Callable[[pd.Series], None]:
    return lambda row: open_provider(row[column])
