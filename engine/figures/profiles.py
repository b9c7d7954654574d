"""A provider among its peers, and a patient's timeline."""

import pandas as pd
import plotly.graph_objects as go

from engine.core.words import dollars, plural
from engine.figures.explore import shortened
from engine.figures.style import ESTIMATE, PEERS, UNUSUAL, by_month, faded, finish, text

MOST_PROVIDERS = 25
OTHERS = "All other providers"


def percentiles(rows: pd.DataFrame, is_high: pd.Series) -> go.Figure | None:
    """A dot for each row's `label` and `percentile`, over the band that holds most peers."""
    if (rows := rows.dropna(subset="percentile")).empty:
        return None
    figure = go.Figure(
        go.Scatter(
            x=rows.percentile,
            y=[text(label, 36) for label in rows.label],
            mode="markers",
            marker={"size": 12, "color": [UNUSUAL if each else ESTIMATE for each in is_high[rows.index]]},
            hovertemplate="Higher than %{x:.0f}% of peers<extra></extra>",
        )
    )
    figure.add_vrect(10, 90, fillcolor=faded(PEERS, 0.18), line_width=0, layer="below")
    finish(figure, "Where it stands among its peers", height=90 + 32 * len(rows))
    ticks = {0: "Lowest", 10: "", 50: "Median", 90: "", 100: "Highest"}
    figure.update_xaxes(range=[-4, 104], tickvals=list(ticks), ticktext=list(ticks.values()))
    return figure.update_yaxes(type="category", autorange="reversed")


def trend_among_peers(trend: pd.DataFrame, unit: str, amount: str) -> go.Figure | None:
    """`trend` has the period as its `measure`, a `value`, and the peers' figures. `unit` names a period."""
    if len(trend) < 2:
        return None
    periods = trend.measure.dt.strftime("%Y-%m-%d") if unit == "month" else trend.measure.astype(str)
    own = trend.set_index(periods).value
    if unit == "month":  # The line drops to nothing in a month with no billing.
        months = pd.date_range(periods.min(), periods.max(), freq="MS")
        own = own.reindex(months.strftime("%Y-%m-%d"), fill_value=0)
    edge = {"mode": "lines", "line_width": 0, "hoverinfo": "skip"}
    band = {"fill": "tonexty", "fillcolor": faded(PEERS, 0.25), "name": "Peers' usual range"}
    figure = go.Figure(
        [
            go.Scatter(x=periods, y=trend.peer_low, showlegend=False, **edge),
            go.Scatter(x=periods, y=trend.peer_high, **edge, **band),
            go.Scatter(x=periods, y=trend.peer_median, name="Peers' median", mode="lines", line_color=PEERS),
            go.Scatter(x=own.index, y=own, name="This provider", mode="lines+markers", line_color=UNUSUAL),
        ]
    )
    above, compared = (trend.value > trend.peer_high).sum(), (trend.peers > 0).sum()
    title = f"Above its peers' usual range in {above or 'none'} of {plural(compared, unit)}"
    finish(figure, title if compared else f"{amount} over time", y=f"{amount} a {unit}", height=300, wrap=70)
    figure.update_layout(hovermode="x unified")
    figure.update_xaxes(type="category", showgrid=False)
    if unit == "month":
        by_month(figure, trend.measure)
    return figure.update_yaxes(tickformat="$,.0f", rangemode="tozero", title_standoff=10)


def timeline(
    lines: pd.DataFrame, stays: pd.DataFrame, death: pd.Timestamp | None, week: pd.Timestamp | None
) -> go.Figure | None:
    """A row for each provider and a dot for each day, whose `customdata` is that day. See `Story` for the tables."""
    if (lines := lines.dropna(subset="day").fillna({"provider_id": "", "provider": "No provider named"})).empty:
        return None
    busiest = lines.provider_id.value_counts().index[:MOST_PROVIDERS]
    names = lines[lines.provider_id.isin(busiest)].groupby("provider_id", sort=False).provider.first()
    rows = {provider_id: row for row, provider_id in enumerate(names.index)}
    labels = [*names, OTHERS] if lines.provider_id.nunique() > len(names) else list(names)
    figure = go.Figure()
    if len(stays):
        days = [day for stay in stays.itertuples() for day in (stay.first_day, stay.last_day, None)]
        at = [rows.get(provider_id, len(rows)) for provider_id in stays.provider_id.fillna("").repeat(3)]
        looks = {"line": {"color": ESTIMATE, "width": 14}, "opacity": 0.4, "hoverinfo": "skip"}
        ends = {"symbol": "square", "size": 14}  # Among years, a short stay's line has no length.
        figure.add_scatter(x=days, y=at, name="A stay", mode="lines+markers", marker=ends, **looks)
    visits = _visits(lines)
    for is_marked, name, colour in ((False, "A day with services", ESTIMATE), (True, "Marked by a finding", UNUSUAL)):
        if len(own := visits[visits.is_marked == is_marked]):
            figure.add_scatter(
                x=own.day,
                y=[rows.get(provider_id, len(rows)) for provider_id in own.provider_id],
                name=name,
                mode="markers",
                marker={"size": 9, "color": colour, "symbol": "diamond" if is_marked else "circle"},
                customdata=[[f"{day:%Y-%m-%d}"] for day in own.day],
                hovertext=own.words,
                hoverinfo="text",
            )
    if death:
        looks = {"mode": "lines", "line": {"color": PEERS, "dash": "dash"}, "hoverinfo": "skip"}
        figure.add_scatter(x=[death, death], y=[-0.5, len(labels) - 0.5], name="Date of death", **looks)
    if week:
        start = week - pd.Timedelta(hours=12)
        figure.add_vrect(start, start + pd.Timedelta(days=7), fillcolor=faded(PEERS, 0.3), line_width=0, layer="below")
    finish(figure, "Who billed for this patient, and when", height=130 + 24 * len(labels))
    figure.update_layout(showlegend=True, dragmode="zoom").update_xaxes(type="date")
    ticks = {"tickvals": list(range(len(labels))), "ticktext": [text(shortened(label)) for label in labels]}
    return figure.update_yaxes(range=[len(labels) - 0.5, -0.5], fixedrange=True, **ticks)


def _visits(lines: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for (provider_id, day), own in lines.groupby(["provider_id", "day"]):
        diagnoses = dict.fromkeys(" ".join(own.diagnosis.dropna()).split())
        parts = [
            f"{day.day} {day:%b %Y}, {own.provider.iloc[0]}",
            ", ".join(own.code.dropna().unique()),
            f"Paid {dollars(own.paid.sum())}" if own.paid.notna().any() else "",
            f"Diagnoses: {', '.join(diagnoses)}" if diagnoses else "",
            "; ".join(own.detail.dropna().unique()),
        ]
        words = "<br>".join(text(part, 60) for part in parts if part)
        rows.append({"provider_id": provider_id, "day": day, "is_marked": own.checks.notna().any(), "words": words})
    return pd.DataFrame(rows)
