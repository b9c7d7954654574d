"""The tabs of the Co-clusters page."""

import pandas as pd
import streamlit as st

from engine.coclustering.report import Coclusters
from engine.figures.coclusters import evidence_curve
from pages.widgets import chart, plain, table
from pages.widgets.display import SHOWN_ROWS, Columns, Kind


def block_members(result: Coclusters, clusters: list[int]) -> None:
    """Who is in one block."""
    rows, columns = result.sides
    st.subheader(
        f"{rows.noun.capitalize()} cluster {clusters[0]} and {columns.noun} cluster {clusters[1]}", anchor=False
    )
    st.markdown(plain(result.about_block(*clusters)))
    for column, side, cluster in zip(st.columns(2), result.sides, clusters, strict=True):
        query = f"from t where cluster = {cluster:d} order by links desc, id"
        with column:
            st.caption(plain(side.clusters["description"][cluster - 1]))
            table(
                side.members.query(f"{query} limit {SHOWN_ROWS}"),
                f"{side.noun}s in cluster {cluster}",
                {"id": side.noun.capitalize(), "probability": ("Probability", "percent"), "links": ("Links", "count")},
                provider="id" if side.noun == "provider" else None,
                patient="id" if side.noun == "patient" else None,
                everything=lambda side=side, query=query: side.members.query(query),  # type: ignore[misc]
                height=250,
            )


def cluster_descriptions(result: Coclusters) -> None:
    for side, opposite in zip(result.sides, result.sides[::-1], strict=True):
        columns: Columns = {
            "cluster": (f"{side.noun.capitalize()} cluster", "count"),
            "character": ("What marks it out", "long"),
            "members": (f"{side.noun.capitalize()}s", "count"),
            "usual_links": (f"Usual {opposite.noun}s", "count"),
            "paid": ("Paid", "dollars"),
        }
        table(side.clusters, f"{side.noun} clusters", _filled(side.clusters, columns))


def dense_blocks(result: Coclusters) -> None:
    dense = result.blocks[result.blocks["unusual"]].sort_values("lower_95", ascending=False)
    if dense.empty:
        st.caption("No block has clearly more links than chance would give it.")
        return
    st.caption(
        "Blocks that surely have at least one and a half times the links of chance. Most are ordinary: people see "
        "providers near home. The Rings page looks for small groups that stand out against these blocks."
    )
    rows, columns = result.sides
    named = dense.assign(
        provider_cluster=[rows.names[k - 1] for k in dense["provider_cluster"]],
        beneficiary_cluster=[columns.names[k - 1] for k in dense["beneficiary_cluster"]],
    )
    kind: Kind = "percent" if result.model == "bernoulli" else "number"
    shown: Columns = {
        "provider_cluster": f"{rows.noun.capitalize()} cluster",
        "beneficiary_cluster": f"{columns.noun.capitalize()} cluster",
        "mean": ("Estimated chance of a link" if result.model == "bernoulli" else "Estimated times chance", kind),
        "lower_95": ("95% range from", kind),
        "upper_95": ("to", kind),
        "links": ("Links", "count"),
        "paid": ("Paid", "dollars"),
    }
    table(named, "dense blocks", _filled(named, shown))


def diagnostics(result: Coclusters) -> None:
    for axis, column in enumerate(st.columns(2)):
        with column:
            chart(evidence_curve(result, axis))
    st.caption("The score is the log probability of the links under a grouping, less a charge for each cluster.")
    st.caption(result.trust.details)


def _filled(rows: pd.DataFrame, columns: Columns) -> Columns:
    """The columns that have anything to show: a file may have no payments or attributes."""
    return {name: label for name, label in columns.items() if (rows[name].notna() & (rows[name] != "")).any()}
