"""Damage heals, or says which file it is in and what to do."""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.core.records import Records
from engine.core.safekeeping import DamagedLog
from engine.data import add_files, delete_dataset, load_dataset, stored_datasets
from engine.errors import InputError
from engine.workspace import Workspace
from scripts.driving import CLAIMSCOPE


def emptied(path):
    path.write_bytes(b"")


def zeroed(path):
    """Its size and both its ends stay."""
    content = path.read_bytes()
    start, end = len(content) // 8, len(content) * 3 // 4
    path.write_bytes(content[:start] + bytes(end - start) + content[end:])


def overwritten(path):
    path.write_bytes(b"something else " * 1000)


def removed(path):
    path.unlink()


@pytest.fixture
def billing(tmp_path):
    rows = [f"P{n},99213,Cardiology,{50 + n},{40 + n},{3000 + 61 * n * (1 + 9 * (n == 7))}" for n in range(40)]
    (tmp_path / "billing.csv").write_text("\n".join(["provider_id,code,specialty,services,beneficiaries,paid", *rows]))
    return tmp_path / "billing.csv"


@pytest.mark.parametrize("damage", [emptied, zeroed])
@pytest.mark.parametrize("files", ["cache/*/*/*.npy", "cache/*/*/*", "datasets/*/versions/**/*.*", "*/*/**/*.parquet"])
def test_whatever_can_be_rebuilt_is(cli, workspace, billing, tmp_path, files, damage):
    assert cli("outliers", billing, "--out", tmp_path / "before").status == 0
    assert [damage(path) for path in workspace.home.glob(files)]
    assert cli("outliers", billing, "--out", tmp_path / "after").status == 0
    assert all(path.read_bytes() == (tmp_path / "after" / path.name).read_bytes() for path in tmp_path.glob("before/*"))


def test_a_damaged_copy_of_a_file_is_named_then_mended_by_the_file_or_deleted(workspace, billing):
    def damaged():
        for path in entry.folder.rglob("*.parquet"):
            zeroed(path)
        with pytest.raises(InputError, match=r"stored copy of billing\.csv is damaged"):
            load_dataset(workspace, entry.id)

    entry = add_files(workspace, "Billing", [billing])
    damaged()
    add_files(workspace, "Billing", [billing])
    assert len(load_dataset(workspace, entry.id).lines.frame()) == 40
    damaged()
    delete_dataset(entry)
    assert not stored_datasets(workspace) and not entry.folder.exists()


@pytest.mark.parametrize("damage", [emptied, zeroed, overwritten, removed])
@pytest.mark.parametrize("log", ["records.sqlite", "datasets/catalog.sqlite"])
def test_a_damaged_log_is_named_and_comes_back_whole(cli, workspace, billing, log, damage):
    entry = add_files(workspace, "Billing", [billing])
    for number in range(3):
        workspace.records.of(entry.id).append("note", "P7", {"number": number})
    notes = workspace.records.history("note")
    damage(workspace.home / log)

    stopped = cli("inspect", billing)
    assert stopped.status == 2 and str(workspace.home / log) in stopped.err
    assert "automatic backup" in stopped.err and "claimscope recover" in stopped.err
    assert "is back as it stood" in cli("recover").err
    assert workspace.records.history("note") == notes
    assert json.loads(cli("inspect", "--dataset", "Billing").out)
    assert "Nothing is damaged" in cli("recover").err


def test_with_no_sound_backup_the_damaged_files_are_kept_and_work_goes_on(cli, workspace, billing):
    workspace.records.append("note", "P7", {})
    overwritten(workspace.records_file)
    overwritten(workspace.records.backup)
    assert "no sound automatic backup" in cli("inspect", billing).err
    assert "starts afresh" in cli("recover").err
    assert len(list(workspace.home.glob("backups/damaged-*"))) == 2
    assert cli("inspect", billing).status == 0


def test_a_damaged_backup_is_replaced_and_a_damaged_log_never_replaces_a_sound_one(workspace):
    workspace.records.of("a").append("note", "P1", {"text": "x" * 100_000})
    overwritten(workspace.records.backup)
    workspace.records.of("b").append("note", "P2", {})
    with sqlite3.connect(workspace.records_file) as db:
        db.execute("update records set body = substr(body, 1, 50) where key = 'P1'")
    with pytest.raises(DamagedLog):
        workspace.records.of("b").delete()
    workspace.recover()
    assert len(workspace.records.get("note", "P1").body["text"]) == 100_000


@given(st.lists(st.tuples(st.sampled_from(["append", "append", "delete", "unseen"]), st.sampled_from("ab"))))
def test_the_backup_follows_any_sequence_of_changes(tmp_path_factory, steps):
    workspace = Workspace.open(tmp_path_factory.mktemp("home"))
    for step, dataset in [*steps, ("append", "a")]:
        if step == "append":
            workspace.records.of(dataset).append("note", "P1", {})
        elif step == "delete":
            workspace.records.of(dataset).delete()
        else:  # As if the process was killed between a deletion and its backup
            Records(workspace.records_file, "killed").of(dataset).delete()
    assert Records(workspace.records.backup, "").everything() == workspace.records.everything()


def test_a_deleted_datasets_samples_leave_the_backup_too(claims, workspace):
    dataset = claims({})
    dataset.records.append("sample", "S1", {"ids": ["BENEFICIARY-1"]})
    assert b"BENEFICIARY-1" in workspace.records.backup.read_bytes()
    delete_dataset(dataset.entry)
    assert not any(b"BENEFICIARY-1" in path.read_bytes() for path in workspace.home.rglob("*") if path.is_file())


def test_a_read_only_folder_gives_its_log_and_its_casework_and_says_why_it_takes_nothing(
    cli, workspace, billing, tmp_path
):
    def run(*arguments):
        as_anyone = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
        return subprocess.run([*as_anyone, *CLAIMSCOPE, *map(str, arguments)], capture_output=True, text=True)

    cli("inspect", billing)
    shutil.rmtree(workspace.home / "scratch")
    modes = {path: path.stat().st_mode for path in (workspace.home, *workspace.home.rglob("*"))}
    try:
        for path, mode in modes.items():
            path.chmod(mode & ~0o222)
        assert "claimscope inspect" in run("log").stdout
        assert run("backup", tmp_path / "casework.json").returncode == 0
        assert "claimscope inspect" in (tmp_path / "casework.json").read_text(encoding="utf-8")
        refused = run("outliers", "--dataset", "billing.csv", "--out", tmp_path / "out")
        assert refused.returncode == 2 and "is read-only" in refused.stderr
    finally:
        for path, mode in modes.items():
            path.chmod(mode)


LONG_QUERY = """
import engine.cli, engine.commands.random
from engine.core.table import connect

def random():
    print("querying", flush=True)
    connect().execute("select sum(hash(range)) from range(1000000000000)").fetchall()

engine.commands.random.random = random
engine.cli.main(["random"])
"""


def test_ctrl_c_during_a_query_is_no_fault():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", LONG_QUERY], **pipes) as command:
        command.stdout.readline()
        time.sleep(0.5)
        command.send_signal(signal.SIGINT)
        try:
            message = command.communicate(timeout=60)[1]
        finally:
            command.kill()
    assert (command.returncode, message.strip()) == (130, "Stopped before it finished.")
