"""An auditor's morning, from the demo button to a restart."""

import io
from urllib.parse import parse_qs, urlparse

import pandas as pd
from playwright.sync_api import expect

from scripts.driving import downloaded, new_tab, open_row, press, settle, visit


def shows(tab, provider):
    tab.get_by_text(f"Id {provider} ·").wait_for(timeout=60_000)
    settle(tab)
    assert parse_qs(urlparse(tab.url).query)["provider"] == [provider]


def queue_shown(tab):
    return pd.read_csv(io.BytesIO(downloaded(tab, "Download this table")), dtype={"Provider id": "str"})


def choose(tab, label, option):
    tab.get_by_role("combobox", name=label).click()
    tab.get_by_role("option", name=option).click()
    tab.mouse.click(800, 20)  # Closes the list. Escape would also clear the choice.
    settle(tab)


def set_status(tab, status):
    tab.locator(".st-key-decision").get_by_text(status, exact=True).last.click()


def test_a_mornings_work_survives_a_restart(server, browser):
    tab = new_tab(browser, height=1100)
    tab.goto(server.url)
    tab.get_by_role("button", name="Try the demo").click()
    tab.get_by_text("are worth a look").wait_for(timeout=600_000)
    settle(tab)

    # Sorted in the browser by its third column, the first row is the first by name.
    grid = tab.get_by_test_id("stDataFrame").first
    first_by_name = (
        queue_shown(tab).query("not Reason.str.contains('Ring')").sort_values("Provider")["Provider id"].iloc[0]
    )
    grid.hover(position={"x": 170, "y": 16})
    grid.click(position={"x": 170, "y": 16}, delay=50)
    settle(tab)
    open_row(tab, 0)
    shows(tab, first_by_name)

    visit(tab, "Leads")
    choose(tab, "Reason", "Unlike peers")
    filtered = queue_shown(tab)
    assert filtered.Reason.str.contains("Unlike peers").all()
    _, dismissed, escalated, fourth = filtered["Provider id"][:4]
    open_row(tab, 1)
    shows(tab, dismissed)

    set_status(tab, "Dismissed")
    press(tab, "Save and next")
    tab.get_by_text("Give a reason").wait_for()
    choose(tab, "Reason", "Explained by the patients")
    press(tab, "Save and next")
    shows(tab, escalated)

    for key, expected in (("n", fourth), ("p", escalated)):
        tab.keyboard.press(key)
        shows(tab, expected)

    set_status(tab, "Escalated")
    tab.get_by_label("Owner").fill("Ann")
    tab.get_by_label("Note").fill("Ask for the charts")
    tab.get_by_role("button", name="Save", exact=True).click()
    tab.get_by_text("Escalated by").wait_for()
    link = tab.url

    for step in (
        "Draw a sample of claims",
        "Draw the sample",
        "Appraise",
        "Fill in the review",
        "Back to the provider",
    ):
        press(tab, step)
    shows(tab, escalated)
    appraisal = tab.get_by_text("Appraised on").inner_text()
    report = downloaded(tab, "Download the case report")

    server.stop()
    server.start()
    tab = new_tab(browser, height=1100)
    tab.goto(link)
    settle(tab)
    tab.get_by_text("Ask for the charts").wait_for()
    assert tab.get_by_text("Appraised on").inner_text() == appraisal
    assert downloaded(tab, "Download the case report") == report
    visit(tab, "Leads")
    decided = queue_shown(tab).query("Status != 'New'").set_index("Provider id")
    assert decided.Status.to_dict() == {dismissed: "Dismissed", escalated: "Escalated"}

    offline = new_tab(browser)
    offline.context.set_offline(True)
    offline.set_content(report.decode())
    expect(offline.locator("figure .main-svg").first).to_be_visible()
    assert "Ask for the charts" in offline.inner_text("body")
    assert appraisal.split(". ", 1)[1] in offline.inner_text("body")
