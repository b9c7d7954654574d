"""The Draw page's choices: what to draw from, and how many."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any

import streamlit as st

from engine.analyses import samples
from engine.analyses.strata import default_design, starting_point
from engine.casework import audits, review_files
from engine.casework.designs import saved_designs
from engine.core.words import plural
from engine.data import Dataset, views
from engine.sampling.allocation import METHODS
from engine.sampling.design import Design
from engine.sampling.manifest import Recipe
from engine.sampling.sizing import USUAL_ERROR_RATE, Sizing, cv_for, margin_for, number_list
from engine.sampling.universe import Universe
from pages.sections.draw.programme import chosen_programme
from pages.widgets import fitted, in_background, is_public, recall, remember, with_dataset
from pages.widgets.memory import Bounds, digest
from pages.widgets.uploads import uploaded_path

ONE_PROVIDER, A_LIST = "One provider's claims", "A list, by its strata"
LINKED_AS = {ONE_PROVIDER: "provider", A_LIST: "design"}  # The name in the address of what each draws from
SIZE, PRECISION = "Size", "Precision"
LISTED_PROVIDERS = 1_000
CONFIDENCES = (0.8, 0.9, 0.95, 0.99)
DAYS = date(1990, 1, 1), date(2100, 1, 1)


def chosen_request(dataset: Dataset) -> tuple[samples.Request, float, int]:
    """What to plan, the confidence at which to state its precision, and the spares for each stratum."""
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    settings = st.expander("Settings")
    with bar:
        kind = _kind() if samples.units_available(dataset) else A_LIST
        source = _provider(dataset) if kind == ONE_PROVIDER else _design(dataset)
        # Each provider and each design has settings of its own, so that one audit's dates never narrow the next.
        scope = f"draw {source if isinstance(source, str) else digest(source.to_json())}"
        sizing, confidence = _target(None if isinstance(source, str) else source, scope)
    with settings:
        recipe = _universe(dataset, source, scope) if isinstance(source, str) else _list(dataset, source, scope)
        if recipe.audit:
            recipe = replace(recipe, programme=chosen_programme("programme"))
        sizing = _expectations(dataset, recipe, sizing, scope)
        with st.container(horizontal=True):
            sizing = _allocation(recipe, sizing, scope)
            spares = _number("Spares in each stratum", scope, 5, (0, 1_000), help="To enlarge the sample later.")
    return samples.Request(recipe, sizing), confidence, spares


def _kind() -> str:
    """A link to a provider or a design says which; otherwise it is what was last drawn from."""
    if linked := [kind for kind, name in LINKED_AS.items() if name in st.query_params]:
        remember("draw from", linked[:1])
    remembered = with_dataset("draw from", A_LIST, among=LINKED_AS)

    def switch() -> None:
        remembered["on_change"]()
        for name in LINKED_AS.values():
            st.query_params.pop(name, None)

    return st.selectbox("Draw from", list(LINKED_AS), width=210, key=remembered["key"], on_change=switch)


def _provider(dataset: Dataset) -> str:
    sql = f"select provider_id, name from t order by paid desc, provider_id limit {LISTED_PROVIDERS}"
    names = dict(views.providers(dataset).query(sql).fillna("").to_numpy())
    remembered = with_dataset("provider", None, linked=True)
    held = st.session_state[remembered["key"]]
    chosen = st.selectbox(
        "Provider",
        [held, *names] if held and held not in names else list(names),
        index=None,
        format_func=lambda each: f"{names[each]} ({each})" if names.get(each) else each,
        placeholder="Choose one, or type an id",
        accept_new_options=True,
        width=300,
        **remembered,
    )
    if not chosen:
        st.stop()
    return chosen.strip()


def _design(dataset: Dataset) -> Design:
    if saved := saved_designs(dataset):
        remembered = with_dataset("design", next(iter(saved)), among=saved, linked=True)
        key = st.selectbox("Strata", list(saved), format_func=lambda key: saved[key].name, width=300, **remembered)
        return saved[key].design
    st.selectbox("Strata", ["As the Strata page suggests"], help="Save your own on the Strata page.", width=300)
    work = f"default design {dataset.folder}"
    if (design := in_background(work, "Building strata", lambda runner: default_design(dataset, runner))) is None:
        st.stop()
    return design


def _target(design: Design | None, scope: str) -> tuple[Sizing, float]:
    """An audit usually starts from what reviewers can manage, and a survey from the precision it was designed for."""
    start = _option("Start from", scope, PRECISION if design else SIZE, [SIZE, PRECISION], width=115)
    amount = st.container(width=130)
    confidence = _option(
        "Confidence", scope, 0.95 if design else 0.9, CONFIDENCES, format_func="{:.0%}".format, width=95
    )
    with amount:
        if start == SIZE:
            return Sizing(size=_number("Sample size", scope, 100, (1, 10**9), step=10), or_all=True), confidence
        usual = min(100 * margin_for(design.cv, 0.95), 100.0) if design and design.cv else 5.0 if design else 20.0
        margin = _number("Margin, ±%", scope, usual, (0.001, 100.0), step=0.5, format="%.1f")
    return Sizing(cv=cv_for(margin / 100, confidence)), confidence


def _universe(dataset: Dataset, provider_id: str, scope: str) -> Recipe:
    units, dated, coded = samples.units_available(dataset), dataset.has("service_date"), dataset.has("code")
    with st.container(horizontal=True):
        unit = _option("Review each", scope, units[0], units, format_func=str.capitalize)
        start, end = (_day(label, scope) if dated else None for label in ("First day", "Last day"))
        codes = _words(_text("Only these codes", scope, "", placeholder="All")) if coded else ()
        strata = _number("Strata by amount paid", scope, 3, (1, 10), help="1 gives a simple random sample.")
    audited = audits.already_audited(dataset, provider_id)
    earlier = " and ".join(plural(len(ids), name) for name, ids in audited.items())
    # Unticking holds for these earlier samples only: the next one is left out again.
    leave_out = f"{scope} leave out {digest(audited)}"
    if audited and not st.checkbox(
        f"Leave out the {earlier} reviewed in earlier samples", **with_dataset(leave_out, True)
    ):
        audited = {}
    remembered = with_dataset(f"{scope} {unit}s already audited", "")
    if pasted := _words(
        st.text_area(f"Other {unit}s already audited", placeholder="Paste their ids", height=68, **remembered)
    ):
        audited[unit] = tuple(sorted({*audited.get(unit, ()), *pasted}))
    return Recipe(universe=Universe(provider_id, unit, start, end, codes, audited, strata))


def _list(dataset: Dataset, design: Design, scope: str) -> Recipe:
    columns = fitted(starting_point, dataset, design.source).columns
    with st.container(horizontal=True):
        paid = _option("Audit the payments in", scope, None, columns.numbers, placeholder="None: this is a survey")
        size_from = _option(
            "Size from",
            scope,
            None,
            columns.numbers,
            placeholder=paid or ", ".join(design.outcomes),
            help="The outcome is unknown before fieldwork, so use last year's value or something that moves with it.",
        )
        region = _option("Keep a minimum for each", scope, None, columns.categories, placeholder="No regions")
    return Recipe(design, paid=paid, size_from=size_from, region=region)


def _expectations(dataset: Dataset, recipe: Recipe, sizing: Sizing, scope: str) -> Sizing:
    rate, probe_size = 1.0, 0
    with st.container(horizontal=True):
        if recipe.audit:
            help_ = "The share of payments that you expect to be wrong. It sets the size, never the result."
            rate = _number("Expected error rate, %", scope, round(100 * USUAL_ERROR_RATE), (1, 100), help=help_) / 100
        if not is_public():
            rate, probe_size = _probe(dataset, recipe, scope) or (rate, probe_size)
    return replace(sizing, error_rate=rate, probe_size=probe_size)


def _probe(dataset: Dataset, recipe: Recipe, scope: str) -> tuple[float, int] | None:
    """The rate that a probe sample gave, and its size. A reload empties the file picker, so these are remembered."""
    name = f"{scope} probe of {recipe.paid} {recipe.size_from}"
    needs = "paid and audited" if recipe.audit else "outcome, and the column that the sample is sized from"
    probe = st.file_uploader(
        "Size from a probe sample",
        help=f"Columns: {needs}.",
        key=digest(dataset.id, name),
        on_change=remember,
        args=[name, None],
    )
    if probe:
        with uploaded_path(dataset.workspace, probe) as path:
            rate, size = review_files.read_probe(path, recipe)
        remember(name, (float(rate), int(size)))
    found = recall(name, tuple[float, int])
    if found and not probe:
        st.button(
            f"Stop sizing from the earlier probe of {plural(found[1], 'unit')}", on_click=remember, args=[name, None]
        )
    return found


def _allocation(recipe: Recipe, sizing: Sizing, scope: str) -> Sizing:
    each = "One value for all strata, or one for each with commas between."
    best = "Optimal is the most precise for the cost."
    method = _option(
        "Share among strata", scope, next(iter(METHODS)), list(METHODS), format_func=str.capitalize, help=best
    )
    costs = _text("Cost of one unit", scope, "1", help=each)
    response = "100" if recipe.audit else _text("Expected response, %", scope, "100", help=each)
    return replace(
        sizing,
        method=method,
        costs=number_list(costs, "costs"),
        response=tuple(share / 100 for share in number_list(response, "response")),
        region_minimum=_number("Fewest in a region", scope, 10, (1, 10**9)) if recipe.region else 0,
    )


def _option(label: str, scope: str, default: Any, options: Sequence[Any], **looks: Any) -> Any:
    remembered = with_dataset(f"{scope} {label}", default, among=options)
    return st.selectbox(label, options, None if default is None else 0, **looks, **remembered)


def _number(label: str, scope: str, default: float, bounds: Bounds, **looks: Any) -> Any:
    least, most = bounds
    return st.number_input(label, least, most, **looks, **with_dataset(f"{scope} {label}", default, between=bounds))


def _text(label: str, scope: str, default: str, **looks: Any) -> str:
    return st.text_input(label, **looks, **with_dataset(f"{scope} {label}", default))


def _day(label: str, scope: str) -> date | None:
    return st.date_input(label, None, *DAYS, **with_dataset(f"{scope} {label}", None, between=DAYS))


def _words(text: str) -> tuple[str, ...]:
    return tuple(sorted(set(re.findall(r"[^\s,;]+", text))))
