"""The Profile tab: the provider beside its peers."""

import pandas as pd
import streamlit as st

from engine.casework.dossier import Dossier
from engine.casework.profiles import profile_under
from engine.checks.shared.runs import runs_table
from engine.core.filters import Filter
from engine.explore.selection import Selection
from engine.figures.profiles import percentiles, trend_among_peers
from engine.profiles import wording
from engine.profiles.provider import role_of
from engine.profiles.sums import BILLING, sums
from pages.sections.explore.address import open_explore
from pages.widgets import chart, fitted_so_far, in_address, notes, plain, table, when_opened
from pages.widgets.display import Action, Columns

BESIDE_THE_FORM = 0.66  # Of the page's width
COMPARISONS: Columns = {
    "Measure": ("Measure", "long"),
    **{header: header for header in ("This provider", "Peers' median", "Usual range")},
    "Percentile": ("Percentile", "count"),
    "Peers": ("Peers", "count"),
}
PARTNERS: Columns = {
    "name": "Provider",
    "paid": ("Paid", "dollars"),
    "share": ("Share", "percent"),
    "patients": ("Patients", "count"),
    "specialty": "Specialty",
}


def profile_tab(dossier: Dossier) -> None:
    if (role := role_of(dossier.dataset, dossier.provider_id)) is None:
        notes(["No line in this version of the data names this provider."])
    elif fitted_so_far(sums, dossier.dataset, role):
        _draw(dossier)


def _draw(dossier: Dossier) -> None:
    dataset, remembered = dossier.dataset, in_address("whole_specialty", False)
    profile = profile_under(dataset, dossier.queue.settings, dossier.provider_id, st.session_state[remembered["key"]])
    own = Selection.of(**{profile.role: profile.provider_id})
    st.markdown(f"**{plain(wording.finding(profile))}**")
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Explore its lines", icon=":material/query_stats:"):
            open_explore(dataset, own)
        if profile.role == BILLING and dataset.has("specialty"):
            st.toggle("Compare with the whole specialty", **remembered)
    if figure := percentiles(profile.overall, wording.is_high(profile.overall)):
        chart(figure)
    _comparisons(profile.overall, "profile")
    notes([wording.HOW_TO_READ, *wording.cautions(profile)])
    if profile.when and (figure := trend_among_peers(profile.trend, profile.when.kind, profile.amount)):
        chart(figure)
    _comparisons(profile.habits, "levels-and-modifiers", wording.HABITS)
    codes = profile.codes
    links: dict[str, Action] = {
        "Measure": lambda row: open_explore(dataset, own.where(Filter("code", (codes.code[row.name],))))
    }
    _comparisons(codes, "codes", wording.CODES, links)
    for title, rows in wording.partners(profile).items():
        st.markdown(f"**{title}**")
        table(rows, title.lower(), PARTNERS, provider="provider_id")
    ran = sum(not run.obstacle for run in dossier.queue.runs)
    when_opened(f"What was checked: {ran} of {len(dossier.queue.runs)} ran", "checks that ran", lambda: _runs(dossier))
    if cluster := dossier.cluster():
        st.caption(plain(cluster))


def _comparisons(rows: pd.DataFrame, name: str, title: str = "", links: dict[str, Action] | None = None) -> None:
    if rows.empty:
        return
    if title:
        st.markdown(f"**{title}**")
    table(wording.readable(rows), name, COMPARISONS, links=links, height="content", share=BESIDE_THE_FORM)


def _runs(dossier: Dossier) -> None:
    counts = dossier.findings.check.value_counts()
    rows = runs_table(dossier.queue.runs)
    own = [None if run.obstacle else counts.get(run.check.name, 0) for run in dossier.queue.runs]
    columns: Columns = {
        "Check": "Check",
        "Ran": "Ran",
        "own": ("Its findings", "count"),
        "Not looked at": ("Not looked at, in the whole dataset", "long"),
    }
    table(rows.assign(own=pd.array(own, "Int64")), "checks", columns, share=BESIDE_THE_FORM)
