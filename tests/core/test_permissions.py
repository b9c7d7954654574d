from dataclasses import replace

import pytest

from engine.casework import backup
from engine.core.access_log import access_log, log_access
from engine.core.permissions import Forbidden, Role
from engine.data import add_files, delete_dataset, load_dataset, remove_file, rename, stored_datasets
from engine.workspace import Workspace


def stored(workspace):
    """Every record, and every file of the datasets."""
    return backup.export(workspace), sorted(workspace.home.glob("datasets/**/*"))


@pytest.mark.parametrize("role", Role)
@pytest.mark.parametrize(
    ("needed", "act"),
    [
        (Role.VIEWER, lambda dataset, file: log_access(dataset.workspace, "opened", "Leads", dataset.name)),
        (Role.AUDITOR, lambda dataset, file: dataset.records.append("a kind yet to be invented", "P1", {})),
        (Role.AUDITOR, lambda dataset, file: dataset.records.add_once("sample", "S1", {})),
        (Role.AUDITOR, lambda dataset, file: rename(dataset.entry, "Other")),
        (Role.AUDITOR, lambda dataset, file: add_files(dataset.workspace, dataset.name, [file])),
        (Role.ADMINISTRATOR, lambda dataset, file: delete_dataset(dataset.entry)),
    ],
)
def test_an_act_needs_its_role_and_a_refused_one_changes_nothing(claims, workspace, tmp_path, role, needed, act):
    dataset = load_dataset(Workspace.open(role=role), claims({}).id)
    (more := tmp_path / "more.csv").write_text((tmp_path / "claims.csv").read_text().replace("C1", "C2"))
    before = stored(workspace)
    if role >= needed:
        act(dataset, more)
        assert stored(workspace) != before
    else:
        with pytest.raises(Forbidden, match=f"only {needed.in_words}"):
            act(dataset, more)
        assert stored(workspace) == before


def test_only_an_administrator_restores_since_a_backup_can_say_anything(claims, workspace, tmp_path):
    claims({}).records.append("sample", "S1", {})
    elsewhere = Workspace.open(tmp_path / "elsewhere", role=Role.AUDITOR)
    with pytest.raises(Forbidden):
        backup.restore(elsewhere, backup.export(workspace))
    assert not stored_datasets(elsewhere)


def test_an_auditor_may_take_back_a_file_that_was_never_let_in(tmp_path):
    (file := tmp_path / "unclear.csv").write_text("provider_id,paid\nP1,ten\nP2,twenty\n")
    auditor = Workspace.open(role=Role.AUDITOR)
    entry = add_files(auditor, "New", [file], {"paid": "paid"}, hold=True)
    with pytest.raises(Forbidden):
        remove_file(replace(entry, workspace=replace(auditor, role=Role.VIEWER)), entry.state.waiting[0].digest)
    remove_file(entry, entry.state.waiting[0].digest)
    assert not stored_datasets(auditor)


def test_a_viewer_may_do_anything_in_the_demo():
    demo = Workspace.open(role=Role.VIEWER).demo()
    demo.records.append("decision", "P1", {})
    assert demo.records.get("decision", "P1")


def test_a_command_is_logged_without_what_may_be_secret(claims, cli, workspace, tmp_path):
    name = claims({}, {"claim_id": "C1"}).name
    cli("report", tmp_path / "claims.csv", "--provider", "P1", "--out", tmp_path / "out")
    cli("decide", "--dataset", name, "--provider", "P1", "--status", "reviewing", "--note", "Patient B1")
    assert access_log(workspace).drop(columns="at").to_numpy().tolist() == [
        [workspace.actor, "ran", f"claimscope report --provider P1 --out {tmp_path / 'out'}", "claims.csv"],
        [workspace.actor, "ran", "claimscope decide --provider P1", name],
    ]
