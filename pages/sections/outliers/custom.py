"""Model any numeric column on predictors of the user's choosing."""

from functools import partial

import streamlit as st

from engine.analyses.custom_models import SOURCES, Choices, custom_choices, custom_model, sources
from engine.core import words
from engine.data import Dataset
from engine.outliers.custom import UNUSUAL_ABOVE, CustomModel, CustomSettings, marked_if_logged
from pages.sections.outliers.model import model_checks
from pages.widgets import fitted_so_far, heading, notes, recall, remember, table, with_dataset
from pages.widgets.display import SHOWN_ROWS, Columns, Kind
from pages.widgets.memory import OUTGROWN


def outlier_custom(dataset: Dataset) -> None:
    offered = sources(dataset)
    remembered = with_dataset("rows to model", offered[0], among=offered)
    source = offered[0]
    if len(offered) > 1:
        source = st.radio("Rows to model", offered, format_func=SOURCES.__getitem__, horizontal=True, **remembered)
    choices = fitted_so_far(custom_choices, dataset, source)
    settings = choices and _settings(choices, f"own model of {source}")
    if not (choices and settings and (result := fitted_so_far(custom_model, dataset, settings))):
        return
    _findings(result, settings, "cents" if settings.response in choices.amounts else "number")
    group = next(iter(result.models))
    if settings.by:  # Any column may be the group, patients too, so it stays out of the address.
        group = st.selectbox(
            "Look inside the model for", result.models, **with_dataset("own model's group", group, result.models)
        )
    sql = 'select residual from t where "group" = ? and residual is not null order by 1'
    response = marked_if_logged(settings.response, settings.ratios)
    model_checks(dataset, result.models[group], partial(result.rows.query, sql, [group]), response, "own")


def _settings(choices: Choices, key: str) -> CustomSettings | None:
    """What the user last asked to fit on these rows, if anything."""
    asked = recall(key, CustomSettings)
    if asked and not choices.offer(asked):
        notes([OUTGROWN])
        asked = None
    start, columns = asked or choices.start, choices.numbers + choices.categories
    with st.form(f"{key} form", border=False):
        left, middle, right = st.columns([1, 2, 1])
        response = left.selectbox("Column to model", choices.numbers, choices.numbers.index(start.response))
        predictors = middle.multiselect("Predict it from", columns, start.predictors, select_all=False)
        first = columns.index(start.by) + 1 if start.by else 0
        by = right.selectbox(
            "One model for each", (None, *columns), first, format_func=lambda name: name or "(all rows)"
        )
        with st.container(horizontal=True, vertical_alignment="center"):
            submitted = st.form_submit_button("Fit the model", type="primary")
            ratios = st.checkbox(
                "Compare by ratio", start.ratios, help="Twice as much counts the same at any size. Best for amounts."
            )
            published = st.checkbox(
                "As in the paper",
                start.as_published,
                help="Bauder and Khoshgoftaar's plain fit and priors. Large outliers can then bend the model.",
            )
    if submitted:
        remember(key, CustomSettings(start.source, response, tuple(predictors), by, ratios, published))
        st.rerun()
    return asked


def _findings(result: CustomModel, settings: CustomSettings, kind: Kind) -> None:
    given = f", given {words.listing(f'“{name}”' for name in settings.predictors)}" if settings.predictors else ""
    heading(
        f"“{settings.response}” is unusually high in {words.count(result.unusual)} of "
        f"{words.plural(result.modelled, 'row')}{given}.",
        "The outlier probability is the share of similar rows that lie closer to their expected value; it is not the "
        f"probability of wrongdoing. A high row is marked when its whole 95% interval is above {UNUSUAL_ABOVE:.0%}. "
        f"Even in honest data that marks up to about 1 row in {2 / (1 - UNUSUAL_ABOVE):.0f}, so start from the top.",
    )
    top = result.rows.query(f"from t limit {SHOWN_ROWS}")
    shares = {"probability": "Outlier probability", "lower_95": "95% interval: from", "upper_95": "to"}
    for name in shares:  # In words, so that none is rounded up to certainty.
        top[name] = top[name].map(lambda share: words.percent(share, 2), na_action="ignore")
    columns: Columns = {
        "label": "Row",
        **({"group": settings.by} if settings.by else {}),
        "observed": (settings.response, kind),
        "expected": ("Expected", kind),
        "unusual": ("Unusual", "yes/no"),
        **shares,
    }
    if "source_row" in top:
        columns = {**columns, "source_file": "Source file", "source_row": ("Row in the file", "count")}
    table(top, "own model", columns, everything=result.rows.frame)
    notes(result.notes)
