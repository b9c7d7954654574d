"""Which provider groups serve which patient groups?"""

from functools import partial

import streamlit as st

from engine.figures.coclusters import block_heatmap, matrix_heatmap
from pages.sections.coclusters.details import block_members, cluster_descriptions, dense_blocks, diagnostics
from pages.sections.coclusters.settings import chosen_settings, clusterable_dataset, found_clusters
from pages.widgets import chart, clickable_chart, heading, notes, tabs

dataset = clusterable_dataset()
body = st.container()
settings = chosen_settings(dataset)

with body:
    result = found_clusters(dataset, settings)
    rows, columns = result.sides
    heading(
        result.finding,
        f"A link is a {rows.noun} and a {columns.noun} that appear together. A block pairs a cluster of each, and "
        "stronger colour means more links. Click a block on the right to list its members.",
    )
    notes(result.remarks)

    left, right = st.columns(2)
    with left:
        chart(matrix_heatmap(result))
    with right:
        clicked = clickable_chart(block_heatmap(result), "block", lambda point: f"{point[0]:.0f}-{point[1]:.0f}")
    pairs = result.blocks[["provider_cluster", "beneficiary_cluster"]].to_numpy().tolist()
    if block := next((pair for pair in pairs if f"{pair[0]}-{pair[1]}" == clicked), None):
        block_members(result, block)

    views = {"Clusters": cluster_descriptions, "Dense blocks": dense_blocks, "Diagnostics": diagnostics}
    tabs("cluster_tab", {label: partial(view, result) for label, view in views.items()})
