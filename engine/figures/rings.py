"""A ring's providers against its patients."""

from typing import TYPE_CHECKING

import numpy as np
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from engine.core import words
from engine.figures.style import PEERS, UNUSUAL, faded, finish, text

if TYPE_CHECKING:
    from engine.analyses.rings import RingReport


def ring_block(report: "RingReport", ring: int) -> go.Figure:
    """The ring's patients beside as many of the same providers' other patients. A filled cell is a link."""
    summary = report.rings.set_index("ring").loc[ring]
    ids = report.provider_ids(ring)
    names = report.providers.set_index("provider_id")["name"].dropna()
    labels = [text(names.get(provider, provider)[:32]) for provider in ids]
    cells = report.cells[report.cells["ring"] == ring]

    height = min(130 + 30 * len(ids), 900)
    figure = make_subplots(cols=2, shared_yaxes=True, horizontal_spacing=0.03)
    finish(figure, summary["sentence"], height=height)
    for column, (listed, colour) in enumerate([(True, UNUSUAL), (False, PEERS)], 1):
        visits = cells[cells["listed"] == listed].pivot(index="provider_id", columns="beneficiary_id", values="visits")
        visits = visits.reindex(ids).fillna(0)
        linked = (visits > 0).to_numpy(int)
        order = np.lexsort([*-linked[::-1], -linked.sum(axis=0)])
        shown, everyone = len(order), int(summary["beneficiaries"])
        figure.add_heatmap(
            z=linked[:, order],
            customdata=visits.to_numpy(int)[:, order],
            text=[[label] * shown for label in labels],
            colorscale=[[0, faded(PEERS, 0.1)], [1, colour]],
            zmin=0,
            zmax=1,
            xgap=1 if shown <= 100 else 0,
            ygap=3,
            showscale=False,
            hovertemplate="%{text}<br>Visits by this patient: %{customdata}<extra></extra>",
            row=1,
            col=column,
        )
        own = f"The ring's {everyone} patients" if shown == everyone else f"{shown} of the ring's {everyone:,} patients"
        others = f"{words.count(shown)} of their other patients" if shown else "They have no other patients"
        figure.update_xaxes(title_text=own if listed else others, row=1, col=column)

    figure.update_xaxes(showticklabels=False, showgrid=False, ticks="", title_standoff=8)
    figure.update_yaxes(tickvals=list(range(len(ids))), ticktext=labels, autorange="reversed", showgrid=False, ticks="")
    return figure
