"""The query builder: the filters in force, a form for one more, and the grouping."""

from dataclasses import replace
from datetime import date
from functools import partial

import streamlit as st

from engine.core import filters
from engine.core.filters import BLANK, Filter
from engine.data import Dataset
from engine.errors import InputError
from engine.explore.columns import Column, column, labels
from engine.explore.selection import Selection, filter_in_words
from engine.explore.view import View, common_values, measures_of
from engine.explore.wording import measure_label
from pages.sections.explore.address import show
from pages.widgets import plain
from pages.widgets.memory import digest

WIDTH = 420
DAYS = date(1880, 1, 1), date(2100, 1, 1)  # Wide enough for dates of birth
TEXT_TESTS = (filters.IS, filters.IS_NOT, filters.STARTS, filters.CONTAINS, filters.TEXT_RANGE)
LIST_TESTS = (filters.HAS, filters.LACKS, filters.CONTAINS)


def filters_in_force(dataset: Dataset, view: View) -> None:
    """A click takes one away. That works for a filter on a column that this version lacks, too."""
    offered = labels(dataset)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.button("Overview", icon=":material/home:", type="tertiary", on_click=show, args=[View(Selection())])
        for place, each in enumerate(view.selection.filters):
            words = filter_in_words(dataset, each) if each.column in offered else "A column that is gone"
            rest = replace(view, selection=view.selection.without(each))
            looks = {"icon": ":material/close:", "icon_position": "right", "key": f"filter {place} {digest(view)}"}
            st.button(plain(words), on_click=show, args=[rest], **looks)  # type: ignore[arg-type]


def controls(dataset: Dataset, view: View) -> None:
    """Their keys name the view, so that after a click or Back they show the view in the address."""
    offered, here = labels(dataset), digest(dataset.id, view)
    keys = [f"group {place} {here}" for place in range(2)]

    def regroup() -> None:
        chosen = [st.session_state.get(key) for key in keys]
        by = tuple(dict.fromkeys(filter(None, chosen)))
        show(replace(view, by=by, measure=st.session_state[f"measure {here}"]))

    with st.container(horizontal=True, vertical_alignment="bottom"):
        adding = st.popover("Add a filter", icon=":material/filter_alt:", key=f"adding {here}", on_change="rerun")
        nothing = "Nothing: show the lines" if view.selection.filters else "Choose a column"
        steps = [("Group by", nothing), ("Then by", "Nothing more")]
        for place, (label, blank) in enumerate(steps[: len(view.by) + 1]):
            held = next((name for name in view.by[place : place + 1] if name in offered), "")
            options = {"": blank, **offered}
            index = list(options).index(held)
            st.selectbox(label, options, index, options.__getitem__, keys[place], on_change=regroup)
        measures = measures_of(dataset)
        label_of = partial(measure_label, dataset, view)
        index = measures.index(view.measure) if view.measure in measures else 0
        st.selectbox("Measure", measures, index, label_of, f"measure {here}", on_change=regroup, width=160)
    if adding.open:
        with adding:
            _new_filter(dataset, view, offered, here)


def _new_filter(dataset: Dataset, view: View, offered: dict[str, str], here: str) -> None:
    name = st.selectbox("Column", offered, format_func=offered.__getitem__, key=f"column {here}", width=WIDTH)
    its = column(dataset, name)
    tests = {"text": TEXT_TESTS, "list": LIST_TESTS}.get(its.kind, (its.range_test,))
    test = st.selectbox("Test", tests, key=f"test {name} {here}", label_visibility="collapsed", width=WIDTH)
    # A form, so that a value typed just before the click is the one that is used.
    form = st.form(f"values {name} {test} {here}", border=False, width=WIDTH)
    with form.container(horizontal=True, vertical_alignment="bottom"):  # An open list would hide a button below it.
        values = _values(dataset, view, its, test)
        if not st.form_submit_button("Add", type="primary"):
            return
    try:
        show(view.filtered(dataset, Filter(name, values, test)))
    except InputError as refusal:
        st.warning(plain(refusal))
    else:
        st.rerun()


def _values(dataset: Dataset, view: View, its: Column, test: str) -> tuple[str, ...]:
    if test in filters.RANGES:
        return _end(its, "From"), _end(its, "To")
    if test in (filters.STARTS, filters.CONTAINS):
        return tuple(filter(None, [st.text_input("Text").strip()]))
    common = common_values(dataset, view.selection, its)
    chosen = st.multiselect(
        "Any of",
        common,
        format_func=lambda value: common.get(value, value),
        accept_new_options=True,
        select_all=False,  # Otherwise Enter takes every value that resembles the one typed.
        placeholder="Choose, or type a value",
    )
    return tuple(sorted(value if value in common else value.strip() for value in chosen))


def _end(its: Column, label: str) -> str:
    if its.range_test == filters.TEXT_RANGE:
        return st.text_input(label).strip()
    if its.range_test == filters.NUMBER_RANGE:
        number = st.number_input(label, value=None, step=1 if its.kind == "year" else 0.01)
        return BLANK if number is None else repr(float(number))
    if (day := st.date_input(label, None, *DAYS)) is None:
        return BLANK
    return str(day.replace(day=1) if its.kind == "month" else day)
