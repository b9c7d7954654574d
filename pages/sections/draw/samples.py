"""The samples already drawn: choosing one, and its files."""

from collections.abc import Sequence

import streamlit as st

from engine.analyses import samples
from engine.core.export import csv_bytes
from engine.data import Dataset
from engine.sampling.manifest import Manifest
from engine.sampling.memo import methods_memo
from engine.sampling.workbook import reviewers_workbook
from pages.widgets import download, table


def chosen_sample(drawn: Sequence[samples.Sample]) -> samples.Sample:
    """The one that the address names, or else the newest."""
    by_key, linked = {sample.key: sample for sample in drawn}, st.query_params.get("sample")
    key = st.selectbox(
        "Sample",
        by_key,
        list(by_key).index(linked) if linked in by_key else 0,
        lambda key: f"{key} · {by_key[key].when:%d %b %Y} · {by_key[key].description}",
    )
    return by_key[key]


def sample_files(dataset: Dataset, manifest: Manifest) -> None:
    key = manifest.key
    with st.container(horizontal=True):
        download("Reviewers' workbook", f"{key}-workbook.xlsx", lambda: reviewers_workbook(manifest), primary=True)
        download("Methods memo", f"{key}-memo.html", lambda: methods_memo(manifest))
        download("Manifest", f"{key}-manifest.json", manifest.to_json)
        download("Frame", f"{key}-frame.csv", lambda: csv_bytes(samples.verify_sample(dataset, manifest).units))
        verify = st.button("Verify", icon=":material/verified:", help="Rebuild the frame and draw again.")
        if st.button("Appraise", icon=":material/arrow_forward:"):
            st.switch_page("pages/appraise.py", query_params={"sample": key})
    if verify:
        with st.spinner("Drawing again…"):
            samples.verify_sample(dataset, manifest)
        st.success("Verified: this file and this seed give exactly this sample.")
    table(
        manifest.rows(),
        f"{key}-sample",
        {
            "id": manifest.recipe.unit.capitalize(),
            "stratum": ("Stratum", "count"),
            "position": ("Position in its stratum", "count"),
            "weight": ("Stands for", "number"),
            **({"paid": ("Paid", "cents")} if manifest.recipe.audit else {}),
        },
        height=220,
    )
