"""The ranked credible intervals, and one provider against their peers."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.core.words import about_dollars, count, number
from engine.figures.style import ESTIMATE, PEERS, UNUSUAL, faded, finish, text
from engine.outliers import sentences
from engine.outliers.findings import ComparedPeers
from engine.outliers.result import PROBABILITIES

RAREST = 1e7  # Beyond this, a stored probability cannot be told from 1.
LONGEST_NAME = 24


def dollars_plot(rows: pd.DataFrame, verb: str) -> go.Figure:
    """Each provider's dollars above peers, in order of rank."""
    limits = {95: rows[["excess_low", "excess_high"]], 80: rows[["excess_low_80", "excess_high_80"]]}
    figure = _intervals(rows, rows["excess_paid"], limits)
    figure.update_xaxes(tickprefix="$", tickformat=",.0f", nticks=5, rangemode="tozero", fixedrange=True)
    did = "were paid" if verb == "paid" else verb
    title = f"The top {len(rows)} {did} about {about_dollars(rows['excess_paid'].sum())} above peers"
    return finish(figure, title, x=f"{verb.capitalize()} above peers", height=560)


def rarity_plot(rows: pd.DataFrame) -> go.Figure:
    """The outlier probability p of each provider's strongest test, as 1 / (1 − p) so that the top does not bunch."""
    rarity = 1 / (1 - rows[PROBABILITIES].astype(float)).clip(lower=1 / RAREST)
    limits = {level: rarity[[f"lower_{level}", f"upper_{level}"]] for level in (95, 80)}
    figure = _intervals(rows, rarity["probability"], limits)
    ticks = ["1", "10", "100", "1,000", "10,000", "100,000", "1 million", "10 million+"]
    figure.update_xaxes(type="log", tickvals=10 ** np.arange(8), ticktext=ticks, fixedrange=True)
    title = f"{count((rarity['probability'] > 100).sum())} of these {len(rows)} are rarer than 1 in 100"
    return finish(figure, title, x="As rare as one ordinary provider in…", height=560)


def _intervals(rows: pd.DataFrame, dots: pd.Series, limits: dict[int, pd.DataFrame]) -> go.Figure:
    place = np.arange(len(rows))
    figure = go.Figure()
    for level, width in ((95, 1.5), (80, 6)):
        ends = np.column_stack([limits[level], np.full(len(rows), np.nan)])
        line = {"color": faded(ESTIMATE, 0.7), "width": width}
        name = f"{level}% interval"
        figure.add_scatter(x=ends.ravel(), y=place.repeat(3), mode="lines", line=line, name=name, hoverinfo="skip")
    for flagged, name, colour in ((True, "Flagged", UNUSUAL), (False, "Not flagged", PEERS)):
        these = (rows["flagged"] == flagged).to_numpy()
        figure.add_scatter(
            x=dots[these],
            y=place[these],
            mode="markers",
            name=name,
            cliponaxis=False,
            marker={"color": colour, "size": 11},
            selected={"marker": {"size": 16}},
            unselected={"marker": {"opacity": 0.7}},
            customdata=rows[["provider_id"]][these].to_numpy().tolist(),
            hovertext=[text(reason, 55) for reason in rows["reason"][these]],
            hoverinfo="text",
        )
    names = rows["name"].fillna(rows["provider_id"])
    labels = [text(f"{rank:,}. {_short(name)}") for rank, name in zip(rows["rank"], names, strict=True)]
    figure.update_yaxes(tickvals=place, ticktext=labels, range=[len(rows) - 0.5, -0.5], showgrid=False, fixedrange=True)
    figure.update_layout(hovermode="y")  # so that a click anywhere along an interval finds its dot
    return figure


def funnel(peers: ComparedPeers) -> go.Figure:
    """Peers by size. The band narrows as volume averages chance away."""
    row, others, band = peers.comparison, peers.drawn(), peers.limits(2)
    figure = go.Figure()
    figure.add_scatter(
        x=[*band["size"], *band["size"][::-1]],
        y=[*band["high"], *band["low"][::-1]],
        mode="none",
        fill="toself",
        fillcolor=faded(ESTIMATE, 0.12),
        name="Ordinary for the size",
        hoverinfo="skip",
    )
    value = "%{y:$,.2f}" if sentences.in_dollars(row) else "%{y:,.2f}"
    hover = f"{value}<br>{sentences.size_name(row)}: %{{x:,.0f}}<extra></extra>"
    shown = "Peers" if len(others) >= row.peers else f"{count(len(others))} of the peers"
    marker = {"color": faded(PEERS, 0.6), "size": 5}
    figure.add_scatter(
        x=others["size"], y=others["observed"], mode="markers", marker=marker, name=shown, hovertemplate=hover
    )
    figure.add_scatter(
        x=band["size"], y=band["expected"], mode="lines", line_color=ESTIMATE, name="Expected", hoverinfo="skip"
    )
    marker = {"color": UNUSUAL, "size": 13, "symbol": "diamond"}
    figure.add_scatter(
        x=[row.size], y=[row.observed], mode="markers", marker=marker, name="This provider", hovertemplate=hover
    )
    ticks = np.outer(10.0 ** np.arange(9), [1, 2, 5] if band["size"].max() < 300 * band["size"].min() else [1]).ravel()
    figure.update_xaxes(type="log", tickvals=ticks, tickformat=",.0f")
    figure.update_yaxes(tickprefix="$" if sentences.in_dollars(row) else "", tickformat=",~f", rangemode="tozero")
    title = (
        f"{number(row.observed / row.median, 2 if row.observed > 1.2 * row.median else 3)} times the median of "
        f"{count(row.peers)} peers for {sentences.subject(row)}"
    )
    return finish(figure, title, x=sentences.size_name(row), y=sentences.per(row).capitalize(), height=400, wrap=55)


def _short(name: str) -> str:
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 1]}…"
