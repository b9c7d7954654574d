"""The tabs of the Provider page. Only the one that is open is computed."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import pandas as pd
import streamlit as st

from engine.casework.dossier import Dossier
from engine.checks.shared.exhibits import SUPPORTING, Exhibit
from engine.core.export import csv_bytes
from engine.core.words import count, dollars
from engine.explore.selection import Selection
from pages.sections.cases.starting import attach_button
from pages.sections.explore.lines import lines_table
from pages.sections.rings.known_practice import known_practice
from pages.widgets import chart, download, notes, plain, table, when_opened
from pages.widgets.display import SHOWN_ROWS

BADGES: dict[str, Literal["orange", "yellow", "green"]] = {
    "Strong": "orange",
    "Moderate": "yellow",
    "Set aside": "green",
    "Not flagged": "green",
}


def why(dossier: Dossier) -> None:
    exhibits = dossier.exhibits()
    for number, exhibit in enumerate(exhibits):
        if exhibit.grade == SUPPORTING:
            when_opened(
                plain(f"Also: {exhibit.title}"), f"exhibit {number}", partial(_exhibit, dossier, exhibit, number)
            )
        else:
            if number:
                st.divider()
            st.markdown(f":{BADGES.get(exhibit.grade, 'gray')}-badge[{exhibit.grade}] **{plain(exhibit.title)}**")
            _exhibit(dossier, exhibit, number)
    if dossier.lead:
        when_opened("All that is in question, over time", "trend in question", partial(_trend, dossier))
    elif not exhibits:
        notes(["No check has a finding on this provider. Its profile says which checks ran."])


def source_rows(dossier: Dossier) -> None:
    choices: dict[str, dict] = {
        f"Rows behind: {check.label}": {"check": check.name} for check in dossier.marking_checks()
    }
    choices |= {"All rows": {}, **{f"Code {code}": {"code": code} for code in dossier.codes().code}}
    chosen = choices[st.selectbox("Rows to show", choices, key=f"rows {dossier.provider_id}")]
    rows = dossier.rows(**chosen, limit=SHOWN_ROWS)
    is_all_its_own = (rows.provider_id == dossier.provider_id).all()
    without = ("provider_id",) if is_all_its_own else ()
    lines_table(dossier.dataset, rows, "source-rows", lambda: dossier.rows(**chosen), without)
    if len(rows) == SHOWN_ROWS:
        notes([f"The first {SHOWN_ROWS} of {count(rows.matching.iloc[0])} are shown. The download holds them all."])
    attach_button(dossier.dataset, lambda: Selection.of_lines(dossier.rows(**chosen).line_id), dossier.provider_id)


def history(dossier: Dossier) -> None:
    if (said := dossier.history()).empty:
        notes(["Nobody has decided on this provider yet."])
        return
    for entry in reversed(said.fillna("").to_dict("records")):
        _revision(entry)
    download(
        "Download the history, with the evidence at each step", "decisions.csv", lambda: csv_bytes(said), quiet=True
    )


def _revision(entry: dict[Any, Any]) -> None:
    at_risk = f"{dollars(entry['At risk then'])} at risk then" if entry["At risk then"] else ""
    stamp = [entry["When"], entry["Who"], entry["Dataset"], at_risk]
    decided = [f"**{plain(entry['Status'])}.**"]
    decided += [f"{label}: {plain(entry[label].rstrip('.'))}." for label in ("Reason", "Owner") if entry[label]]
    lines = [f":gray[:small[{plain(', '.join(filter(None, stamp)))}]]", " ".join(decided), plain(entry["Note"])]
    st.markdown("  \n".join(filter(None, lines)))


def _trend(dossier: Dossier) -> None:
    if figure := dossier.trend_figure():
        chart(figure)
    else:
        notes(["There is no trend to show: the payments do not span two periods."])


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
