"""The Draw page's choices: what to draw from, and how many."""

import re
from dataclasses import replace

import streamlit as st

from engine.analyses import samples
from engine.analyses.strata import carried_over, default_design, frame_of, outline_of
from engine.casework import audits, review_files
from engine.casework.designs import saved_designs
from engine.core.words import plural
from engine.data import Dataset, views
from engine.explore.view import View
from engine.sampling.allocation import METHODS
from engine.sampling.design import Design
from engine.sampling.manifest import Recipe
from engine.sampling.sample_designs import added_designs
from engine.sampling.sizing import USUAL_ERROR_RATE, USUAL_PER_PSU, Sizing, number_list, share_list, stratum_list
from engine.sampling.thresholds import read_cuts
from engine.sampling.universe import Universe
from pages.sections.draw import fields
from pages.sections.draw.aim import chosen_aim
from pages.sections.draw.programme import chosen_programme
from pages.sections.draw.view import SENT_LINES, limited_to_view, sent_selection
from pages.widgets import fitted, in_background, is_public, recall, remember, with_dataset
from pages.widgets.memory import digest
from pages.widgets.uploads import uploaded_path

ONE_PROVIDER, A_LIST, PROVIDERS = "One provider's claims", "A list, by its strata", "Providers, then their claims"
LINKED_AS = {ONE_PROVIDER: "provider", A_LIST: "design"}  # The name in the address of what each draws from
LISTED_PROVIDERS = 1_000


def chosen_request(dataset: Dataset) -> tuple[samples.Request, float, int]:
    """What to plan, the confidence at which to state its precision, and the spares for each stratum."""
    bar = st.container(horizontal=True, vertical_alignment="bottom")
    notice, settings = st.container(), st.expander("Settings")
    with bar:
        kind = _kind(dataset)
        provider = _provider(dataset) if kind == ONE_PROVIDER else None
        design = _design(dataset) if kind == A_LIST else None
        # Each provider and each design has settings of its own, so that one audit's dates never narrow the next.
        scope = f"draw {digest(design.to_json()) if design else provider or kind}"
        sizing, confidence = chosen_aim(design, scope, providers_first=kind == PROVIDERS)
    with settings:
        if provider:
            universe = _universe(dataset, provider, scope)
            with notice:
                recipe = Recipe(universe=limited_to_view(dataset, universe, scope))
        else:
            recipe = _list(dataset, design, scope) if design else _providers(dataset, sizing, scope)
        if recipe.audit:
            recipe = replace(recipe, programme=chosen_programme("programme"))
        sizing = _expectations(dataset, recipe, sizing, scope)
        with st.container(horizontal=True):
            recipe = _with_sample_design(recipe, scope)
            sizing = _allocation(recipe, sizing, scope)
            if recipe.psu:
                label = f"{recipe.unit.capitalize()}s from each {recipe.primary_unit}"
                sizing, spares = replace(sizing, per_psu=fields.number(label, scope, USUAL_PER_PSU, (2, 10**6))), 0
            else:
                later = "To enlarge the sample later."
                spares = fields.number("Spares in each stratum", scope, 5, (0, 1_000), help=later)
    return samples.Request(recipe, sizing), confidence, spares


def _kind(dataset: Dataset) -> str:
    """A link to a provider or a design says which; otherwise it is what was last drawn from."""
    if not (units := samples.units_available(dataset)):
        return A_LIST
    kinds = [*LINKED_AS, PROVIDERS] if "claim" in units else list(LINKED_AS)
    if linked := [kind for kind, name in LINKED_AS.items() if name in st.query_params]:
        remember("draw from", linked[:1])
    remembered = with_dataset("draw from", A_LIST, among=kinds)

    def switch() -> None:
        remembered["on_change"]()
        for name in (*LINKED_AS.values(), SENT_LINES):
            st.query_params.pop(name, None)

    return st.selectbox("Draw from", kinds, width=230, key=remembered["key"], on_change=switch)


def _provider(dataset: Dataset) -> str:
    if sent := sent_selection():
        listed = View(sent, ("provider_id",)).groups(dataset, LISTED_PROVIDERS).dropna(subset="key_0")
        names = dict(listed[["key_0", "name_0"]].fillna("").to_numpy())
    else:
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


def _universe(dataset: Dataset, provider_id: str, scope: str) -> Universe:
    units, dated, coded = samples.units_available(dataset), dataset.has("service_date"), dataset.has("code")
    with st.container(horizontal=True):
        unit = fields.option("Review each", scope, units[0], units, format_func=str.capitalize)
        start, end = (fields.day(label, scope) if dated else None for label in ("First day", "Last day"))
        codes = _words(fields.text("Only these codes", scope, "", placeholder="All")) if coded else ()
        strata, cuts = _by_amount(scope)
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
    return Universe(provider_id, unit, start, end, codes, audited, strata, cuts)


def _by_amount(scope: str) -> tuple[int, tuple[float, ...]]:
    simple = "1 gives a simple random sample, as does sizing for a share or for discovery."
    strata = fields.number("Strata by amount paid", scope, 3, (1, 10), help=simple)
    return strata, read_cuts(fields.text("Or cut at", scope, "", placeholder="$100, $1,000"))


def _providers(dataset: Dataset, sizing: Sizing, scope: str) -> Recipe:
    with st.container(horizontal=True):
        strata, cuts = _by_amount(scope)
    design = fitted(samples.provider_strata, dataset, (strata, cuts, sizing))
    return Recipe(design, paid="paid").in_two_stages("provider_id")


def _list(dataset: Dataset, design: Design, scope: str) -> Recipe:
    design, columns = fitted(carried_over, dataset, design).design, fitted(outline_of, dataset, design.source)
    with st.container(horizontal=True):
        paid = fields.option(
            "Audit the payments in", scope, None, columns.numbers, placeholder="None: this is a survey"
        )
        size_from = fields.option(
            "Size from",
            scope,
            None,
            columns.numbers,
            placeholder=paid or ", ".join(design.outcomes),
            help="The outcome is unknown before fieldwork, so use last year's value or something that moves with it.",
        )
        region = fields.option("Keep a minimum for each", scope, None, columns.categories, placeholder="No regions")
        groups = [name for name in frame_of(dataset, design.source).columns if name not in columns.ids]
        first = "Such as facilities. The size then counts these, and a few units are drawn from each."
        psu = fields.option("First draw groups by", scope, None, groups, placeholder="No groups", help=first)
    recipe = Recipe(design, paid=paid, size_from=size_from, region=region)
    return recipe.in_two_stages(psu) if psu else recipe


def _expectations(dataset: Dataset, recipe: Recipe, sizing: Sizing, scope: str) -> Sizing:
    rate, probe_size = 1.0, 0
    with st.container(horizontal=True):
        if recipe.audit:
            help_ = "The share of payments that you expect to be wrong. It sets the size, never the result."
            rate = (
                fields.number("Expected error rate, %", scope, round(100 * USUAL_ERROR_RATE), (1, 100), help=help_)
                / 100
            )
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


def _with_sample_design(recipe: Recipe, scope: str) -> Recipe:
    """There is a choice only where the office has added a design."""
    if not (added := added_designs(recipe)):
        return recipe
    names = {name: name.replace("_", " ").capitalize() for name in (recipe.sample_design, *added)}
    chosen = fields.option("Sample design", scope, recipe.sample_design, list(names), format_func=names.get)
    return replace(recipe, sample_design=chosen)


def _allocation(recipe: Recipe, sizing: Sizing, scope: str) -> Sizing:
    each = "One value for all strata, or one for each with commas between."
    best = "Optimal is the most precise for the cost."
    method = fields.option(
        "Share among strata", scope, next(iter(METHODS)), list(METHODS), format_func=str.capitalize, help=best
    )
    costs = fields.text("Cost of one unit", scope, "1", help=each)
    response = "100" if recipe.audit else fields.text("Expected response, %", scope, "100", help=each)
    whole = fields.text("Take all of strata", scope, "", placeholder="Their numbers")
    return replace(
        sizing,
        take_all=stratum_list(whole),
        method=method,
        costs=number_list(costs, "costs"),
        response=share_list(response, "response", bare_per=100),
        region_minimum=fields.number("Fewest in a region", scope, 10, (1, 10**9)) if recipe.region else 0,
    )


def _words(text: str) -> tuple[str, ...]:
    return tuple(sorted(set(re.findall(r"[^\s,;]+", text))))
