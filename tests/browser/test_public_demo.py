from playwright.sync_api import expect

from engine.data import open_dataset
from engine.workspace import Workspace
from scripts.driving import Server, new_tab, open_demo, settle, visit


def test_a_public_demo_shows_no_stored_data_and_keeps_visitors_apart(browser, demo_home, tmp_path):
    (tmp_path / "private.csv").write_text("provider_id,paid\nP1,10\nP2,20\n")
    private = open_dataset(Workspace.open(demo_home), [tmp_path / "private.csv"])
    with Server(demo_home, "--demo", CLAIMSCOPE_INBOX=str(tmp_path)) as server:
        first, second = new_tab(browser), new_tab(browser)
        for link in (private.id, f"demo-{private.id}", f"../../datasets/{private.id}"):
            first.goto(f"{server.url}/upload?dataset={link}")
            first.get_by_text("not stored here").wait_for()
        first.get_by_text("it takes no files").wait_for()
        assert first.request.put(f"{server.url}/_stcore/upload_file/a/b").text().startswith("ClaimScope refuses")

        open_demo(first, server.url)
        for title in ("Upload", "Leads", "Outliers", "Strata", "Appraise", "Provider"):
            visit(first, title)
            assert first.locator("input[type=file]").count() == 0, title
            assert "private" not in first.inner_text("body")
        first.get_by_label("Note").fill("Seen by the first visitor")
        first.get_by_role("button", name="Save", exact=True).click()
        settle(first)
        first.reload()
        expect(first.get_by_text("Seen by the first visitor")).to_be_visible(timeout=60_000)

        second.goto(first.url)
        settle(second)
        expect(second.get_by_label("Note")).to_be_visible()
        expect(second.get_by_text("Seen by the first visitor")).to_have_count(0)

        first.goto(f"{server.url}/provider?provider=nobody-at-all")
        first.get_by_text("No provider in this dataset").wait_for()
    assert "nobody-at-all" not in server.log.read_text(encoding="utf-8")  # Neither addresses nor errors are logged.
