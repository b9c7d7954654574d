"""Explore with nothing chosen: where the money goes, what grew, and what is at risk."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from engine.casework.leads import QueueSettings, queue
from engine.casework.worklist import Worklist
from engine.core.words import about_dollars, percent
from engine.data import Dataset
from engine.explore.growth import Windows, fastest, growth_in_words, windows_of
from engine.explore.selection import Selection
from engine.explore.view import Measure, View, overview
from engine.figures.explore import grouped
from pages.sections.explore.address import show
from pages.sections.explore.results import view_chart
from pages.widgets import chart, fitted_so_far, notes, plain
from pages.widgets.display import chart_with_clicks

HEIGHT = 330


def overview_charts(dataset: Dataset, measure: Measure) -> None:
    views = [replace(each, measure=measure) for each in overview(dataset)]
    panels = [partial(view_chart, dataset, each, HEIGHT) for each in views]
    if windows := windows_of(dataset):
        panels.append(partial(_growth, dataset, windows))
    if dataset.has("paid"):
        panels.append(partial(_at_risk, dataset))
    for start in range(0, len(panels), 2):
        for place, draw in zip(st.columns(2), panels[start : start + 2], strict=False):
            with place:
                draw()
    if not windows:
        notes(["What grew cannot be known: that takes payments in two full months or years to compare."])


def _growth(dataset: Dataset, windows: Windows) -> None:
    name = "code" if dataset.has("code") else "provider_id"
    if not (rows := fastest(dataset, windows, name)).empty:
        who = (rows.key + " " + rows["name"] if name == "code" else rows["name"]).fillna(rows.key)
        pace = [f"+{percent(each)}: " if pd.notna(each) else "From $0: " for each in rows.growth]
        points = pd.DataFrame({"key": rows.key, "label": pace + who, "value": rows.recent - rows.before})
        title = "What grew fastest, and the dollars that it added"

        def drill(clicked: list) -> None:
            if clicked:
                show(View.of(dataset, Selection.of(**{name: rows.key[clicked[0]]})))

        chart_with_clicks(grouped(points, title, True, False, HEIGHT), f"growth {dataset.version}", drill)
    overall = growth_in_words(dataset, windows, Selection())
    st.caption(plain(f"In all, {overall}. Small sums rank lower than their growth alone would put them."))


def _at_risk(dataset: Dataset) -> None:
    if (ranked := fitted_so_far(queue, dataset, QueueSettings.current(dataset))) is None:
        return
    if (rows := Worklist.open(dataset, ranked).at_risk_by_check()).empty:
        notes(["No lead has dollars at risk."])
        return
    points = pd.DataFrame({"key": rows["name"], "label": rows.label, "value": rows.at_risk})
    chart(grouped(points, f"At risk by scheme: about {about_dollars(rows.at_risk.sum())} in all", True, False, HEIGHT))
    st.caption("Each lead counts once, under its strongest finding. Dollars at risk are not an overpayment.")
