"""The manager's view: every dataset's cases, what is late, and what came back."""

from functools import partial

import pandas as pd
import streamlit as st

from engine.casework.cases.books import LABELS
from engine.casework.cases.case import Case, cases_in
from engine.casework.cases.caseload import DUE_HEADERS, GROUPINGS, HEADERS, HOW_COUNTED, NOBODY, Caseload
from engine.casework.cases.events import STAGES
from engine.data import stored_datasets
from engine.figures.cases import cases_by
from engine.workspace import Workspace
from pages.sections.cases.money import four_figures
from pages.sections.cases.starting import open_case_button, open_the_case
from pages.widgets import chart, current_dataset, download, heading, in_address, notes, table, tabs
from pages.widgets.display import OPEN, Columns, Kind

WAYS_IN = "Open one here for a tip, or from a provider's page or a ring."
NEEDS_CLAIMS = "A case belongs to a dataset. To start one, first open its claims on Upload."
KINDS: dict[str, Kind] = {
    "about": "long",
    **dict.fromkeys(["next_due", "on"], "date"),
    **dict.fromkeys(["age", "overdue", "late", "cases"], "count"),
    **dict.fromkeys(LABELS, "dollars"),
}


def caseload_view(workspace: Workspace) -> None:
    top, dataset = st.container(), current_dataset()
    cases = cases_in(workspace.records)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        caseload = _filtered(workspace, cases) if cases else None
        if dataset:
            open_case_button(dataset)
        if caseload:
            download("Download the workbook", "cases.xlsx", caseload.workbook, of_dataset=False)
    if caseload and not dataset:
        notes([NEEDS_CLAIMS])
    with top:
        if not caseload:
            heading("No case has been opened yet.", WAYS_IN if dataset else NEEDS_CLAIMS)
            return
        heading(caseload.sentence, HOW_COUNTED)
        four_figures(caseload.dollars, cents=False)
    if not caseload.rows:
        st.info("No case matches.")
        return
    for column, (grouping, label) in zip(st.columns(len(GROUPINGS)), GROUPINGS.items(), strict=True):
        with column:
            title = f"{'Open cases' if grouping == 'age_band' else 'Cases'} by {label.lower()}"
            chart(cases_by(caseload.by(grouping).set_index(grouping), title, with_legend=grouping == "owner"))
    views = {"Cases": partial(_cases, caseload), "Due": partial(_due, caseload)}
    tabs(
        "cases_tab", views | {f"By {label.lower()}": partial(_by, caseload, name) for name, label in GROUPINGS.items()}
    )


def _filtered(workspace: Workspace, cases: list[Case]) -> Caseload:
    all_owners = sorted({case.owner or NOBODY for case in cases})
    worked_on = {case.records.dataset for case in cases}
    names = {entry.id: entry.name for entry in stored_datasets(workspace) if entry.id in worked_on}
    pick = partial(st.multiselect, placeholder="All", width=165)
    stages = pick("Stage", STAGES, format_func=str.capitalize, **in_address("case_stage", [], among=STAGES))
    owners = pick("Owner", all_owners, **in_address("case_owner", [], among=all_owners))
    datasets = []
    if len(names) > 1:
        datasets = pick("Dataset", names, format_func=names.__getitem__, **in_address("case_dataset", [], among=names))

    def is_wanted(case: Case) -> bool:
        tests = [(case.stage, stages), (case.owner or NOBODY, owners), (case.records.dataset, datasets)]
        return all(value in chosen for value, chosen in tests if chosen)

    return Caseload.open(workspace, is_wanted)


def _cases(caseload: Caseload) -> None:
    shown = {name: label for name, label in HEADERS.items() if name not in ("opened", "outcome")}
    rows = caseload.table()
    hidden = ["source", "allegation", "age" if rows["dataset"].nunique() > 1 else "dataset"]
    table(rows, "cases", _columns(shown), links={OPEN: _open}, hidden=hidden)


def _due(caseload: Caseload) -> None:
    if (deadlines := caseload.deadlines()).empty:
        notes(["No open case has a due date."])
    else:
        table(deadlines, "due", _columns(DUE_HEADERS), links={OPEN: _open})


def _by(caseload: Caseload, grouping: str) -> None:
    headers = {grouping: GROUPINGS[grouping], "cases": "Cases", "overdue": "Overdue", **LABELS}
    table(caseload.by(grouping), f"cases-by-{GROUPINGS[grouping].lower()}", _columns(headers))


def _columns(headers: dict[str, str]) -> Columns:
    return {name: (label, KINDS.get(name, "text")) for name, label in headers.items()}


def _open(row: pd.Series) -> None:
    open_the_case(row["key"])
