"""The datasets kept between visits: opening one again, and deleting one."""

from datetime import datetime

import streamlit as st

from engine.core.access_log import log_access
from engine.core.words import dollars, plural
from engine.data import Dataset, delete_dataset, stored_datasets
from engine.data.store import other_readings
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
                format_func=lambda dataset_id: _describe(datasets[dataset_id]),
            )
            if st.button("Use this dataset", disabled=bool(in_use and in_use.id == chosen)):
                use_dataset(datasets[chosen])
                st.rerun()
            if st.button("Delete this dataset", icon=":material/delete:"):
                st.session_state["deleting"] = chosen
        if st.session_state.get("deleting") == chosen:
            _confirm(datasets[chosen], list(datasets.values()), in_use)
    st.caption(f"Everything is stored in {plain(here.home)}, and is sent nowhere else.")


def _describe(dataset: Dataset) -> str:
    account = dataset.account
    facts = [plural(account.rows_used, "row")]
    facts += [dollars(account.paid)] if account.paid is not None else []
    facts += [f"by {dataset.roles['provider_id']}"] if "provider_id" in dataset.roles else []
    return f"{dataset.name} ({', '.join(facts)}; {datetime.fromisoformat(dataset.created).astimezone():%d %b %Y %H:%M})"


def _confirm(dataset: Dataset, datasets: list[Dataset], in_use: Dataset | None) -> None:
    digests = {file.digest for file in dataset.inputs}
    readings = len(other_readings(dataset))
    sharing = sum(any(file.digest in digests for file in other.inputs) for other in datasets) - readings - 1
    with st.container(border=True):
        st.markdown(
            f"Deleting **{plain(dataset.name)}** removes ClaimScope's copy of the data, its results, its strata and "
            "its samples, for everyone. **Decisions about providers stay**, and so does the access log. Your own files "
            "are not touched."
            + (
                f" This also deletes {plural(readings, 'dataset')} of the same files with other columns."
                if readings
                else ""
            )
            + (f" Some of its files are also in {plural(sharing, 'other dataset')}, kept." if sharing else "")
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
