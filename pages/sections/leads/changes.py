"""What has changed in the queue: dismissals that have reopened, and leads that are new, worse or gone."""

import streamlit as st

from engine.casework.queue_files import GONE, gone_table
from engine.casework.queue_words import CHANGES
from engine.casework.worklist import Worklist
from engine.core.words import count
from pages.widgets import in_address, plain, table, when_opened
from pages.widgets.display import Columns

GONE_COLUMNS: Columns = {
    **{header: header for header in GONE.values()},
    "Rank then": ("Rank then", "count"),
    "At risk then": ("At risk then", "dollars"),
    "Why then": ("Why then", "long"),
}


def what_changed(whole: Worklist) -> tuple[str, ...]:
    """Say it in a sentence, and give the changes that were picked to filter the queue by."""
    if not whole.news:
        return ()
    options = [change for change, leads in whole.changes.items() if leads]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(plain(whole.news))
        if not options:
            return ()
        picked = st.pills(
            "Show only",
            options,
            selection_mode="multi",
            format_func=CHANGES.__getitem__,
            label_visibility="collapsed",
            **in_address("change", [], among=options),
        )
    return tuple(picked)


def gone_section(whole: Worklist) -> None:
    def draw() -> None:
        st.caption("These were leads in the previous version. Any that has a decision stays in the queue too.")
        table(gone_table(whole), "gone", GONE_COLUMNS)

    if whole.gone:
        when_opened(f"Gone since the previous version: {count(whole.gone)}", "gone section", draw)
