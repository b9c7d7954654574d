"""Explore's figures, on random filters and groupings, against the same sums made by pandas from the files."""

from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.core import filters
from engine.core.filters import Filter
from engine.core.stored import parse, to_json
from engine.explore import shortcuts
from engine.explore.selection import Selection
from engine.explore.view import View

TEXTS = ["provider_id", "beneficiary_id", "code", "modifier", "weekday", 'file:Plan "kind"', "provider_id:Region"]
NUMBERS = ["paid", "services", "year", "file:Copay"]
DATES = ["service_date", "month", "file:Reviewed"]
EVERY_COLUMN = [*TEXTS, *NUMBERS, *DATES]
FIGURES = ["lines", "paid", "services", "patients", "providers"]


@st.composite
def a_filter(draw, lines, names):
    """A filter, and the lines that pass it."""
    name = draw(st.sampled_from(names))
    cells = lines[name]
    held = st.sampled_from(sorted(cells.dropna().unique()))
    tests = [filters.IS, filters.IS_NOT, filters.STARTS, filters.CONTAINS, filters.HAS, filters.LACKS]
    test = filters.NUMBER_RANGE if name in NUMBERS else filters.DATE_RANGE
    test = draw(st.sampled_from([*tests, filters.TEXT_RANGE])) if name in TEXTS else test
    if test in filters.RANGES:
        low, high = sorted([draw(held), draw(held)])
        low, high = draw(st.sampled_from([(low, high), (None, high), (low, None)]))
        ends = ["" if end is None else str(end.date() if name in DATES else end) for end in (low, high)]
        passes = cells.notna() & (low is None or cells >= low) & (high is None or cells <= high)
        return Filter(name, tuple(ends), test), passes
    values = draw(st.lists(held | st.sampled_from(["", "%", "_", "9", "G", "25"]), min_size=1, max_size=3))
    matches = {
        filters.IS: lambda cell, value: cell == value,
        filters.STARTS: lambda cell, value: cell.upper().startswith(value.upper()),
        filters.CONTAINS: lambda cell, value: value.upper() in cell.upper(),
        filters.HAS: lambda cell, value: f" {value.upper()} " in f" {cell.upper()} ",
    }[filters.OPPOSITES.get(test, test)]
    passes = np.array(
        ["" in values if pd.isna(cell) else any(matches(cell, value) for value in values if value) for cell in cells]
    )
    return Filter(name, tuple(values), test), ~passes if test in filters.OPPOSITES else passes


def figures_of(lines):
    return [len(lines), lines.paid.sum(), lines.services.sum(), *lines[["beneficiary_id", "provider_id"]].nunique()]


def keyed(keys):
    return tuple(None if pd.isna(key) else key for key in keys)


@settings(max_examples=60)
@given(data=st.data())
def test_totals_groups_and_drilling_down(mixed, data):
    compare(*mixed, data, EVERY_COLUMN)


@given(data=st.data())
def test_a_large_datasets_copies_give_the_same(mixed, data):
    with patch.object(shortcuts, "FEWEST_LINES", 0):
        assert shortcuts.SUMS in Selection().summed(mixed[0])
        compare(*mixed, data, [name for name in EVERY_COLUMN if name in shortcuts.USUAL])


def compare(dataset, lines, data, names):
    drawn = data.draw(st.lists(a_filter(lines, names), max_size=3))
    by = data.draw(st.lists(st.sampled_from(names), min_size=1, max_size=2, unique=True))
    view = parse(to_json(View(Selection(tuple(each for each, _ in drawn)), tuple(by))), View, "A view")
    chosen = lines[np.all([np.ones(len(lines), bool), *(passes for _, passes in drawn)], axis=0)]

    totals = view.selection.totals(dataset)
    assert [getattr(totals, name) or 0 for name in FIGURES] == pytest.approx(figures_of(chosen))
    assert (totals.first, totals.last) == keyed([chosen.month.min(), chosen.month.max()])
    assert sorted(view.selection.rows(dataset).claim_id) == sorted(chosen.claim_id)

    groups = view.groups(dataset)
    keys = map(keyed, groups[[f"key_{place}" for place in range(len(by))]].itertuples(index=False))
    found = dict(zip(keys, groups[FIGURES].fillna(0).to_numpy().tolist(), strict=True))
    expected = {keyed(key): pytest.approx(figures_of(rows)) for key, rows in chosen.groupby(by, dropna=False)}
    assert found == expected and len(found) == len(groups)
    pd.testing.assert_frame_equal(view.groups(dataset, 3)[FIGURES], groups.head(3)[FIGURES])
    if totals.paid:
        assert groups.share.tolist() == pytest.approx((groups.paid / chosen.paid.sum()).tolist())
        group = groups.iloc[data.draw(st.integers(0, len(groups) - 1))]
        inside = view.drilled(dataset, group).selection.totals(dataset)
        assert (inside.lines, inside.paid) == (group.lines, group.paid)
        drawn_view, charted = view.charted(dataset, data.draw(st.sampled_from([0, 500])))
        for _, point in charted.head(2).iterrows():
            assert drawn_view.drilled(dataset, point).selection.totals(dataset).paid == point.paid
        for measure in ("patients", "providers"):
            drawn_view, charted = View(view.selection, view.by, measure).charted(dataset)
            for _, point in charted.dropna(subset=measure).head(1).iterrows():
                assert getattr(drawn_view.drilled(dataset, point).selection.totals(dataset), measure) == point[measure]
