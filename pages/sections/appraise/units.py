"""A table of a sample's units, whose patients lead to their pages."""

from typing import Any

import pandas as pd

from engine.sampling.manifest import Manifest
from pages.widgets import table
from pages.widgets.display import Columns


def units_table(rows: pd.DataFrame, name: str, columns: Columns, drawn_here: Manifest | None, **looks: Any) -> None:
    """`columns` start with `id`. `drawn_here` is None for a sample of other data, whose patients have no page."""
    patient = None
    if drawn_here and drawn_here.recipe.unit == "patient":
        patient = "id"
    elif drawn_here and drawn_here.recipe.unit in ("claim", "line"):
        patients = {item.id: item.details.get("patient") for item in drawn_here.items}
        rows = rows.assign(patient=rows["id"].map(patients))
        patient, columns = "patient", {"id": columns["id"], "patient": "Patient", **columns}
    table(rows, name, columns, patient=patient, **looks)
