"""The one chart of Explore: bars for one grouping, and series side by side for two."""

import pandas as pd
import plotly.graph_objects as go

from engine.figures.style import by_month, finish, group_colour, text

LONGEST_LABEL = 34
FEWEST_PLACES = 6  # On the axis, so that a lone bar does not fill the chart


def grouped(rows: pd.DataFrame, title: str, in_dollars: bool, over_time: bool, height: int = 340) -> go.Figure:
    """`rows` has a `key`, its `label` and a `value`, and may have a `series`. A point's `customdata` is its row.

    Series are never stacked, since patients and providers cannot be added up.
    """
    form = "$,.0f" if in_dollars else ",.0f"
    # A place on the axis is a number, so that two groups with one name are never merged.
    rows = rows.reset_index(drop=True)
    rows = rows.assign(place=pd.factorize(rows.key, use_na_sentinel=False)[0], series=rows.get("series", ""))
    figure = go.Figure()
    for number, (series, own) in enumerate(rows.groupby("series", sort=False)):
        shared = {
            "name": text(shortened(series)),
            "customdata": [[place] for place in own.index],
            "hovertext": [text(", ".join(filter(None, [label, series])), 60) for label in own.label],
            "marker_color": group_colour(number),
            "hovertemplate": f"%{{hovertext}}<br>%{{{'y' if over_time else 'x'}:{form}}}<extra></extra>",
        }
        if not over_time:
            figure.add_bar(x=own.value, y=own.place, orientation="h", **shared)
        elif series:
            # The line drops to nothing where there are no lines, and only the dots can be clicked.
            every = own.set_index("key").value.reindex(sorted(set(rows.key)), fill_value=0)
            looks = {"mode": "lines", "line_color": group_colour(number), "hoverinfo": "skip", "showlegend": False}
            figure.add_scatter(x=every.index, y=every, legendgroup=str(number), **looks)
            figure.add_scatter(x=own.key, y=own.value, mode="markers", legendgroup=str(number), **shared)
        else:
            figure.add_bar(x=own.key, y=own.value, **shared)
    finish(figure, title, height=height)
    figure.update_layout(barmode="group", showlegend=any(rows.series), dragmode=False)
    if over_time:
        is_yearly = pd.api.types.is_numeric_dtype(rows.key)
        figure.update_xaxes(showgrid=False, tickformat="d" if is_yearly else None, dtick=1 if is_yearly else None)
        if not is_yearly and _are_months(rows.key.dropna()):
            by_month(figure, rows.key.dropna())
        return figure.update_yaxes(tickformat=form, rangemode="tozero")
    ticks = rows.drop_duplicates("place")
    labels = [text(shortened(label)) for label in ticks.label]
    extent = [max(len(ticks), FEWEST_PLACES) - 0.5, -0.5]
    figure.update_yaxes(tickvals=ticks.place, ticktext=labels, range=extent, showgrid=False, ticksuffix=" ")
    return figure.update_xaxes(tickprefix="$" if in_dollars else "", exponentformat="B", nticks=6)


def _are_months(days: pd.Series) -> bool:
    return len(days) > 0 and bool(pd.to_datetime(days).dt.is_month_start.all())


def shortened(label: str) -> str:
    return label if len(label) <= LONGEST_LABEL else f"{label[: LONGEST_LABEL - 1]}…"
