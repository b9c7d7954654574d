"""The samples already drawn: choosing one, and its files."""

from collections.abc import Sequence

import streamlit as st

from engine.casework import audits, packet
from engine.core.export import csv_bytes
from engine.data import Dataset
from engine.sampling.generator import RAT_STATS, STRONGER
from engine.sampling.manifest import Manifest
from engine.sampling.workbook import reviewers_workbook
from pages.widgets import download, in_address, notes, open_page, plain, table


def chosen_sample(drawn: Sequence[audits.Sample]) -> audits.Sample:
    """The one that the address names, or else the newest."""
    by_key = {sample.key: sample for sample in drawn}
    key = st.selectbox(
        "Sample",
        by_key,
        format_func=lambda key: f"{key} · {by_key[key].when:%d %b %Y} · {by_key[key].description}",
        **in_address("sample", drawn[0].key, among=by_key),
    )
    return by_key[key]


def provenance(dataset: Dataset, sample: audits.Sample, manifest: Manifest) -> None:
    """Which version the sample came from, and how the dataset has moved on."""
    if sample.drawn_from:
        st.caption(plain(f"Drawn from {sample.drawn_from}."))
    with st.spinner("Comparing the frame with today's data…"):
        changes = audits.changes_since(dataset, manifest)
    if changes:
        st.info(plain(changes))


def sample_files(dataset: Dataset, sample: audits.Sample) -> None:
    key = sample.key
    if not (manifest := audits.stored_manifest(dataset.records, key)):
        return
    provenance(dataset, sample, manifest)
    if manifest.generator_name != RAT_STATS:
        notes([STRONGER])
    with st.container(horizontal=True):
        download("Reviewers' workbook", f"{key}-workbook.xlsx", lambda: reviewers_workbook(manifest), primary=True)
        download("Methods memo", f"{key}-memo.html", lambda: packet.memo_of(dataset.records, manifest))
        download("Manifest", f"{key}-manifest.json", manifest.to_json)
        download("Frame", f"{key}-frame.csv", lambda: csv_bytes(audits.verified_frame(dataset, manifest)))
        verify = st.button("Verify", icon=":material/verified:", help="Draw again from the frame that was kept.")
        if st.button("Appraise", icon=":material/arrow_forward:"):
            open_page("appraise", sample=key, whose="Our sample")
    if verify:
        with st.spinner("Drawing again…"):
            audits.verified_frame(dataset, manifest)
        st.success("Verified: the frame and the seed give exactly this sample.")
    table(
        manifest.rows(),
        f"{key}-sample",
        {
            "id": manifest.recipe.unit.capitalize(),
            "stratum": ("Stratum", "count"),
            **({"psu": manifest.recipe.primary_unit.capitalize()} if manifest.recipe.psu else {}),
            "position": ("Position in its stratum", "count"),
            "weight": ("Stands for", "number"),
            **({"paid": ("Paid", "cents")} if manifest.recipe.audit else {}),
        },
        patient="id" if manifest.recipe.unit == "patient" else None,
        height=220,
    )
