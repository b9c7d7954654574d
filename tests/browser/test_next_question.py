"""Three questions of the demo, each answered in five clicks or fewer. The answers are checked against pandas."""

import pandas as pd
import pytest
from playwright.sync_api import expect

from engine.core.access_log import access_log
from engine.data.demo import demo_dataset
from engine.demo import store
from engine.workspace import Workspace
from scripts import driving
from scripts.driving import address, settle

COUNT_CLICKS = "document.addEventListener('pointerdown', () => window.clicks = (window.clicks ?? 0) + 1, true)"


@pytest.fixture(scope="module")
def server(browser, demo_home):
    with driving.Server(demo_home) as server:
        yield server


@pytest.fixture(scope="module")
def lines(demo_home):
    rows = demo_dataset(store(Workspace.open(demo_home).demo())).lines.frame()
    return rows.assign(name=(rows.provider_first_name.fillna("") + " " + rows.provider_name).str.strip())


@pytest.fixture
def leads(server, tab):
    """The demo's first page. Clicks are counted from here."""
    driving.open_demo(tab, server.url)
    settle(tab)
    tab.evaluate(COUNT_CLICKS)
    return tab


def search(tab, text):
    box = tab.get_by_placeholder("Provider, patient, claim or code")
    box.click()
    box.fill(text)
    box.press("Enter")
    settle(tab)


def says(tab, words):
    expect(tab.get_by_test_id("stMain")).to_contain_text(words, timeout=60_000)


def test_who_bills_this_code_most_and_since_when(leads, lines):
    billed = lines[lines.code == "99215"]
    paid = billed.groupby("provider_id").paid.sum()
    most = billed[billed.provider_id == paid.idxmax()]
    share = paid.max() / paid.sum()
    answer = f"{most.name.iloc[0]} is paid most for this code: {share:.1%} of it, since {most.service_date.min():%b %Y}"

    search(leads, "99215")
    driving.press(leads, "Code 99215")
    says(leads, answer)
    assert leads.evaluate("window.clicks") <= 5 and "99215" not in leads.url

    leads.get_by_test_id("stPlotlyChart").first.wait_for()
    driving.click_point(leads, 0, ".barlayer .point >> nth=0")
    says(leads, f"${paid.max():,.0f} on {len(most):,} lines")
    leads.go_back()
    says(leads, answer)
    leads.reload()
    says(leads, answer)


def test_a_value_typed_into_a_filter_takes_no_others_with_it(leads):
    driving.visit(leads, "Explore")
    driving.press(leads, "Add a filter")
    for label, typed in {"Column": "Code", "Any of": "9921"}.items():
        leads.get_by_role("combobox", name=label).click()
        leads.keyboard.type(typed)
        leads.keyboard.press("Enter")
        settle(leads)
    leads.get_by_role("button", name="Add", exact=True).click()
    says(leads, "is paid most for this code")


def test_is_this_provider_unusual_for_its_specialty(leads, lines):
    people = lines.dropna(subset="provider_first_name").drop_duplicates("provider_id")
    person = people[people.specialty == "Cardiology"].drop_duplicates("name", keep=False).iloc[0]
    paid = lines[lines.specialty == "Cardiology"].groupby("provider_id").paid.sum()
    others = paid.drop(person.provider_id)

    search(leads, f"{person.provider_name}, {person.provider_first_name}")
    driving.open_row(leads, 0)
    leads.get_by_role("tab", name="Profile").click()
    leads.get_by_text("Compare with the whole specialty").click()
    says(leads, f"Paid ${paid[person.provider_id]:,.0f}, ")
    says(leads, f"the median of ${others.median():,.0f} among {len(others)} peers in Cardiology")
    assert leads.evaluate("window.clicks") <= 5


def test_whom_else_did_this_patient_see_that_week(leads, lines, server):
    visits = lines[lines.admission_date.isna().groupby(lines.beneficiary_id).transform("all")]
    visits = visits.assign(week=visits.service_date - pd.to_timedelta(visits.service_date.dt.day_of_week, "D"))
    first_weeks = visits[visits.week == visits.groupby("beneficiary_id").week.transform("min")]
    patient = first_weeks.groupby("beneficiary_id").provider_id.nunique().idxmax()
    seen = first_weeks[first_weeks.beneficiary_id == patient].sort_values(["service_date", "provider_id"])
    monday, (*names, last) = seen.week.iloc[0], seen.drop_duplicates("provider_id").name

    search(leads, patient)
    driving.press(leads, f"Patient {patient}")
    (dots := leads.locator(".scatterlayer .point")).first.wait_for()
    across = dots.evaluate_all("dots => dots.map(dot => dot.getBoundingClientRect().x)")
    driving.click_point(leads, 0, f".scatterlayer .point >> nth={across.index(min(across))}")
    says(leads, f"In the week of {monday.day} {monday:%B %Y}, {len(names) + 1} providers billed for this patient")
    says(leads, f"{', '.join(names)} and {last}")
    assert leads.evaluate("window.clicks") <= 5

    logged = access_log(Workspace.open(server.home).demo()).to_csv()
    assert f"Patient {address(leads)['patient']}" in logged
    assert patient not in leads.url + logged + server.log.read_text(encoding="utf-8")
