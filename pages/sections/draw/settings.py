"""The Draw page's choices: what to draw from, and how many."""

import re
from dataclasses import replace

import streamlit as st

from engine.analyses import samples
from engine.analyses.strata import default_design, starting_point
from engine.casework import audits, reviews
from engine.casework.designs import saved_designs
from engine.core.words import plural
from engine.data import Dataset, views
from engine.sampling.allocation import METHODS
from engine.sampling.design import Design
from engine.sampling.manifest import Recipe
from engine.sampling.sizing import USUAL_ERROR_RATE, Sizing, cv_for, margin_for, number_list
from engine.sampling.universe import Universe
from pages.widgets import fitted, in_background, is_public
from pages.widgets.uploads import uploaded_path

ONE_PROVIDER, A_LIST = "One provider's claims", "A list, by its strata"
SIZE, PRECISION = "Size", "Precision"
LISTED_PROVIDERS = 1_000


def chosen_request(dataset: Dataset) -> tuple[samples.Request, float, int]:
    """What to plan, the confidence at which to state its precision, and the spares for each stratum."""
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    settings = st.expander("Settings")
    kind = A_LIST
    if samples.units_available(dataset):
        default = ONE_PROVIDER if "provider" in st.query_params else A_LIST
        kind = bar.selectbox("Draw from", [ONE_PROVIDER, A_LIST], int(default == A_LIST), width=210)
    with bar:
        source = _provider(dataset) if kind == ONE_PROVIDER else _design(dataset)
        sizing, confidence = _target(None if isinstance(source, str) else source)
    with settings:
        recipe = _universe(dataset, source) if isinstance(source, str) else _list(dataset, source)
        sizing = _expectations(dataset, recipe, sizing)
        with st.container(horizontal=True):
            sizing = _allocation(recipe, sizing)
            spares = st.number_input("Spares in each stratum", 0, 1_000, 5, help="To enlarge the sample later.")
    return samples.Request(recipe, sizing), confidence, spares


def _provider(dataset: Dataset) -> str:
    sql = f"select provider_id, name from t order by paid desc, provider_id limit {LISTED_PROVIDERS}"
    names = dict(views.providers(dataset).query(sql).fillna("").to_numpy())
    linked = st.query_params.get("provider")
    chosen = st.selectbox(
        "Provider",
        [*dict.fromkeys([linked, *names] if linked else names)],
        index=0 if linked else None,
        format_func=lambda each: f"{names[each]} ({each})" if names.get(each) else each,
        placeholder="Choose one, or type an id",
        accept_new_options=True,
        width=300,
    )
    if not chosen:
        st.stop()
    return chosen.strip()


def _design(dataset: Dataset) -> Design:
    saved = saved_designs(dataset)
    if saved:
        keys, linked = list(saved), st.query_params.get("design")
        index = keys.index(linked) if linked in keys else 0
        return saved[st.selectbox("Strata", keys, index, lambda key: saved[key].name, width=300)].design
    st.selectbox("Strata", ["As the Strata page suggests"], help="Save your own on the Strata page.", width=300)
    work = f"default design {dataset.folder}"
    if (design := in_background(work, "Building strata", lambda runner: default_design(dataset, runner))) is None:
        st.stop()
    return design


def _target(design: Design | None) -> tuple[Sizing, float]:
    """An audit usually starts from what reviewers can manage, and a survey from the precision it was designed for."""
    by_size = st.selectbox("Start from", [SIZE, PRECISION], int(design is not None), width=115) == SIZE
    amount = st.container(width=130)
    confidence = st.selectbox("Confidence", [0.8, 0.9, 0.95, 0.99], 2 if design else 1, "{:.0%}".format, width=95)
    if by_size:
        return Sizing(size=amount.number_input("Sample size", 1, value=100, step=10), or_all=True), confidence
    usual = min(100 * margin_for(design.cv, 0.95), 100.0) if design and design.cv else 5.0 if design else 20.0
    margin = amount.number_input("Margin, ±%", 0.001, 100.0, usual, 0.5, "%.1f")
    return Sizing(cv=cv_for(margin / 100, confidence)), confidence


def _universe(dataset: Dataset, provider_id: str) -> Recipe:
    with st.container(horizontal=True):
        unit = st.selectbox("Review each", samples.units_available(dataset), format_func=str.capitalize)
        dated = dataset.has("service_date")
        start, end = (
            st.date_input(label, None, "1990-01-01", disabled=not dated) for label in ("First day", "Last day")
        )
        codes = _words(st.text_input("Only these codes", disabled=not dataset.has("code"), placeholder="All"))
        strata = st.number_input("Strata by amount paid", 1, 10, 3, help="1 gives a simple random sample.")
    audited = audits.already_audited(dataset, provider_id)
    earlier = " and ".join(plural(len(ids), name) for name, ids in audited.items())
    if audited and not st.checkbox(f"Leave out the {earlier} reviewed in earlier samples", True):
        audited = {}
    if pasted := _words(st.text_area(f"Other {unit}s already audited", placeholder="Paste their ids", height=68)):
        audited[unit] = tuple(sorted({*audited.get(unit, ()), *pasted}))
    return Recipe(universe=Universe(provider_id, unit, start, end, codes, audited, strata))


def _list(dataset: Dataset, design: Design) -> Recipe:
    columns = fitted(starting_point, dataset, design.source).columns
    places = columns.categories
    with st.container(horizontal=True):
        paid = st.selectbox("Audit the payments in", columns.numbers, None, placeholder="None: this is a survey")
        size_from = st.selectbox(
            "Size from",
            columns.numbers,
            None,
            placeholder=paid or ", ".join(design.outcomes),
            help="The outcome is unknown before fieldwork, so use last year's value or something that moves with it.",
        )
        region = st.selectbox("Keep a minimum for each", places, None, placeholder="No regions")
    return Recipe(design, paid=paid, size_from=size_from, region=region)


def _expectations(dataset: Dataset, recipe: Recipe, sizing: Sizing) -> Sizing:
    rate, probe_size = 1.0, 0
    with st.container(horizontal=True):
        if recipe.audit:
            help_ = "The share of payments that you expect to be wrong. It sets the size, never the result."
            rate = st.number_input("Expected error rate, %", 1, 100, round(100 * USUAL_ERROR_RATE), help=help_) / 100
        needs = "paid and audited" if recipe.audit else "outcome, and the column that the sample is sized from"
        if not is_public() and (probe := st.file_uploader("Size from a probe sample", help=f"Columns: {needs}.")):
            with uploaded_path(dataset.workspace, probe) as path:
                rate, probe_size = reviews.read_probe(path, recipe)
    return replace(sizing, error_rate=rate, probe_size=probe_size)


def _allocation(recipe: Recipe, sizing: Sizing) -> Sizing:
    each = "One value for all strata, or one for each with commas between."
    method = st.selectbox(
        "Share among strata", METHODS, format_func=str.capitalize, help="Optimal is the most precise for the cost."
    )
    costs = number_list(st.text_input("Cost of one unit", "1", help=each), "costs")
    response = "100" if recipe.audit else st.text_input("Expected response, %", "100", help=each)
    return replace(
        sizing,
        method=method,
        costs=costs,
        response=tuple(share / 100 for share in number_list(response, "response")),
        region_minimum=st.number_input("Fewest in a region", 1, value=10) if recipe.region else 0,
    )


def _words(text: str) -> tuple[str, ...]:
    return tuple(sorted(set(re.findall(r"[^\s,;]+", text))))
