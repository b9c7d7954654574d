"""Names that look like formulas, HTML or Markdown stay text everywhere."""

import csv
import io
import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

from engine.data.simulator.claims import simulate_claims
from scripts.driving import Server, downloaded, new_tab, settle

NAMES = ["=1+1", "<script>", "![x](http://127.0.0.1:9/x)", 'O\'Brien, "Jr" $5 *']
MARKUP = ":smile: :red[x] :streamlit: :material/flag: www.x.test http://x.test a@x.test a -> b <-> c -- d >= e"


@pytest.fixture
def renamed(tmp_path):
    """Claims in which one ring's members bear the names, so that each is on the others' pages and charts."""
    simulation = simulate_claims(150, seed=1)
    ring = simulation.planted.query("scheme == 'ring' and group == 1").provider_id
    names = dict(zip(ring, NAMES, strict=False))
    claims = simulation.claims.drop(columns="provider_first_name").astype(
        {"provider_id": "str", "provider_name": "str"}
    )
    claims["provider_name"] = claims.provider_id.map(names).fillna(claims.provider_name)
    claims.to_parquet(tmp_path / "claims.parquet")
    return tmp_path / "claims.parquet", names


def test_awkward_names_stay_text(browser, workspace, renamed):
    file, names = renamed
    with Server(workspace.home, file) as server:
        tab, strays = new_tab(browser, height=1100), []
        # Any request that is not for our own server is noted, and stopped before it leaves the browser.
        tab.context.route(
            lambda url: not url.startswith(server.url), lambda route: (strays.append(route.request.url), route.abort())
        )
        for provider, name in names.items():
            tab.goto(f"{server.url}/provider?provider={provider}")
            tab.get_by_text("Download the case report").wait_for(timeout=600_000)
            settle(tab)
            expect(tab.locator("h3").first).to_have_text(name)
            assert set(NAMES) <= set(tab.locator(".ytick text").all_text_contents())
            tab.get_by_label("Note").fill(name)
            tab.get_by_role("button", name="Save", exact=True).click()
            expect(tab.locator(".st-key-decision").locator("p").first).to_contain_text(name, timeout=60_000)
        tab.get_by_label("Note").fill(MARKUP)
        tab.get_by_role("button", name="Save", exact=True).click()
        remark = tab.locator(".st-key-decision").locator("p").first
        expect(remark).to_contain_text(MARKUP, timeout=20_000)
        expect(remark.locator("a, img")).to_have_count(0)
        report = downloaded(tab, "Download the case report")

        tab.goto(f"{server.url}/leads")
        settle(tab)
        table, workbook = downloaded(tab, "Download this table"), downloaded(tab, "Download the workbook")

    cells = {cell for row in csv.reader(io.StringIO(table.decode("utf-8-sig"))) for cell in row}
    assert {"'=1+1", *NAMES[1:]} <= cells
    assert "=1+1" not in cells
    sheets = pd.read_excel(io.BytesIO(workbook), sheet_name=None, engine="calamine")
    assert set(NAMES) <= set(sheets["Leads"].Provider) & set(sheets["Decisions"].Note)
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        assert not any(b"<f>" in archive.read(part) for part in archive.namelist())

    paper = tab.context.new_page()
    paper.set_content(report.decode())
    expect(paper.locator("h1")).to_have_text(f"Case report: {NAMES[-1]}")
    paper.locator(".ytick text").first.wait_for()
    assert set(NAMES) <= set(paper.locator("td").all_text_contents()) & set(
        paper.locator(".ytick text").all_text_contents()
    )
    assert strays == []
