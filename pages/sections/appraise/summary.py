"""A provider's audits in a few lines, for other pages."""

import streamlit as st

from engine.casework.demands import audits_of
from engine.casework.totals import total_of
from engine.data import Dataset
from pages.widgets import plain


def audit_figures(dataset: Dataset, provider_id: str) -> None:
    """One figure for each universe and, where a reader might add them, their total."""
    audits = audits_of(dataset, provider_id)
    if total := total_of(dataset, audits).sentence:
        st.info(plain(total))
    for audit in audits:
        if audit.appraised:
            show = st.caption if total else st.info
            show(plain(f"Appraised on {audit.appraised.date()}. {audit.sentence} {audit.story}"))
        for sample in audit.samples:
            if not sample.appraisal:
                st.caption(plain(f"Awaiting review since {sample.when.date()}. {sample.sentence}"))
