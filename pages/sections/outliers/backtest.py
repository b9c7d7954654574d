"""How the ranking finds providers whose outcomes are known, beside chance, total paid and the textbook detectors."""

import pandas as pd
import streamlit as st

from engine import demo
from engine.analyses.outlier_checks import known_cases, listed_cases
from engine.casework.backtest import CHANCE, QUEUE, TOTAL_PAID, Backtest, backtest, rankings
from engine.casework.leads import QueueSettings
from engine.core import words
from engine.core.export import csv_bytes
from engine.data import Dataset
from engine.errors import InputError
from engine.figures.models import cases_found
from engine.outliers.backtest import TOP_PERCENTS, WithInterval
from pages.widgets import chart, download, fitted_so_far, heading, is_public, notes, plain, table, with_dataset
from pages.widgets.memory import recall, remember
from pages.widgets.uploads import uploaded_path

HOW_TO_READ = (
    "The queue here is the leads in their order, then everyone else by how unlike their peers they are. AUC is the "
    "chance that a known case ranks above another provider, so 0.5 is a coin toss. Where intervals overlap widely, "
    "this list cannot tell the methods apart. Cases that were found through these same rankings flatter them."
)
LAST_LIST = "the last list of known cases"


def outlier_backtest(dataset: Dataset) -> None:
    results = st.container()
    if (known := _known(dataset)) is None:
        results.caption("Give a list of providers with known outcomes, such as upheld cases or later exclusions.")
        return
    with results:
        if (scores := fitted_so_far(rankings, dataset, QueueSettings.current(dataset))) is None:
            return
        try:
            _show(backtest(scores, known))
        except InputError as error:
            st.info(plain(error))

    def ranks() -> bytes:
        by_method = scores.frame().set_index("provider_id").drop(columns=CHANCE)
        return csv_bytes(by_method.rank(ascending=False).sort_values(QUEUE).reset_index())

    download("Download every provider's rank by each method", "ranks.csv", ranks, quiet=True)


def _known(dataset: Dataset) -> pd.DataFrame | None:
    left, right = st.columns(2)
    if not is_public():
        with left:
            _take_list(dataset)
    uploaded = recall(LAST_LIST, dict[str, list[str]]) or {}
    offered = {name: pd.DataFrame({"provider_id": ids}) for name, ids in uploaded.items()}
    offered |= demo.planted_outliers(dataset) | (fitted_so_far(known_cases, dataset, None) or {})
    if not offered:
        return None
    remembered = with_dataset("known cases", next(iter(offered)), among=offered)
    return offered[(left if is_public() else right).selectbox("Known cases", offered, **remembered)]


def _take_list(dataset: Dataset) -> None:
    """A list is kept with the dataset, so that it outlasts a reload."""
    label = "A list of providers' ids, or of ids with a yes/no column"
    upload = st.file_uploader(label, ["csv", "txt", "tsv", "xlsx"], key=f"outcomes file {dataset.id}")
    if not upload or st.session_state.get("known cases read") == upload.file_id:
        return
    try:
        with uploaded_path(dataset.workspace, upload) as path:
            found = {f"{path.name}: {name}": list(ids.provider_id) for name, ids in listed_cases(dataset, path).items()}
    except InputError as error:
        st.warning(plain(error))
        return
    st.session_state["known cases read"] = upload.file_id
    remember(LAST_LIST, found)
    remember("known cases", None)


def _show(result: Backtest) -> None:
    def worded(estimate: WithInterval, decimals: int) -> str:
        return f"{estimate.value:.{decimals}f} ({estimate.low:.{decimals}f} to {estimate.high:.{decimals}f})"

    heading(result.sentence, HOW_TO_READ)
    best = max(result.methods, key=lambda name: result.methods[name].auc.value)
    curves = {name: each.curve for name, each in result.methods.items()}
    chart(cases_found(curves, QUEUE, (TOTAL_PAID, CHANCE), f"{best} ranks these cases highest, on average"))
    rows = pd.DataFrame(
        {"Method": name, "AUC (95% interval)": worded(each.auc, 2)}
        | {f"Cases in the top {percent}%": words.number(round(each.found[percent], 1)) for percent in TOP_PERCENTS}
        | {f"Times chance, top {percent}%": worded(each.lift[percent], 1) for percent in (1, 5)}
        for name, each in result.methods.items()
    )
    table(rows, "backtest", height="content")
    if result.absent:
        notes([f"Not in this dataset, and so not counted: {words.plural(result.absent, 'listed id')}."])
