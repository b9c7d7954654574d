"""Inside one outlier model: what MARS learned, whether the Student-t fits, and Stan's second opinion."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
import streamlit as st

from engine.analyses.outlier_checks import Residuals, stan_check
from engine.core import words
from engine.data import Dataset
from engine.figures import models
from engine.outliers.model_checks import check_fit, terms_table
from engine.outliers.pipeline import LOGGED, ModelSummary
from engine.outliers.result import Outliers
from engine.outliers.stan_sampler import HOW_TO_INSTALL, cmdstan_is_installed
from pages.widgets import chart, fitted_so_far, heading, notes, table, tabs
from pages.widgets.display import Columns


def outlier_model(dataset: Dataset, result: Outliers, test: str, model: ModelSummary) -> None:
    about = (
        "Each value here is one provider's excess over peers who bill the same things. MARS allows for innocent "
        "reasons to differ, and a bell curve fitted to what is left gives the flag, the rank and their intervals."
    )
    notes([about if model.predictors else f"{about} With few providers or nothing to adjust for, MARS is not used."])
    residuals = partial(result.residuals.query, "select residual from t where test = ? order by 1", [test])
    model_checks(dataset, model, residuals, f"Ratio to peers{LOGGED}", "peer")


def model_checks(
    dataset: Dataset, model: ModelSummary, residuals: Callable[[], pd.DataFrame], response: str, key: str
) -> None:
    """`residuals` fetches them in order, `response` names what was modelled, and `key` is unique on the page."""

    def values() -> np.ndarray:
        return residuals()["residual"].to_numpy(float)

    views = {
        "What the model learned": lambda: _learned(model, response, key),
        "How well the curve fits": lambda: _fit(model, values()),
        "Verify with Stan": lambda: _stan(dataset, Residuals(values(), model.priors), key),
    }
    tabs(f"{key}_model_tab", views)


def _learned(model: ModelSummary, response: str, key: str) -> None:
    values = words.plural(model.rows, "value")
    if not model.effects:
        tried = "No predictor helped to explain" if model.predictors else "No predictor was used for"
        heading(f"{tried} these {values}, so all have the same expected value.", "So nothing is adjusted.")
        return
    heading(
        f"The predictors explain {words.percent(model.explained)} of the variation in these {values}.",
        "The model (MARS) joins straight lines at bends that it finds itself. Each panel shows the average expected "
        "value as one predictor changes. Only what is left unexplained can make a value unusual.",
    )
    chart(models.partial_effects(model, response))
    columns: Columns = {"effect": ("The expected value", "long"), "formula": ("Formula", "long")}
    table(terms_table(model), f"{key} model terms", columns)


def _fit(model: ModelSummary, residuals: np.ndarray) -> None:
    check = check_fit(model.posterior, residuals)
    heading(
        check.sentence,
        "A residual is a value's distance from what was expected, in units of the usual noise. Outlier probabilities "
        "come from a heavy-tailed bell curve (Student-t) fitted to the residuals. Points above the band at the right "
        "are more extreme than it expects; true outliers look like that too.",
    )
    chart(models.fit_check(check))


def _stan(dataset: Dataset, residuals: Residuals, key: str) -> None:
    how = (
        "Stan is independent, widely used statistical software. It fits the same curve to the same residuals. "
        "Fewer degrees of freedom mean heavier tails."
    )
    if stan_check.peek(dataset, residuals) is None:
        asked = str(stan_check.entry(dataset, residuals))
        if not cmdstan_is_installed():
            st.info(HOW_TO_INSTALL)
            return
        if st.session_state.get("stan asked for") != asked:
            st.caption(how)
            st.button(
                "Run Stan", key=f"{key} run stan", on_click=st.session_state.update, args=[{"stan asked for": asked}]
            )
            return
    if (check := fitted_so_far(stan_check, dataset, residuals)) is None:
        return
    heading(check.sentence, how)
    chart(models.two_posteriors(check))
    table(
        check.parameters,
        f"{key} model beside stan",
        {
            "parameter": "The curve's",
            "builtin": "Built-in: mean (95% interval)",
            "stan": "Stan: mean (95% interval)",
            "gap": ("Gap, in sampling errors (under 4 agrees)", "number"),
        },
    )
