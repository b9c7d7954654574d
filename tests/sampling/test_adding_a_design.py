"""A sample design that is only a new file can be chosen, drawn and verified from the command line."""

import json
from dataclasses import replace

import pandas as pd
import pytest

from engine.sampling.sample_designs import all_sample_designs
from engine.sampling.sample_designs.stratified import Stratified


class EqualStrata(Stratified):
    def plan(self, frame, recipe, sizing):
        return super().plan(frame, recipe, replace(sizing, method="equal"))

    def draw(self, frame, recipe, sizing, seed, spares):
        return super().draw(frame, recipe, replace(sizing, method="equal"), seed, spares)


@pytest.fixture
def draw(cli, tmp_path):
    claims = pd.DataFrame({"provider_id": "P1", "claim_id": [f"C{n}" for n in range(600)]})
    claims.assign(paid=[round(1.01**n, 2) for n in range(600)]).to_csv(tmp_path / "claims.csv", index=False)
    return lambda *options: cli("draw", tmp_path / "claims.csv", "--out", tmp_path / "out", *options)


def test_an_added_design_is_chosen_by_its_name(draw, tmp_path, monkeypatch):
    monkeypatch.setitem(all_sample_designs(), "equal_strata", EqualStrata())
    draw("--provider", "P1", "--size", 60, "--sample-design", "equal_strata")
    assert pd.read_csv(tmp_path / "out/sample.csv")["stratum"].value_counts().tolist() == [20, 20, 20]
    assert json.loads(draw("--verify", tmp_path / "out/manifest.json").out)["verified"]


def test_a_design_of_one_stage_cannot_draw_groups_first(draw, monkeypatch):
    monkeypatch.setitem(all_sample_designs(), "equal_strata", EqualStrata())
    outcome = draw("--psu", "provider_id", "--size", 2, "--sample-design", "equal_strata")
    assert outcome.status == 2 and "does not draw groups first" in outcome.err


@pytest.mark.parametrize("name, cause", [("bogus", "Choose stratified or two_stage"), ("two_stage", "needs --psu")])
def test_a_design_that_cannot_be_used_is_refused(draw, tmp_path, name, cause):
    outcome = draw("--provider", "P1", "--size", 60, "--sample-design", name)
    assert outcome.status == 2 and cause in outcome.err and not (tmp_path / "out/sample.csv").exists()
