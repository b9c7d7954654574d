"""Findings that make no lead: sums under the floor, and those on patients."""

import streamlit as st

from engine.casework.queue_files import patients_table, readable_recoupment, recoupment_lines
from engine.casework.worklist import Worklist
from engine.checks.shared.findings import PATIENT
from engine.core.export import csv_bytes
from engine.core.words import count, dollars, plural
from pages.widgets import download, plain, section, table
from pages.widgets.display import Columns

RECOUPMENT: Columns = {
    "Provider": "Provider",
    "Amount": ("Amount", "cents"),
    "Lines": ("Lines", "count"),
    "Why": ("Why", "long"),
    "Provider id": "Provider id",
}
PATIENTS: Columns = {
    "Patient": "Patient",
    "Evidence": "Evidence",
    "Dollars (may overlap)": ("In question", "dollars"),
    "Finding": ("Finding", "long"),
}


def recoupment_section(whole: Worklist) -> None:
    if (sums := whole.small_sums()).empty:
        return
    small = f"{plural(len(sums), 'sum')} under {dollars(whole.queue.settings.floor)}"
    box = section(plain(f"For recoupment: {small}, {dollars(sums.at_risk.sum())} in all"), "recoupment")
    if box.open:
        with box:
            st.caption(
                "Too small to investigate. Confirm the lines before asking for the money: a sum with no lines is only "
                "an estimate. None of these dollars is in the queue above."
            )
            table(readable_recoupment(whole), "recoupment", RECOUPMENT, provider="Provider id")
            download("Download the claim lines", "recoupment_lines.csv", lambda: csv_bytes(recoupment_lines(whole)))


def patients_section(whole: Worklist) -> None:
    queue = whole.queue
    if not (patients := queue.evidence.findings.query("select distinct id from t where subject = ?", [PATIENT])).size:
        return
    box = section(f"Patients with unusual care: {count(len(patients))}", "patients")
    if not box.open:
        return
    with box:
        st.caption("A patient is never a lead, and these dollars are not added to the queue's.")
        table(patients_table(queue), "patients", PATIENTS, patient="Patient")
