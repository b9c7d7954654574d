"""The tabs of the Provider page. Only the one that is open is computed."""

from collections.abc import Callable
from functools import partial
from typing import Literal

import pandas as pd
import streamlit as st

from engine.casework.dossier import Dossier
from engine.checks.shared.exhibits import SUPPORTING, Exhibit
from engine.core.words import count
from pages.sections.rings.known_practice import known_practice
from pages.widgets import chart, notes, plain, table, when_opened
from pages.widgets.display import SHOWN_ROWS, Columns

BADGES: dict[str, Literal["orange", "yellow", "green"]] = {
    "Strong": "orange",
    "Moderate": "yellow",
    "Set aside": "green",
    "Not flagged": "green",
}
CODES: Columns = {
    "code": "Code",
    "amount": ("Paid", "dollars"),
    "share": ("Share", "percent"),
    "services": ("Services", "count"),
    "description": "Description",
}
ORDERS: Columns = {
    "name": "Provider",
    "amount": ("Paid", "dollars"),
    "patients": ("Patients", "count"),
    "specialty": "Specialty",
}
ROWS: Columns = {
    "service_date": ("Date", "date"),
    "provider_id": "Paid to",
    "code": "Code",
    "paid": ("Paid", "cents"),
    "detail": "Why it is marked",
    "services": ("Services", "number"),
    "beneficiaries": ("Patients", "count"),
    "beneficiary_id": "Patient",
    "referring_id": "Ordered by",
    "claim_id": "Claim",
    "line_number": "Line",
    "modifier": "Modifiers",
    "place_of_service": "Place of service",
    "year": "Year",
    "denied": ("Denied", "yes/no"),
    "description": "Description",
    "source_file": "File",
    "source_row": ("Row in the file", "count"),
}


def why(dossier: Dossier) -> None:
    for number, exhibit in enumerate(dossier.exhibits()):
        if exhibit.grade == SUPPORTING:
            when_opened(
                plain(f"Also: {exhibit.title}"), f"exhibit {number}", partial(_exhibit, dossier, exhibit, number)
            )
        else:
            if number:
                st.divider()
            st.markdown(f":{BADGES.get(exhibit.grade, 'gray')}-badge[{exhibit.grade}] **{plain(exhibit.title)}**")
            _exhibit(dossier, exhibit, number)


def billing(dossier: Dossier) -> None:
    if figure := dossier.trend_figure():
        chart(figure)
    elif dossier.bills:
        notes(["There is no trend to show: this provider's payments do not span two periods."])
    if not (codes := dossier.codes()).empty:
        table(codes, "codes", {name: label for name, label in CODES.items() if codes[name].notna().any()})
    if not (orders := dossier.orders()).empty:
        st.markdown("**Paid to others on its orders**")
        table(orders, "orders", ORDERS, provider="provider_id")
    if cluster := dossier.cluster():
        st.markdown(plain(cluster))


def source_rows(dossier: Dossier) -> None:
    choices: dict[str, dict] = {
        f"Rows behind: {check.label}": {"check": check.name} for check in dossier.marking_checks()
    }
    choices |= {"All rows": {}, **{f"Code {code}": {"code": code} for code in dossier.codes().code}}
    chosen = choices[st.selectbox("Rows to show", choices, key=f"rows {dossier.provider_id}")]
    rows = dossier.rows(**chosen, limit=SHOWN_ROWS)
    columns = {name: label for name, label in ROWS.items() if rows[name].notna().any() or dossier.dataset.has(name)}
    if (rows.provider_id == dossier.provider_id).all():
        del columns["provider_id"]
    table(rows, "source-rows", columns, everything=lambda: dossier.rows(**chosen))
    if len(rows) == SHOWN_ROWS:
        notes([f"The first {SHOWN_ROWS} of {count(rows.matching.iloc[0])} are shown. The download holds them all."])


def history(dossier: Dossier) -> None:
    if (said := dossier.history()).empty:
        notes(["Nobody has decided on this provider yet."])
        return
    revisions = said.iloc[::-1].drop(columns="Provider id")
    columns: Columns = {**{header: header for header in revisions}, "At risk then": ("At risk then", "dollars")}
    table(revisions, "decisions", columns)


def _exhibit(dossier: Dossier, exhibit: Exhibit, number: int) -> None:
    st.markdown(plain(exhibit.sentence))
    if figure := exhibit.figure():
        chart(figure)
    if exhibit.innocent:
        st.caption(f"**To rule out:** {plain(exhibit.innocent)}")
    if exhibit.others:
        when_opened(exhibit.others_title, f"others {number}", partial(_others, exhibit.others, number))
    if exhibit.ring_providers:
        known_practice(dossier.dataset, exhibit.ring_providers)


def _others(fetch: Callable[[], pd.DataFrame], number: int) -> None:
    others = fetch()
    table(others, f"compared-{number + 1}", {name: name for name in others.columns[1:]}, provider="provider_id")
