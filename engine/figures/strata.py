"""Figures for strata: the sample each method needs, and the diagnostics."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.core import words
from engine.figures.style import ESTIMATE, PEERS, faded, finish, group_colour, text
from engine.sampling.strata.clusters import Clustering
from engine.sampling.thresholds import threshold_text


def units_needed(comparison: pd.DataFrame, chosen: str) -> go.Figure:
    """Two bars a method, the simple random sample first: on this frame, and on units it was not built from."""
    colours = [ESTIMATE if method == chosen else PEERS for method in comparison["method"]]
    needed, held_out = comparison["units_needed"], comparison["units_needed_held_out"]
    names = [f"{each.name}, {words.plural(each.strata, 'stratum', 'strata')}" for each in comparison[1:].itertuples()]
    names.insert(0, comparison["name"][0])
    figure = go.Figure()
    for name, values, opacity in (("On this list", needed, 1.0), ("Expected on next year's", held_out, 0.4)):
        figure.add_bar(
            name=name,
            y=names,
            x=values,
            orientation="h",
            marker_color=[faded(colour, opacity) for colour in colours],
            texttemplate="%{x:,}",
            textposition="outside",
            cliponaxis=False,
            hovertemplate=f"%{{y}}: %{{x:,}} units<extra>{name}</extra>",
        )
    figure.update_yaxes(autorange="reversed", ticksuffix="  ")
    figure.update_xaxes(visible=False, range=[0, 1.1 * max(needed.max(), held_out.max())])
    best = comparison.loc[held_out.idxmin(), "name"]
    title = f"{best}: the fewest units to draw for the same precision"
    return finish(figure, title, height=100 + 46 * len(comparison))


def threshold_sensitivity(sensitivity: pd.DataFrame) -> go.Figure:
    """For each threshold and each shift, the units that the sample would gain."""
    shifts = sorted(set(sensitivity["shift"]))
    extra = sensitivity["extra_units"].to_numpy().reshape(-1, len(shifts))
    names = [
        f"{each.variable} at {threshold_text(each.threshold)}" for each in sensitivity[:: len(shifts)].itertuples()
    ]
    figure = go.Figure(
        go.Heatmap(
            z=extra,
            x=[f"{abs(shift):.0%} {'lower' if shift < 0 else 'higher'}" for shift in shifts],
            colorscale=[[0, faded(PEERS, 0.08)], [1, faded(PEERS, 0.55)]],
            zmin=0,
            zmax=max(extra.max(), 1),
            showscale=False,
            hoverinfo="skip",
            xgap=2,
            ygap=2,
        )
    )
    # Annotations take the theme's text colour, which a heatmap's own labels do not.
    figure.layout.annotations = [
        {"x": column, "y": row, "text": f"{units:+,}" if units else "0", "showarrow": False}
        for (row, column), units in np.ndenumerate(extra)
    ]
    figure.update_yaxes(
        showgrid=False, autorange="reversed", tickvals=list(range(len(names))), ticktext=list(map(text, names))
    )
    worst = max(0, sensitivity["extra_units"][sensitivity["shift"].abs() <= 0.1].max())
    title = f"Moving any one threshold by 10% adds at most {words.plural(worst, 'unit')} to the sample"
    return finish(figure, title, height=110 + 32 * len(names))


def silhouette_by_k(clustering: Clustering) -> go.Figure:
    scores = clustering.scores
    colours = [ESTIMATE if k == clustering.k else PEERS for k in scores]
    figure = go.Figure(go.Bar(x=list(scores), y=list(scores.values()), marker_color=colours, texttemplate="%{y:.2f}"))
    figure.update_xaxes(dtick=1)
    title = f"{max(scores, key=scores.__getitem__)} clusters stand furthest apart"
    return finish(figure, title, "Number of clusters", "Mean silhouette", height=320)


def silhouettes(clustering: Clustering) -> go.Figure:
    """Each unit's silhouette, widest first within its cluster."""
    figure, start = go.Figure(), 0
    for index, (cluster, members) in enumerate(clustering.silhouettes.groupby("cluster")):
        widths = np.sort(members["silhouette"].to_numpy())[::-1].round(3)
        figure.add_scatter(
            x=np.arange(start, start + len(widths) + 1),
            y=np.append(widths, widths[-1]),
            name=f"Cluster {cluster}",
            mode="lines",
            fill="tozeroy",
            line={"color": group_colour(index), "width": 1, "shape": "hv"},
            hoverinfo="name+y",
        )
        start += len(widths)
    figure.update_xaxes(showticklabels=False, showgrid=False)
    misplaced = (clustering.silhouettes["silhouette"] < 0).mean()
    title = f"Units nearer to another of the {clustering.k} clusters than to their own: {words.percent(misplaced)}"
    return finish(figure, title, y="Silhouette", height=320)
