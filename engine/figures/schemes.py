"""The pictures that show a scheme: against peers, by month, and by day."""

import calendar

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.core.words import count
from engine.figures.style import ESTIMATE, PEERS, UNUSUAL, by_month, faded, finish, text

HEIGHT, WRAP = 320, 70
MOST_BARS = 60
SHARE, DOLLARS, NUMBER = ".0%", "$,.0f", ",.0f"
GREY = faded(PEERS, 0.6)


def among_peers(own: float, others: pd.Series, usual: float, title: str, axis: str, form: str = SHARE) -> go.Figure:
    """A bar for each provider, lowest first. Many peers are shown by an even selection, with their highest."""
    peers = np.sort(others.to_numpy(float))
    shown = peers[np.linspace(0, len(peers) - 1, min(len(peers), MOST_BARS)).round().astype(int)]
    place = int(np.searchsorted(shown, own, side="right"))
    places = np.delete(np.arange(len(shown) + 1), place)
    whose = "Peers" if len(shown) == len(peers) else f"Peers ({len(shown)} of {count(len(peers))}, evenly chosen)"
    figure = go.Figure(
        [
            go.Bar(x=[place], y=[own], name="This provider", marker_color=UNUSUAL, width=0.8),
            go.Bar(x=places, y=shown, name=whose, marker_color=GREY, width=0.8),
            go.Scatter(x=places, y=shown, name="A peer", mode="markers", marker_color=PEERS, showlegend=False),
            _line([-0.5, len(shown) + 0.5], [usual, usual], "Usual"),
        ]
    )
    _finish(figure, title, axis, form)
    return figure.update_xaxes(showticklabels=False)


def beside_peers(rows: pd.DataFrame, title: str, axis: str) -> go.Figure:
    """Pairs of bars. `rows` has a label, and the `own` and the `usual` share."""
    labels = [text(label, 16) for label in rows.label]
    figure = go.Figure(
        [
            go.Bar(x=labels, y=rows.own, name="This provider", marker_color=UNUSUAL),
            go.Bar(x=labels, y=rows.usual, name="Peers", marker_color=GREY),
        ]
    )
    _finish(figure, title, axis, SHARE)
    return figure.update_layout(barmode="group").update_xaxes(type="category")


def parts(rows: pd.DataFrame, title: str, axis: str, names: tuple[str, str], form: str = DOLLARS) -> go.Figure:
    """Stacked bars. `rows` has a label, which may be a month, the `marked` part and the `rest`."""
    monthly = pd.api.types.is_datetime64_any_dtype(rows.label)
    labels = rows.label.dt.strftime("%Y-%m-%d") if monthly else [text(label, 16) for label in rows.label]
    figure = go.Figure(
        [
            go.Bar(x=labels, y=rows[column], name=text(name), marker_color=colour)
            for column, name, colour in zip(("marked", "rest"), names, (UNUSUAL, GREY), strict=True)
            if rows[column].any()
        ]
    )
    _finish(figure, title, axis, form)
    figure.update_layout(
        barmode="stack", bargap=0.7 if len(rows) < 3 else 0.2, showlegend=True, legend_traceorder="normal"
    )
    return by_month(figure, rows.label) if monthly else figure.update_xaxes(type="category")


def with_level(figure: go.Figure, level: float, name: str) -> go.Figure:
    """A figure of bars, with a dashed line across it."""
    figure.add_hline(level, line={"color": ESTIMATE, "dash": "dash", "width": 2})
    return figure.add_trace(_line([None], [None], name))


def share_by_month(rows: pd.DataFrame, since: pd.Timestamp, title: str, axis: str) -> go.Figure:
    """`rows` has a month, and the `own` and the `usual` share."""
    months = rows.month.dt.strftime("%Y-%m-%d")
    figure = go.Figure(
        [
            go.Scatter(x=months, y=rows.own, name="This provider", mode="lines+markers", line_color=UNUSUAL),
            go.Scatter(x=months, y=rows.usual, name="Peers", mode="lines", line_color=PEERS),
        ]
    )
    start, end = since - pd.Timedelta(days=15), rows.month.max() + pd.Timedelta(days=15)
    figure.add_vrect(f"{start:%Y-%m-%d}", f"{end:%Y-%m-%d}", fillcolor=faded(UNUSUAL, 0.08), line_width=0)
    _finish(figure, title, axis, SHARE)
    return by_month(figure, rows.month)


def hours_calendar(days: pd.DataFrame, limit: float, title: str) -> go.Figure:
    """A square for each day, in a column for each week. `days` has service_date and hours."""
    dates = pd.DatetimeIndex(days.service_date)
    mondays = (dates - pd.to_timedelta(dates.day_of_week, "D")).strftime("%Y-%m-%d")
    cells = days.assign(week=mondays, weekday=dates.day_of_week, label=dates.strftime("%A %Y-%m-%d"))
    weeks = pd.date_range(mondays.min(), mondays.max(), freq="7D").strftime("%Y-%m-%d")
    hours, labels = (
        cells.pivot(index="weekday", columns="week", values=column).reindex(index=range(7), columns=weeks)
        for column in ("hours", "label")
    )
    top = 1.5 * limit
    shades = [
        [0, faded(PEERS, 0.15)],
        [limit / top, faded(PEERS, 0.9)],
        [limit / top, faded(UNUSUAL, 0.7)],
        [1, UNUSUAL],
    ]
    squares = go.Heatmap(
        x=weeks,
        y=list(calendar.day_abbr),
        z=hours,
        text=labels.astype(object).fillna(""),
        zmin=0,
        zmax=top,
        colorscale=shades,
        colorbar={
            "title": "Hours",
            "thickness": 10,
            "tickvals": [0, limit, top],
            "ticktext": ["0", f"{limit:g}", f"{top:g}+"],
        },
        xgap=1,
        ygap=1,
        hoverongaps=False,
        hovertemplate="%{text}: %{z:.1f} hours<extra></extra>",
    )
    figure = finish(go.Figure(squares), title, height=260, wrap=WRAP)
    return figure.update_xaxes(type="date", showgrid=False).update_yaxes(autorange="reversed", showgrid=False)


def visits_timeline(visits: pd.DataFrame, title: str) -> go.Figure:
    """A row for each provider and a dot for each visit. `visits` has provider, service_date and marked."""
    figure = go.Figure()
    for marked, rows in visits.groupby("marked"):
        figure.add_scatter(
            x=rows.service_date.dt.strftime("%Y-%m-%d"),
            y=[text(provider) for provider in rows.provider],
            mode="markers",
            name="In these twelve months" if marked else "Other visits",
            marker_color=UNUSUAL if marked else PEERS,
        )
    order = [text(provider) for provider in visits.provider.unique()]
    finish(figure, title, height=160 + 16 * min(len(order), MOST_BARS), wrap=WRAP)
    return figure.update_yaxes(type="category", categoryarray=order, autorange="reversed")


def _line(x: list, y: list, name: str) -> go.Scatter:
    return go.Scatter(x=x, y=y, name=text(name), mode="lines", line={"color": ESTIMATE, "dash": "dash"})


def _finish(figure: go.Figure, title: str, axis: str, form: str) -> None:
    finish(figure, title, y=axis, height=HEIGHT, wrap=WRAP)
    figure.update_traces(hovertemplate=f"%{{y:{form}}}")
    figure.update_xaxes(showgrid=False)
    figure.update_yaxes(tickformat=form, rangemode="tozero", title_standoff=16)
