"""The datasets kept between visits: opening one again, and deleting one."""

import streamlit as st

from engine.core.access_log import log_access
from engine.data import Dataset, delete_dataset, load_dataset, stored_datasets
from engine.data.catalog import Entry
from pages.widgets import plain, use_dataset, workspace


def show(in_use: Dataset | None) -> None:
    here = workspace()
    datasets = {dataset.id: dataset for dataset in stored_datasets(here)}
    if datasets:
        ids = list(datasets)
        with st.container(horizontal=True, vertical_alignment="bottom"):
            chosen = st.selectbox(
                "Stored datasets",
                ids,
                index=ids.index(in_use.id) if in_use and in_use.id in ids else 0,
                format_func=lambda dataset_id: datasets[dataset_id].name,
            )
            if st.button("Use this dataset", disabled=bool(in_use and in_use.id == chosen)):
                use_dataset(load_dataset(here, chosen))
                st.rerun()
            if st.button("Delete this dataset", icon=":material/delete:"):
                st.session_state["deleting"] = chosen
        if st.session_state.get("deleting") == chosen:
            _confirm(datasets[chosen], in_use)
    st.caption(f"Everything is stored in {plain(here.home)}, and is sent nowhere else.")


def _confirm(dataset: Entry, in_use: Dataset | None) -> None:
    with st.container(border=True):
        st.markdown(
            f"Deleting **{plain(dataset.name)}** removes ClaimScope's copy of the data, its results, its strata and "
            "its samples, for everyone. **Decisions about providers stay**, and so does the access log. Your own files "
            "are not touched."
        )
        with st.container(horizontal=True):
            if st.button("Delete it", type="primary"):
                delete_dataset(dataset)
                log_access(dataset.workspace, "deleted", "dataset", dataset.name)
                if in_use and not in_use.folder.exists():
                    use_dataset(None)
            elif not st.button("Keep it"):
                return
    del st.session_state["deleting"]
    st.rerun()
