from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.analyses.custom_models import custom_choices, custom_model
from engine.core.runner import Runner
from engine.data import open_dataset
from engine.errors import InputError
from engine.outliers.custom import CustomSettings, model_column
from engine.outliers.model_checks import check_fit, check_samplers, terms_table
from engine.outliers.pipeline import fit_pipeline
from engine.outliers.student_t import Posterior, StudentT
from engine.outliers.student_t_sampler import sample_posterior

SETTINGS = CustomSettings("table", "Paid", ("Code", "Services"), by="Specialty")


def claims(rows=1200):
    rng = np.random.default_rng(0)
    code, services = rng.integers(0, 8, rows), rng.integers(1, 200, rows)
    fair = services * np.array([900.0, 10, 45, 300, 20, 70, 150, 5])[code]
    frame = pd.DataFrame({"Code": code.astype(str), "Services": services, "Specialty": rng.choice(["A", "B"], rows)})
    return frame.assign(Paid=fair * rng.lognormal(0, 0.05, rows), fair=fair)


def fit(frame, settings=SETTINGS):
    names = pd.DataFrame({"label": frame.index.astype("str"), "row": frame.index}, frame.index)
    return model_column(frame, names, settings, Runner())


@pytest.mark.parametrize("as_published", [False, True])
def test_planted_overpayments_come_first_and_underpayments_are_not_marked(as_published):
    frame = claims()
    frame.loc[[3, 4, 5], "Paid"] *= 2
    frame.loc[6, "Paid"] /= 2
    rows = fit(frame, replace(SETTINGS, as_published=as_published)).rows.frame()
    assert set(rows["label"][:3]) == {"3", "4", "5"}
    assert rows["unusual"][:3].all()
    assert rows["unusual"].sum() < 12
    assert rows["label"].iloc[-1] == "6"
    assert np.median(np.abs(rows.sort_values("row")["expected"].to_numpy() / frame["fair"] - 1)) < 0.02


def test_row_order_changes_nothing():
    frame = claims()
    first, second = (fit(f).rows.frame().set_index("label")["log_tail"].sort_index() for f in (frame, frame[::-1]))
    pd.testing.assert_series_equal(first, second, check_exact=True)


def test_rows_that_cannot_be_modelled_are_kept_and_explained():
    frame = claims()
    frame.loc[0, "Paid"], frame.loc[1, "Paid"], frame.loc[2, "Services"] = np.nan, -4, np.nan
    frame.loc[3, "Code"], frame.loc[4, "Specialty"] = "rare", "Alone"
    result = fit(frame)
    rows = result.rows.frame()
    assert len(rows) == len(frame)
    assert set(rows["label"][rows["probability"].isna()]) == set("01234")
    for note, cause in zip(
        result.notes, ["“Paid” is missing", "zero or less", "“Services”", "“Code”", "group"], strict=True
    ):
        assert note.startswith("1 row")
        assert cause in note


def test_no_predictors_gives_the_univariate_model():
    result = fit(claims(), CustomSettings("table", "Services", (), ratios=False))
    np.testing.assert_allclose(result.rows.frame()["expected"], claims()["Services"].mean())


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"response": "Code"}, "numbers"), ({"predictors": ("Paid",)}, "itself"), ({"by": "fair"}, "too many")],
)
def test_impossible_models_are_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        fit(claims(), replace(SETTINGS, **change))


def test_terms_are_told_in_the_predictors_own_units():
    patients = np.repeat([10, 20, 40, 80, 160], 40)
    model = fit_pipeline({"Patients (log)": np.log(patients)}, -np.maximum(0, np.log(patients / 40))).model
    assert terms_table(model)["effect"][1] == "Goes down as “Patients” rises above 40"


def test_the_fit_check_tells_a_fitting_curve_from_a_wrong_one():
    rng = np.random.default_rng(0)
    fitting, skewed = rng.standard_t(4, 20_000), rng.lognormal(size=20_000)
    good, bad, cautious = (check_fit(sample_posterior(v, StudentT(), 0), v) for v in (fitting, skewed, -skewed))
    assert good.quantiles.eval("low <= observed <= high").mean() > 0.85
    assert "fits" in good.sentence
    assert "cautious" in cautious.sentence
    assert bad.quantiles.eval("low <= observed <= high").mean() < 0.5
    assert "run high" in check_fit(sample_posterior(fitting, StudentT(), 0), 2 * fitting).sentence


def test_samplers_that_differ_are_said_to():
    values = np.random.default_rng(0).standard_t(4, 500)
    one, other = (sample_posterior(values, StudentT(), seed, 4000) for seed in (0, 1))
    assert check_samplers(one, other, 4, values).agree
    assert not check_samplers(one, Posterior(other.draws * [[1], [1.02], [1]]), 4, values).agree


def test_a_row_is_numbered_as_in_the_file_and_a_total_of_rows_has_no_number(workspace, tmp_path):
    frame = claims(60).drop(columns="fair").assign(provider_id=[f"P{number}" for number in range(60)])
    frame.loc[41, "Paid"] = 9e9
    lines = ["Payments for the year", "", *frame.to_csv(index=False).splitlines()]
    (path := tmp_path / "payments.csv").write_text("\n".join(lines), encoding="utf-8")
    dataset = open_dataset(workspace, [path])

    top = custom_model(dataset, CustomSettings("table", "Paid", ())).rows.frame().iloc[0]
    assert top["source_file"] == "payments.csv" and lines[top["source_row"] - 1].endswith(",P41")
    by_provider = custom_model(dataset, custom_choices(dataset, "providers").start)
    assert "source_row" not in by_provider.rows.columns
