"""What a page shows, and the log keeps, when something goes wrong."""

import logging

import streamlit as st

from engine.core.faults import log_fault
from engine.errors import InputError, explain
from pages.widgets.text import plain

# Streamlit would log the error's own text, which may quote a claim.
logging.getLogger("streamlit.error_util").addFilter(lambda record: not record.exc_info)
# A request's address may hold a suspect's id, a download's link or a sign-in code.
for name in ("uvicorn.access", "uvicorn.error"):
    logging.getLogger(name).addFilter(lambda record: record.levelno > logging.INFO)


def show_fault(error: Exception) -> bool:
    log_fault(error)
    (st.warning if isinstance(error, InputError) else st.error)(plain(explain(error)))
    return True
