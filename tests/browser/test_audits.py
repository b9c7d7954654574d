"""Audits from release 1.0, through an upload, a reload, a backup and a new installation."""

import json
import shutil
from pathlib import Path

from playwright.sync_api import expect

from engine.casework import audits
from engine.data import open_dataset
from engine.sampling.workbook import review_sheet
from engine.workspace import Workspace
from scripts.driving import Server, downloaded, press, settle

OLD = Path(__file__).parents[1] / "fixtures" / "format-1"
EXPECTED = json.loads((OLD / "expected.json").read_text(encoding="utf-8"))
CLAIMS, LINES = (EXPECTED["samples"][label]["key"] for label in ("claims", "by biller"))


def choose_sample(tab, key):
    tab.get_by_role("combobox", name="Sample", exact=True).click()
    tab.get_by_role("option", name=key).click()
    settle(tab)


def test_appraise_shows_the_sample_that_was_uploaded_or_chosen(workspace, tab, tmp_path):
    shutil.copytree(OLD / "home", workspace.home, dirs_exist_ok=True)
    with Server(workspace.home) as server:
        tab.goto(f"{server.url}/appraise?dataset={EXPECTED['links']['with roster']['link']}")
        settle(tab)
        page = tab.get_by_test_id("stMain")
        choose_sample(tab, CLAIMS)
        tab.reload()
        settle(tab)
        expect(page).to_contain_text("$1,769")

        dataset = open_dataset(Workspace.open(), name="january.csv")
        rows = review_sheet(audits.stored_manifest(dataset.records, LINES))
        rows.assign(audited=rows["paid"] - 5).to_csv(tmp_path / "filled.csv", index=False)
        # The right file follows one that was refused, which is still in the box.
        (tmp_path / "wrong.csv").write_text("colour,size\nred,1\n", encoding="utf-8")
        tab.locator("input[type=file]").set_input_files(tmp_path / "wrong.csv")
        expect(page.get_by_test_id("stAlert")).to_contain_text("stratum", timeout=120_000)
        tab.locator("input[type=file]").set_input_files(tmp_path / "filled.csv")
        expect(page).to_contain_text("36 lines", timeout=120_000)
        settle(tab)
        expect(page).not_to_contain_text("$1,769")
        expect(page).to_contain_text("no longer give this sample's frame")
        memo = downloaded(tab, "Methods memo").decode()
        assert LINES in memo and CLAIMS not in memo and "$180" in memo

        rows.assign(audited=rows["paid"] - 1).to_csv(tmp_path / "appealed.csv", index=False)
        for answer, reviews in (("Keep the one on record", 1), ("Record the new review", 2)):
            tab.locator("input[type=file]").set_input_files(tmp_path / "appealed.csv")
            expect(page).to_contain_text("already has a review, and this one changes 12 results", timeout=120_000)
            press(tab, answer)
            expect(page).not_to_contain_text("already has a review", timeout=120_000)
            settle(tab)
            assert len(dataset.records.history(audits.REVIEW, LINES)) == reviews
        expect(page).to_contain_text("Earlier reviews (1)")


def test_a_new_installation_restores_with_no_data_open(server, tab):
    tab.goto(f"{server.url}/upload")
    settle(tab)
    tab.get_by_text("Back up or restore").click()
    form = tab.get_by_test_id("stForm").filter(has_text="A backup, or")
    for file, said in (("january.csv", "Nothing was changed"), ("export.json", '"other.csv" holds casework')):
        form.locator("input[type=file]").set_input_files(OLD / file)
        settle(tab)
        form.get_by_role("button", name="Restore").click()
        expect(tab.get_by_test_id("stMain")).to_contain_text(said, timeout=120_000)
    assert CLAIMS.encode() in downloaded(tab, "Back up all casework")

    dataset = open_dataset(Workspace.open(), [OLD / "january.csv"])
    tab.goto(f"{server.url}/draw?dataset={dataset.link}&provider=P1")
    settle(tab)
    press(tab, "Verify")
    expect(tab.get_by_test_id("stMain")).to_contain_text("Verified")
