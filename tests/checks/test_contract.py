"""What the queue, the pages and the report rely on, for every check there is."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from engine.casework.dossier import Dossier
from engine.casework.leads import QueueSettings, queue
from engine.casework.report import case_report
from engine.checks import all_checks
from engine.checks.ring import ring_keys
from engine.checks.shared.findings import PATIENT, PROVIDER
from engine.checks.shared.runs import run
from engine.core.runner import Runner
from engine.data import open_dataset
from engine.data.roles import ROLES
from engine.explore.saved import SavedCheck, save_check
from engine.explore.selection import Selection
from tests.checks.market import PLANTED

IDENTITY = ["subject", "id", "key"]
every_check = pytest.mark.parametrize("name", all_checks())


def two_towns(claims):
    """One provider is listed in the East, and sees the West's patients."""
    rng = np.random.default_rng(1)
    rows = [
        {"provider_id": f"{town}{n}", "beneficiary_id": f"{town}_patient{patient}", "city": town if n else "East"}
        for town in ("East", "West")
        for n in range(60)
        for patient in rng.choice(150, 20, replace=False)
    ]
    return claims(*rows)


@pytest.fixture
def dataset(name, request, claims):
    """One in which the check finds something. A new check's scheme belongs in the market or in the demo."""
    if name in {*PLANTED.values(), "shopping"}:
        return request.getfixturevalue("market")
    if name == "saved":
        lines = [{"paid": 900.0}, {"service_date": "2023-04-10"}, {"code": "36415"}]
        own = claims(*(line | {"beneficiary_id": "PAT77"} for line in lines))
        save_check(own, SavedCheck("Visits", Selection.of(code="99213")))
        return own
    demo = request.getfixturevalue("demo")
    account, _ = run(demo, QueueSettings.current(demo).of(name))
    return demo if account.findings else two_towns(claims)


@pytest.fixture
def settings(dataset):
    return QueueSettings.current(dataset)


@every_check
def test_it_declares_itself(name, claims):
    check = all_checks()[name].current(claims({}), seed=0)
    least, greatest = check.strengths
    assert type(check).__module__ == f"engine.checks.{name}"
    assert [other.label for other in all_checks().values()].count(check.label) == 1
    assert set(check.needs) <= set(ROLES)
    assert 0 < least <= greatest < 1
    assert check.method.endswith(".") and check.innocent.endswith(".")
    assert not re.search("fraud", check.label + check.method + check.innocent, re.IGNORECASE)


@every_check
def test_its_findings_are_whole_and_its_dollars_are_its_lines(name, dataset, settings):
    check = settings.of(name)
    account, evidence = run(dataset, check)
    found, marks = evidence.findings.frame(), evidence.marks.frame()
    assert not account.obstacle and account.findings == len(found) > 0
    assert set(found.check) == {name} and set(found.subject) <= {PROVIDER, PATIENT}
    assert found.drop(columns="name").notna().all(axis=None) and not found.duplicated(IDENTITY).any()
    assert found.strength.between(0, check.strengths[1]).all() and (found.dollars >= 0).all()
    assert found.headline.str.endswith(".").all() and found.sentence.str.endswith(".").all()
    assert found.headline.str.len().max() <= 160
    assert not found.sentence.str.contains(r"\b(?:nan|None|NaT)\b").any()
    assert not set(" ".join(found.headline + " " + found.sentence).split()) & set(dataset.lines.frame().beneficiary_id)

    if len(marks):
        lines = marks.merge(dataset.lines.frame(), on=["line_id", "provider_id", "paid"])
        assert len(lines) == len(marks) and not marks.duplicated([*IDENTITY, "line_id"]).any()
        assert (marks.dollars.abs() <= marks.paid.abs()).all()
        behind = marks.groupby(IDENTITY).dollars.sum()
        claimed = found.set_index(IDENTITY).dollars
        assert set(behind.index) <= set(claimed.index)
        assert behind.reindex(claimed.index, fill_value=0).tolist() == pytest.approx(claimed.tolist())


@every_check
def test_it_says_the_same_twice(name, dataset, settings):
    check = settings.of(name)
    first, again = run(dataset, check)[1], check.find(dataset, Runner())
    in_order = "select * exclude (figures) from t order by all"
    pd.testing.assert_frame_equal(first.findings.query(in_order), again.findings.query(in_order))


@every_check
def test_its_strongest_finding_has_a_picture_and_a_report_without_patient_ids(name, dataset, settings):
    ranked = queue(dataset, settings)
    subject, id_ = ranked.evidence.findings.where(check=name).nlargest(1, "strength")[["subject", "id"]].iloc[0]
    finding = next(each for each in ranked.evidence.of(id_, subject) if each.check == name)
    first, *_ = settings.of(name).exhibits(dataset, finding, ranked.evidence)
    assert finding.sentence in first.sentence and first.innocent
    assert isinstance(first.figure(), go.Figure)
    if subject == PROVIDER:
        dossier = Dossier.open(dataset, ranked, id_)
        report = case_report(dossier)
        assert settings.of(name).label in report
        assert not set(re.findall(r"\w+", report)) & set(dossier.rows().beneficiary_id)


@every_check
@pytest.mark.parametrize(
    "content",
    [
        "provider_id\nP1\n",
        "provider_id,code,services,beneficiaries,paid,year\nP1,99213,20,11,900,2023\nP1,99213,20,11,900,2023\n",
        "provider_id,beneficiary_id,service_date,code,paid\nP1,B1,2023-03-10,99213,0\nP2,,,,\n,B1,,,5\n",
    ],
    ids=["ids alone", "summary rows", "blanks"],
)
def test_on_a_bare_file_it_finds_nothing_and_says_what_it_lacks(name, content, workspace, tmp_path):
    (tmp_path / "bare.csv").write_text(content, encoding="utf-8")
    dataset = open_dataset(workspace, [tmp_path / "bare.csv"])
    check = all_checks()[name].current(dataset, seed=0)
    account, evidence = run(dataset, check)
    assert len(evidence.findings) == len(evidence.marks) == 0
    assert account.obstacle or dataset.has(*check.needs)
    assert all(note.endswith(".") for note in account.notes)


@every_check
def test_a_changed_threshold_is_not_answered_from_the_cache(name, claims):
    check = all_checks()[name].current(dataset := claims({}), seed=0)
    changed = [replace(check, **{each.name: each.value + 1}) for each in check.thresholds()]
    assert len({run.entry(dataset, each) for each in [check, *changed]}) == len(changed) + 1


def test_a_rings_key_outlasts_its_rank_and_a_change_of_members():
    def keys(*rings):
        members = pd.DataFrame([(n, id_) for n, ring in enumerate(rings, 1) for id_ in ring], columns=["ring", "id"])
        return ring_keys(members).sort_index().tolist()

    first, second = keys("ABC", "KLMN")
    assert keys("KLM", "CBAD") == [second, first]
    assert len(set(keys("ABC", "ABD", "ACD"))) == 3
