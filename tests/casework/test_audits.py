"""An audit belongs to its dataset, and outlives its changes."""

import json
from pathlib import Path

import pandas as pd
import pytest

from engine.casework import audits
from engine.data import open_dataset


def claims(first, last, paid=10.0):
    numbers = range(first, last)
    return pd.DataFrame(
        {
            "claim_id": [f"C{number}" for number in numbers],
            "provider_id": "P1",
            "beneficiary_id": [f"B{number}" for number in numbers],
            "service_date": "2024-03-01",
            "code": "99213",
            "paid": paid,
            "allowed": 12.0,
        }
    )


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    claims(0, 40).to_csv("january.csv", index=False)
    claims(40, 45, 20.0).to_csv("february.csv", index=False)

    def run(line):
        outcome = cli(*line.split())
        assert outcome.status == 0, outcome.err
        return outcome

    return run


def draw_and_fill(run, source):
    """Every claim is found to be overpaid by $4."""
    run(f"draw {source} --provider P1 --size 12 --strata 1 --seed 7 --out audit")
    pd.read_excel("audit/workbook.xlsx", engine="calamine").assign(audited=6).to_csv("filled.csv", index=False)


def test_an_audit_verifies_after_each_change_and_says_what_changed(run, cli):
    run("add january.csv --dataset A")
    draw_and_fill(run, "--dataset A")
    run("appraise filled.csv")
    verify = "draw --dataset A --verify audit/manifest.json"
    assert json.loads(run(verify).out)["data_changed"] is False
    for change, said in (
        ("add february.csv", "5 claims added ($100.00)."),
        ("add --column paid=allowed", "40 claims paid another amount ($400.00 then, $480.00 now)"),
        ("remove january.csv", "40 claims gone ($400.00)"),
    ):
        run(f"{change} --dataset A")
        outcome = run(verify)
        assert said in outcome.err and json.loads(outcome.out)["verified"] and json.loads(outcome.out)["data_changed"]
    run("report --dataset A --provider P1 --out case")
    report = Path("case/report.html").read_text(encoding="utf-8")
    assert "$160" in report and "version 1 (january.csv)" in report and "40 claims gone" in report

    assert json.loads(run("draw --verify audit/manifest.json").out)["data_changed"] is None
    claims(0, 39).to_csv("stranger.csv", index=False)
    assert "not give the frame" in cli("draw", "stranger.csv", "--verify", "audit/manifest.json").err
    manifest = json.loads(Path("audit/manifest.json").read_bytes())
    manifest["items"][0]["paid"] = 11
    Path("altered.json").write_text(json.dumps(manifest), encoding="utf-8")
    assert "not give the sample" in cli("draw", "--dataset", "A", "--verify", "altered.json").err


def test_an_appraisal_shows_when_the_claims_are_opened_again_with_a_table_of_patients(run):
    draw_and_fill(run, "january.csv")
    run("appraise filled.csv")
    claims(0, 40)[["beneficiary_id"]].assign(birth_date="1950-01-01").to_csv("patients.csv", index=False)
    run("report january.csv patients.csv --provider P1 --out case")
    report = Path("case/report.html").read_text(encoding="utf-8")
    assert "$160" in report and "No sample" not in report and "differ from the frame" not in report


def test_the_same_sample_in_two_datasets_keeps_its_reviews_apart(run, cli, workspace):
    for name in "AB":
        run(f"add january.csv --dataset {name}")
        draw_and_fill(run, f"--dataset {name}")
    assert "--dataset" in cli("appraise", "filled.csv").err
    run("appraise filled.csv --dataset B")
    first, second = (open_dataset(workspace, name=name) for name in "AB")
    assert audits.appraisals_of(first, "P1") == [] and audits.already_audited(first, "P1") == {}
    assert [projection.estimate for projection in audits.appraisals_of(second, "P1")] == [160]
    run("appraise filled.csv --manifest audit/manifest.json")  # B's
    assert audits.appraisals_of(first, "P1") == []
