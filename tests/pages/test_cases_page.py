"""The Cases page where the browser test does not go: no data, a viewer, a backup without claims, an appeal."""

from dataclasses import replace

import pytest
from streamlit.elements.lib.mutable_expander_container import ExpanderContainer

from engine.casework import backup
from engine.casework.cases import changes, events
from engine.casework.cases.evidence import lines_of
from engine.core.access_log import access_log
from engine.core.permissions import Role
from engine.core.tokens import token_for
from engine.data import delete_dataset, load_dataset
from engine.errors import InputError
from engine.explore.selection import Selection
from engine.explore.view import View
from engine.workspace import Workspace
from tests.casework import office_at_work as work

TABS = ["Findings", "Audits and dollars", "Letters", "Subjects", "History"]


@pytest.fixture
def worked(workspace, tmp_path):
    dataset = work.added(workspace, tmp_path, work.lines())
    case = work.attached(dataset, work.opened(dataset, "17", "18", "A van"), provider_id="17")
    work.reviewed(dataset, manifest := work.drawn(dataset))
    return dataset, work.demanded(dataset, case, 2400), manifest


def said(app):
    return " ".join(each.value for each in (*app.markdown, *app.caption, *app.info, *app.warning)).replace("\\", "")


def test_it_opens_with_no_data_and_a_link_to_no_case_says_so(page):
    assert "No case has been opened yet" in said(page("cases"))
    assert "The case in this link is not stored here" in said(page("case", case="nothing"))


def test_a_deleted_dataset_takes_its_cases_and_dollars_with_it(page, worked):
    dataset, case, _ = worked
    delete_dataset(dataset.entry)
    assert "No case has been opened yet" in said(page("cases"))
    assert "Its dataset may have been deleted" in said(page("case", case=case.key))
    with pytest.raises(InputError, match="may have been deleted"):
        changes.record(dataset.entry, case, events.Noted("From a tab that was left open."))


def test_a_restored_case_shows_whole_without_its_claims(page, worked, workspace, tmp_path, monkeypatch):
    monkeypatch.setenv("CLAIMSCOPE_HOME", str(tmp_path / "elsewhere"))
    backup.restore(Workspace.open(), backup.export(workspace))
    assert "1 case is open" in said(page("cases"))
    for tab in TABS:
        app = page("case", case=worked[1].key, case_tab=tab)
        assert [each.value.replace("\\", "") for each in app.metric] == ["$6,000.00", "$2,400.00", "$2,400.00", "$0.00"]
        assert "The claims of Plan A are not here" in said(app)


def test_a_viewer_can_change_nothing_and_the_visit_is_logged(page, worked, workspace, monkeypatch):
    dataset, case, _ = worked
    monkeypatch.setattr(ExpanderContainer, "open", property(lambda _: True, lambda *_: None))
    viewers = load_dataset(replace(workspace, role=Role.VIEWER), dataset.id)
    apps = [page("case", viewers, case=case.key, case_tab=tab) for tab in TABS]
    enabled = {button.label for app in apps for button in app.button if not button.disabled}
    assert enabled == {"Its page", "See it on Appraise", "Draw a sample of claims"}
    assert f"Case {case.number}" in set(access_log(workspace)["what"])


def test_a_demand_that_an_appeal_has_undercut_is_pointed_out(page, worked):
    dataset, case, manifest = worked
    work.reviewed(dataset, manifest, 0.9)
    work.recovered(dataset, case, 2500)
    words = said(page("case", dataset, case=case.key, case_tab="History"))
    assert "has repaid $2,500.00, which is more than the $2,400.00 demanded" in words
    assert "now support $600.00, which is less than the $2,400.00 demanded" in words
    assert "no payment is counted for: A van" in words


def test_some_of_a_views_claims_can_be_attached_and_one_outside_it_is_refused(worked):
    dataset, case, _ = worked
    theirs = Selection.of(provider_id="18")
    with pytest.raises(InputError, match="of claim C2"):
        changes.attach(dataset, case, "Seen.", theirs, ["C1", "C2"])
    finding = changes.attach(dataset, case, "Seen.", theirs, [" C1", "C3", ""])
    assert sorted(lines_of(case.records, finding)["claim_id"]) == ["C1", "C3"] and finding.dollars == 200


def saved(app, button, **typed):
    for box in (*app.text_area, *app.text_input):
        if (name := box.label.lower().replace(" ", "_")) in typed:
            box.set_value(typed[name])
    next(each for each in app.button if each.label == button).click().run()
    assert not app.exception and not app.warning


def test_each_form_of_a_case_saves_what_it_says(page, worked):
    dataset, case, _ = worked
    changes.record(dataset.entry, case, events.Due("Call", work.DAY))
    app = page("case", dataset, case=case.key)
    saved(app, "Mark as done")
    saved(app, "Withdraw it", why_it_no_longer_stands="A mistake.")
    saved(app, "Save the finding", what_you_found="The door was locked.")
    saved(page("case", dataset, case=case.key, case_tab="Subjects"), "Save the subjects", whom_to_add="90\nA driver")
    saved(page("case", dataset, case=case.key, case_tab="History"), "Save the note", note="Seen.")
    view = token_for(dataset.entry, View(Selection.of(provider_id="18")))
    saved(page("explore", dataset, view=view), "Attach the lines", what_these_lines_show="All alike.")
    case = case.current()
    assert [(each.sentence, each.dollars) for each in case.findings.values()] == [
        ("The door was locked.", 0),
        ("All alike.", 6000),
    ]
    assert "Seen." in set(case.history()["What"])
    assert not case.due and len(case.subjects) == 5


def test_a_case_of_another_dataset_brings_its_dataset_with_it(page, worked, workspace, tmp_path):
    other = work.added(workspace, tmp_path, work.lines(range(4)), "Plan B")
    assert "Dataset: **Plan A**" in said(page("case", other, case=worked[1].key))
