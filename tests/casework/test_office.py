"""The floor, the checks' thresholds and their record: stored for the office, and the same on pages and in commands."""

import io
import json
from dataclasses import replace

import pandas as pd
import pytest

from engine.casework import backup
from engine.casework.check_list import check_list
from engine.casework.decisions import Decision, decide
from engine.casework.leads import current_queue
from engine.casework.office import CheckSettings, Office
from engine.casework.queue_files import workbook
from engine.casework.report import current_report
from engine.casework.worklist import Worklist
from engine.checks import all_checks
from engine.core.records import Conflict
from engine.workspace import Workspace


@pytest.fixture
def dataset(claims):
    """P1 was paid $100 twice, P2 $900 twice and P3 $700 twice."""
    twice = [{"provider_id": f"P{n}", "beneficiary_id": f"B{n}", "paid": p} for n, p in ((1, 100), (2, 900), (3, 700))]
    return claims(*twice, *twice)


def leads_of(cli, tmp_path, name="leads.csv"):
    assert cli("leads", tmp_path / "claims.csv", "--out", tmp_path / "out").status == 0
    return pd.read_csv(tmp_path / "out" / name)


def test_a_small_sum_is_listed_for_recoupment_until_the_office_lowers_its_floor(dataset, cli, tmp_path):
    assert list(leads_of(cli, tmp_path).provider_id) == ["P2", "P3"]
    small, lines, findings = (
        pd.read_csv(tmp_path / f"out/{name}.csv") for name in ("recoupment", "recoupment_lines", "findings")
    )
    assert small[["provider_id", "at_risk", "marked_lines"]].to_numpy().tolist() == [["P1", 100, 1]]
    assert lines[["held_against", "claim_id", "in_question"]].to_numpy().tolist() == [["P1", "C4", 100]]
    assert set(findings.id) == {"P1", "P2", "P3"}
    assert "floor of $500" in current_report(dataset, "P1")

    assert json.loads(cli("checks", "--floor", 100).out)["floor"] == 100
    assert list(leads_of(cli, tmp_path).provider_id) == ["P2", "P3", "P1"]
    assert pd.read_csv(tmp_path / "out/recoupment.csv").empty
    assert "floor is $100, in place of $500" in current_report(dataset, "P1")


def test_a_decision_on_a_small_sum_holds_and_its_dollars_are_listed_once(dataset):
    decide(dataset, current_queue(dataset), "P1", Decision("dismissed", "Refunded"))
    worklist = Worklist.open(dataset, current_queue(dataset))
    last = worklist.rows().iloc[-1]
    assert (last.provider_id, last["rank"], last.status, last.at_risk) == ("P1", 3, "dismissed", 100)
    assert worklist.small_sums().empty


def test_a_check_that_is_off_finds_nothing_and_the_report_says_so(dataset, cli, tmp_path):
    assert cli("checks", "--off", "duplicate").status == 0
    assert leads_of(cli, tmp_path).empty
    assert "Switched off by this office: Duplicate claims." in current_report(dataset, "P2")
    assert cli("checks", "--on", "duplicate").status == 0
    assert len(leads_of(cli, tmp_path)) == 2


def test_settings_survive_a_backup(workspace, tmp_path):
    Office.open(workspace).save("duplicate", CheckSettings(is_on=False))
    Office.open(workspace).save_floor(2_000)
    elsewhere = Workspace.open(tmp_path / "elsewhere")
    backup.restore(elsewhere, backup.export(workspace))
    assert (Office.open(elsewhere).switched_off, Office.open(elsewhere).floor) == (("duplicate",), 2_000)
    assert Office.open(workspace.demo()).floor == 500


def test_nobody_saves_over_a_colleague(workspace):
    mine = Office.open(workspace)
    Office.open(replace(workspace, actor="Ann")).save_floor(900)
    with pytest.raises(Conflict, match="Ann"):
        mine.save_floor(100)


def test_a_stored_threshold_that_a_check_has_lost_is_ignored(workspace):
    Office.open(workspace).save("duplicate", CheckSettings(thresholds={"gone": 3}))
    check = all_checks()["duplicate"]()
    assert Office.open(workspace).applied(check) == check


@pytest.mark.parametrize(
    "options",
    [
        ["--off", "membership"],
        ["--off", "ring", "--on", "ring"],
        ["--set", "duplicate.nothing=3"],
        ["--set", "duplicate=3"],
        ["--floor", "-1"],
        ["--floor", "nan"],
    ],
)
def test_a_refused_change_saves_nothing(cli, workspace, options):
    assert cli("checks", "--off", "duplicate", *options).status == 2
    assert Office.open(workspace).switched_off == ()


def test_a_checks_record_counts_each_providers_last_decision(dataset, cli):
    ranked = current_queue(dataset)
    for provider, status in (("P2", "dismissed"), ("P2", "escalated"), ("P3", "dismissed"), ("P1", "reviewing")):
        decide(dataset, ranked, provider, Decision(status, "Read"))
    counts = check_list(dataset, ranked).set_index("Check")[["Findings", "Leads", "Escalated", "Dismissed"]]
    assert counts.loc["Duplicate claims"].tolist() == [3, 2, 1, 1]
    assert counts.Escalated.sum() == 1
    (duplicate,) = (each for each in json.loads(cli("checks").out)["checks"] if each["check"] == "duplicate")
    assert (duplicate["escalated"], duplicate["dismissed"]) == (1, 1)


def test_the_page_and_the_workbook_list_small_sums(dataset, page):
    app = page("leads", dataset, recoupment="true")
    assert [list(table.value.Provider) for table in app.dataframe] == [["P2", "P3"], ["P1"]]
    content = workbook(Worklist.open(dataset, current_queue(dataset)))
    assert list(pd.read_excel(io.BytesIO(content), "Recoupment", engine="calamine").Amount) == [100]
