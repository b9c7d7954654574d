"""Each view against pandas on the same lines."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from engine.data import open_dataset, view_cache, views


@pytest.fixture
def lines():
    rng = np.random.default_rng(0)
    size = 2000
    return pd.DataFrame(
        {
            "provider_id": rng.choice([f"P{n}" for n in range(20)], size),
            "beneficiary_id": rng.choice([f"B{n}" for n in range(40)], size),
            "service_date": pd.Timestamp("2014-12-20") + pd.to_timedelta(rng.integers(0, 25, size), "D"),
            "code": rng.choice(["99213", "G0008"], size),
            "specialty": rng.choice(["Surgery", "Urology"], size),
            "services": rng.integers(1, 4, size),
            "paid": rng.integers(1, 90_000, size) / 100,
        }
    )


@pytest.fixture(params=[10_000, 300], ids=["at once", "a few providers at a time"])
def dataset(workspace, write, lines, request, monkeypatch):
    monkeypatch.setattr(view_cache, "LINES_AT_ONCE", request.param)
    monkeypatch.setattr(view_cache, "SAMPLED_IN_A_RANGE", 50)
    return open_dataset(workspace, [write(lines.to_csv(index=False))])


def assert_same(view, expected):
    expected = expected.reset_index()
    pd.testing.assert_frame_equal(view.frame()[list(expected)], expected, check_dtype=False)


def test_providers(dataset, lines):
    expected = lines.groupby("provider_id").agg(
        paid=("paid", "sum"),
        services=("services", "sum"),
        beneficiaries=("beneficiary_id", "nunique"),
        lines=("paid", "size"),
    )
    expected["specialty"] = lines.pivot_table("paid", "provider_id", "specialty", "sum").idxmax(axis=1)
    assert_same(views.providers(dataset), expected)


def test_links_in_a_period(dataset, lines):
    pairs = lines[lines.service_date.between("2015-01-01", "2015-01-05")].groupby(["provider_id", "beneficiary_id"])
    expected = pairs.agg(visits=("service_date", "nunique"), paid=("paid", "sum"))
    assert_same(views.links(dataset, date(2015, 1, 1), date(2015, 1, 5)), expected)


def test_services(dataset, lines):
    lines = lines.assign(year=lines.service_date.dt.year, day=lines.beneficiary_id + lines.service_date.astype(str))
    expected = lines.groupby(["provider_id", "code", "year"]).agg(
        services=("services", "sum"),
        beneficiaries=("beneficiary_id", "nunique"),
        beneficiary_days=("day", "nunique"),
        paid=("paid", "sum"),
    )
    assert_same(views.services(dataset), expected)


def test_row_order_changes_no_digit(workspace, write, dataset, lines):
    shuffled = open_dataset(workspace, [write(lines.sample(frac=1, random_state=1).to_csv(index=False))])
    for view in (views.providers, views.beneficiaries, views.links, views.services):
        pd.testing.assert_frame_equal(view(shuffled).frame(), view(dataset).frame(), check_exact=True)


def test_a_truncated_view_is_computed_again(dataset):
    view = views.providers(dataset)
    whole = view.frame()
    view.source.write_bytes(view.source.read_bytes()[:200])
    pd.testing.assert_frame_equal(views.providers(dataset).frame(), whole)
