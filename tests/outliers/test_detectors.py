import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import LocalOutlierFactor

from engine.core.runner import Runner
from engine.core.table import Table
from engine.outliers.detectors import ON_PROFILE, boxplot_rule, detect, grubbs_statistic
from engine.outliers.known_cases import listed_ids


def market(rows=400):
    rng = np.random.default_rng(0)
    surgeon = np.arange(rows) % 2
    patients = rng.lognormal(4, 0.3, rows)
    services = patients * rng.lognormal(1, 0.1, rows)
    paid = services * rng.lognormal(3 + 4 * surgeon, 0.1)
    specialty = np.where(surgeon, "Surgery", "Family")
    return pd.DataFrame({"specialty": specialty, "paid": paid, "services": services, "beneficiaries": patients})


def test_every_method_finds_a_blatant_case_that_only_its_specialty_reveals():
    providers = market()
    providers.loc[0, ["paid", "services"]] *= 20
    assert providers["paid"][0] < providers["paid"].quantile(0.75)
    scores = detect(providers, 0, Runner())
    assert len(scores) == 6
    for method, score in scores.items():
        assert score[0] >= np.sort(score)[-3], method


def test_grubbs_statistic_is_in_sample_standard_deviations():
    np.testing.assert_allclose(grubbs_statistic(np.array([2.0, 4.0, 6.0])), [-1, 0, 1])


def test_the_boxplot_rule_counts_interquartile_ranges_above_the_upper_quartile():
    values = np.array([-50, 1, 2, 3, 4, 5, 6, 8, 12])  # quartiles 2 and 6
    assert list(boxplot_rule(values)[-3:]) == [0, 0.5, 1.5]


def test_local_outlier_factors_are_the_librarys():
    points = np.random.default_rng(0).normal(size=(200, 3))
    score = ON_PROFILE["Local outlier factor"](points[::-1], points, 0)
    np.testing.assert_allclose(score, -LocalOutlierFactor(20).fit(points).negative_outlier_factor_)


@pytest.mark.parametrize("rows", [1, 3, 40])
def test_files_with_only_payments_or_few_providers_still_get_scores(rows):
    providers = market(rows).assign(specialty=None, services=np.nan, beneficiaries=np.nan)
    providers.loc[0, "paid"] = -5
    assert all(np.isfinite(score).all() for score in detect(providers, 0, Runner()).values())


def test_a_list_is_read_by_the_column_that_names_providers():
    providers = Table(pd.DataFrame({"provider_id": ["101", "102", "103"]}))
    listed = pd.DataFrame({"Name": ["a", "b", "c"], "Who": [101, 102, None], "Upheld?": ["No", " YES", "yes"]})
    found = {name: list(ids["provider_id"]) for name, ids in listed_ids(listed, providers).items()}
    assert found == {"Those marked yes in “Upheld?”": ["102"], "Everyone on the list": ["101", "102"]}
    assert list(listed_ids(pd.DataFrame({"101": ["103"]}), providers)["Everyone on the list"]["provider_id"]) == [
        "101",
        "103",
    ]
    assert listed_ids(pd.DataFrame({"id": ["999"]}), providers) == {}
