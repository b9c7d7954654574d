"""A view as a chart and a table. A click on either drills down."""

from functools import partial

import pandas as pd
import streamlit as st

from engine.core.words import count, listing, percent
from engine.data import Dataset
from engine.data.roles import PARTIES
from engine.explore.columns import Column, period
from engine.explore.view import View, measures_of
from engine.explore.wording import measure_label
from engine.figures.explore import grouped
from pages.sections.explore.address import show
from pages.widgets import notes, open_patient, open_provider, table
from pages.widgets.display import OPEN, SHOWN_ROWS, Action, Kind, chart_with_clicks
from pages.widgets.memory import digest

FIGURES: dict[str, tuple[str, Kind]] = {
    "paid": ("Paid", "dollars"),
    "share": ("Share", "percent"),
    "services": ("Services", "count"),
    "patients": ("Patients", "count"),
    "providers": ("Providers", "count"),
    "lines": ("Lines", "count"),
}


def view_chart(dataset: Dataset, view: View, height: int = 340, has_table: bool = False) -> None:
    drawn, rows = view.charted(dataset, SHOWN_ROWS if has_table else 0)
    if (rows := rows.dropna(subset=view.measure).reset_index(drop=True)).empty:
        return
    columns = drawn.columns(dataset)
    labels = [_labels(rows, place, its) for place, its in enumerate(columns)]
    points = pd.DataFrame({"key": rows.key_0, "label": labels[0], "value": rows[view.measure]})
    points["series"] = labels[1] if len(labels) > 1 else ""
    title = _title(measure_label(dataset, view, view.measure), drawn, columns, rows, points)
    figure = grouped(points, title, view.measure == "paid", columns[0].is_time, height)

    def drill(clicked: list) -> None:
        if clicked:
            show(drawn.drilled(dataset, rows.iloc[clicked[0]]))

    chart_with_clicks(figure, digest(dataset.version, view), drill)


def groups_table(dataset: Dataset, view: View) -> None:
    columns, rows = view.columns(dataset), view.groups(dataset, SHOWN_ROWS)
    shown: dict[str, str | tuple[str, Kind]] = {}
    links: dict[str, Action] = {OPEN: partial(_drill, dataset, view)}
    for place, its in enumerate(columns):
        shown[f"label_{place}"] = its.label
        if rows[f"name_{place}"].notna().any():
            shown[f"name_{place}"] = "Description" if its.name == "code" else "Name"
        if its.name in (*PARTIES, "beneficiary_id"):
            links[f"label_{place}"] = partial(_open_person, its, f"key_{place}")
    wanted = [*measures_of(dataset), *(["share"] if dataset.has("paid") else [])]
    repeated = {"provider_id": "providers", "beneficiary_id": "patients"}
    shown |= {
        name: looks for name, looks in FIGURES.items() if name in wanted and name not in map(repeated.get, view.by)
    }
    if "paid" in shown:
        shown["paid"] = (measure_label(dataset, view, "paid"), "dollars")
    if "patients" in shown and (rows.is_floor.any() or (len(rows) == SHOWN_ROWS and dataset.has("beneficiaries"))):
        shown["patients"] = ("Patients, at least", "count")
    if (when := period(dataset)) and when.name not in view.by and rows["first"].min() != rows["last"].max():
        shown |= {"since": "Since", "until": "Until"}

    def dated(groups: pd.DataFrame) -> pd.DataFrame:
        ends = {"since": groups["first"], "until": groups["last"]}
        return groups.assign(**{name: _sortable(when, days) for name, days in ends.items()}) if when else groups

    table(dated(rows), "explore", shown, links=links, everything=lambda: dated(view.groups(dataset)))
    if (groups := rows.groups.iloc[0]) > len(rows):
        notes([f"The first {len(rows)} of {count(groups)} groups are shown. The download holds up to a million."])


def _title(label: str, view: View, columns: list[Column], rows: pd.DataFrame, points: pd.DataFrame) -> str:
    measure = label + (", at least," if view.measure == "patients" and rows.is_floor.any() else "")
    by = f"{measure} by {listing(its.label[0].lower() + its.label[1:] for its in columns)}"
    if len(columns) > 1:
        return f"{by}: the largest groups only"
    top = points.value.idxmax()
    if columns[0].is_time:
        return f"{by}: highest in {points.label[top]}"
    has_share = view.measure == "paid" and 0 < rows.share[top] <= 1 and (rows.paid >= 0).all()
    if pd.isna(rows.key_0[top]):
        return f"{by}: {percent(rows.share[top])} is on lines with none" if has_share else by
    share = f"has {percent(rows.share[top])}" if has_share else "is first"
    name = rows.label_0[top] if view.by[0] == "code" else points.label[top]
    return f"{by}: {name} {share}"


def _labels(rows: pd.DataFrame, place: int, its: Column) -> pd.Series:
    label, name = rows[f"label_{place}"], rows[f"name_{place}"]
    if its.name == "code":
        return (label + " " + name).fillna(label)
    is_shared = label.groupby(name).transform("nunique") > 1
    return name.mask(is_shared, name + " (" + label + ")").fillna(label)


def _sortable(when: Column, periods: pd.Series) -> pd.Series:
    return periods.dt.strftime("%Y-%m") if when.kind == "month" else periods.map(when.shown, na_action="ignore")


def _drill(dataset: Dataset, view: View, row: pd.Series) -> None:
    show(view.drilled(dataset, row))
    st.rerun()


def _open_person(its: Column, key: str, row: pd.Series) -> None:
    if pd.isna(row[key]):
        return
    if its.name == "beneficiary_id":
        open_patient(row[key])
    open_provider(row[key])
