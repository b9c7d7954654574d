"""What the outlier model learned, how well it fits, and how other methods compare."""

import math

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from engine.core import words
from engine.figures.style import ESTIMATE, PEERS, UNUSUAL, faded, finish, text
from engine.outliers.model_checks import PARAMETERS, FitCheck, SamplerCheck, in_own_units
from engine.outliers.pipeline import LOGGED, ModelSummary

_PANELS_ACROSS = 3
_ROUND_NUMBERS = np.array([0, 1, 2, 5, 10, 30, *(10.0**power for power in range(2, 16))])


def partial_effects(model: ModelSummary, response: str) -> go.Figure:
    """One panel a predictor, the strongest first, on a shared scale."""
    effects = sorted(model.effects, key=lambda effect: -np.ptp(effect.predictions))
    across = min(len(effects), _PANELS_ACROSS)
    down = math.ceil(len(effects) / across)
    figure = make_subplots(down, across, shared_yaxes="all", horizontal_spacing=0.04, vertical_spacing=0.3 / down)
    strongest = model.predictors[effects[0].predictor].removesuffix(LOGGED)
    finish(figure, f"The expected value moves most with “{strongest}”", height=90 + 240 * down)
    for position, effect in enumerate(effects):
        panel = {"row": position // across + 1, "col": position % across + 1}
        predictor = model.predictors[effect.predictor]
        name, values = in_own_units(predictor, np.array(effect.values))
        label, predictions = in_own_units(response, np.array(effect.predictions))
        hover = "%{x:,.3~r}: %{y:,.3~r}<extra></extra>"
        figure.add_scatter(x=values, y=predictions, line_color=ESTIMATE, hovertemplate=hover, **panel)
        figure.update_xaxes(title_text=text(name, 40), **_scale(predictor, values), **panel)
        figure.update_yaxes(title_text=text(label, 28) if panel["col"] == 1 else None, **panel)
    every = in_own_units(response, np.concatenate([effect.predictions for effect in effects]))[1]
    return figure.update_yaxes(**_scale(response, every)).update_layout(showlegend=False)


def _scale(name: str, values: np.ndarray) -> dict[str, object]:
    if not name.endswith(LOGGED):
        return {}
    ticks = {"dtick": 1} if values.max() > 100 * values.min() else {"minorloglabels": "complete"}
    return {"type": "log", "tickformat": ",~r", **ticks}


def fit_check(check: FitCheck) -> go.Figure:
    """A quantile plot, on axes that compress the far ends so that both they and the centre can be seen."""
    real = check.quantiles
    shown = np.arcsinh(real)
    outside = (real["observed"] < real["low"]) | (real["observed"] > real["high"])
    figure = go.Figure()
    figure.add_scatter(
        x=np.r_[shown["expected"], shown["expected"][::-1]],
        y=np.r_[shown["low"], shown["high"][::-1]],
        mode="none",
        fill="toself",
        fillcolor=faded(ESTIMATE, 0.2),
        name="Where the curve puts them (95% range)",
        hoverinfo="skip",
    )
    figure.add_scatter(
        x=shown["expected"], y=shown["expected"], mode="lines", line_color=ESTIMATE, name="A perfect fit"
    )
    figure.add_scatter(
        x=shown["expected"],
        y=shown["observed"],
        customdata=real[["observed", "expected"]],
        mode="markers",
        marker_color=PEERS,
        name="The values, in order",
        hovertemplate="Seen %{customdata[0]:.2f}; expected %{customdata[1]:.2f}<extra></extra>",
    )
    figure.update_traces(hoverinfo="skip", selector={"mode": "lines"})
    ticks = np.unique([-_ROUND_NUMBERS, _ROUND_NUMBERS]) + 0.0
    axis = {"tickvals": np.arcsinh(ticks), "ticktext": [words.count(tick) for tick in ticks]}
    title = f"{words.count((~outside).sum())} of {words.plural(len(real), 'point')} checked lie in the curve's range"
    finish(figure, title, "Residual that the curve expects", "Residual seen", height=420)
    return figure.update_xaxes(**axis).update_yaxes(**axis)


def two_posteriors(check: SamplerCheck) -> go.Figure:
    figure = make_subplots(1, len(PARAMETERS), horizontal_spacing=0.05)
    finish(figure, f"The two samplers find {'the same' if check.agree else 'different'} values likely", height=300)
    for position, parameter in enumerate(PARAMETERS):
        low, high = np.quantile(check.stan.draws[position], [0.001, 0.999])
        edges = np.linspace(low, high, 25)
        for name, posterior, colour in (("Built-in", check.builtin, ESTIMATE), ("Stan", check.stan, PEERS)):
            draws = posterior.draws[position]
            figure.add_scatter(
                x=(edges[1:] + edges[:-1]) / 2,
                y=np.histogram(draws, edges)[0] / len(draws),
                mode="lines",
                line={"color": colour, "shape": "hvh"},
                fill="tozeroy",
                fillcolor=faded(colour, 0.2),
                name=name,
                legendgroup=name,
                showlegend=position == 0,
                hoverinfo="skip",
                row=1,
                col=position + 1,
            )
        figure.update_xaxes(title_text=parameter, row=1, col=position + 1)
    return figure.update_yaxes(visible=False)


def cases_found(curves: dict[str, pd.DataFrame], ours: str, named: tuple[str, ...], title: str) -> go.Figure:
    """Going down each ranking: the share of known cases found, by the share of providers reviewed."""
    figure = go.Figure()
    styles: dict[str, dict[str, object]] = {ours: {"color": UNUSUAL, "width": 3}}
    styles |= {name: {"color": ESTIMATE, "dash": dash} for name, dash in zip(named, ("solid", "dot"), strict=True)}
    first_other = next((name for name in curves if name not in styles), None)
    for name, curve in reversed(curves.items()):
        figure.add_scatter(
            x=curve["reviewed"],
            y=curve["found"],
            mode="lines",
            name=name if name in styles else "Other methods",
            showlegend=name in styles or name == first_other,
            line=styles.get(name, {"color": faded(PEERS, 0.6), "width": 1}),
            hovertemplate=f"{name}: %{{y:.0%}} of the cases in its top %{{x:.1%}}<extra></extra>",
        )
    finish(figure, title, "Providers reviewed, from the top", "Known cases found", height=380)
    figure.update_xaxes(
        type="log", tickvals=[0.001, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1], tickformat="~%", range=[-3, 0]
    )
    return figure.update_yaxes(tickformat=".0%").update_layout(legend_traceorder="reversed")
