import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.outliers.quantiles import Ranked, mean_of_others


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(1, 40)), min_size=1, max_size=60))
def test_each_row_gets_the_statistics_of_the_rest_of_its_group(rows):
    group = np.array([row[0] for row in rows])
    values = np.array([row[1] / 4 for row in rows], np.float32)
    ranked = Ranked(values, group)
    medians, deciles, means = ranked.median_of_others(), ranked.upper_decile_of_others(), mean_of_others(values, group)
    for row in range(len(rows)):
        assert ranked.median()[row] == np.median(values[group == group[row]])
        if len(others := values[(group == group[row]) & (np.arange(len(rows)) != row)]):
            assert medians[row] == np.median(others)
            assert deciles[row] == min(value for value in others if 10 * (others <= value).sum() >= 9 * len(others))
            assert means[row] == pytest.approx(others.mean())
