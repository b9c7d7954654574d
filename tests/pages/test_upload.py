import shutil

import pytest

from engine.data import add_files, load_dataset, open_dataset, stored_datasets
from pages.sections.upload.reconciliation import ANALYSES
from pages.server import policy
from pages.widgets import frame

HEADER = "provider_id,beneficiary_id,code,service_date,paid\n"
JANUARY, FEBRUARY = HEADER + "P1,B1,A1,2024-01-20,100", HEADER + "P2,B1,A1,2024-02-20,20"
APART = "Open as a separate dataset"


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    (tmp_path / "inbox").mkdir()
    monkeypatch.setenv("CLAIMSCOPE_INBOX", str(tmp_path / "inbox"))
    return tmp_path / "inbox"


@pytest.fixture
def send(page, inbox):
    """Pick files on a newly loaded page, and press a button: `send("Open", jan=JANUARY)`."""

    def sent(button, name="", **contents):
        for stem, content in contents.items():
            (inbox / f"{stem}.csv").write_text(content, encoding="utf-8")
        app = page("upload", correcting="True")
        widget(app.multiselect, "Or files").set_value([f"{stem}.csv" for stem in contents])
        widget(app.text_input, "Name of the new").set_value(name)
        return press(app, button)

    return sent


def widget(widgets, label):
    return next(each for each in widgets if each.label.replace("\\", "").startswith(label))


def press(app, label):
    widget(app.button, label).click().run()
    assert not app.exception
    assert "--" not in text(app)
    return app


def text(app):
    shown = [*app.markdown, *app.caption, *app.warning, *app.error]
    return " ".join(element.value for element in shown).replace("\\", "")


def only_dataset(workspace):
    (entry,) = stored_datasets(workspace)
    return load_dataset(workspace, entry.id)


def test_the_rows_and_dollars_reconcile(send):
    app = send("Open", claims="provider_id,claim_id,paid,batch\nP1,A,100,x\nP1,A,-100,x\nP2,B,1200,x")
    assert "Read 3 rows (2 set aside), 1 provider and $1,200 paid from claims.csv." in text(app)
    assert "For Patient, Rings, Co-clusters and Memberships, no column gives the patient." in text(app)
    assert app.dataframe[0].value.to_numpy().tolist() == [["claims.csv", "Claims or other rows", 3, 3, "batch"]]
    assert app.dataframe[1].value[["rows", "paid"]].to_numpy().tolist() == [[3, 1200], [2, 0], [1, 1200]]


def test_a_dataset_grows_shrinks_and_is_renamed(send, workspace):
    send("Open", "Plan", jan=JANUARY)
    app = send("Add to Plan", feb=FEBRUARY)
    assert "$120 paid from the 2 files of Plan" in text(app)
    assert "Added feb.csv" in app.toast[0].value.replace("\\", "")
    assert "$20 paid" in text(press(app, "Remove it"))
    widget(app.text_input, "New name").set_value("Plan A")
    assert "from Plan A" in text(press(app, "Save the name"))
    assert list(app.dataframe[-1].value["change"]) == ["Removed jan.csv", "Added feb.csv", "Started with jan.csv"]
    assert only_dataset(workspace).number == 3


def test_opening_apart_never_changes_a_dataset(send, workspace):
    send("Open", "Plan", jan=JANUARY)
    assert "already in Plan" in text(send(APART, jan=JANUARY, feb=FEBRUARY))
    assert 'already named "Plan"' in text(send(APART, "plan", feb=FEBRUARY))
    assert only_dataset(workspace).number == 1
    assert "$20 paid from feb.csv" in text(send(APART, feb=FEBRUARY))
    app = send(APART, jan=JANUARY)
    assert "$100 paid from Plan" in text(app)
    widget(app.selectbox, "Stored").set_value(stored_datasets(workspace)[0].id).run()
    assert "$20 paid from feb.csv" in text(press(app, "Switch to it"))


def test_a_click_that_still_has_the_old_address_does_not_undo_a_switch(send, workspace, monkeypatch):
    send("Open", "Plan", jan=JANUARY)
    plan = only_dataset(workspace)
    app = send(APART, feb=FEBRUARY)
    for seconds, shown in ((3600, "feb.csv"), (0, "Plan")):  # Later, the same address is the user's Back.
        monkeypatch.setattr(frame, "IN_FLIGHT_SECONDS", seconds)
        app.query_params["dataset"] = plan.id
        assert f"paid from {shown}" in text(app.run())


def test_a_file_that_is_sent_again_is_said_to_be_there(send, workspace):
    send("Open", "Plan", jan=JANUARY)
    assert "Plan already has every file" in text(send("Add to", copy=JANUARY))
    assert only_dataset(workspace).number == 1


def test_a_column_with_no_role_is_given_one(send, workspace):
    app = send("Open", claims="provider_id,paid,Zed\nP1,5,Podiatry")
    assert "Kept with no role: Zed." in text(app)
    widget(app.toggle, "Show more").set_value(True).run()
    widget(app.multiselect, "Other things").set_value(["specialty"]).run()
    widget(app.selectbox, "Specialty").set_value("Zed").run()
    assert "Kept with no role" not in text(app)
    press(app, "Use these columns")
    assert only_dataset(workspace).lines.frame()["specialty"].tolist() == ["Podiatry"]


def test_unknown_headers_are_guessed_and_confirmed(send, workspace):
    app = send("Open", claims="Doctor,Qty,Payment\nD1,3,10")
    assert widget(app.selectbox, "Amount paid").value == "Payment"
    app.radio[0].set_value("average_paid").run()
    assert "$30 paid" in text(press(app, "Use these columns"))
    assert only_dataset(workspace).account.paid == 30
    assert "as remembered from an earlier file" in text(send(APART, other="Doctor,Qty,Payment\nD2,3,10"))


def test_one_answer_lets_in_every_file_with_those_headers(send, workspace):
    app = send("Open", a=HEADER + "P1,B1,A1,01/02/2014,5", b=HEADER + "P1,B1,A1,01/03/2014,5")
    assert "day and month could be either way round" in text(app)
    widget(app.selectbox, "Dates").set_value("day-first").run()
    assert not press(app, "Use these columns").error
    assert set(only_dataset(workspace).lines.frame()["service_date"].dt.month) == {2, 3}


def test_a_question_about_a_file_that_is_already_in(send, workspace):
    send("Open", "Plan", jan="provider_id,beneficiary_id,code,service_date,Net\nP1,B1,A1,2024-01-20,100")
    app = send("Add to", feb=FEBRUARY)
    widget(app.selectbox, "Amount paid").set_value("Net").run()
    assert not press(app, "Use these columns").error
    assert only_dataset(workspace).account.paid == 120


def test_a_files_kind_is_corrected(send, workspace):
    app = send("Open", jan=JANUARY, roster=FEBRUARY)
    widget(app.selectbox, "File").set_value("roster.csv").run()
    widget(app.selectbox, "What roster").set_value("providers").run()
    press(app, "Use these columns")
    assert list(app.dataframe[0].value["kind"]) == ["Claims or other rows", "Table about providers"]
    assert only_dataset(workspace).account.paid == 100


def test_a_waiting_file_is_replaced_or_left_out(send, workspace):
    spoiled = HEADER + "1.23E+09,B1,A1,2024-01-20,7"
    assert "**Not added:** jan.csv" in text(app := send("Open", jan=spoiled))
    assert "try the demo" in text(press(app, "Leave out"))
    assert not stored_datasets(workspace)
    send("Open", jan=spoiled)
    assert not send("Add to", jan=JANUARY).error
    assert only_dataset(workspace).account.paid == 100


def test_a_refusal_outlasts_a_reload(send, page):
    assert "claims.csv is empty." in text(send("Open", claims=""))
    assert "claims.csv is empty." in text(app := page("upload"))
    assert not press(app, "Dismiss").error


def test_a_damaged_dataset_is_mended_or_deleted(send, page, workspace):
    send("Open", "Plan", jan=JANUARY)
    shutil.rmtree(stored_datasets(workspace)[0].folder)
    assert "damaged or gone" in text(page("upload"))
    assert "$100 paid" in text(send("Add to", jan=JANUARY))
    shutil.rmtree(stored_datasets(workspace)[0].folder)
    app = page("upload")
    assert "What goes:** ClaimScope's copy of jan.csv, 1 version" in text(app)
    assert "try the demo" in text(press(app, "Delete it"))
    assert not stored_datasets(workspace)


@pytest.mark.parametrize("content", ["name,size\na,1\nb,2", "provider_id,size\nP1,1\nP2,2"])
def test_the_pages_offered_are_those_that_open(page, inbox, workspace, content):
    (inbox / "table.csv").write_text(content, encoding="utf-8")
    dataset = load_dataset(workspace, add_files(workspace, None, inbox / "table.csv").id)
    offered = {link.proto.label: not link.proto.disabled for link in page("upload", dataset).main.get("page_link")}
    opens = {
        title: not any("needs a column" in box.value for box in page(name, dataset).info) for name, title, _ in ANALYSES
    }
    assert offered == opens


def test_the_public_demo_takes_no_files_and_shows_none(page, inbox, workspace, monkeypatch):
    (inbox / "real.csv").write_text("provider_id,paid\nP1,5", encoding="utf-8")
    open_dataset(workspace, [inbox / "real.csv"])
    monkeypatch.setattr(policy, "mode", lambda: "demo")
    app = page("upload")
    assert not (app.get("file_uploader") or app.multiselect or app.selectbox)
    assert "real.csv" not in text(app)
    assert str(workspace.home) not in text(app)
