"""A first visit: upload a file, see every page, and click on the pictures."""

from playwright.sync_api import expect

from app import PAGES
from engine.data.simulator.claims import simulate_claims
from scripts.driving import click_point, settle, visit


def test_an_upload_opens_on_every_page_and_nothing_leaves_the_machine(server, tab, tmp_path):
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    claims = simulate_claims(providers=150, seed=5).claims
    claims.to_csv(tmp_path / "claims.csv.gz", index=False)

    tab.goto(f"{server.url}/outliers")  # A deep link to a cold server.
    tab.get_by_text("No data is open yet").wait_for()
    visit(tab, "Upload")
    tab.locator("input[type=file]").first.set_input_files(tmp_path / "claims.csv.gz")
    tab.get_by_role("button", name="Open", exact=True).first.click()
    tab.get_by_text(f"{len(claims):,}").first.wait_for()

    for _, title, _ in (page for pages in PAGES.values() for page in pages):
        visit(tab, title)
        assert tab.get_by_test_id("stAlertContentError").count() == 0, title
        assert tab.get_by_test_id("stAlertContentWarning").count() == 0, title

    visit(tab, "Co-clusters")
    tables = tab.get_by_test_id("stDataFrame").count()
    click_point(tab, 1)
    expect(tab.get_by_test_id("stDataFrame")).to_have_count(tables + 2)

    visit(tab, "Outliers")
    funnel = tab.get_by_test_id("stPlotlyChart").nth(1)
    first = funnel.text_content()
    click_point(tab, 0)
    assert funnel.text_content() != first

    assert {url for url in requests if not url.startswith((server.url, "data:", "blob:"))} == set()
    log = server.log.read_text(encoding="utf-8")
    assert not any(patient in log + tab.url for patient in claims.beneficiary_id.unique())
    assert "GET" not in log and "Traceback" not in log

    # Results and the dataset in use survive a restart.
    stored = {path: path.stat().st_mtime_ns for path in server.home.glob("cache/*/*/result.json")}
    server.stop()
    server.start()
    tab.goto(f"{server.url}/outliers")
    settle(tab)
    assert funnel.text_content() == first
    assert stored == {path: path.stat().st_mtime_ns for path in server.home.glob("cache/*/*/result.json")}
