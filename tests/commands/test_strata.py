import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def clinics(tmp_path):
    rng = np.random.default_rng(0)
    beds = rng.lognormal(2.5, 1, 400).round()
    frame = pd.DataFrame({"clinic": [f"{number:05}" for number in range(400)], "beds": beds})
    frame = frame.assign(place=rng.choice(["city", "county"], 400), cost=(1 + beds) * rng.lognormal(0, 0.2, 400))
    frame.to_csv(tmp_path / "clinics.csv", index=False)
    return frame


def test_a_design_built_on_one_frame_applies_to_another_without_the_outcome(cli, clinics, tmp_path):
    asked = ["--id", "clinic", "--variables", "beds,place", "--outcome", "cost", "--compare-by", "place,beds:30"]
    assert cli("strata", tmp_path / "clinics.csv", "--out", tmp_path / "a", *asked, "--strata", 4).status == 0
    clinics.drop(columns="cost")[::-1].to_csv(tmp_path / "next.csv", index=False)
    assert (
        cli("strata", tmp_path / "next.csv", "--out", tmp_path / "b", "--design", tmp_path / "a/design.json").status
        == 0
    )

    built, applied = (pd.read_csv(tmp_path / out / "units.csv", dtype={"id": str}) for out in "ab")
    assert built["id"].tolist() == clinics["clinic"].tolist()
    assert built.equals(applied[::-1].reset_index(drop=True))
    strata = pd.read_csv(tmp_path / "a/strata.csv")
    assert strata["units"].tolist() == built.groupby("stratum").size().tolist()
    assert strata[["stratum", "rule", "units"]].equals(pd.read_csv(tmp_path / "b/strata.csv"))
    needed = pd.read_csv(tmp_path / "a/comparison.csv").set_index("method")["units_needed"]
    assert needed["precision"] == strata["sample"].sum() < needed["conventional"] < needed["simple"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--variables", "bed", "--outcome", "cost"], "Did you mean 'beds'"),
        (["--variables", "beds"], "--outcome"),
        (["--variables", "beds", "--outcome", "place"], "must hold numbers"),
        (["--variables", "beds", "--outcome", "cost", "--id", "place"], "duplicate"),
        (["--variables", "beds", "--outcome", "cost", "--cv", "2"], "0.02"),
        (["--variables", "beds", "--outcome", "cost", "--keep", "beds=5"], "LOW:HIGH"),
        (["--design", "absent.json"], "absent.json"),
    ],
)
def test_bad_input_exits_with_2_and_writes_nothing(cli, clinics, tmp_path, options, message):
    outcome = cli("strata", tmp_path / "clinics.csv", "--out", tmp_path / "out", *options)
    assert (outcome.status, message in outcome.err, (tmp_path / "out").exists()) == (2, True, False)


def test_the_papers_method_on_california_schools(cli, shared, tmp_path):
    asked = ["--id", "cds", "--outcome", "api00", "--variables", "stype,api99,meals,ell,enroll", "--method", "clusters"]
    assert cli("strata", shared / "data/frames/california_schools.csv", "--out", tmp_path, *asked).status == 0
    units = pd.read_csv(tmp_path / "units.csv", dtype={"id": str})
    assert (len(units), units["id"][0]) == (6194, "01611190130229")
    assert pd.read_csv(tmp_path / "cluster_profiles.csv")["units"].sum() == 6194


def test_a_second_table_joins_on_the_id(cli, clinics, tmp_path):
    clinics[["clinic", "cost"]].to_csv(tmp_path / "costs.csv", index=False)
    clinics[["clinic", "beds", "place"]][::-1].to_csv(tmp_path / "sizes.csv", index=False)
    asked = ["--id", "clinic", "--variables", "beds,place", "--outcome", "cost", "--strata", 3]
    joined = cli(
        "strata", tmp_path / "costs.csv", "--attributes", tmp_path / "sizes.csv", "--out", tmp_path / "a", *asked
    )
    assert joined.status == 0, joined.err
    cli("strata", tmp_path / "clinics.csv", "--out", tmp_path / "b", *asked)
    assert (tmp_path / "a/units.csv").read_bytes() == (tmp_path / "b/units.csv").read_bytes()


def test_the_design_is_whole_before_the_papers_method_starts(cli, clinics, tmp_path, monkeypatch):
    asked = [tmp_path / "clinics.csv", "--id", "clinic", "--variables", "beds,place", "--outcome", "cost"]

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("engine.sampling.strata.study._by_clusters", interrupt)
        cli("strata", *asked, "--strata", 3, "--out", tmp_path / "stopped")
    cli("strata", *asked, "--strata", 3, "--out", tmp_path / "finished")

    stopped, finished = ({path.name: path for path in (tmp_path / out).iterdir()} for out in ("stopped", "finished"))
    assert pd.read_csv(stopped.pop("comparison.csv"))["method"].tolist() == ["simple", "precision"]
    assert pd.read_csv(finished.pop("comparison.csv"))["method"].tolist() == ["simple", "clusters", "precision"]
    assert "design.json" in stopped
    assert all(stopped[name].read_bytes() == path.read_bytes() for name, path in finished.items())
