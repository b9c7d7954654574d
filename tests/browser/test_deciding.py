"""Deciding, the second time: after a restart, a lost connection, a double click, a colleague, or a step away."""

from dataclasses import replace
from urllib.parse import parse_qs, urlparse

import pandas as pd
import pytest
from playwright.sync_api import expect

from engine.casework.decisions import DECISION, Decision, decide
from engine.casework.leads import current_queue
from engine.data import add_files, load_dataset
from engine.workspace import Workspace
from scripts.driving import Server, downloaded, open_row, press, settle, visit

# A session is dropped this long after its browser goes, and not after two minutes.
SESSION_SECONDS = 1
KEEP_SOCKET = "window.WebSocket = class extends WebSocket { constructor(...a) { super(...a); window.socket = this } }"


@pytest.fixture(scope="module")
def server(browser, tmp_path_factory):
    home = tmp_path_factory.mktemp("deciding") / "home"
    with Server(home, STREAMLIT_SERVER_DISCONNECTED_SESSION_TTL=str(SESSION_SECONDS)) as server:
        yield server


@pytest.fixture
def add(server, tmp_path):
    """Add a month in which each of these providers is paid this much twice, to a dataset of this test's own."""
    workspace = Workspace.open(server.home)

    def added(month, **paid):
        line = {"beneficiary_id": "B", "service_date": f"2023-{month:02}-20", "code": "99213"}
        lines = [
            {"claim_id": f"{tmp_path.name}{month}{provider}{n}", "provider_id": provider, "paid": amount, **line}
            for provider, amount in paid.items()
            for n in (1, 2)
        ]
        pd.DataFrame(lines).to_csv(path := tmp_path / f"{month}.csv", index=False)
        return load_dataset(workspace, add_files(workspace, tmp_path.name, [path]).id)

    return added


@pytest.fixture
def dataset(add):
    return add(1, A=3000, B=2000, C=1000)


@pytest.fixture
def on_a(server, tab, dataset):
    tab.add_init_script(KEEP_SOCKET)
    tab.goto(f"{server.url}/provider?dataset={dataset.id}&provider=A")
    shows(tab, "A")
    return tab


def shows(tab, provider):
    tab.get_by_text(f"Id {provider} ·").wait_for()
    settle(tab)


def set_status(tab, status):
    tab.locator(".st-key-decision").get_by_text(status, exact=True).last.click()


def field(tab, label):
    return tab.get_by_role("textbox", name=label, exact=True)


def save(tab):
    tab.get_by_role("button", name="Save", exact=True).click()
    settle(tab)


def saved(dataset):
    records = dataset.records.history(DECISION)
    return [(record.key, *(record.body[name] for name in ("status", "reason", "owner", "note"))) for record in records]


def as_ann(dataset, provider, decision):
    hers = load_dataset(replace(dataset.workspace, actor="Ann"), dataset.id)
    decide(hers, current_queue(hers), provider, decision)


def restart(server, tab):
    server.stop()
    server.start()


def go_offline(server, tab):
    tab.context.set_offline(True)
    tab.evaluate("window.socket.close()")
    tab.wait_for_timeout(SESSION_SECONDS * 3000)
    tab.context.set_offline(False)


@pytest.mark.parametrize("interrupt", [restart, go_offline])
def test_save_records_what_was_typed_before_an_interruption(server, on_a, dataset, interrupt):
    set_status(on_a, "Escalated")
    field(on_a, "Owner").fill("Bob")
    field(on_a, "Note").click()
    settle(on_a)
    field(on_a, "Note").fill("Still being typed")
    interrupt(server, on_a)
    save(on_a)
    on_a.get_by_text("Escalated by").wait_for()
    assert saved(dataset) == [("A", "escalated", "", "Bob", "Still being typed")]


def test_a_decision_made_during_a_restart_is_not_overwritten(server, on_a, dataset):
    field(on_a, "Note").fill("Mine")
    server.stop()
    as_ann(dataset, "A", Decision("escalated", owner="Ann"))
    server.start()
    save(on_a)
    expect(field(on_a, "Owner")).to_have_value("Ann", timeout=60_000)
    assert {(status, owner) for _, status, _, owner, _ in saved(dataset)} == {("escalated", "Ann")}


@pytest.mark.parametrize("pause", [0, 200])
def test_a_double_click_saves_once_and_moves_on_once(on_a, dataset, pause):
    for label, note in (("Save", "First"), ("Save and next", "Second")):
        field(on_a, "Note").fill(note)
        on_a.get_by_role("button", name=label, exact=True).dblclick(delay=pause / 2)
        settle(on_a)
    shows(on_a, "B")
    assert saved(dataset) == [("A", "new", "", "", "First"), ("A", "new", "", "", "Second")]
    press(on_a, "Previous")
    shows(on_a, "A")
    expect(field(on_a, "Note")).to_have_value("")


def test_saving_after_a_conflict_shows_and_keeps_the_colleagues_owner(on_a, dataset):
    set_status(on_a, "Reviewing")
    settle(on_a)
    as_ann(dataset, "A", Decision("escalated", owner="Ann"))
    assert b"Status: escalated" in downloaded(on_a, "Download the case report")
    field(on_a, "Note").fill("Mine")
    save(on_a)
    on_a.get_by_text("Ann changed this while you had it open, to escalated with the owner Ann").wait_for()
    expect(field(on_a, "Owner")).to_have_value("Ann")
    assert len(saved(dataset)) == 1
    save(on_a)
    assert saved(dataset)[1:] == [("A", "reviewing", "", "Ann", "Mine")]


def test_a_reason_given_with_the_status_new_is_kept(on_a, dataset):
    on_a.get_by_role("combobox", name="Reason").click()
    on_a.get_by_role("option", name="Too small to pursue").click()
    save(on_a)
    assert saved(dataset) == [("A", "new", "Too small to pursue", "", "")]


def test_an_unsaved_note_waits_after_next_another_page_and_a_reload(on_a, dataset):
    field(on_a, "Note").fill("Unsaved")
    press(on_a, "Next")
    on_a.get_by_text("is not saved yet").wait_for()
    shows(on_a, "B")
    expect(field(on_a, "Note")).to_have_value("")
    press(on_a, "Previous")
    shows(on_a, "A")
    expect(field(on_a, "Note")).to_have_value("Unsaved")

    field(on_a, "Note").fill("Unsaved, and longer")
    visit(on_a, "Leads")
    on_a.go_back()
    on_a.reload()
    shows(on_a, "A")
    expect(field(on_a, "Note")).to_have_value("Unsaved, and longer")
    assert "Unsaved" not in on_a.url and saved(dataset) == []


def test_leads_says_what_changed_and_its_filter_outlasts_next_a_reload_and_back(server, tab, add, dataset):
    as_ann(dataset, "C", Decision("dismissed", "Fine"))
    add(2, A=3000, C=900, D=1500, E=500)
    tab.goto(f"{server.url}/leads?dataset={dataset.id}")
    tab.get_by_text(
        "Since version 1: 2 new leads, 1 worse and 0 gone. New evidence has reopened 1 dismissal"
    ).wait_for()
    tab.get_by_text("5 of 5 providers are worth a look").wait_for()
    tab.get_by_text("New lead", exact=True).first.click()
    settle(tab)
    open_row(tab, 0)
    shows(tab, "D")
    tab.reload()
    shows(tab, "D")
    press(tab, "Next")
    shows(tab, "E")
    tab.get_by_text("2 of 2 in your filter").wait_for()
    while "/leads" not in tab.url:
        tab.go_back()
    tab.get_by_text("worth a look").wait_for()
    settle(tab)
    assert parse_qs(urlparse(tab.url).query)["change"] == ["new"]
    assert downloaded(tab, "Download this table").count(b"\n") == 3

    tab.goto(f"{server.url}/provider?dataset={dataset.id}&provider=C")
    tab.get_by_text("Reopened: there is more than when it was dismissed. Duplicate claims: up from").wait_for()
