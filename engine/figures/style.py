"""One look for every figure. Colours are Okabe and Ito's, which colour-blind readers can tell apart."""

import html
import math
import textwrap

import pandas as pd
import plotly.graph_objects as go

UNUSUAL = "#D55E00"  # What is flagged, or the provider being looked at.
ESTIMATE = "#0072B2"  # What the model expects or estimates, and our recommended choice.
PEERS = "#8E9BA8"  # Everyone else, and alternatives shown for comparison.
GROUPS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#8C6D31", "#7B6FD0", "#B5B52A"]
MOST_MONTH_MARKS = 7


def faded(colour: str, opacity: float) -> str:
    """A see-through colour, which suits light and dark backgrounds alike."""
    red, green, blue = bytes.fromhex(colour.removeprefix("#"))
    return f"rgba({red},{green},{blue},{opacity})"


INTENSITY = [[0.0, faded(ESTIMATE, 0.04)], [1.0, faded("#0A84CC", 1.0)]]  # Heatmaps, from none to most.


def group_colour(index: int) -> str:
    """The colour of a cluster or stratum."""
    return GROUPS[index % len(GROUPS)]


def text(value: object, width: int | None = None) -> str:
    """Users' text for a label or hover, wrapped at `width`. Plotly reads tags, $maths$ and %{templates}."""
    lines = textwrap.wrap(str(value), width) if width else [str(value)]
    escaped = (html.escape(line, quote=False).replace("$", "&#36;").replace("%{", "%&#123;") for line in lines)
    return "<br>".join(escaped)


def finish(
    figure: go.Figure,
    title: str,
    x: str | None = None,
    y: str | None = None,
    height: int = 380,
    wrap: int = 85,
) -> go.Figure:
    """Give a figure its title, which states the finding, and its axis names. All three are escaped here."""
    heading = text(title, wrap)
    figure.update_layout(
        template="none",
        colorway=GROUPS,
        title={
            "text": heading,
            "x": 0,
            "xref": "container",
            "y": 1,
            "yanchor": "top",
            "pad": {"t": 22, "l": 4},
        },
        title_font_size=15,
        height=height,
        margin={"l": 10, "r": 16, "t": 16 + _title_height(heading), "b": 10},
        legend={"orientation": "h", "x": 0, "y": 0, "yref": "container", "yanchor": "bottom"},
        hoverlabel={"align": "left"},
    )
    figure.update_xaxes(automargin=True, zeroline=False, title_text=x and text(x))
    figure.update_yaxes(automargin=True, zeroline=False, title_text=y and text(y), title_standoff=12)
    return figure


def by_month(figure: go.Figure, months: pd.Series) -> go.Figure:
    """Mark the x axis in months. Left alone, Plotly marks a few months by their weeks and days."""
    first, last = pd.Timestamp(months.min()), pd.Timestamp(months.max())
    span = 12 * (last.year - first.year) + last.month - first.month + 1
    step = next((step for step in (1, 2, 3, 6) if span <= step * MOST_MONTH_MARKS), None)
    step = step or 12 * math.ceil(span / 12 / MOST_MONTH_MARKS)
    marks = {"tick0": f"{first:%Y-%m}-01", "dtick": f"M{step}", "tickformat": "%b %Y"}
    return figure.update_xaxes(type="date", hoverformat="%B %Y", **marks)


def take_title(figure: go.Figure) -> str:
    """Remove a finished figure's title, and give it as HTML. A page can wrap it at any width, as Plotly cannot."""
    heading, layout = figure.layout.title.text, figure.layout
    if not (heading and layout.height and layout.margin.t):  # It is not of `finish`'s making.
        return ""
    room = _title_height(heading)
    layout.update(title_text="", height=layout.height - room, margin_t=layout.margin.t - room)
    return heading.replace("<br>", " ")


def _title_height(heading: str) -> int:
    return 36 + 20 * heading.count("<br>")
