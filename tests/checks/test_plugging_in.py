"""A new check is one new file: nothing else is edited here, and everything learns of it."""

import io
import sys

import pandas as pd
import pytest

import engine.checks
from engine.casework import queue_files
from engine.casework.leads import QueueSettings, queue
from engine.casework.report import current_report
from engine.casework.worklist import Worklist
from engine.checks import all_checks
from engine.core.tokens import token_for

NEW_CHECK = '''
from dataclasses import dataclass

import plotly.graph_objects as go

from engine.checks.shared.check import Check, threshold
from engine.checks.shared.findings import Evidence, findings_table, marks_table
from engine.core.table import Table

LINES = """
select unnest(['provider', 'provider', 'patient']) as subject,
    unnest([provider_id, referring_id, beneficiary_id]) as id, line_id, provider_id, paid, 'A round sum' as detail
from t where paid % ? = 0"""
FOUND = """
select subject, id, 0.6 as strength, sum(paid) as dollars, count(*) as lines,
    'St. Luke Inc. bills round sums.' as headline, 'Every sum is round.' as sentence
from t group by all"""


@dataclass(frozen=True)
class RoundSums(Check):
    name = "round_sums"
    label = "Round sums"
    needs = ("paid", "referring_id")
    strengths = (0.3, 0.9)
    method = "Looks for whole thousands."
    innocent = "A flat fee."

    multiple: int = threshold(1000, "Smallest round sum")

    def find(self, dataset, runner):
        lines = dataset.lines.arrow(LINES, [self.multiple])
        return Evidence(findings_table(self.name, Table(lines).query(FOUND), ["lines"]), marks_table(self.name, lines))

    def blind_spots(self, dataset):
        return {"with no orderer": "referring_id is null"}

    def picture(self, dataset, finding, evidence):
        return go.Figure(layout_title_text="A picture of round sums")
'''


@pytest.fixture
def dataset(claims, tmp_path, monkeypatch):
    (folder := tmp_path / "checks").mkdir()
    (folder / "round_sums.py").write_text(NEW_CHECK, encoding="utf-8")
    monkeypatch.setattr(engine.checks, "__path__", [*engine.checks.__path__, str(folder)])
    all_checks.cache_clear()
    yield claims({"paid": 2000.0, "referring_id": "R1"}, {"provider_id": "P2", "paid": 7.0})
    all_checks.cache_clear()
    sys.modules.pop("engine.checks.round_sums")


def test_the_queue_has_its_provider_and_its_orderer_and_counts_their_dollars_once(dataset):
    ranked = queue(dataset, QueueSettings.current(dataset))
    leads = ranked.leads.frame()
    assert list(zip(leads.provider_id, leads.at_risk, strict=True)) == [("P1", 2000), ("R1", 0)]
    (of_patient,) = ranked.evidence.of("B1", "patient")
    assert (of_patient.check, of_patient.figures) == ("round_sums", {"lines": 1})


def test_the_workbook_has_its_whole_headline_its_findings_and_its_run(dataset):
    workbook = queue_files.workbook(Worklist.open(dataset, queue(dataset, QueueSettings.current(dataset))))
    sheets = pd.read_excel(io.BytesIO(workbook), sheet_name=None, engine="calamine")
    headline = "St. Luke Inc. bills round sums."
    assert list(sheets["Leads"].Why) == [headline, f"{headline} $2,000 is counted under others."]
    assert "Every sum is round." in set(sheets["Findings"].Finding)
    ran = sheets["Checks"].set_index("Check").loc["Round sums"]
    assert (ran.Ran, ran.Findings, ran.Settings) == ("Yes", 3, "Smallest round sum: 1,000.")
    assert ran["Not looked at"] == "Could not look at 1 line with no orderer ($7)."


@pytest.mark.parametrize("provider", ["P1", "R1"])
def test_the_report_and_the_providers_page_show_it(dataset, page, provider):
    report = current_report(dataset, provider)
    declared = ["Round sums", "Every sum is round", "A flat fee", "A picture of round sums"]
    assert all(words in report for words in [*declared, "whole thousands", "A round sum", "Smallest round sum"])
    app = page("provider", dataset, provider=provider)
    shown = [element.value for element in [*app.markdown, *app.caption]]
    shown += [chart.proto.spec for chart in app.get("plotly_chart")]
    assert all(words in " ".join(shown) for words in declared)


def test_the_leads_page_and_command_have_it(dataset, page, cli, tmp_path):
    assert "Round sums" in set(page("leads", dataset).dataframe[0].value.Reason)
    assert cli("leads", tmp_path / "claims.csv", "--out", tmp_path / "out").status == 0
    assert set(pd.read_csv(tmp_path / "out/leads.csv").kinds) == {"round_sums"}


def test_its_threshold_is_changed_on_the_page_and_holds_for_commands_and_the_report(dataset, page, cli, tmp_path):
    def save(value):
        app.number_input[0].set_value(value)
        next(button for button in app.button if button.label == "Save for the office").click().run()

    app = page("leads", dataset, checks="true", about_check="round_sums")
    save(2.5)
    assert "must be a whole number" in app.warning[0].value
    save(3000)
    assert "queue is empty" in app.info[0].value
    assert "Smallest round sum: 3,000, set by this office in place of 1,000." in current_report(dataset, "P1")

    assert cli("checks", "--set", "round_sums.multiple=500").status == 0
    save(7)
    assert "yours was not saved" in app.warning[0].value
    assert app.number_input[0].value == 500
    assert cli("leads", tmp_path / "claims.csv", "--out", tmp_path / "out").status == 0
    assert len(pd.read_csv(tmp_path / "out/leads.csv")) == 2


def test_its_patient_is_on_the_leads_page_and_has_its_picture_on_their_own(dataset, page):
    app = page("leads", dataset, patients="true")
    assert list(app.dataframe[1].value.Patient) == ["B1"]
    app = page("patient", dataset, patient=token_for(dataset, "B1"))
    assert "A picture of round sums" in app.get("plotly_chart")[-1].proto.spec


def test_its_orderer_shows_whom_it_paid_and_can_be_decided_on(dataset, page, cli, tmp_path):
    app = page("provider", dataset, provider="R1", provider_tab="Profile")
    assert app.dataframe[-1].value[["name", "paid"]].to_numpy().tolist() == [["P1", 2000]]
    assert "Draw a sample of claims" not in [button.label for button in app.button]
    assert cli("decide", tmp_path / "claims.csv", "--provider", "R1", "--status", "escalated").status == 0
    app = page("leads", dataset)
    assert app.dataframe[0].value.Status.tolist() == ["New", "Escalated"]
    assert any("2 of 3 providers" in text.value for text in app.markdown)
