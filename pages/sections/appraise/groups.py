"""An audit's results by reason, code or year, and any sample's weights for other programs."""

import pandas as pd
import streamlit as st

from engine.casework.reviewed_sample import Review
from engine.core.export import csv_bytes
from engine.sampling.weights import declarations
from pages.sections.appraise.results import of_kind
from pages.widgets import download, in_address, notes, plain, table
from pages.widgets.display import Columns

PROGRAMS = {"design.R": ("R", "r"), "design.do": ("Stata", None), "design.sas": ("SAS", "sas")}
RELIANCE: Columns = {"reliance": "Interval"}


def with_reliance(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows, with the column that `RELIANCE` shows."""
    return rows.assign(reliance=rows["too_small"].map({True: "Group too small", False: None}))


def audit_by_group(review: Review) -> None:
    names = review.groupings
    by = st.selectbox("For each", names, width=240, **in_address("by", names[0], among=names))
    parts = review.breakdown(by)
    st.markdown(plain(parts.sentence))
    columns: Columns = {
        "subgroup": by.replace("_", " ").capitalize(),
        **of_kind("count", {"reviewed": "Reviewed", "errors": "Overpaid"}),
        **of_kind("dollars", {"found": "Found", "estimate": "Estimate", "lower_95": "95% from", "upper_95": "to"}),
        **RELIANCE,
    }
    table(with_reliance(parts.rows), "breakdown", columns)
    notes(parts.notes)


def weights_for_others(weights: pd.DataFrame) -> None:
    download("Final weights", "weights.csv", lambda: csv_bytes(weights))
    st.caption("Run these lines beside that file to declare the design and repeat the estimate.")
    scripts = declarations(weights)
    for tab, (name, (_, language)) in zip(
        st.tabs([each for each, _ in PROGRAMS.values()]), PROGRAMS.items(), strict=True
    ):
        tab.code(scripts[name], language, wrap_lines=True)
