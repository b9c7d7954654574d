import pytest

from engine.data import open_dataset, stored_datasets
from pages.server import policy


@pytest.fixture
def inbox(tmp_path, monkeypatch):
    (tmp_path / "inbox").mkdir()
    monkeypatch.setenv("CLAIMSCOPE_INBOX", str(tmp_path / "inbox"))
    return tmp_path / "inbox"


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception


def text(app):
    return " ".join(element.value for element in [*app.markdown, *app.caption, *app.warning]).replace("\\", "")


def open_from_inbox(page, inbox, content):
    (inbox / "claims.csv").write_text(content, encoding="utf-8")
    app = page("upload")
    app.multiselect[0].select("claims.csv").run()
    press(app, "Open")
    return app


def test_the_rows_and_dollars_reconcile(page, inbox):
    app = open_from_inbox(page, inbox, "provider_id,claim_id,paid\nP1,A,100\nP1,A,-100\nP2,B,1200")
    assert "Read 3 rows (2 set aside), 1 provider and $1,200 paid from claims.csv." in text(app)
    assert "For Rings and Co-clusters, no column gives the patient." in text(app)
    assert app.dataframe[0].value[["rows", "paid"]].to_numpy().tolist() == [[3, 1200], [2, 0], [1, 1200]]


def test_unknown_headers_are_guessed_and_confirmed(page, inbox):
    app = open_from_inbox(page, inbox, "Doctor,Qty,Payment\nD1,3,10")
    assert next(box for box in app.selectbox if box.label == "Amount paid").value == "Payment"
    app.radio[0].set_value("average_paid").run()
    press(app, "Use these columns")
    assert "$30 paid" in text(app)
    assert "as remembered from an earlier file" in text(open_from_inbox(page, inbox, "Doctor,Qty,Payment\nD2,3,10"))


def test_a_question_about_a_column_is_answered_on_the_page(page, inbox):
    app = open_from_inbox(page, inbox, "provider_id,service_date,paid\nP1,01/02/2014,5")
    assert "day and month could be either way round. Say which under Columns" in text(app)
    next(box for box in app.selectbox if box.label.startswith("Dates")).set_value("day-first").run()
    press(app, "Use these columns")
    assert app.session_state["in use"].dataset.lines.frame()["service_date"][0].month == 2


def test_a_file_that_is_no_table_gets_a_message(page, inbox):
    assert "claims.csv is empty." in text(open_from_inbox(page, inbox, ""))


def test_deleting_asks_first(page, inbox, workspace):
    app = open_from_inbox(page, inbox, "provider_id,paid\nP1,5")
    press(app, "Delete this dataset")
    assert "Decisions about providers stay" in text(app)
    assert stored_datasets(workspace)
    press(app, "Delete it")
    assert not stored_datasets(workspace)
    assert "try the demo" in text(app)


def test_the_public_demo_takes_no_files_and_shows_none(page, inbox, workspace, monkeypatch):
    (inbox / "real.csv").write_text("provider_id,paid\nP1,5", encoding="utf-8")
    open_dataset(workspace, [inbox / "real.csv"])
    monkeypatch.setattr(policy, "mode", lambda: "demo")
    app = page("upload")
    assert not (app.get("file_uploader") or app.multiselect or app.selectbox)
    assert "real.csv" not in text(app)
    assert str(workspace.home) not in text(app)
