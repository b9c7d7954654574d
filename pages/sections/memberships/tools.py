"""The tabs of the Memberships page."""

import re
from typing import Any

import pandas as pd
import streamlit as st

from engine.analyses.coclusters import Periods, changes, period_of, place_newcomers
from engine.coclustering.matrix import link_matrix
from engine.coclustering.placement import ROLES
from engine.coclustering.report import Coclusters, Grouping
from engine.coclustering.settings import Settings
from engine.core.words import count, percent, plural
from engine.data import Dataset
from engine.explore.names import names_of
from pages.widgets import fitted_so_far, plain, table, with_dataset
from pages.widgets.display import SHOWN_ROWS, Columns

LEAST_CERTAIN = "from t order by probability, links desc, id"
NEWCOMER = "\n"  # an id that no file has, since ids are trimmed


def least_certain(side: Grouping) -> None:
    st.caption(
        "A member with few links, or with links to several clusters, is hard to place. That is no cause for concern."
    )
    columns: Columns = {
        "cluster": ("Likeliest cluster", "count"),
        "probability": ("Probability", "percent"),
        "runner_up": ("Next likeliest", "count"),
        "runner_up_probability": ("Its probability", "percent"),
        "links": ("Links", "count"),
    }
    table(
        side.members.query(f"{LEAST_CERTAIN} limit {SHOWN_ROWS}"),
        f"{side.noun} memberships",
        {"id": side.noun.capitalize(), **columns},
        **_opening(side),
        everything=lambda: side.members.query(LEAST_CERTAIN),
    )


def out_of_place(dataset: Dataset, side: Grouping, dependable: bool) -> None:
    if not len(side.misfits):
        st.caption(f"No {side.noun} clearly fails to fit its cluster, or sits apart from others listed as it is.")
        return
    st.caption(
        "These fit no cluster, or not the one their attributes suggest. A move or a wrong listing can explain it."
    )
    if not dependable:
        st.caption("The grouping is only a rough guide, so another might place these members without trouble.")
    columns: Columns = {"id": side.noun.capitalize(), "name": "Name", "sentence": ("What is unusual", "long")}
    rows = side.misfits.frame()
    rows["name"] = names_of(dataset, f"{side.noun}_id", rows["id"])
    table(rows, f"{side.noun}s out of place", columns, **_opening(side))


def changed_cluster(dataset: Dataset, settings: Settings, axis: int) -> None:
    if (span := period_of(dataset, settings)) is None:
        st.caption(
            "This needs lines from two periods. Open several years' files together, or a file with service dates."
        )
        return
    first, last = span
    days = first + first.resolution, last
    middle = max(first + (last - first) / 2, days[0])
    split = st.date_input(
        "The later period starts on", None, *days, width=220, **with_dataset("later period", middle, between=days)
    )
    if (found := fitted_so_far(changes, dataset, Periods(settings, split or middle))) is None:
        return
    side = found.earlier.sides[axis]
    moved, new = (rows[rows["role"] == ROLES[axis]] for rows in (found.moved, found.new))
    st.markdown(
        f"**{plural(len(moved), side.noun)} changed cluster, and {count(len(new))} appeared for the first time.**"
    )
    st.caption(plain(f"The clusters here are the earlier period's own. {found.earlier.trust.sentence}"))
    names = dict(enumerate(side.names, 1))
    rows = pd.concat([moved, new.rename(columns={"cluster": "after"})])
    rows = rows.assign(before=rows["before"].map(names).fillna("New"), after=rows["after"].map(names))
    columns: Columns = {
        "id": side.noun.capitalize(),
        "before": "Earlier cluster",
        "after": "Later cluster",
        "probability": ("Probability", "percent"),
        "known_links": ("Later links that this rests on", "count"),
    }
    if len(rows):
        table(rows, f"{side.noun}s who changed cluster", columns, **_opening(side))


def place_newcomer(dataset: Dataset, settings: Settings, result: Coclusters, axis: int) -> None:
    side, opposite = result.sides[axis], result.sides[1 - axis]
    typed = st.text_area(
        f"The {opposite.noun}s of a new {side.noun}",
        placeholder="Paste them here, one to a line",
        **with_dataset(f"{opposite.noun}s of a newcomer", ""),
    )
    partners = sorted({part.strip() for part in re.split(r"[\n,;\t]", typed)} - {""})
    if not partners:
        return
    links = pd.DataFrame({f"{ROLES[axis]}_id": NEWCOMER, f"{ROLES[1 - axis]}_id": partners})
    placed = place_newcomers(dataset, settings, link_matrix(links)).set_index("id").loc[NEWCOMER]
    if not placed["known_links"]:
        st.info(f"None of those {opposite.noun}s is in this dataset, so they say nothing about a cluster.")
        return
    st.markdown(
        plain(
            f"This {side.noun} is likeliest in cluster {side.names[placed['cluster'] - 1]}, with probability "
            f"{percent(min(placed['probability'], 0.999))}. That rests on the {count(placed['known_links'])} of its "
            f"{plural(len(partners), opposite.noun)} found in this dataset."
        )
    )


def _opening(side: Grouping) -> dict[str, Any]:
    """Providers and patients have pages of their own."""
    return {side.noun: "id"} if side.noun in ("provider", "patient") else {}
