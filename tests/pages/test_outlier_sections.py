import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from engine.analyses.outlier_checks import known_cases, listed_cases
from engine.data import open_dataset
from engine.errors import InputError
from pages.widgets import memory, waiting


@pytest.fixture
def billing(workspace, tmp_path):
    rng = np.random.default_rng(0)
    lines = ["provider_id,specialty,code,services,beneficiaries,paid,Upheld"]
    for provider in range(80):
        for code, fee in (("A1", 40), ("B2", 90)):
            patients = rng.integers(20, 200)
            services = round(patients * rng.lognormal(0.7, 0.1)) * (5 if provider < 2 else 1)
            paid = services * fee * rng.lognormal(0, 0.02)
            lines.append(f"{provider:04},Cardiology,{code},{services},{patients},{paid:.2f},{provider in (0, 1, 9)}")
    path = tmp_path / "billing.csv"
    path.write_text("\n".join(lines), encoding="utf-8")
    return open_dataset(workspace, [path])


def script(name, dataset):
    from engine.analyses.outliers import outliers
    from engine.outliers.result import OutlierSettings
    from pages.sections.outliers import backtest as outlier_backtest
    from pages.sections.outliers import custom as outlier_custom
    from pages.sections.outliers import model as outlier_model

    if name == "custom":
        outlier_custom.outlier_custom(dataset)
    elif name == "backtest":
        outlier_backtest.outlier_backtest(dataset)
    else:
        result = outliers(dataset, OutlierSettings())
        outlier_model.outlier_model(dataset, result, *next(iter(result.fits[0].tests.items())))


@pytest.fixture
def section(billing, page, monkeypatch):
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", 300)

    def run(name, **view):
        app = AppTest.from_function(script, args=(name, billing), default_timeout=300)
        app.query_params.update(view)
        return app.run()

    return run


def said(app):
    assert not app.exception, app.exception[0].message
    return " ".join(part.value for part in (*app.markdown, *app.info)).replace("\\", "")


@pytest.mark.parametrize(
    ("tab", "words"),
    [
        ("What the model learned", "80 values"),
        ("How well the curve fits", "only 80 values"),
        ("Verify with Stan", "install_cmdstan"),
    ],
)
def test_each_model_tab_states_its_finding(section, monkeypatch, tmp_path, tab, words):
    monkeypatch.setenv("CMDSTAN", str(tmp_path / "absent"))
    assert words in said(section("model", peer_model_tab=tab))


def test_the_backtest_scores_every_method_on_a_yes_no_column(section):
    app = section("backtest")
    assert "holds 2 of the 3 known cases" in said(app)
    assert len(app.dataframe[0].value) == 10


def test_the_backtest_scores_an_uploaded_list(section, billing, monkeypatch):
    monkeypatch.setattr(memory, "_key", lambda name: f"{name} {billing.id}")  # As when the dataset is the one in use
    app = section("backtest")
    app.file_uploader[0].upload("list.csv", b"provider_id\n0000\n0001\n", "text/csv").run()
    assert "holds 2 of the 2 known cases" in said(app)


def test_a_custom_model_is_fitted_when_asked(section):
    app = section("custom")
    assert not app.dataframe
    app.selectbox[0].select("Number of services")
    app.multiselect[0].set_value(["Number of patients"])
    app.button[0].click().run()
    assert "“Number of services” is unusually high in 4 of 160 rows" in said(app)
    assert {label[:4] for label in app.dataframe[0].value["label"][:4]} == {"0000", "0001"}


@pytest.mark.parametrize("content", ["0003\n0007\n", "provider_id\n0003\n0007\n", "NPI,Note\n0003,x\n0007,y\n"])
def test_a_list_keeps_every_id(billing, content, tmp_path):
    (path := tmp_path / "list.csv").write_text(content, encoding="utf-8")
    assert list(listed_cases(billing, path)["Everyone on the list"]["provider_id"]) == ["0003", "0007"]


def test_a_list_of_strangers_is_refused_and_only_yes_no_columns_are_offered(billing, tmp_path):
    (path := tmp_path / "list.csv").write_text("id,note\nX1,a\nX2,b\n", encoding="utf-8")
    with pytest.raises(InputError, match="No column of that list"):
        listed_cases(billing, path)
    assert {name: list(ids["provider_id"]) for name, ids in known_cases(billing, None).items()} == {
        "Those marked yes in “Upheld”": ["0000", "0001", "0009"]
    }
