"""A saved design on next year's list."""

import json

import numpy as np
import pandas as pd
import pytest

from engine.casework.designs import save_design, saved_designs, upload_design
from engine.data import open_dataset, read_table
from engine.errors import InputError
from engine.sampling.design import Design
from engine.sampling.draw import draw
from engine.sampling.frames import Frame
from engine.sampling.manifest import Recipe
from engine.sampling.rules import Rules, Split
from engine.sampling.sizing import Sizing

CLINICS = pd.DataFrame(
    {
        "Nom": [f"Clinic {number}" for number in range(300)],
        "bed_count": np.arange(300.0),
        "place": ["City", "Town", "Village"] * 100,
        "spend": np.random.default_rng(0).lognormal(8, 1, 300).round(),
    }
)
DESIGN = Design.on(CLINICS, Rules({"": Split("bed_count", 150.0, left=Split("place", None, ("City",)))}), ("spend",))


def test_other_spellings_new_categories_and_blanks(cli, tmp_path, workspace):
    later = CLINICS.replace({"place": {"City": "CITY", "Village": "Suburb"}}).drop(columns="spend")
    later.loc[0, "bed_count"] = None
    later.rename(columns={"bed_count": "Bed Count", "place": "PLACE"}).to_csv(tmp_path / "later.csv", index=False)
    (tmp_path / "design.json").write_text(DESIGN.to_json(), encoding="utf-8")
    options = tmp_path / "later.csv", "--design", tmp_path / "design.json", "--out", tmp_path / "out"
    for result in (cli("strata", *options), cli("draw", *options, "--size", 30, "--seed", 1)):
        assert result.status == 0 and "New in PLACE: Suburb (100 units)" in result.err, result.err
    strata = json.loads((tmp_path / "out/manifest.json").read_bytes())["strata"]
    assert [each["size"] for each in strata] == [49, 100, 151]
    assert strata[2]["rule"] == "Bed Count is 150 or more (or blank)"
    assert read_table(tmp_path / "out/workbook.xlsx", {"Nom": "text"})["Nom"].str.startswith("Clinic").all()
    assert (
        json.loads(cli("draw", tmp_path / "later.csv", "--verify", tmp_path / "out/manifest.json").out)["data_changed"]
        is False
    )

    CLINICS.to_csv(tmp_path / "first.csv", index=False)
    key = save_design(open_dataset(workspace, [tmp_path / "first.csv"]), "Last year's", DESIGN)
    dataset = open_dataset(workspace, [tmp_path / "later.csv"])
    assert list(saved_designs(dataset)) == [key] == [upload_design(dataset, "design.json", DESIGN.to_json().encode())]


@pytest.mark.parametrize("filled", [[100, 101, 102] + [np.nan] * 297, [0] * 300])
def test_a_few_filled_outcomes_promise_no_precision(filled):
    def promised(table):
        return draw(Frame.build(table, DESIGN), Recipe(DESIGN), Sizing(size=30), 1.0).expected_cv

    assert promised(CLINICS.assign(spend=filled)) == promised(CLINICS.drop(columns="spend")) > 0.1
    with pytest.raises(InputError, match="filled for only 3 of 300"):
        Frame.build(CLINICS.assign(proxy=CLINICS["spend"].head(3)), DESIGN, size_from="proxy")


def test_own_cut_points(cli, tmp_path):
    CLINICS.to_csv(tmp_path / "list.csv", index=False)
    result = cli("strata", tmp_path / "list.csv", "--outcome", "spend", "--cuts", "bed_count=30,100", "--out", tmp_path)
    assert result.status == 0, result.err
    assert pd.read_csv(tmp_path / "strata.csv")["units"].tolist() == [30, 70, 200]
