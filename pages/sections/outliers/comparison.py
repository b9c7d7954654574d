"""Textbook detectors beside ours: where they agree, and how each does on cases that the user knows."""

import pandas as pd
import streamlit as st

from engine import demo
from engine.analyses.outlier_checks import known_cases, other_rankings, uploaded_cases
from engine.core import words
from engine.core.export import csv_bytes
from engine.data import Dataset
from engine.errors import InputError
from engine.figures.models import flags_by_method
from engine.outliers.comparison import OURS, compare, with_ours
from engine.outliers.result import Outliers
from pages.widgets import chart, download, fitted_so_far, heading, is_public, notes, plain, table, with_dataset

METHODS = (
    "The boxplot rule and Grubbs's test look at total paid. The others add paid per service and services per patient. "
    "All compare within a specialty and use their usual cut-off; ClaimScope uses its default strictness."
)


def outlier_comparison(dataset: Dataset, result: Outliers) -> None:
    if (others := fitted_so_far(other_rankings, dataset, 0)) is None:
        return
    findings = st.container()
    known = _known(dataset)
    methods = compare(others, result.providers, known)
    with findings:
        if known is None:
            _agreement(methods)
        elif not methods["cases"].any():
            st.info("None of those providers is in this dataset.")
        else:
            _accuracy(methods, len(known))
        label = "Download every provider's rank by each method"
        download(label, "ranks.csv", lambda: csv_bytes(with_ours(others, result.providers)), quiet=True)


def _known(dataset: Dataset) -> pd.DataFrame | None:
    left, right = st.columns(2)
    offered, upload = demo.planted_outliers(dataset) | (fitted_so_far(known_cases, dataset, None) or {}), None
    if not is_public():
        label = "Score the methods on a list of providers with confirmed findings (ids, or ids and a yes/no column)"
        upload = left.file_uploader(label, ["csv", "txt", "tsv", "xlsx"], key=f"known cases {dataset.id}")
    first = None
    if upload:
        try:
            offered = uploaded_cases(dataset, upload.name, upload.getvalue()) | offered
            first = next(iter(offered))
        except InputError as error:
            st.warning(plain(error))
    if not offered:
        return None
    place = left if is_public() else right
    remembered = with_dataset("known cases uploaded" if first else "known cases", first, among=offered)
    chosen = place.selectbox("Known cases", offered, None, placeholder="None: show agreement only", **remembered)
    return offered[chosen] if chosen else None


def _agreement(methods: pd.DataFrame) -> None:
    ours, others = methods.iloc[0], methods.iloc[1:]
    flags = words.plural(ours["flagged"], "provider")
    heading(
        f"ClaimScope flags {flags}; the other methods flag from {words.count(others['flagged'].min())} "
        f"to {words.count(others['flagged'].max())}.",
        f"{METHODS} Agreement does not show who is right: that takes known cases.",
    )
    closest = others.loc[others["hits"].idxmax()]
    title = f"{closest['method']} flags the most of the same {flags}: {words.count(closest['hits'])}"
    chart(flags_by_method(methods, title if closest["hits"] else "No flag is shared", f"Flagged by {OURS}", "Others"))
    table(
        others,
        "agreement",
        {
            "method": "Method",
            "flagged": ("Flagged", "count"),
            "hits": ("Also flagged by ClaimScope", "count"),
            "in_top": (f"ClaimScope's flags among its top {words.count(ours['flagged'])}", "count"),
        },
    )


def _accuracy(methods: pd.DataFrame, listed: int) -> None:
    ours, best = methods.iloc[0], methods.loc[methods["average_precision"].fillna(0).idxmax()]
    heading(
        f"ClaimScope flags {words.count(ours['hits'])} of the {words.plural(ours['cases'], 'known case')}, "
        f"among {words.plural(ours['flagged'], 'flag')}.",
        f"{METHODS} Precision is the share of flags that are known cases, and recall the share of known cases flagged. "
        "Average precision scores the whole ranking. Anyone not listed counts as a wrong flag, though they may never "
        "have been checked. With few cases, the order of the methods is uncertain.",
    )
    title = f"{best['method']} ranks these cases highest"
    if not methods["in_top"].any():
        title = f"No method has any of these cases in its top {words.count(ours['cases'])}"
    chart(flags_by_method(methods, title, "Known cases", "Others"))
    table(
        methods,
        "accuracy",
        {
            "method": "Method",
            "flagged": ("Flagged", "count"),
            "hits": ("Known cases flagged", "count"),
            "precision": "Precision (95% interval)",
            "recall": "Recall (95% interval)",
            "average_precision": ("Average precision", "percent"),
        },
    )
    if absent := listed - ours["cases"]:
        notes([f"Not in this dataset, and so not counted: {words.plural(absent, 'listed id')}."])
