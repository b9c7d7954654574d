"""An office's cases, counted by stage, owner or age."""

import pandas as pd
import plotly.graph_objects as go

from engine.figures.style import ESTIMATE, UNUSUAL, finish, text

FEWEST_PLACES, MOST_BARS, LONGEST_LABEL = 5, 8, 24


def cases_by(groups: pd.DataFrame, title: str, with_legend: bool) -> go.Figure:
    """`groups` has `cases` and `overdue`, and is indexed by their names."""
    if len(groups) > MOST_BARS:
        groups, title = groups.nlargest(MOST_BARS, "cases"), f"{title}: the {MOST_BARS} with most"
    parts = [("Overdue", groups["overdue"], UNUSUAL), ("Not overdue", groups["cases"] - groups["overdue"], ESTIMATE)]
    places = list(range(len(groups)))
    figure = go.Figure(
        [
            go.Bar(x=counts, y=places, name=name, marker_color=colour, orientation="h", hoverinfo="x+name")
            for name, counts, colour in parts
        ]
    )
    finish(figure, title, height=220)
    figure.update_layout(barmode="stack", showlegend=with_legend, legend_traceorder="normal")
    figure.update_xaxes(tickformat="d", dtick=1 if groups["cases"].max() < 6 else None, rangemode="nonnegative")
    labels = [text(name[:LONGEST_LABEL]) for name in groups.index]
    from_the_top = [max(len(groups), FEWEST_PLACES) - 0.5, -0.5]
    figure.update_yaxes(tickvals=places, ticktext=labels, range=from_the_top, showgrid=False, ticklabelstandoff=6)
    return figure
