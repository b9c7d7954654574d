"""The demo's tour, from its first stop to the demand letter."""

from playwright.sync_api import expect

from scripts.driving import downloaded, open_demo, press, settle, visit
from tests.casework.office_at_work import text_of

SEEN = [
    ("Leads", "are worth a look"),
    ("Provider", "Medical Supply"),
    ("Provider", "26 hours"),
    ("Rings", "share"),
    ("Provider", "Dismiss as a known practice"),
    ("Co-clusters", "clusters"),
    ("Outliers", "flagged as unusual"),
    ("Strata", "A simple random sample needs"),
    ("Appraise", "lower limit"),
    ("Case", "Download the demand"),
]


def at_stop(tab, number):
    expect(tab.locator(".st-key-tour")).to_contain_text(f"{number} of {len(SEEN)}:", timeout=120_000)
    settle(tab)
    title, text = SEEN[number - 1]
    expect(tab.locator("h1")).to_have_text(title)
    expect(tab.get_by_test_id("stMain")).to_contain_text(text, timeout=120_000)
    assert tab.get_by_test_id("stAlertContentError").count() == 0


def step(tab, label):
    return tab.locator(".st-key-tour").get_by_role("button", name=label)


def test_the_tour_goes_along_through_a_reload_and_a_detour_to_a_demand(server, tab):
    open_demo(tab, server.url)
    press(tab, "Take the tour")
    at_stop(tab, 1)
    step(tab, "Next").dblclick()
    at_stop(tab, 2)
    step(tab, "Next").click()
    at_stop(tab, 3)
    step(tab, "Back").click()
    at_stop(tab, 2)
    tab.reload()
    at_stop(tab, 2)
    visit(tab, "Upload")
    step(tab, "Return to the tour").click()
    for number in range(2, len(SEEN)):
        at_stop(tab, number)
        step(tab, "Next").click()
    at_stop(tab, len(SEEN))

    amount = tab.get_by_test_id("stMetric").filter(has_text="Identified").get_by_test_id("stMetricValue").text_content()
    assert amount != "$0.00" and amount in text_of(downloaded(tab, "Download the letter"))
    tab.go_back()
    at_stop(tab, len(SEEN) - 1)
    step(tab, "End the tour").click()
    expect(tab.locator(".st-key-tour")).to_have_count(0)
