"""Which providers share far more patients than they should?"""

from datetime import timedelta

import streamlit as st

from engine.analyses.coclusters import period_of
from engine.analyses.rings import RingPeriods, RingSettings, new_rings, rings
from engine.core import words
from engine.figures.rings import ring_block
from pages.sections.cases.starting import SOURCES, open_case_button
from pages.sections.rings.known_practice import known_practice
from pages.sections.rings.tables import all_rings, choose_ring, ring_patients, ring_providers, ring_signs
from pages.widgets import chart, dataset_with, fitted, heading, in_address, notes, tabs

dataset = dataset_with("Finding rings", "provider_id", "beneficiary_id")
findings = st.container()

split = None
with st.expander("Settings"):
    compare = st.toggle(
        "Show which rings are new",
        disabled=not dataset.has("service_date"),
        help="Needs service dates.",
        **in_address("new_rings", False),
    )
    if compare and (period := period_of(dataset)):
        first, last = period
        days = first + timedelta(days=1), last
        usual = max(last.replace(month=1, day=1), first + (last - first) / 2, days[0])
        split = st.date_input("New since", None, *days, **in_address("since", usual, between=days))

with findings:
    report = fitted(new_rings, dataset, RingPeriods(split)) if split else fitted(rings, dataset, RingSettings())
    found = report.rings
    if found.empty:
        heading(
            "No group of providers shares unusually many patients.",
            "A ring is three or more providers who see one list of patients far more than their size, their place "
            "and one-to-one referrals explain. A ring with under about 20 patients can go unseen.",
        )
    else:
        finding = f"{words.plural(len(found), 'group')} of providers {'shares' if len(found) == 1 else 'share'}"
        finding += " far more patients than chance or referrals explain."
        if split:
            finding += f" New since {split.day} {split:%B %Y}: {found['new'].sum()}."
        elif explained := (found["signs"] != "").sum():
            finding += f" {explained} {'shows' if explained == 1 else 'show'} signs of an innocent explanation."
        heading(
            finding,
            "Each row is a provider and each column a patient, filled where there is a claim. Ordinary care looks "
            "like the right-hand side. A ring is a lead, not a verdict: honest teams share patients too.",
        )
        ring = choose_ring(report)
        chart(ring_block(report, ring))
        with st.container(horizontal=True):
            open_case_button(dataset, sorted(report.provider_ids(ring)), SOURCES[0])

        def innocent_reasons() -> None:
            ring_signs(report, ring)
            known_practice(dataset, report.provider_ids(ring))

        views = {
            "Is there an innocent reason?": innocent_reasons,
            "Providers": lambda: ring_providers(report, ring),
            "Patients": lambda: ring_patients(report, ring),
            "All rings": lambda: all_rings(report),
        }
        tabs("ring_tab", views)
    notes(report.notes)
