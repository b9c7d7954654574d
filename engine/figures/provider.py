"""One provider's payments over time."""

import pandas as pd
import plotly.graph_objects as go

from engine.core.words import dollars, percent, plural
from engine.figures.style import PEERS, UNUSUAL, by_month, faded, finish, text


def payments_over_time(trend: pd.DataFrame, monthly: bool, marked_as: str, verb: str = "paid") -> go.Figure:
    """`trend` has period, paid and marked. `marked_as` names the marked part."""
    form, unit = ("%B %Y", "month") if monthly else ("%Y", "year")
    paid, marked = trend["paid"].sum(), trend["marked"].sum()
    parts = [(marked_as, trend["marked"], UNUSUAL)] if marked else []
    parts.append(
        ("Other payments" if marked else verb.capitalize(), trend["paid"] - trend["marked"], faded(PEERS, 0.6))
    )
    periods = trend["period"].dt.strftime("%Y-%m-%d" if monthly else "%Y")
    figure = go.Figure(
        [
            go.Bar(x=periods, y=amounts, name=text(name), marker_color=colour, hovertemplate="%{y:$,.0f}")
            for name, amounts, colour in parts
        ]
    )
    if marked > 0 and paid > 0:
        affected = trend.loc[trend["marked"] > 0, "period"]
        title = (
            f"{dollars(marked)} in question, {percent(marked / paid)} of all {verb}, "
            f"over {plural(len(affected), unit)} from {affected.min():{form}}"
        )
    else:
        peak = trend.loc[trend["paid"].idxmax()]
        title = f"Payments were highest in {peak['period']:{form}}, at {dollars(peak['paid'])}"
    finish(figure, title, y=f"{verb.capitalize()} a {unit}", height=300, wrap=70)
    figure.update_layout(barmode="relative", hovermode="x unified", showlegend=bool(marked))
    figure.update_xaxes(type="category", showgrid=False)
    figure.update_yaxes(tickformat="$,.0f")
    return by_month(figure, trend["period"]) if monthly else figure
