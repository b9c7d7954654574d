"""Cases: their history, two people at once, what they outlast, and four figures that count no dollar twice."""

import io
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

from engine.casework import audits, backup
from engine.casework.cases import changes, events
from engine.casework.cases.books import Books, Dollars
from engine.casework.cases.case import cases_in, cases_on
from engine.casework.cases.caseload import Caseload
from engine.casework.cases.events import HeldFinding
from engine.casework.cases.evidence import lines_of
from engine.casework.cases.exposure import Exposure
from engine.casework.cases.subjects import Subject, paid_since, subjects_named
from engine.casework.demands import audits_of
from engine.casework.leads import current_queue
from engine.casework.letters import word
from engine.casework.letters.templates import Template, office_template, use_template
from engine.casework.letters.wording import built_in
from engine.casework.loss import loss_by_deleting
from engine.casework.packet import memo_of
from engine.casework.report import current_report
from engine.casework.standing import standing_of
from engine.core.permissions import Forbidden, Role
from engine.core.records import Conflict
from engine.data import add_files, correct, delete_dataset, load_dataset
from engine.errors import InputError
from engine.workspace import Workspace
from tests.casework import office_at_work as work
from tests.casework.office_at_work import AWKWARD, DAY


@pytest.fixture
def dataset(workspace, tmp_path):
    return work.added(workspace, tmp_path, work.lines())


def by_biller(dataset):
    return load_dataset(dataset.workspace, correct(dataset.entry, {"provider_id": "billing_id"}).id)


def as_colleague(dataset, case, name="Bo", role=Role.AUDITOR):
    theirs = load_dataset(replace(dataset.workspace, actor=name, role=role), dataset.id)
    return theirs.entry, cases_in(theirs.records, case.key)[0]


def test_a_tip_may_be_about_anyone_and_numbers_are_the_whole_offices(dataset, workspace, tmp_path):
    case = work.opened(dataset, "17", "plain clinic", "90", "A van outside the shelter")
    assert [(each.id, each.name) for each in case.subjects.values()] == [
        *(("17", AWKWARD), ("18", "Plain Clinic"), ("90", ""), ("", "A van outside the shelter"))
    ]
    assert work.opened(dataset, "17", "18", "90", "a van outside the shelter").key == case.key
    with pytest.raises(InputError, match="patient's id"):
        subjects_named(dataset, ["SECRET9001"])
    assert "1 case" in loss_by_deleting(dataset.entry).goes
    delete_dataset(dataset.entry)
    other = work.added(workspace, tmp_path, work.lines(range(4)), "Plan B")
    with ThreadPoolExecutor(4) as pool:  # One of the three tips is clicked twice.
        numbers = set(pool.map(lambda n: work.opened(other, "17", allegation=f"Tip {n}").number, [0, 0, 1, 2]))
    assert numbers == {f"{date.today().year}-000{n}" for n in (2, 3, 4)}


def test_findings_stay_as_they_stood_until_todays_are_added(workspace, tmp_path, no_floor):
    rows = work.lines()
    twice = lambda part: pd.concat([part, part.iloc[::2][:3].assign(claim_id=lambda r: r.claim_id + "x")])  # noqa: E731
    first = work.added(workspace, tmp_path, twice(rows))
    queue = current_queue(first)
    case = work.opened(first, "17", queue=queue, owner="Ann", opened=date(2025, 1, 1))
    assert work.dollars_of(first, case).at_risk == queue.row("17")["at_risk"] == 300
    assert (standing_of(first, queue, "17").status, changes.news_for(case, first, queue)) == ("escalated", [])
    assert paid_since(first, [work.first_subject(case)], case.opened).paid is None

    second = work.added(workspace, tmp_path, twice(work.lines(range(200, 220), 2025)))
    assert case.current().findings == case.findings and work.dollars_of(second, case).at_risk == 300
    assert paid_since(second, [work.first_subject(case)], case.opened).paid == 1300
    case = changes.add_news(case, second, current_queue(second))
    assert work.dollars_of(second, case).at_risk == 600 and len(case.findings) == 1
    assert "$300" in case.steps[0].event.findings[0].sentence

    (held,) = case.findings.values()
    case = changes.record(second.entry, case, events.Withdrawn(held.key, held.title, "Twins"))
    assert work.dollars_of(second, case).at_risk == 0 and not changes.news_for(case, second, current_queue(second))


def test_a_line_is_at_risk_once_however_often_and_wherever_it_is_attached(dataset, workspace, tmp_path):
    older = work.attached(dataset, work.opened(dataset, "17"), provider_id="17")
    grown = work.added(workspace, tmp_path, work.lines(range(200, 210), 2023))
    older = work.attached(grown, older, "Again, in other words.", provider_id="17")
    assert work.dollars_of(grown, older).at_risk == 6500

    billers = by_biller(grown)  # Biller 17 has 72 + 10 lines, of which 36 + 5 are doctor 17's.
    expected = int(billers.lines.where(provider_id="17").rendering_id.eq("18").sum()) * 100
    newer = work.attached(billers, work.opened(billers, "17"), provider_id="17")
    copy = load_dataset(workspace, add_files(workspace, "A copy", [tmp_path / "claims-0.csv"]).id)
    work.attached(copy, work.opened(copy, "17"), provider_id="17")
    unrelated = work.added(workspace, tmp_path, work.lines(range(2)), "Another payer")
    work.attached(unrelated, work.opened(unrelated, "17"), provider_id="17")
    assert work.dollars_of(billers, newer).at_risk == 2 * expected
    assert Caseload.open(workspace).table()["at_risk"].tolist() == [100, 0, expected, 6500]

    changes.record(grown.entry, older, events.Moved("closed", "Nothing found"))
    assert Caseload.open(workspace).table()["at_risk"].tolist()[2:] == [2 * expected, 0]


def test_monthly_totals_tell_what_was_paid_since(workspace, tmp_path):
    rows = work.lines().drop(columns=["claim_id", "beneficiary_id"]).rename(columns={"service_date": "service_month"})
    dataset = work.added(workspace, tmp_path, rows.assign(service_month=rows["service_month"].str[:7]))
    assert paid_since(dataset, subjects_named(dataset, ["17"]), date(2024, 9, 15)).paid == 1500


def test_identical_lines_are_each_at_risk(workspace, tmp_path):
    dataset = work.added(workspace, tmp_path, work.lines([0, 0, 0]).drop(columns="claim_id"))
    case = work.attached(dataset, work.opened(dataset, "17"), provider_id="17")
    assert work.dollars_of(dataset, case).at_risk == dataset.account.paid


@pytest.mark.parametrize("seed", range(5))
def test_shares_of_exposure_add_up_to_a_naive_count_in_any_order(seed):
    random, findings = np.random.default_rng(seed), []
    for number in range(8):
        subject, is_estimate = Subject("", f"P{number % 3}", "npi"), number > 5
        keys = random.choice(30, 0 if is_estimate else 10, replace=False)
        rows = {"key": keys, "provider_id": [f"P{key % 3}" for key in keys], "year": 2024}
        rows = pd.DataFrame(rows).assign(dollars=random.integers(1, 99, len(keys)).astype(float))
        findings.append((HeldFinding("", "", "", 600.0, "", subject, is_estimate=is_estimate), rows))
    marked = pd.concat(rows for _, rows in findings[:6]).groupby(["provider_id", "key"]).dollars.max()
    by_provider = marked.groupby("provider_id").sum()
    exposure = Exposure()
    shares = [exposure.add([findings[place]]) for place in random.permutation(8)]
    assert min(shares) >= 0
    assert (
        sum(shares) == exposure.total == max(by_provider["P0"], 600) + max(by_provider["P1"], 600) + by_provider["P2"]
    )


def test_a_billers_audit_and_case_are_not_those_of_the_doctor_with_its_id(dataset):
    doctors = work.opened(dataset, "17")
    work.reviewed(dataset, of_the_doctor := work.drawn(dataset))
    billers = by_biller(dataset)
    assert audits_of(billers, "17") == [] == cases_on(billers, "17") and audits.already_audited(billers, "17") == {}

    case = work.opened(billers, "17")
    with pytest.raises(InputError, match="no demand without an appraisal"):
        work.demanded(billers, case, 1)
    work.reviewed(billers, of_the_biller := work.drawn(billers))
    assert of_the_doctor.key not in memo_of(billers.records, of_the_biller)
    assert [audit.size for audit in audits_of(billers, "17")] == [60] == [a.size for a in audits_of(dataset, "17")]
    # Half of the biller's claims are the doctor's, and count in the doctor's case.
    assert [work.dollars_of(billers, each).identified for each in (doctors, case)] == [60 * 40, 30 * 40]
    assert paid_since(billers, [work.first_subject(doctors)], DAY).paid == 3000


def test_an_audit_is_in_one_case_and_claims_that_were_demanded_are_not_identified_again(dataset, workspace):
    older, newer = work.opened(dataset, "17"), work.opened(dataset, "17", "18", allegation="A ring.")
    spring = work.drawn(dataset, end=date(2024, 6, 30))
    work.reviewed(dataset, spring)
    assert [work.dollars_of(dataset, each).identified for each in (older, newer)] == [1200, 0]
    with pytest.raises(InputError, match=f"Case {older.number} holds"):
        changes.record(dataset.entry, newer, events.AuditHeld(spring.key, True))
    changes.record(dataset.entry, older, events.AuditHeld(spring.key, False))
    with pytest.raises(InputError, match=r"up to \$1,200.00"):
        work.demanded(dataset, newer, 1200.01)
    newer = work.demanded(dataset, newer, 1200)
    with pytest.raises(InputError, match="demand rests on this audit"):
        changes.record(dataset.entry, newer, events.AuditHeld(spring.key, False))

    work.reviewed(dataset, work.drawn(dataset))  # The whole year, which falls to the older case
    assert [work.dollars_of(dataset, each).identified for each in (older, newer)] == [1200, 1200]
    work.demanded(dataset, older, 1200)
    work.demanded(dataset, newer, 1000)
    work.recovered(dataset, newer, 400, "Cheque 1")
    with pytest.raises(InputError, match=f"Case {newer.number} already has this payment"):
        work.recovered(dataset, older, 400, "cheque 1")
    work.recovered(dataset, newer, -400, "Cheque 1")
    work.recovered(dataset, older, 400, "Cheque 1")
    assert Caseload.open(workspace).dollars == Dollars(0, 2400, 2200, 400)


def test_a_closed_case_keeps_its_audits_and_takes_no_later_one(dataset):
    closed = work.opened(dataset, "17")
    work.reviewed(dataset, work.drawn(dataset, end=date(2024, 3, 31)))
    changes.record(dataset.entry, closed, events.Moved("closed", "Settled"))
    work.reviewed(dataset, work.drawn(dataset, start=date(2024, 4, 1)))
    later = work.opened(dataset, "17")
    changes.record(dataset.entry, closed.current(), events.Moved("in review"))
    assert [work.dollars_of(dataset, each).identified for each in (closed, later)] == [15 * 40, 45 * 40]


def test_two_people_never_overwrite_each_other_unseen(dataset):
    mine = work.opened(dataset, "17")
    entry, theirs = as_colleague(dataset, mine)
    changes.record(entry, theirs, changes.edits(theirs, theirs.source, theirs.allegation, "Bo", theirs.opened))
    changes.record(entry, theirs, events.Moved("referred"))
    changes.record(entry, theirs, payment := events.Recovered(work.first_subject(mine), 50, DAY))

    for _ in range(2):  # A double click
        changes.record(dataset.entry, mine, changes.edits(mine, mine.source, "Put better.", mine.owner, mine.opened))
        changes.record(dataset.entry, mine, events.Noted("Rang them."))
    for clash in (events.Edited(owner="Ann"), events.Moved("in review"), payment):
        with pytest.raises(Conflict, match="Bo: "):
            changes.record(dataset.entry, mine, clash)
    case = mine.current()
    assert (case.owner, case.allegation, case.stage, case.recovered()) == ("Bo", "Put better.", "referred", 50)
    assert len(case.steps) == 6
    with pytest.raises(Forbidden):
        changes.record(*as_colleague(dataset, case, role=Role.VIEWER), events.Noted("Only looking."))


def test_what_a_case_cannot_be_is_refused(dataset):
    case = work.opened(dataset, "17")
    subject = work.first_subject(case)
    for event, said in [
        (events.Moved("closed"), "Give the outcome"),
        (events.Moved("appealed"), "Nothing has been demanded"),
        (events.Left(subject), "needs a subject"),
        (events.Edited(allegation=""), "what is alleged"),
        (events.Noted(" "), "nothing to save"),
        (events.Recovered(subject, -1, DAY), r"Only \$0.00"),
        (events.Recovered(subject, float("nan"), DAY), "Give the amount"),
        (events.Recovered(subject, 1, date.today() + timedelta(1)), "future"),
        (events.Recovered(Subject("Someone else"), 1, DAY), "no longer a subject"),
    ]:
        with pytest.raises(InputError, match=said):
            changes.record(dataset.entry, case, event)
    assert len(case.current().steps) == 1


def test_a_backup_brings_a_case_whole_to_an_office_without_its_claims(dataset, workspace, tmp_path):
    case = work.attached(dataset, work.opened(dataset, "17", "18"), provider_id="18")
    for provider in ("17", "18"):
        work.reviewed(dataset, work.drawn(dataset, provider))
    case = work.recovered(dataset, work.demanded(dataset, case, 2400), 100)
    use_template(workspace, "demand", template := Template("ours.docx", word.saved(built_in("demand"))))
    elsewhere = Workspace.open(tmp_path / "elsewhere")
    for _ in range(2):
        backup.restore(elsewhere, backup.export(workspace))
    (row,) = Caseload.open(elsewhere).rows
    assert office_template(elsewhere, "demand") == template
    assert row.dollars == Dollars(6000, 4800, 2400, 100) and row.case.history().equals(case.history())
    assert len(lines_of(row.case.records, *row.case.findings.values())) == 60
    assert row.books.dataset_of(row.case) is None and Caseload.open(elsewhere).workbook()


def test_the_managers_groups_and_workbook_add_up_and_say_what_is_late(dataset, workspace):
    late = work.attached(dataset, work.opened(dataset, "17", owner="=Ann", opened=DAY), provider_id="17")
    work.attached(dataset, work.opened(dataset, "17", "18", opened=date(2024, 9, 10)), code="99215")
    for event in (events.Due("Records due", date(2024, 10, 9)), events.Due("Call", DAY), events.Due("Call", None)):
        late = changes.record(dataset.entry, late, event)
    assert Caseload.open(workspace, today=date(2024, 10, 9)).sentence.startswith("2 cases are open, with none overdue")
    caseload = Caseload.open(workspace, today=date(2024, 10, 10))
    assert caseload.deadlines()[["what", "late"]].values.tolist() == [["Records due", 1]]
    assert caseload.by("age_band")["cases"].tolist() == [1, 0, 1, 0, 0]
    sheets = pd.read_excel(io.BytesIO(caseload.workbook()), sheet_name=None, engine="calamine")
    assert {sheets[name]["At risk"].sum() for name in ("Cases", "By stage", "By owner", "By age")} == {12_000}
    assert sheets["Cases"][["Owner", "Overdue", "Paid since opened"]].values.tolist() == [
        ["Nobody", 0, 4000],
        ["=Ann", 1, 3000],
    ]
    assert Caseload.open(workspace, lambda case: not case.owner).dollars.at_risk == 12_000


def test_the_report_opens_with_the_allegation_and_covers_every_subject(dataset):
    case = work.opened(dataset, "17", "18", "A van", allegation="SECRET9002 says <b>nobody</b> came.")
    case = work.attached(dataset, case, "SECRET9001 was abroad.", provider_id="18")
    work.reviewed(dataset, work.drawn(dataset))
    changes.record(dataset.entry, work.demanded(dataset, case, 2000), events.Noted("Rang SECRET9004."))
    report = current_report(dataset, "18")
    words = " ".join(re.sub(r"<(script|style|title).*?</\1>|<[^>]*>", " ", report, flags=re.DOTALL).split())
    assert words.index("Allegation. (withheld) says &lt;b&gt;nobody") < min(200, words.index("Not a lead"))
    assert "$6,000.00 $2,400.00 $2,000.00 $0.00" in words and words.count("in today's claims") == 2
    assert "SECRET" not in report and "SECRET9001 was abroad" in current_report(dataset, "18", True)
    assert Books.around(dataset.entry).audits(case)[0].sentence in words
