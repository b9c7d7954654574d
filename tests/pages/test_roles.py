"""What each role is shown. That it is enforced is tested in the engine."""

from dataclasses import replace

import pytest

from app import PAGES
from engine.casework.loss import loss_by_deleting
from engine.core.permissions import Role
from engine.data import add_files, load_dataset

SAVING = ("Save", "Draw the sample", "Dismiss this", "Delete it", "Restore", "Add to", "Confirm", "Use th")


@pytest.fixture
def dataset_for(claims, no_floor):
    lines = [
        {"provider_id": f"P{n % 8}", "beneficiary_id": f"B{n % 31}", "paid": 50.0 + n % 17, "specialty": "Cardiology"}
        for n in range(300)
    ]
    dataset = claims(*lines)
    return lambda role: load_dataset(replace(dataset.workspace, role=role), dataset.id)


@pytest.mark.parametrize("name", [name for pages in PAGES.values() for name, *_ in pages])
def test_a_viewer_reads_every_page_and_is_offered_nothing_that_saves(page, dataset_for, name):
    app = page(name, dataset_for(Role.VIEWER), provider="P1")
    assert not [alert.value for alert in (*app.warning, *app.error) if "signed in as" in alert.value]
    offered = [button.label for button in app.button if not button.disabled and button.label.startswith(SAVING)]
    assert offered == [] and all("probe" in box.label for box in app.get("file_uploader"))  # A probe is never saved.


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
