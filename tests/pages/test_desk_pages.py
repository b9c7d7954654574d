import pandas as pd
import pytest

from engine.casework.decisions import Decision, decide
from engine.casework.leads import QueueSettings, current_queue, queue
from engine.data import catalog, open_dataset
from engine.data.demo import playing
from engine.demo import planted


@pytest.fixture
def truth(demo):
    return planted(queue(demo, QueueSettings.current(demo)).leads)


def press(app, label):
    next(button for button in app.button if button.label == label).click().run()
    assert not app.exception
    return app


def opened(app, section):
    """AppTest forgets an open expander at each run, so this opens it both now and for the next step."""
    app.session_state[section] = True
    app.run().session_state[section] = True
    return app


def test_every_scheme_has_a_page_with_a_finding(page, demo, truth):
    for first in truth.drop_duplicates("scheme").itertuples():
        asked = {"provider_tab": "Why"} if pd.isna(first.rank) else {}  # One who is no lead opens on its profile.
        app = page("provider", demo, provider=first.provider_id, **asked)
        assert not app.warning
        assert any("-badge[" in text.value for text in app.markdown)
    for tab in ("Profile", "Source rows"):
        app.query_params["provider_tab"] = tab
        assert len(app.run().dataframe[0].value) > 0


def test_the_demos_first_twenty_leads_show_eight_checks_and_no_honest_provider(demo, truth):
    first = queue(demo, QueueSettings.current(demo)).leads.query("from t order by rank limit 20")
    assert len({check for checks in first.checks for check in checks}) >= 8
    assert set(first.provider_id) <= set(truth.provider_id[~truth.honest])


def test_the_demo_resets_and_keeps_its_exclusion_list(page, demo, truth):
    decide(demo, current_queue(demo), truth.provider_id[0], Decision("escalated"), after=0)
    app = opened(page("leads", demo), "planted")
    assert app.metric[3].value == "1"
    assert press(app, "Yes, reset it").metric[3].value == "0"
    assert app.dataframe[0].value.Reason.str.contains("Exclusion list").sum() == 1


def test_the_auditor_chooses_who_is_audited(no_floor, page, workspace, tmp_path):
    line = {"billing_id": "Clinic", "rendering_id": "Doctor", "beneficiary_id": "B", "service_date": "2023-01-13"}
    pd.DataFrame([{**line, "claim_id": n, "code": "99213", "paid": 50} for n in "ab"]).to_csv(
        tmp_path / "claims.csv", index=False
    )
    app = page("leads", open_dataset(workspace, [tmp_path / "claims.csv"]))
    for column, audited in (("billing_id", "Clinic"), ("rendering_id", "Doctor")):
        opened(app, "desk settings").radio[0].set_value(column).run()
        assert app.dataframe[0].value.Provider.tolist() == [audited]


def test_an_empty_queue_and_an_unknown_provider_are_explained(page, workspace, tmp_path):
    (tmp_path / "few.csv").write_text("provider_id,paid\nA,1\nB,2\n", encoding="utf-8")
    dataset = open_dataset(workspace, [tmp_path / "few.csv"])
    assert "queue is empty" in page("leads", dataset).info[0].value
    assert "No lead is waiting" in page("provider", dataset).info[0].value
    assert any("Not a lead" in text.value for text in page("provider", dataset, provider="A").markdown)


def test_a_link_to_a_newer_dataset_says_so_and_offers_a_way_on(page, workspace):
    catalog.records(workspace).append(catalog.STATE, "abc", {"format": 99})
    app = page("leads")
    app.query_params["dataset"] = "abc"
    assert "newer ClaimScope" in app.run().warning[0].value
    assert app.get("page_link")


def test_the_tours_look_alike_is_cleared_and_can_be_put_back(page, demo):
    provider = playing("group practice")
    app = page("provider", demo, provider=provider)
    next(box for box in app.text_input if box.label == "Which practice is it?").set_value("One clinic")
    assert "One clinic" in press(app, "Dismiss this ring").success[0].value
    assert any(text.value.startswith("**Set aside") for text in app.markdown)
    assert any(text.value.startswith("**Lead ") for text in press(app, "Put this ring back in the queue").markdown)
