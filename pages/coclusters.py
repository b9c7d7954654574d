"""Which provider groups serve which patient groups?"""

import streamlit as st

from engine.analyses.coclusters import coclusters
from engine.figures.coclusters import block_heatmap, matrix_heatmap
from pages.sections.coclusters.details import block_members, cluster_descriptions, dense_blocks, diagnostics
from pages.sections.coclusters.settings import chosen_settings, clusterable_dataset
from pages.widgets import chart, fitted, heading, notes

dataset = clusterable_dataset()
body = st.container()
settings = chosen_settings(dataset)

with body:
    result = fitted(coclusters, dataset, settings)
    rows, columns = result.sides
    heading(
        result.finding,
        f"A link is a {rows.noun} and a {columns.noun} that appear together. A block pairs a cluster of each, and "
        "stronger colour means more links. Click a block on the right to list its members.",
    )
    notes([result.trust.sentence])

    left, right = st.columns(2)
    with left:
        chart(matrix_heatmap(result))
    with right:
        clicked = chart(block_heatmap(result), key=f"block {dataset.id} {hash(settings)}")
    if clicked:
        block_members(result, [int(clicked[0]), int(clicked[1])])

    views = {"Clusters": cluster_descriptions, "Dense blocks": dense_blocks, "Diagnostics": diagnostics}
    for tab, view in zip(st.tabs(list(views), on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab:
                view(result)
