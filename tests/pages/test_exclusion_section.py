import pytest

from engine.exclusions import lists

HEADERS = "LASTNAME,FIRSTNAME,STATE,NPI,DOB,ADDRESS,EXCLDATE"


def opened(app):
    """AppTest forgets an open expander at each run, so this opens it both now and for the next step."""
    app.session_state["exclusion section"] = True
    app.run().session_state["exclusion section"] = True
    assert not app.exception
    return app


def button(app, label):
    return next(each for each in app.button if each.label == label)


def text(app):
    return " ".join(each.value for each in app.markdown).replace("\\", "")


@pytest.fixture
def dataset(claims, workspace, tmp_path):
    rows = ["DOE,JO,ME,0000000000,19700215,1 MAIN ST,20200101", "ROE,AL,ME,0000000000,19800316,2 ELM ST,20200101"]
    (tmp_path / "list.csv").write_text("\n".join([HEADERS, *rows]), encoding="utf-8")
    lists.use(workspace, lists.keep(workspace, tmp_path / "list.csv"))
    return claims(
        {"provider_name": "Jo Doe", "state": "ME", "paid": 70},
        {"provider_id": "P2", "provider_name": "Al Roe", "state": "ME", "paid": 5},
    )


def test_a_candidate_is_shown_confirmed_and_left_in_the_box(page, dataset):
    app = opened(page("leads", dataset))
    assert "Born: 1970-02-15" in text(app)
    assert "1 MAIN ST" in text(app)
    button(app, "Confirm the match").click()
    opened(app)
    assert app.dataframe[0].value["At risk"].tolist() == [70]
    assert "Born: 1970-02-15" in text(app)
    assert button(app, "Confirm the match").disabled

    button(app, "Next to check").click()
    assert "Born: 1980-03-16" in text(opened(app))


def test_a_list_is_described_and_can_be_removed(page, dataset, workspace):
    app = opened(page("leads", dataset))
    assert "2 entries from OIG, excluded on 2020-01-01" in text(app)
    button(app, "Stop using it in every dataset").click()
    assert "No list is in use" in text(opened(app))
    assert lists.in_use(workspace) == ()
