"""The earlier reviews of a sample."""

import streamlit as st

from engine.casework.reviews import review_history
from engine.core.records import Records
from engine.sampling.manifest import Manifest
from engine.sampling.review import changes_between
from pages.sections.appraise.units import units_table
from pages.widgets import plain
from pages.widgets.display import Columns


def earlier_reviews(records: Records, manifest: Manifest) -> None:
    history = review_history(records, manifest.key)
    for number, past in enumerate(history, 1):
        st.markdown(plain(f"{number}. {past.when:%d %b %Y}, {past.who}. {past.description}"))
    number = st.selectbox("Show review", range(1, len(history)), len(history) - 2, width=140)
    rows = history[number - 1].rows
    st.caption("What has changed since that review, and then the review itself.")
    changes = changes_between(rows, history[-1].rows)
    columns: Columns = {"id": "Unit", "column": "Column", "before": "Then", "now": "Now"}
    units_table(changes, "changes-since", columns, manifest)
    units_table(rows, f"review-{number}", {name: name for name in rows}, manifest, height=250)
