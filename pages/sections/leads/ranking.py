"""The queue that the page shows, while a change to its settings is being worked through."""

import streamlit as st

from engine.casework.leads import Queue, QueueSettings, queue
from engine.data import Dataset
from pages.widgets import fitted_so_far


def latest_queue(dataset: Dataset) -> Queue:
    """The last one stays under the progress bar. An empty page would lose the place of whoever made the change."""
    last_shown = f"queue settings {dataset.id} {dataset.version}"
    with st.container():
        ranked = fitted_so_far(queue, dataset, QueueSettings.current(dataset))
    if ranked is None and last_shown in st.session_state:
        ranked = queue.peek(dataset, st.session_state[last_shown])
    if ranked is None:
        st.stop()
    st.session_state[last_shown] = ranked.settings
    return ranked
