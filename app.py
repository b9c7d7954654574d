"""The dashboard: its navigation, and the dataset in use."""

import streamlit as st
from starlette.middleware import Middleware

from engine.core.resources import resource
from pages.sections.tour import guide
from pages.server.faults import show_fault
from pages.server.guard import Guard
from pages.server.startup import serving
from pages.widgets import frame, session

ICON = "🔎"
SIDEBAR_WIDTH = 220
PAGES = {
    "Data": [("upload", "Upload", "upload_file")],
    "Investigate": [
        ("leads", "Leads", "flag"),
        ("provider", "Provider", "badge"),
        ("patient", "Patient", "person"),
        ("explore", "Explore", "query_stats"),
        ("rings", "Rings", "hub"),
        ("cases", "Cases", "folder_open"),
    ],
    "Models": [
        ("coclusters", "Co-clusters", "grid_view"),
        ("memberships", "Memberships", "donut_small"),
        ("outliers", "Outliers", "troubleshoot"),
    ],
    "Sample": [("strata", "Strata", "account_tree"), ("draw", "Draw", "casino"), ("appraise", "Appraise", "balance")],
}


def navigate() -> None:
    # With no icon of its own, the browser's tab would ask Google's font service for each page's.
    st.set_page_config(page_title="ClaimScope", page_icon=ICON, layout="wide", initial_sidebar_state=SIDEBAR_WIDTH)
    st.logo(str(resource("pages") / "logo.svg"), size="large")
    sections = {
        group: [st.Page(f"pages/{name}.py", title=title, icon=f":material/{icon}:") for name, title, icon in pages]
        for group, pages in PAGES.items()
    }
    start = st.Page(session.open_first_page, title=frame.START, default=True, visibility="hidden")
    case = st.Page("pages/case.py", title=frame.CASE, visibility="hidden")  # Reached from Cases, or by its link
    page = st.navigation({"": [start, case], **sections}, expanded=True)
    frame.begin(page.title)
    with st.container():  # Always there, so that the page's widgets keep their places.
        guide(page.url_path)
    page.run()


# Given a function, Streamlit ignores the pages/ folder, so that no deep link can run a page on its own.
app = st.App(navigate, middleware=[Middleware(Guard)], lifespan=serving, on_script_error=show_fault)

if __name__ == "__main__":  # Streamlit's AppTest runs this file as a script.
    navigate()
