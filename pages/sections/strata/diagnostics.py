"""Below the Strata page's result: one check at a time, drawn only when it is opened."""

import pandas as pd
import streamlit as st

from engine.analyses.strata import frame_of
from engine.core.export import csv_bytes
from engine.data import Dataset
from engine.figures import strata as figures
from engine.sampling.strata.portraits import SHARE
from engine.sampling.strata.review import StrataReview
from engine.sampling.strata.settings import StrataSettings
from engine.sampling.strata.study import Study
from pages.widgets import chart, download, table, tabs
from pages.widgets.display import Columns


def diagnostics(dataset: Dataset, settings: StrataSettings, study: Study, review: StrataReview, group: str) -> None:
    views = {
        "Methods compared": lambda: _comparison(study),
        "Stratum profiles": lambda: _profiles(review),
        "Thresholds": lambda: _sensitivity(review.sensitivity[review.sensitivity["group"] == group]),
        "Clusters": lambda: _clusters(study, group),
        "Units": lambda: _units(dataset, study, review),
    }
    tabs("strata_tab", views)


def _profiles(review: StrataReview) -> None:
    st.caption("What each stratum's units are like. SD is the standard deviation: the usual distance from the mean.")
    _portraits(review.portraits, "Stratum")


def _comparison(study: Study) -> None:
    st.caption(
        "Variance explained is the share of the outcome's variation that lies between strata. Held-out figures build "
        "the strata five times, each without a fifth of the units, and judge them on that fifth."
    )
    columns: Columns = {
        "name": "Method",
        "strata": ("Strata", "count"),
        "units_needed": ("Units needed", "count"),
        "units_needed_held_out": ("Units needed, held out", "count"),
        "variance_explained": ("Variance explained", "percent"),
        "variance_explained_held_out": ("Variance explained, held out", "percent"),
    }
    table(study.comparison, "comparison", columns)


def _portraits(portraits: pd.DataFrame, kind: str) -> None:
    described: Columns = {
        name: (name, "percent" if name.endswith(SHARE) else "count" if values.abs().max() >= 1000 else "number")
        for name, values in portraits.iloc[:, 2:].items()
    }
    table(portraits, f"{kind.lower()} profiles", {"number": (kind, "count"), "units": ("Units", "count"), **described})


def _sensitivity(sensitivity: pd.DataFrame) -> None:
    if sensitivity.empty:
        st.caption("These rules have no thresholds.")
        return
    chart(figures.threshold_sensitivity(sensitivity))
    columns: Columns = {
        "variable": "Variable",
        "threshold": ("Threshold", "number"),
        "moved_to": ("Moved to", "number"),
        "units_moved": ("Units that change stratum", "count"),
        "extra_units": ("Extra units to draw", "count"),
    }
    table(sensitivity, "threshold sensitivity", columns, height=220)


def _clusters(study: Study, group: str) -> None:
    if "clusters" not in study.rules:
        st.caption("The clusters will show here when the comparison above has finished.")
        return
    if (clustering := study.clusterings.get(group)) is None:
        st.caption("There are too few different units here to form clusters.")
        return
    st.caption(
        "Kim and colleagues first cluster similar units, then state the clusters as rules. A silhouette near 1 means "
        "that a unit sits well inside its cluster. Set the number of clusters under Settings."
    )
    left, right = st.columns(2)
    with left:
        chart(figures.silhouette_by_k(clustering))
    with right:
        chart(figures.silhouettes(clustering))
    _portraits(clustering.portraits, "Cluster")


def _units(dataset: Dataset, study: Study, review: StrataReview) -> None:
    design = review.design

    def placed() -> bytes:
        frame = frame_of(dataset, design.source).frame()
        return csv_bytes(pd.concat([design.placed(frame), frame], axis=1))

    download("Download every unit with its stratum", "units.csv", placed)
    if len(study.left_out):
        st.caption("These units were left out when the strata were built and compared. Each still has a stratum.")
        table(study.left_out, "left out", {"id": "Unit", "reason": ("Why", "long")})
    else:
        st.caption("No unit was left out.")
