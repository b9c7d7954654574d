"""What a page shows, and the log keeps, when something goes wrong."""

import logging

import streamlit as st

from engine.core.access_log import log_access
from engine.core.faults import log_fault
from engine.core.permissions import Role
from engine.core.safekeeping import DamagedLog
from engine.errors import InputError, explain
from pages.widgets.session import is_public, workspace
from pages.widgets.text import plain


def _without_traceback(record: logging.LogRecord) -> bool:
    if record.exc_info and (error := record.exc_info[1]):
        log_fault(error)
        record.exc_info = None
    return True


# While a sign-in provider is down, anyone could fill the log with tracebacks.
logging.getLogger("streamlit.web.server.starlette.starlette_auth_routes").addFilter(_without_traceback)
# Streamlit would log the error's own text, which may quote a claim.
logging.getLogger("streamlit.error_util").addFilter(lambda record: not record.exc_info)
# A request's address may hold a suspect's id, a download's link or a sign-in code.
for name in ("uvicorn.access", "uvicorn.error"):
    logging.getLogger(name).addFilter(lambda record: record.levelno > logging.INFO)


def show_fault(error: Exception) -> bool:
    log_fault(error)
    (st.warning if isinstance(error, InputError) else st.error)(plain(explain(error)))
    if isinstance(error, DamagedLog) and not is_public():
        _offer_recovery()
    return True


def _offer_recovery() -> None:
    here = workspace()
    if here.role is Role.ADMINISTRATOR:
        st.button("Recover", type="primary", on_click=_recover)
    else:
        st.caption("An administrator can recover it from this page.")


def _recover() -> None:
    here = workspace()
    for sentence in here.recover():
        st.toast(plain(sentence), duration="infinite")
        log_access(here, "recovered", "casework", "")
