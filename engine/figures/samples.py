"""Precision against sample size, and what a reviewed sample shows."""

import pandas as pd
import plotly.graph_objects as go

from engine.core.words import count, dollars, number, percent, plural
from engine.figures.style import ESTIMATE, PEERS, faded, finish, text
from engine.sampling.programmes import FIGURES
from engine.sampling.projection import Projection
from engine.sampling.sizing import Sizing, margin_for
from engine.sampling.survey import Survey

MOST_ROWS = 30


def precision_curve(curve: pd.DataFrame, chosen: int, confidence: float, unit: str) -> go.Figure:
    sizes, margins = curve["size"], curve.apply(lambda row: margin_for(row["cv"], confidence, row["degrees"]), axis=1)
    margin = float(margins[sizes == chosen].iloc[0])
    hover = "%{x:,} give ±%{y:.1%}<extra></extra>"
    figure = go.Figure(go.Scatter(x=sizes, y=margins, mode="lines", line_color=PEERS, hovertemplate=hover))
    figure.add_scatter(
        x=[chosen],
        y=[margin],
        mode="markers+text",
        marker={"color": ESTIMATE, "size": 12},
        text=[f"{count(chosen)}: ±{percent(margin, 1)}"],
        textposition="top right",
        cliponaxis=False,
        hovertemplate=hover,
    )
    further = (sizes - 2 * chosen).abs().idxmin()
    title = (
        f"Going from {count(chosen)} to {plural(sizes[further], unit)} would narrow "
        f"±{percent(margin, 1)} to ±{percent(margins[further], 1)}"
    )
    if sizes[further] == chosen:
        title = "Every unit is taken, so only non-response leaves a margin"
    figure.update_layout(showlegend=False, yaxis={"tickformat": "~%", "rangemode": "tozero"}, xaxis_tickformat=",")
    return finish(figure, title, "Sample size", f"Margin at {percent(confidence)} confidence", height=300)


def rate_curve(curve: pd.DataFrame, chosen: int, sizing: Sizing, unit: str) -> go.Figure:
    """What other sizes would give, where the aim is a share or discovery."""
    sizes, rates = curve["size"], curve["rate"]
    hover = "%{x:,} give %{y:.1%}<extra></extra>"
    figure = go.Figure(go.Scatter(x=sizes, y=rates, mode="lines", line_color=PEERS, hovertemplate=hover))
    marker = {"color": ESTIMATE, "size": 12}
    figure.add_scatter(x=[chosen], y=rates[sizes == chosen], mode="markers", marker=marker, hovertemplate=hover)
    further = (sizes - 2 * chosen).abs().idxmin()
    more, rate = plural(sizes[further], unit), number(100 * rates[further], 2)
    title, axis = f"With {more}, the margin would be ±{rate} points", "Margin on the share"
    if sizing.discovery:
        title, axis = f"With {more}, a rate of {rate}% would be found", "Rate that would be found"
    figure.update_layout(showlegend=False, yaxis={"tickformat": "~%", "rangemode": "tozero"}, xaxis_tickformat=",")
    return finish(figure, title, "Sample size", axis, height=300)


def overpayment_limits(projection: Projection) -> go.Figure:
    """The figures that could be demanded, side by side."""
    programme, bars = projection.programme, {"Found in the sample itself": projection.proven}
    leading = "Upper limit"
    if projection.errors or not programme.recovers:
        leading = (
            FIGURES[programme.figure].removeprefix("the ").capitalize() if projection.extrapolated else next(iter(bars))
        )
        other = "Conventional" if programme.figure == "recommended" else "Recommended"
        bars |= {leading: projection.demand} if projection.extrapolated else {}
        bars[f"{other} lower limit"] = projection.cross_check
    if programme.underpayments == "net":  # These two are net whatever the programme.
        bars |= {"Best estimate": projection.estimate} if projection.errors and leading != "Point estimate" else {}
    if programme.underpayments == "net" or not (projection.errors or projection.demand):
        bars["Upper limit"] = projection.upper_90
    figure = go.Figure(
        go.Bar(
            x=list(bars.values()),
            y=list(bars),
            orientation="h",
            marker_color=[ESTIMATE if name == leading else faded(PEERS, 0.6) for name in bars],
            text=[text(dollars(amount)) for amount in bars.values()],
            textposition="outside",
            cliponaxis=False,
            hoverinfo="skip",
        )
    )
    low, high = min(0, *bars.values()), max(1, *bars.values())
    room = 0.14 * (high - low)
    figure.update_xaxes(tickformat="$,.0f", range=[low and low - room, high + room])
    figure.update_yaxes(autorange="reversed", ticksuffix="  ")
    lower, upper = dollars(projection.lower_90), dollars(projection.upper_90)
    title = f"The true net overpayment is likely to be between {lower} and {upper}"
    if not projection.errors:
        title = f"No overpayment was found, yet up to {upper} could have been missed"
    return finish(figure, title, height=110 + 34 * len(bars))


def survey_estimates(survey: Survey) -> go.Figure:
    """Each mean or share with its interval. Where subgroups and answers cross, only the commonest answer."""
    rows = survey.estimates
    overall = rows[rows["subgroup"] == rows["subgroup"].iloc[0]]
    subject, name = survey.outcome, "answer" if len(rows) == len(overall) and survey.categorical else "subgroup"
    if survey.categorical and name == "subgroup":
        answer = overall.loc[overall["mean"].idxmax(), "answer"]
        rows, subject = rows[rows["answer"] == answer], f"“{answer}” for {subject}"
    rows = rows.nlargest(MOST_ROWS, "respondents").sort_values("mean")
    shown = percent if survey.shares else number
    figure = go.Figure(
        go.Scatter(
            x=rows["mean"],
            y=rows[name].map(text) + rows["too_small"].map({True: " (too small)", False: ""}),
            mode="markers",
            marker={"color": ESTIMATE, "size": 10},
            error_x={"array": rows["mean_upper_95"] - rows["mean"], "arrayminus": rows["mean"] - rows["mean_lower_95"]},
            hovertext=rows["mean"].map(shown),
            hoverinfo="y+text",
        )
    )
    figure.update_xaxes(tickformat=".0%" if survey.shares else ",")
    figure.update_yaxes(type="category", ticksuffix="  ")
    top = rows.iloc[-1]
    title = f"The estimate is highest for {top[name]}, at {shown(top['mean'])}"
    if len(rows) == 1:
        between = f"between {shown(top['mean_lower_95'])} and {shown(top['mean_upper_95'])}"
        title = f"The {'share' if survey.shares else 'mean'} is likely to be {between}"
    axis = f"{'Share' if survey.shares else 'Mean'} of {subject}, with its 95% interval"
    return finish(figure, title, axis, height=150 + 26 * len(rows))
