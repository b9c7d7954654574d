"""What matters in a table can be read whole. A table is a canvas, so these tests note what is painted on it."""

import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from scripts import driving
from scripts.driving import downloaded, open_demo, open_row, press, settle, visit

NOTE_WHAT_IS_PAINTED = """
window.painted = [];
const paint = CanvasRenderingContext2D.prototype.fillText;
CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
    const end = this.textAlign === "right" ? x : x + this.measureText(text).width;
    if (end <= this.canvas.width) window.painted.push(text);
    paint.call(this, text, x, y);
};"""
OWNER = "Annabel Featherstone"
NOTE = "Rang the billing office. They say that the claims belong to a sister campus, and will send its records by May."


@pytest.fixture(scope="module")
def server(browser, demo_home):
    with driving.Server(demo_home) as server:
        yield server


def in_view(tab, title, width):
    """The text painted inside the table's edges, in a window of this width."""
    visit(tab, "Upload")
    tab.set_viewport_size({"width": width, "height": 1600})
    tab.evaluate("window.painted = []")
    visit(tab, title)
    return " ".join(" ".join(tab.evaluate("window.painted")).split())


def test_a_laptop_shows_reasons_owners_and_notes_whole(server, tab):
    tab.add_init_script(NOTE_WHAT_IS_PAINTED)
    open_demo(tab, server.url)
    settle(tab)
    open_row(tab, 0)
    tab.get_by_label("Owner").fill(OWNER)
    tab.get_by_label("Note").fill(NOTE)
    tab.get_by_role("tab", name="History").click()
    settle(tab)
    press(tab, "Save and next")
    press(tab, "Previous")
    tab.get_by_role("tab", name="History").click()
    expect(tab.get_by_role("tabpanel", name="History")).to_contain_text(NOTE)

    painted = in_view(tab, "Leads", 1366)
    leads = pd.read_csv(io.BytesIO(downloaded(tab, "Download this table"))).head(4)
    assert [text for text in (OWNER, *leads.Provider, *leads.Why, *leads.Specialty) if text not in painted] == []
    painted = in_view(tab, "Leads", 1100)
    assert [text for text in (OWNER, *leads.Why) if text not in painted] == []
    assert "where peers suggest" in in_view(tab, "Outliers", 1100)


def test_a_tables_toolbar_leaves_the_filters_free(server, tab):
    open_demo(tab, server.url)
    settle(tab)
    grid = tab.get_by_test_id("stDataFrame").first
    grid.hover()
    tab.wait_for_timeout(600)  # It slides into place.
    assert grid.get_by_test_id("stElementToolbar").bounding_box()["y"] > grid.bounding_box()["y"]
