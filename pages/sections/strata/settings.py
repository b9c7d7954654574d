"""The Strata page's choices: what to build, and the thresholds of what was built."""

from dataclasses import replace

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from engine.analyses.strata import PAPER_LIMITS, Start, own_rules, sources, starting_point
from engine.core.words import listing
from engine.data import Dataset
from engine.errors import InputError
from engine.sampling.design import Design
from engine.sampling.rules import Rules
from engine.sampling.strata.settings import METHODS, MOST_STRATA, StrataSettings
from engine.sampling.strata.study import NAMES
from engine.sampling.thresholds import read_cuts, read_threshold, threshold_text
from pages.widgets import fitted, notes, plain, recall, remember, with_dataset
from pages.widgets.memory import OUTGROWN, digest

SOURCES = {"profiles": "Providers, profiled from their claims", "table": "The rows of the file"}


def chosen_settings(dataset: Dataset, box: DeltaGenerator) -> tuple[Start, StrataSettings]:
    offered = sources(dataset)
    source = offered[0]
    if len(offered) > 1:
        remembered = with_dataset("units to stratify", source, among=offered)
        source = box.radio("Units to sample", offered, format_func=SOURCES.__getitem__, horizontal=True, **remembered)
    start = fitted(starting_point, dataset, source)
    name = f"strata settings for {source}"
    settings = recall(name, StrataSettings) or start.settings
    if settings != start.settings and not start.offers(settings):
        notes([OUTGROWN])
        settings = start.settings
    settings = replace(settings, dollars=start.settings.dollars)
    with box:
        _change(name, start, settings)
    return start, settings


def _change(name: str, start: Start, held: StrataSettings) -> None:
    columns = start.columns
    with st.form(f"{name} {digest(held)}", border=False):
        left, right = st.columns(2)
        outcomes = left.multiselect(
            "What will you estimate?",
            columns.numbers,
            held.outcomes,
            help="Or a stand-in, such as last year's value.",
            select_all=False,
        )
        variables = right.multiselect(
            "What may the rules use?",
            columns.variables,
            held.variables,
            help="Only what you will know about every unit before the survey.",
            select_all=False,
        )
        compare_by = left.multiselect(
            "Conventional strata to compare with",
            list(dict.fromkeys([*columns.variables, *held.compare_by])),
            held.compare_by,
            accept_new_options=True,
            help="Every combination of these. A number is cut near its median, or type a cut, such as Beds:30.",
            select_all=False,
        )
        grouping = columns.categories.index(held.by) if held.by else None
        by = right.selectbox("Separate strata for each", columns.categories, grouping, placeholder="No grouping")
        ids = [None, *columns.ids]
        with st.container(horizontal=True):
            method = st.selectbox("Method", METHODS, METHODS.index(held.method), format_func=NAMES.__getitem__)
            cv = st.number_input(
                "Standard error, %",
                0.05,
                50.0,
                100 * held.cv,
                0.5,
                help="As a share of the total. The margin of error at 95% confidence is about twice this.",
            )
            strata = st.number_input("Most strata", 1, MOST_STRATA, held.strata, placeholder="By held-out results")
            clusters = st.number_input("Clusters", 2, MOST_STRATA, held.clusters, placeholder="By silhouette")
            id_column = held.id_column
            if held.source == "table":
                id_column = st.selectbox(
                    "Unit id", ids, ids.index(id_column), format_func=lambda name: name or "Row number"
                )
        limits = [
            limit
            for label, limit in PAPER_LIMITS.items()
            if limit.column in columns.numbers
            and st.checkbox(label, limit in held.limits, help="As Kim and colleagues did.")
        ]
        with st.container(horizontal=True):
            build = st.form_submit_button("Build the strata")
            if st.form_submit_button("Back to the defaults", disabled=held == start.settings):
                remember(name, None)
                st.rerun()
    if not build:
        return
    if not (outcomes and variables):
        st.info("Choose what you will estimate, and at least one thing that the rules may use.")
        return
    wanted = replace(
        held,
        variables=tuple(variables),
        outcomes=tuple(outcomes),
        id_column=id_column,
        method=method,
        strata=strata,
        cv=round(cv / 100, 8),
        clusters=clusters,
        compare_by=tuple(compare_by),
        by=by,
        limits=tuple(limits),
    )
    remember(name, wanted)
    st.rerun()


def rules_in_use(settings: StrataSettings, built: Rules) -> Rules:
    """Rules that were edited stay as they were left, though a new version of the data would build others."""
    return recall(_edits(settings), Rules) or built


def edited_rules(settings: StrataSettings, built: Rules, group: str) -> Rules:
    """A box for each of a group's thresholds. Edits to other groups are kept while they are out of sight."""
    rules = held = rules_in_use(settings, built)
    resets = st.session_state.get("threshold resets", 0)
    if cuts := rules.thresholds(group):
        st.caption("Change a threshold and press Enter to see its effect on the sample.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for stratum, (path, split) in cuts.items():
            typed = st.text_input(
                plain(f"Stratum {stratum}: {split.variable} from"),
                threshold_text(split.threshold or 0, split.variable in rules.dollars),
                key=f"thresholds {digest(settings, built)} {resets} {stratum}",
                width=220,
            )
            try:
                rules = rules.with_threshold(group, path, read_threshold(typed))
            except InputError as error:  # the other boxes, and the last good rules, stay on the page
                st.warning(plain(str(error)))
        if rules != built and st.button("Undo my changes", type="tertiary"):
            _replace_rules(settings, None)
            st.rerun()
    if rules != held:
        remember(_edits(settings), None if rules == built else rules)
    return rules


def own_cuts(start: Start, settings: StrataSettings, built: Rules) -> None:
    with st.form("own cut points", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        column = st.selectbox("Or cut this column yourself", start.columns.numbers)
        typed = st.text_input("At", placeholder="30, 100, 500")
        if st.form_submit_button("Cut the strata"):
            try:
                _replace_rules(settings, own_rules(built, {column: read_cuts(typed)}))
            except InputError as error:
                st.warning(plain(str(error)))


def edit_design(dataset: Dataset, design: Design) -> None:
    """Make a saved design's settings and rules the ones that the page works on."""
    start = starting_point(dataset, design.source)
    variables = tuple(name for name in design.rules.variables if name in start.columns.variables)
    settings = replace(
        start.settings,
        variables=tuple(name for name in variables if name != design.rules.by) or start.settings.variables,
        outcomes=design.outcomes,
        id_column=design.id_column,
        cv=design.cv or start.settings.cv,
        by=design.rules.by,
    )
    if not start.offers(settings):
        raise InputError(f"To judge other thresholds, this list needs {listing(design.outcomes)} filled in.")
    remember("units to stratify", [design.source])
    remember(f"strata settings for {design.source}", settings)
    _replace_rules(settings, design.rules)


def _replace_rules(settings: StrataSettings, rules: Rules | None) -> None:
    """The threshold boxes get new keys, or they would put back what was typed in them."""
    remember(_edits(settings), rules)
    st.session_state["threshold resets"] = st.session_state.get("threshold resets", 0) + 1


def _edits(settings: StrataSettings) -> str:
    return f"rules edited under {digest(settings)}"
