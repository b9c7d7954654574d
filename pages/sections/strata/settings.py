"""The Strata page's choices: what to build, and the thresholds of what was built."""

import hashlib
from dataclasses import replace

import streamlit as st

from engine.analyses.strata import PAPER_LIMITS, Start, sources, starting_point
from engine.data import Dataset
from engine.errors import InputError
from engine.sampling.rules import Rules, number, read_number
from engine.sampling.strata.settings import METHODS, MOST_STRATA, StrataSettings
from engine.sampling.strata.study import NAMES
from pages.widgets import fitted, plain

SOURCES = {"profiles": "Providers, profiled from their claims", "table": "The rows of the file"}


def chosen_settings(dataset: Dataset) -> tuple[Start, StrataSettings]:
    box = st.expander("Settings", icon=":material/tune:")
    source, *others = sources(dataset)
    if others:
        source = box.radio("Units to sample", [source, *others], format_func=SOURCES.__getitem__, horizontal=True)
    start = fitted(starting_point, dataset, source)
    usual, columns = start.settings, start.columns

    with box, st.form(f"strata {dataset.id} {source}", border=False):
        left, right = st.columns(2)
        outcomes = left.multiselect(
            "What will you estimate?", columns.numbers, usual.outcomes, help="Or a stand-in, such as last year's value."
        )
        variables = right.multiselect(
            "What may the rules use?",
            columns.variables,
            usual.variables,
            help="Only what you will know about every unit before the survey.",
        )
        compare_by = left.multiselect(
            "Conventional strata to compare with",
            list(dict.fromkeys([*columns.variables, *usual.compare_by])),
            usual.compare_by,
            accept_new_options=True,
            help="Every combination of these. A number is cut near its median, or type a cut, such as Beds:30.",
        )
        by = right.selectbox("Separate strata for each", columns.categories, None, placeholder="No grouping")
        ids = [None, *columns.ids]
        with st.container(horizontal=True):
            method = st.selectbox("Method", METHODS, format_func=NAMES.__getitem__)
            cv = st.number_input(
                "Standard error, %",
                0.05,
                50.0,
                100 * usual.cv,
                0.5,
                help="As a share of the total. The margin of error at 95% confidence is about twice this.",
            )
            strata = st.number_input("Most strata", 1, MOST_STRATA, None, placeholder="By held-out results")
            clusters = st.number_input("Clusters", 2, MOST_STRATA, None, placeholder="By silhouette")
            id_column = usual.id_column
            if source == "table":
                id_column = st.selectbox(
                    "Unit id", ids, ids.index(id_column), format_func=lambda name: name or "Row number"
                )
        limits = [
            limit
            for label, limit in PAPER_LIMITS.items()
            if limit.column in columns.numbers and st.checkbox(label, help="As Kim and colleagues did.")
        ]
        st.form_submit_button("Build the strata")
    if not (outcomes and variables):
        st.info("Under Settings, choose what you will estimate and at least one thing that the rules may use.")
        st.stop()
    return start, replace(
        usual,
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


def edited_rules(built: Rules, group: str) -> Rules:
    """A box for each of a group's thresholds. Edits to other groups are kept while they are out of sight."""
    key = "thresholds " + hashlib.sha256(repr(built).encode()).hexdigest()[:12]
    rules: Rules = st.session_state.get(key, built)
    if not (cuts := rules.thresholds(group)):
        return rules
    resets = st.session_state.get("threshold resets", 0)
    st.caption("Change a threshold and press Enter to see its effect on the sample.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for stratum, (path, split) in cuts.items():
            typed = st.text_input(
                plain(f"Stratum {stratum}: {split.variable} from"),
                number(split.threshold or 0, "$" * (split.variable in rules.dollars)),
                key=f"{key} {resets} {stratum}",
                width=220,
            )
            try:
                rules = rules.with_threshold(group, path, read_number(typed))
            except InputError as error:  # the other boxes, and the last good rules, stay on the page
                st.warning(plain(str(error)))
        if rules != built and st.button("Undo my changes", type="tertiary"):
            st.session_state.update({key: built, "threshold resets": resets + 1})
            st.rerun()
    st.session_state[key] = rules
    return rules
