"""A tip and a ring, from opening to a recovery, across a new month's file and a restart."""

import io
import re
from datetime import date

import numpy as np
import pandas as pd
from playwright.sync_api import expect

from engine.casework.cases import changes, events
from engine.casework.cases.case import cases_in
from engine.core.access_log import access_log
from scripts.driving import downloaded, expand, new_tab, open_row, press, settle, visit
from tests.casework import office_at_work as work
from tests.casework.office_at_work import AWKWARD, text_of

WAIT = {"timeout": 60_000}
SOON = date(date.today().year + 1, 8, 1)
TIPPED, RING = "P7", ["R0", "R1", "R2", "R3"]


def claims_of(month, visits, ring_patients):
    """Every claim pays $100. Sixty providers see patients at random, and the ring sees one list."""
    random = np.random.default_rng(1)
    pairs = [(f"P{random.integers(60)}", f"SECRET{random.integers(1500)}") for _ in range(visits)]
    pairs += [(member, f"SECRET{patient}") for member in RING for patient in range(ring_patients)]
    rows = pd.DataFrame(list(dict.fromkeys(pairs)), columns=["provider_id", "beneficiary_id"])
    return rows.assign(
        provider_name=[AWKWARD if each == TIPPED else f"Clinic {each}" for each in rows["provider_id"]],
        claim_id=[f"C{month}-{n}" for n in rows.index],
        service_date=[f"{month}-{day:02}" for day in random.integers(1, 29, len(rows))],
        code="99215",
        paid=100.0,
    )


def figures(tab):
    return tab.get_by_test_id("stMetricValue").all_inner_texts()


def turn_to(tab, name):
    tab.get_by_role("tab", name=name, exact=True).click()
    settle(tab)


def fill_in(tab, button, fields, save):
    """The last field is still being typed in when its button is clicked, twice."""
    press(tab, button)
    box = tab.get_by_test_id("stPopoverBody")
    for label, text in fields.items():
        if isinstance(text, date):
            box.get_by_role("spinbutton").nth(-3).click()
            tab.keyboard.type(f"{text:%Y%m%d}")
        elif label == "Source":
            box.get_by_role("combobox", name=label).click()
            tab.get_by_role("option", name=text).click()
        else:
            box.get_by_label(label, exact=True).fill(text)
    box.get_by_role("button", name=save).dblclick(delay=20)
    settle(tab)


def move_to(tab, stage, outcome=None):
    for label, option in filter(lambda pair: pair[1], [("Stage", stage), ("Outcome", outcome)]):
        tab.get_by_role("combobox", name=label).click()
        tab.get_by_role("option", name=option).click()
    press(tab, "Save the stage")


def back_to_the_case(tab):
    """By Back, through whatever steps the other page has added to the history."""
    while "/case?" not in tab.url:
        tab.go_back()
    tab.get_by_role("tab", name="History").wait_for()
    settle(tab)


def drawn(tab):
    """From the case, and back to it. Gives the reviewers' workbook."""
    turn_to(tab, "Audits and dollars")
    press(tab, "Draw a sample of claims")
    press(tab, "Draw the sample")
    workbook = downloaded(tab, "Reviewers' workbook")
    back_to_the_case(tab)
    return workbook


def review(tab, workbook):
    """Each claim should have paid $60."""
    rows = pd.read_excel(io.BytesIO(workbook), engine="calamine")
    filled = rows.assign(audited=60, reason="Incorrect code", corrected_code="99213").to_csv(index=False).encode()
    visit(tab, "Appraise")
    tab.locator("input[type=file]").set_input_files({"name": "filled.csv", "mimeType": "text/csv", "buffer": filled})
    expect(tab.get_by_role("combobox", name="Sample", exact=True)).to_have_value(re.compile(rows["sample"][0]), **WAIT)
    tab.get_by_role("button", name="Appeal packet").wait_for()
    settle(tab)
    back_to_the_case(tab)


def demand_and_recover(tab, amount):
    """Gives the demand letter's text."""
    turn_to(tab, "Letters")
    letter = text_of(downloaded(tab, "Download the demand"))
    turn_to(tab, "Audits and dollars")
    fill_in(tab, "Record a demand", {}, "Save the demand")
    fill_in(tab, "Record a recovery", {"Amount recovered, $": amount, "Reference": "Check 1"}, "Save the recovery")
    return letter


def test_a_tip_and_a_ring_go_from_opening_to_a_recovery(server, tab, workspace, tmp_path):
    june, july = claims_of("2024-06", 2400, 40), claims_of("2024-07", 300, 40)
    dataset = work.added(workspace, tmp_path, june)
    tipped_lines, main = (june["provider_id"] == TIPPED).sum(), tab.get_by_test_id("stMain")

    tab.goto(f"{server.url}/cases?dataset={dataset.link}")
    tip = {"Whom it is about": TIPPED, "Source": "Hotline", "Opened on": date(2024, 7, 1), "Allegation": AWKWARD}
    fill_in(tab, "Open a case", tip, "Open the case")
    expect(main.locator("h3")).to_contain_text(f"-0001: {AWKWARD} ({TIPPED})", **WAIT)
    expect(main).to_contain_text("The claims end on 28 June 2024, before the case was opened")
    turn_to(tab, "Subjects")
    press(tab, "Its page")
    turn_to(tab, "Source rows")
    fill_in(tab, "Attach to a case", {"What these lines show": "The office was shut."}, "Attach the lines")
    press(tab, "-0001: Open")
    tip_link = tab.url
    assert figures(tab) == [f"${tipped_lines * 100:,}.00", "$0.00", "$0.00", "$0.00"]
    tip_workbook = drawn(tab)
    turn_to(tab, "Letters")
    expect(main).to_contain_text("no demand without an appraisal")
    fill_in(tab, "Set its deadline", {"Due on": SOON}, "Save the date")
    request = text_of(downloaded(tab, "Download the records request"))
    assert AWKWARD in request and f"by 1 August {SOON.year}" in request and "SECRET" in request
    move_to(tab, "Records requested")
    changes.record(dataset.entry, cases_in(dataset.records)[0], events.Due("Review due", date(2024, 8, 1)))

    visit(tab, "Rings")
    fill_in(tab, "Open a case", {"Allegation": "They pass one list of patients around."}, "Open the case")
    expect(main.locator("h3")).to_contain_text("-0002: Clinic R0 (R0), Clinic R1 (R1) and 2 others", **WAIT)
    ring_link = tab.url
    assert figures(tab)[0] == "$16,000.00"  # Four providers, forty patients
    ring_workbook = drawn(tab)

    visit(tab, "Upload")
    file = {"name": "july.csv", "mimeType": "text/csv", "buffer": july.to_csv(index=False).encode()}
    tab.locator("input[type=file]").first.set_input_files(file)
    settle(tab)
    press(tab, "Add to Plan A")
    tab.get_by_text("Version 2, 2 files").first.wait_for()

    tab.goto(ring_link.replace("case_tab=Findings", "case_tab=History"))
    press(tab, "Record a contact")
    tab.get_by_label("The letter, call or visit", exact=True).fill("Rang the clinic.")  # It outlasts the restart.
    server.stop()
    server.start()
    expect(tab.get_by_role("button", name="Save the contact")).to_be_enabled(**WAIT)
    settle(tab, quiet=3)
    press(tab, "Save the contact")
    expect(main).to_contain_text("Rang the clinic.", **WAIT)
    turn_to(tab, "Findings")
    expect(main).to_contain_text("of today's findings are new or changed", **WAIT)
    assert figures(tab)[0] == "$16,000.00"
    expand(tab, "new or changed")
    press(tab, "Add to the case")
    assert figures(tab)[0] == "$32,000.00"
    review(tab, ring_workbook)
    assert "repay $1,600.00" in demand_and_recover(tab, "600")
    assert (shown := figures(tab))[1:] == ["$1,600.00", "$1,600.00", "$600.00"]
    turn_to(tab, "Letters")
    referral = text_of(downloaded(tab, "Download the referral"))
    assert all(words in referral for words in [*shown, *RING, "Rang the clinic."]) and "SECRET" not in referral
    report = downloaded(tab, "Download the case report").decode()
    assert all(words in report for words in [*shown, "They pass one list"]) and "SECRET" not in report

    tab.goto(tip_link)
    expect(main).to_contain_text(f"the subject was paid ${(july['provider_id'] == TIPPED).sum() * 100:,}", **WAIT)
    review(tab, tip_workbook)
    owed = tipped_lines * 40
    demand = demand_and_recover(tab, str(owed))
    assert figures(tab)[1:] == [f"${owed:,}.00"] * 3 and f"repay ${owed:,}.00" in demand
    assert AWKWARD in demand and "Incorrect code; should be 99213" in demand

    visit(tab, "Cases")
    expect(main).to_contain_text(f"2 cases are open, with 1 overdue. ${owed + 600:,} has been recovered")
    sheet = pd.read_excel(io.BytesIO(downloaded(tab, "Download the workbook")), engine="calamine")
    assert figures(tab) == [f"${sheet[name].sum():,.0f}" for name in ("At risk", "Identified", "Demanded", "Recovered")]
    open_row(tab, 1, heading=".*-0001")
    move_to(tab, "Closed", "Recovered in full")
    tab.go_back()
    expect(main).to_contain_text("1 case is open, with none overdue", **WAIT)
    assert [len(case.recoveries) for case in cases_in(workspace.records)] == [1, 1]
    assert (access_log(workspace)["action"] == "wrote").sum() == 4


def test_a_colleagues_change_is_never_overwritten_unseen(server, browser, tab, workspace, tmp_path):
    dataset = work.added(workspace, tmp_path, work.lines())
    case, other = work.opened(dataset, "17"), new_tab(browser)
    for each in (tab, other):
        each.goto(f"{server.url}/case?case={case.key}&case_tab=History")
        each.get_by_role("button", name="Add a note").wait_for()
        settle(each)
    expect(tab.get_by_test_id("stSidebar")).to_contain_text("Plan A")
    fill_in(other, "Change the details", {"Case owner": "Bo"}, "Save the details")
    fill_in(tab, "Change the details", {"Allegation": "Put better."}, "Save the details")
    move_to(other, "Referred")
    other.context.close()
    move_to(tab, "In review")
    expect(tab.get_by_test_id("stMain")).to_contain_text("Stage: referred. Yours was not saved")
    case = case.current()
    assert (case.owner, case.allegation, case.stage, len(case.steps)) == ("Bo", "Put better.", "referred", 4)
