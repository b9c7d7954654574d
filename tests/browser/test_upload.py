"""Upload on a laptop's screen, with the clicks and reloads of a first visit."""

from playwright.sync_api import expect

from engine.data import catalog, load_dataset, stored_datasets
from engine.data.versions import turn
from scripts.driving import choose, expand, press, settle

HEADER = "provider_id,beneficiary_id,code,service_date,paid\n"
WAIT = {"timeout": 60_000}


def pick(tab, name, content):
    file = {"name": name, "mimeType": "text/csv", "buffer": content.encode()}
    tab.locator("input[type=file]").first.set_input_files(file)
    tab.get_by_test_id("stForm").get_by_text(name).wait_for()
    settle(tab)


def start(server, tab):
    tab.goto(f"{server.url}/upload")
    pick(tab, "jan.csv", HEADER + "P1,B1,A1,2024-01-20,100")
    tab.get_by_placeholder("Name of the new dataset").fill("Plan")
    tab.get_by_role("button", name="Open", exact=True).first.click()
    tab.get_by_text("$100 paid from Plan").wait_for()
    settle(tab)


def test_refusals_stay_in_view_and_questions_are_answered(server, tab, workspace):
    start(server, tab)
    refusal = tab.get_by_test_id("stAlertContentError")

    expand(tab, "See or correct")
    press(tab, "Remove jan.csv")
    press(tab, "Remove it")
    expect(refusal).to_contain_text("only file", **WAIT)
    expect(refusal).to_be_in_viewport(ratio=1)
    tab.keyboard.press("Escape")
    expand(tab, "Back up or restore")
    expect(refusal).to_be_in_viewport(ratio=1)
    tab.reload()
    expect(refusal).to_contain_text("only file", **WAIT)
    press(tab, "Dismiss")
    expect(refusal).to_have_count(0)

    pick(tab, "cut.parquet", "PAR1 and no more")
    press(tab, "Add to Plan")
    expect(refusal).to_contain_text("cut.parquet is damaged", **WAIT)
    expect(tab.get_by_test_id("stForm").get_by_text("cut.parquet")).to_have_count(0, **WAIT)

    pick(tab, "feb.csv", HEADER + "1.23E+09,B1,A1,2024-02-20,20")
    press(tab, "Add to Plan")
    expect(refusal).to_contain_text("Not added: feb.csv", **WAIT)
    expect(refusal).to_contain_text("lost digits")
    expect(refusal).to_be_in_viewport(ratio=1)
    press(tab, "Leave out feb.csv")
    expect(refusal).to_have_count(0, **WAIT)

    tab.goto(f"{server.url}/upload")
    pick(tab, "roster.csv", "Ref,specialty\nP1,Podiatry")
    press(tab, "Add to Plan")
    expect(refusal).to_contain_text("cannot be joined", **WAIT)
    assert "--" not in tab.inner_text("body")
    choose(tab, "Provider to audit", "Ref (P1)")
    press(tab, "Use these columns")
    tab.get_by_text("describes 1 of the 1 providers").wait_for()
    (entry,) = stored_datasets(workspace)
    assert load_dataset(workspace, entry.id).lines.frame()["specialty"].tolist() == ["Podiatry"]


def test_a_double_click_and_a_reload_during_an_import(server, tab, workspace):
    start(server, tab)
    pick(tab, "feb.csv", HEADER + "P2,B1,A1,2024-02-20,20")
    with turn(catalog.require_named(workspace, "Plan")):  # The import waits for this, as a large one would.
        tab.get_by_role("button", name="Add to Plan").dblclick(delay=60)
        tab.get_by_test_id("stProgress").wait_for()
        tab.reload()
        expect(tab.get_by_test_id("stProgress")).to_be_in_viewport(**WAIT)
    tab.get_by_text("$120 paid from the 2 files of Plan").wait_for()

    pick(tab, "other.csv", HEADER + "P3,B1,A1,2024-02-20,7")
    tab.get_by_placeholder("Name of the new dataset").fill("Other")
    tab.get_by_role("button", name="Open as a separate dataset").first.dblclick(delay=150)
    tab.get_by_text("$7 paid from Other").wait_for()
    settle(tab)
    expect(tab.get_by_test_id("stAlertContentError")).to_have_count(0)
    assert {entry.name: len(entry.versions) for entry in stored_datasets(workspace)} == {"Plan": 2, "Other": 1}
