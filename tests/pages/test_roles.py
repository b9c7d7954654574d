"""What each role is shown. That it is enforced is tested in the engine."""

from dataclasses import replace

import pytest
from streamlit.elements.lib.mutable_expander_container import ExpanderContainer

from app import PAGES
from engine.analyses.samples import Request
from engine.casework import audits, reviews
from engine.casework.loss import loss_by_deleting
from engine.checks.shared.tables import kept
from engine.core.permissions import Role
from engine.core.records import TRACES
from engine.data import add_files, load_dataset
from engine.exclusions import lists
from engine.sampling.manifest import Recipe
from engine.sampling.sizing import Sizing
from engine.sampling.universe import Universe
from engine.sampling.workbook import review_sheet

SAVING = (
    "Save",
    "Draw the sample",
    "Dismiss this",
    "Delete it",
    "Restore",
    "Add to",
    "Confirm",
    "Use th",
    "Stop using",
)
NEVER_SAVED = ("probe", "A list of providers")  # The labels of the uploads that only feed a calculation


@pytest.fixture
def dataset_for(claims, no_floor):
    lines = [
        {"provider_id": f"P{n % 8}", "beneficiary_id": f"B{n % 31}", "paid": 50.0 + n % 17, "specialty": "Cardiology"}
        for n in range(300)
    ]
    dataset = claims(*lines)
    return lambda role: load_dataset(replace(dataset.workspace, role=role), dataset.id)


@pytest.fixture
def worked_on(dataset_for, workspace, tmp_path):
    """An office with a rule table, an exclusion list and a reviewed sample. Gives that sample's manifest."""
    (table := tmp_path / "minutes.csv").write_text("code,minutes\nH2021,15\n")
    kept.set_in_use(workspace, kept.keep(workspace, table), True)
    (excluded := tmp_path / "list.csv").write_text("LASTNAME,FIRSTNAME,NPI,EXCLDATE\nDOE,JO,0000000000,20200101\n")
    lists.use(workspace, lists.keep(workspace, excluded))
    dataset = dataset_for(Role.AUDITOR)
    manifest, _ = audits.draw_sample(dataset, Request(Recipe(universe=Universe("P1", strata=1)), Sizing(size=10)), 1)
    rows = review_sheet(manifest).astype({"stratum": "str"})
    reviews.save_review(dataset.entry, reviews.Review(rows.assign(audited=rows["paid"] / 2), manifest))
    return manifest


def casework(workspace):
    return [record for record in workspace.records.everything() if record.kind not in TRACES]


@pytest.mark.parametrize("name", [name for pages in PAGES.values() for name, *_ in pages])
def test_a_viewer_reads_every_page_and_is_offered_nothing_that_saves(page, dataset_for, worked_on, monkeypatch, name):
    monkeypatch.setattr(ExpanderContainer, "open", property(lambda _: True, lambda *_: None))  # Closed ones are empty.
    app = page(name, dataset_for(Role.VIEWER), provider="P1")
    assert not [alert.value for alert in (*app.warning, *app.error) if "signed in as" in alert.value]
    offered = [button.label for button in app.button if not button.disabled and button.label.startswith(SAVING)]
    assert offered == [] and not app.error
    assert all(any(words in box.label for words in NEVER_SAVED) for box in app.get("file_uploader"))
    assert name != "leads" or {"Stop using it", "Save the floor"} <= {button.label for button in app.button}


def test_a_viewer_verifies_a_sample_whose_frame_was_not_kept(dataset_for, worked_on, workspace):
    without_frame = [record for record in casework(workspace) if record.kind != audits.FRAME]
    workspace.records.rewrite(without_frame)
    assert len(audits.verified_frame(dataset_for(Role.VIEWER), worked_on)) == 38
    assert casework(workspace) == without_frame


@pytest.mark.parametrize(("role", "offered"), [(Role.AUDITOR, set()), (Role.ADMINISTRATOR, {"Delete it", "Restore"})])
def test_only_an_administrator_is_offered_deleting_and_restoring(page, dataset_for, role, offered):
    assert {button.label for button in page("upload", dataset_for(role)).button} & {"Delete it", "Restore"} == offered


def test_deleting_names_what_goes_and_what_stays_elsewhere(claims, workspace, tmp_path):
    claims({})
    one, _ = (add_files(workspace, name, [tmp_path / "claims.csv"]) for name in ("One", "Other"))
    for kind, key in [("draw", "a"), ("draw", "b"), ("frame", "a"), *[("appraisal", "a")] * 2, ("decision", "P1")]:
        workspace.records.of(one.id).append(kind, key, {})
    loss = loss_by_deleting(one)
    assert loss.goes == "ClaimScope's copy of claims.csv, 1 version, all results, 1 appraisal and 2 samples."
    assert loss.stays.endswith("also stays in Other.")


def test_deleting_names_a_real_audit_and_none_of_its_parts(dataset_for, worked_on):
    goes = loss_by_deleting(dataset_for(Role.ADMINISTRATOR).entry).goes
    assert goes.endswith("all results, 1 appraisal, 1 sample and 1 review.")
