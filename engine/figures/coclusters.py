"""Pictures of a co-clustering: the matrix, its blocks, memberships, shares and the evidence for K and L."""

import textwrap
from typing import Any

import numpy as np
import plotly.graph_objects as go

from engine.coclustering.report import Coclusters, Grouping
from engine.core.words import number, percent, plural
from engine.figures.style import ESTIMATE, INTENSITY, PEERS, faded, finish, text

LABELLED = 10  # with more clusters than this on a side, the blocks' figures move to the hover
MOST_SHARES = 12


def matrix_heatmap(result: Coclusters) -> go.Figure:
    """Every link, with members in cluster order, and binned where there are too many to draw."""
    rows, columns = result.sides
    height, width = len(rows.members), len(columns.members)
    dy, dx = height / result.picture.shape[0], width / result.picture.shape[1]
    binned = dx * dy > 1
    figure = go.Figure(
        go.Heatmap(
            z=result.picture,
            x0=dx / 2,
            dx=dx,
            y0=dy / 2,
            dy=dy,
            zmin=0,
            zmax=float(np.quantile(result.picture[result.picture > 0], 0.8)),
            colorscale=INTENSITY,
            showscale=False,
            hovertemplate="%{z:.2%} of these pairs are linked<extra></extra>",
        )
    )
    for axis, side, reach in (("y", rows, width), ("x", columns, height)):
        sizes = side.clusters["members"].to_numpy()
        edges = sizes.cumsum()
        along, across = np.repeat(edges[:-1], 3), np.tile([0, reach, np.nan], len(edges) - 1)
        x, y = (along, across) if axis == "x" else (across, along)
        figure.add_scatter(x=x, y=y, mode="lines", line={"color": faded(PEERS, 0.6), "width": 0.7}, hoverinfo="skip")
        wide = sizes >= edges[-1] / 28
        ticks = {"tickvals": (edges - sizes / 2)[wide], "ticktext": side.clusters["cluster"][wide], "showgrid": False}
        span = [0, width] if axis == "x" else [height, 0]
        figure.update_layout({f"{axis}axis": {**ticks, "range": span, "tickangle": 0}, "showlegend": False})
    blocks = result.blocks
    dense = blocks["links"][blocks["unusual"]].sum() / blocks["links"].sum()
    title = f"{percent(dense)} of links lie in {plural(blocks['unusual'].sum(), 'dense block')}".capitalize()
    names = [f"{side.noun.capitalize()}s, by cluster" for side in result.sides]
    names[1] += " (neighbours merged to fit)" if binned else ""
    return finish(figure, title if dense else "No block is clearly denser than chance", names[1], names[0], 430)


def block_heatmap(result: Coclusters) -> go.Figure:
    """Each block's rate and 95% range. A click gives [provider cluster, beneficiary cluster, ...]."""
    blocks, bernoulli = result.blocks, result.model == "bernoulli"
    rows, columns = result.sides
    shape = len(rows.clusters), len(columns.clusters)
    # A block with no links keeps its prior, which is no finding.
    rates = blocks["mean"].where(blocks["links"] > 0, 0).to_numpy()
    top = np.quantile(rates[blocks["unusual"]], 0.6) if blocks["unusual"].any() else 2
    if bernoulli and rates.max() > 0.3:
        top = 1
    style = ".1%" if bernoulli else ".2f"
    unit = " chance of a link" if bernoulli else " times chance"
    figure = go.Figure(
        go.Heatmap(
            z=rates.reshape(shape),
            x0=1,
            y0=1,
            zmin=0,
            zmax=top if max(shape) > LABELLED else 1.7 * max(top, rates.max()),  # pale enough to write on
            colorscale=INTENSITY,
            showscale=False,
            xgap=1,
            ygap=1,
            hoverinfo="skip",
        )
    )
    if max(shape) <= LABELLED:
        rated = blocks.dropna(subset="mean").itertuples()
        figure.update_layout(annotations=[_label(block, bernoulli, max(shape) <= 6) for block in rated])
    estimates = [
        f"Estimated: {mean:{style}}{unit}<br>95% range: {lower:{style}} to {upper:{style}}" if mean >= 0 else "Empty"
        for mean, lower, upper in blocks[["mean", "lower_95", "upper_95"]].to_numpy()
    ]
    # A heatmap reports no clicks, so an unseen marker lies in each block, and the nearest one takes them.
    figure.update_layout(hovermode="closest", hoverdistance=-1)
    figure.add_scatter(
        x=blocks["beneficiary_cluster"],
        y=blocks["provider_cluster"],
        mode="markers",
        marker={"opacity": 0, "size": 1},
        selected_marker_opacity=0,
        unselected_marker_opacity=0,
        customdata=blocks[["provider_cluster", "beneficiary_cluster", "links"]].to_numpy().tolist(),
        text=estimates,
        hovertemplate=f"{rows.noun.capitalize()} cluster %{{y}}, {columns.noun} cluster %{{x}}<br>"
        "%{customdata[2]:,} links<br>%{text}<extra></extra>",
    )
    step = {"dtick": 1 if max(shape) <= 16 else 5, "showgrid": False}
    figure.update_layout(xaxis={"range": [0.5, shape[1] + 0.5], **step}, yaxis={"range": [shape[0] + 0.5, 0.5], **step})
    most = blocks["mean"][blocks["lower_95"].idxmax()]
    title = f"The densest block's estimated rate is {number(most, 2)} times chance"
    title = f"The densest block's estimated chance of a link is {percent(most)}" if bernoulli else title
    return finish(figure, title, f"{columns.noun.capitalize()} cluster", f"{rows.noun.capitalize()} cluster", 430)


def membership_bars(side: Grouping, member: str, probabilities: np.ndarray) -> go.Figure:
    """One member's posterior, over its likeliest clusters."""
    shown = np.argsort(-probabilities, kind="stable")[:6]
    bars = {textwrap.shorten(f"Cluster {side.names[k]}", 56, placeholder="…)"): probabilities[k] for k in shown}
    if (rest := 1 - sum(bars.values())) >= 0.005:
        bars["All other clusters"] = rest
    figure = go.Figure(
        go.Bar(
            x=list(bars.values()),
            y=[text(name, 32) for name in bars],
            orientation="h",
            marker_color=[ESTIMATE] + [PEERS] * (len(bars) - 1),
            text=list(map(_chance, bars.values())),
            textposition="outside",
            cliponaxis=False,
            hoverinfo="skip",
        )
    )
    figure.update_xaxes(range=[0, 1.2], tickvals=[0, 0.5, 1], tickformat=".0%")
    figure.update_yaxes(autorange="reversed", showgrid=False)
    title = f"{member} is likeliest in cluster {shown[0] + 1} ({_chance(probabilities[shown[0]])})"
    return finish(figure, title, "Probability", height=340)


def share_densities(side: Grouping) -> go.Figure:
    """The posterior of each cluster's share of the members: the paper's π."""
    means = side.shares.mean(axis=0)
    shown = np.sort(np.argsort(-means, kind="stable")[:MOST_SHARES])
    lower, upper = np.quantile(side.shares, [0.025, 0.975], axis=0)
    figure = go.Figure()
    for row, k in enumerate(shown):
        figure.add_violin(
            x=side.shares[:, k],
            y0=row,
            orientation="h",
            side="positive",
            width=1.6,
            points=False,
            spanmode="hard",
            line={"color": ESTIMATE, "width": 1},
            hoverinfo="skip",
        )
    figure.add_scatter(
        x=means[shown],
        y=np.arange(len(shown)),
        mode="markers",
        marker_color=ESTIMATE,
        error_x={"array": (upper - means)[shown], "arrayminus": (means - lower)[shown], "width": 0},
        customdata=np.c_[lower, upper][shown],
        hovertemplate="%{x:.1%}<br>95% range: %{customdata[0]:.1%} to %{customdata[1]:.1%}<extra></extra>",
    )
    figure.update_layout(
        showlegend=False, xaxis_tickformat=".1~%", yaxis={"tickvals": np.arange(len(shown)), "ticktext": shown + 1}
    )
    k = means.argmax()
    interval = f"95% range {percent(lower[k])} to {percent(upper[k])}"
    title = f"The largest cluster holds {percent(means[k])} of {side.noun}s ({interval})"
    axis = "Cluster" if len(shown) == len(means) else f"Cluster (the {MOST_SHARES} largest)"
    return finish(figure, title, f"Share of {side.noun}s", axis, 340)


def evidence_curve(result: Coclusters, axis: int) -> go.Figure:
    """The best score that the search saw for each number of one side's clusters."""
    side = result.sides[axis]
    best = result.evidence.groupby(("provider_clusters", "beneficiary_clusters")[axis])["log_evidence"].max()
    chosen = result.asked[axis] or int(best.idxmax())
    figure = go.Figure(
        go.Scatter(
            x=best.index,
            y=best,
            mode="lines+markers",
            line_color=PEERS,
            marker={"color": np.where(best.index == chosen, ESTIMATE, PEERS), "size": 6 + 6 * (best.index == chosen)},
            hovertemplate="%{x} clusters: %{y:,.0f}<extra></extra>",
        )
    )
    clusters = plural(chosen, f"{side.noun} cluster")
    title = f"The best score is at {clusters}"
    if result.asked[axis]:
        title = f"You asked for {clusters}. Leave that blank to have the best number chosen"
    elif chosen != len(side.clusters):
        title += f". Pooling every run gave {len(side.clusters)}"
    return finish(figure, title, f"Number of {side.noun} clusters", "Score against the chosen search", 300)


def _label(block: Any, bernoulli: bool, with_range: bool) -> dict:
    mean, lower, upper = (
        f"{rate:.{2 if bernoulli or rate < 1 else 1}f}" for rate in (block.mean, block.lower_95, block.upper_95)
    )
    words = f"<b>{mean}</b><br><span style='font-size:10px'>{lower}–{upper}</span>" if with_range else mean
    return {"x": block.beneficiary_cluster, "y": block.provider_cluster, "text": words, "showarrow": False}


def _chance(probability: float) -> str:
    """A few hundred draws cannot show that anything is certain."""
    return percent(float(np.clip(probability, 0.001, 0.999)))
