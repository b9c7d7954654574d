"""The tables of the Rings page. Each leaves out the columns that the file cannot fill."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import streamlit as st

from engine.analyses.rings import RingReport
from engine.core import words
from pages.widgets import in_address, plain, table
from pages.widgets.display import Columns

PROBABILITY = (
    "“Belongs” is the model's probability of being part of this pattern. It is not a probability of wrongdoing."
)


def choose_ring(report: RingReport) -> int:
    """The ring to show. Its number is kept in the address, so that a link opens it."""
    labels = {ring["ring"]: _label(ring) for ring in report.rings.to_dict("records")}
    chosen = in_address("ring", next(iter(labels)), among=labels)
    return int(
        st.selectbox("Ring", list(labels), format_func=labels.__getitem__, label_visibility="collapsed", **chosen)
    )


def ring_signs(report: RingReport, ring: int) -> None:
    signs = report.signs[report.signs["ring"] == ring]
    lines = [
        f"**{topic}:** {plain(finding)}" + (" :green-badge[May explain it]" if innocent else "")
        for topic, finding, innocent in zip(signs["topic"], signs["finding"], signs["innocent"], strict=True)
    ]
    if not signs["innocent"].any():
        lines.insert(0, "Nothing in this file explains the overlap. Ask how these patients came to these providers.")
    if ring in set(report.teams):
        lines.insert(0, "These providers look like a team, in one place and on the same days, so they make no lead.")
    st.markdown("  \n".join(lines))


def ring_providers(report: RingReport, ring: int) -> None:
    rows = _members(report, ring, "provider").merge(report.providers, left_on="id", right_on="provider_id")
    columns: Columns = {
        "name": "Name",
        "id": "Provider",
        "probability": ("Belongs", "percent"),
        "links": ("Ring patients", "count"),
        "all_patients": ("All patients", "count"),
        "paid": ("Paid in the ring", "dollars"),
        "specialty": "Specialty",
        "city": "Town",
        "billing_id": "Billing organisation",
    }
    table(rows, f"ring-{ring}-providers", columns, provider="id")
    st.caption(PROBABILITY)


def ring_patients(report: RingReport, ring: int) -> None:
    rows = _members(report, ring, "beneficiary")
    columns: Columns = {
        "id": "Patient",
        "probability": ("Belongs", "percent"),
        "links": ("Ring providers seen", "count"),
        "paid": ("Paid in the ring", "dollars"),
    }
    table(rows, f"ring-{ring}-patients", columns, patient="id", height=280)
    st.caption(f"{PROBABILITY} Patients may know nothing of what is billed in their name.")


def all_rings(report: RingReport) -> None:
    columns: Columns = {
        "ring": ("Ring", "count"),
        "new": ("New", "yes/no"),
        "providers": ("Providers", "count"),
        "beneficiaries": ("Patients", "count"),
        "shared": ("Shared", "count"),
        "expected": ("Expected", "number"),
        "paid": ("Paid inside", "dollars"),
        "signs": ("Signs of an innocent explanation", "long"),
    }
    table(report.rings, "rings", {name: label for name, label in columns.items() if name in report.rings})
    st.caption(
        "“Shared” counts those who saw several members, as the ring's picture states, and “Expected” how many "
        "would by chance. Rings are ranked by evidence, with teams and one organisation's staff last."
    )


def _members(report: RingReport, ring: int, role: str) -> pd.DataFrame:
    return report.members[(report.members["ring"] == ring) & (report.members["role"] == role)]


def _label(ring: Mapping[Any, Any]) -> str:
    parts = [f"Ring {ring['ring']}: {ring['providers']} providers", words.plural(ring["beneficiaries"], "patient")]
    if pd.notna(ring["paid"]):
        parts.append(f"{words.dollars(ring['paid'])} paid inside it")
    tags = {"new": "new", "one_organisation": "one organisation's staff", "in_facility": "a facility's team"}
    tags |= {} if ring["in_facility"] else {"same_day_team": "a team that works the same day"}
    return " · ".join([", ".join(parts), *(tag for column, tag in tags.items() if ring.get(column))])
