"""Pages keep their choices through Back, a reload and a restart. One server and two small datasets serve them all."""

import json
import re

import pytest
from playwright.sync_api import expect

from engine.casework import audits
from engine.data import add_files, load_dataset
from engine.data.simulator.claims import FEWEST_PROVIDERS, simulate_claims
from engine.workspace import Workspace
from scripts.driving import Server, address, choose, downloaded, expand, new_tab, open_row, press, settle, visit

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    return Workspace.open(tmp_path_factory.mktemp("memory") / "home")


def add(office, name, file_name, content):
    (path := office.home.parent / file_name).write_text(content, encoding="utf-8")
    return load_dataset(office, add_files(office, name, [path]).id)


@pytest.fixture(scope="module")
def claims(office):
    return add(office, "North", "north.csv", simulate_claims(FEWEST_PROVIDERS).claims.to_csv(index=False))


@pytest.fixture(scope="module")
def server(browser, office):
    with Server(office.home) as server:
        yield server


@pytest.fixture
def go(server, browser, claims):
    """Open a page in a tab that is tall enough to click its tables."""
    tabs = []

    def opened(page, dataset=claims):
        tabs.append(tab := new_tab(browser, height=1400))
        tab.goto(f"{server.url}/{page}?dataset={dataset.link}")
        settle(tab)
        return tab

    yield opened
    for tab in tabs:
        tab.context.close()


def back(tab, title):
    tab.go_back()
    expect(tab.get_by_role("heading", name=title, exact=True)).to_be_visible()
    settle(tab)


def reload(tab):
    tab.reload()
    settle(tab)


def chosen(tab, label):
    return tab.get_by_role("combobox", name=label)


def test_back_from_a_provider_shows_the_same_ring_and_tab(go):
    tab = go("rings")
    choose(tab, "Ring", "Ring 2")
    tab.get_by_role("tab", name="Providers").click()
    settle(tab)
    open_row(tab, 0)
    back(tab, "Rings")
    expect(chosen(tab, "Ring")).to_have_value(re.compile("^Ring 2"))
    expect(tab.get_by_role("tab", name="Providers")).to_have_attribute("aria-selected", "true")

    visit(tab, "Memberships")
    visit(tab, "Rings")
    reload(tab)
    expect(chosen(tab, "Ring")).to_have_value(re.compile("^Ring 2"))


def test_back_from_a_provider_keeps_the_outliers_filter(go, claims):
    specialty = claims.lines.query("select mode(specialty) from t").iloc[0, 0]
    tab = go("outliers")
    expand(tab, "Filters, peers and strictness")
    choose(tab, "Specialty", specialty)
    filtered = downloaded(tab, "Download this table")
    press(tab, "Open this provider")
    back(tab, "Outliers")
    expect(chosen(tab, "Specialty")).to_have_value(specialty)
    assert downloaded(tab, "Download this table") == filtered


def test_a_number_typed_just_before_fit_again_is_fitted_and_survives_a_restart(go, server):
    tab = go("coclusters")
    expand(tab, "Settings")
    tab.get_by_label("Number of provider clusters").fill("2")
    tab.get_by_role("button", name="Fit again").click()
    expect(tab.get_by_text("providers fall into 2 clusters")).to_be_visible()
    settle(tab)

    server.stop()
    server.start()
    expect(go("coclusters").get_by_text("providers fall into 2 clusters")).to_be_visible()

    # The tab that was left open finds the new server by itself, and its first click counts.
    expect(tab.get_by_role("button", name="Fit again")).to_be_enabled()
    settle(tab)
    tab.get_by_label("Number of provider clusters").fill("3")
    tab.get_by_role("button", name="Fit again").click()
    expect(tab.get_by_text("providers fall into 3 clusters")).to_be_visible()


def test_strata_keeps_its_settings_and_saves_a_threshold_typed_just_before(go):
    tab = go("strata")
    expand(tab, "Settings")
    tab.get_by_label("Most strata").fill("3")
    press(tab, "Build the strata")
    threshold = tab.get_by_label(re.compile("Stratum .* from")).first
    threshold.fill("123")
    tab.get_by_role("button", name="Save and draw a sample").click()
    expect(tab.get_by_role("button", name="Draw the sample")).to_be_visible()

    back(tab, "Strata")
    reload(tab)
    expect(threshold).to_have_value(re.compile(r"^\$?123$"))
    expect(tab.get_by_label("Most strata")).to_have_value("3")
    threshold.fill("456")
    tab.get_by_role("button", name="Export").click()
    assert '"threshold": 456' in json.dumps(json.loads(downloaded(tab, "Download the design")))


def test_draw_keeps_its_provider_and_dates_and_draws_the_size_typed_just_before(go, claims):
    provider = claims.lines.query("select provider_id from t group by 1 order by sum(paid) desc limit 1").iloc[0, 0]
    tab = go("draw")
    choose(tab, "Draw from", "One provider's claims")
    choose(tab, "Provider", provider)
    expand(tab, "Settings")
    tab.get_by_test_id("stDateInput").first.get_by_role("spinbutton").first.click()
    tab.keyboard.type("20230601")
    tab.mouse.click(800, 20)
    expect(tab.get_by_text("from 2023-06-01")).to_be_visible()

    tab = go("draw")
    expect(tab.get_by_text(f"provider {provider}, counting services from 2023-06-01")).to_be_visible()
    tab.get_by_label("Sample size").fill("37")
    tab.get_by_role("button", name="Draw the sample").click()
    expect(tab.get_by_role("heading", name="Drawn")).to_be_visible()
    (sample,) = audits.samples_of(claims, provider)
    assert sample.sentence.startswith("37 of")


def test_two_tabs_stay_on_their_own_datasets_and_one_left_open_moves_to_a_new_version(go, office, claims):
    south = add(office, "South", "january.csv", "provider_id,paid\nA,5\nB,9\n")
    first, second = go("rings"), go("upload", south)
    for tab, dataset in ((first, claims), (second, south)):
        steps = tab.evaluate("history.length")
        visit(tab, "Outliers")
        assert address(tab)["dataset"] == dataset.link
        assert tab.evaluate("history.length") == steps + 1
    for tab, name in ((first, "North"), (second, "South")):
        reload(tab)
        expect(tab.get_by_test_id("stSidebar")).to_contain_text(f"Dataset: {name}")

    add(office, "South", "february.csv", "provider_id,paid\nNewcomer,7\n")
    expect(second.get_by_test_id("stSidebar")).to_contain_text("Version 2")
    settle(second)
    assert b"Newcomer" in downloaded(second, "Download this table")


def test_a_bare_address_gains_the_dataset_that_was_opened(server, tab):
    tab.goto(server.url)
    press(tab, "The paper's 20 × 300 example")
    expect(tab).to_have_url(re.compile(r"/coclusters\?dataset=demo-"))
    tab.goto(f"{server.url}/memberships")
    expect(tab).to_have_url(re.compile(r"/memberships\?dataset=demo-"))


def test_the_switch_names_the_side_shown_after_a_refit(go):
    tab = go("memberships")
    tab.get_by_text("Patients", exact=True).click()
    expand(tab, "Settings")
    tab.get_by_label("Number of patient clusters").fill("2")
    press(tab, "Fit again")
    expect(tab.get_by_label("Look up a patient")).to_be_visible()
    expect(tab.get_by_role("radio", name="Patients")).to_be_checked()

    tab.get_by_text("Group providers by the codes").click()
    settle(tab)
    press(tab, "Fit again")
    expect(tab.get_by_label("Look up a code")).to_be_visible()
    expect(tab.get_by_role("radio", name="Codes")).to_be_checked()
    press(tab, "Back to the defaults")
    expect(tab.get_by_role("radio", name="Patients")).to_be_checked()


def click_in_plot(tab, chart, across, down):
    """At a share of the plot's width and height."""
    area = tab.get_by_test_id("stPlotlyChart").nth(chart).locator(".nsewdrag")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    tab.mouse.move(box["x"] + across * box["width"], box["y"] + down * box["height"], steps=3)
    tab.wait_for_timeout(300)
    tab.mouse.down()
    tab.mouse.up()
    settle(tab)


def test_a_click_on_a_blocks_corner_or_far_along_an_interval_counts(go):
    tab = go("coclusters")
    click_in_plot(tab, 1, 0.01, 0.01)
    expect(tab.get_by_text("Provider cluster 1 and patient cluster 1")).to_be_visible()

    tab = go("outliers")
    click_in_plot(tab, 0, 0.98, 0.5)
    assert "outlier" in address(tab)
