"""Stored datasets: their format, faults while they are written, and deleting them."""

import errno
import json
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from subprocess import PIPE, Popen

import pytest

from engine.core.runner import Runner
from engine.core.table import connect
from engine.data import catalog, delete_dataset, load_dataset, open_dataset, sources, stored_datasets, versions, views
from engine.data.progress import watched
from engine.errors import Cancelled, InputError

CLAIMS = "provider_id,billing_id,beneficiary_id,paid\nP1,G1,SECRET1,5\nP2,G1,SECRET2,6"
IMPORT = """
import sys
from engine.data import open_dataset
from engine.core.runner import Runner
from engine.workspace import Workspace
def pause(label, fraction):
    if label == "Finding the final claims" and not sys.stdin.closed:
        print("half way", flush=True)
        with sys.stdin:
            sys.stdin.read()
print(open_dataset(Workspace.open(), [sys.argv[1]], runner=Runner(on_progress=pause)).id)
"""


def test_a_newer_format_is_refused(workspace, opened):
    dataset = opened(CLAIMS)
    catalog.records(workspace).of(dataset.id).append(catalog.STATE, dataset.id, {"format": sources.FORMAT + 1})
    with pytest.raises(InputError, match="newer ClaimScope"):
        load_dataset(workspace, dataset.id)


@pytest.mark.parametrize("link", ["", "..", "../datasets", "absent"])
def test_an_id_is_never_a_path(workspace, opened, link):
    opened(CLAIMS)
    with pytest.raises(InputError, match="not stored here"):
        load_dataset(workspace, link)


def test_a_large_file_is_not_read_again_until_it_changes(workspace, write, monkeypatch):
    monkeypatch.setattr(sources, "ALWAYS_HASHED_BYTES", 0)
    path = write(CLAIMS)
    first = open_dataset(workspace, [path])
    with monkeypatch.context() as patched:
        patched.delattr(sources.hashlib, "file_digest")
        patched.delattr(sources, "read_source")
        assert open_dataset(workspace, [path], {"paid": "paid"}).id == first.id
    path.write_text(CLAIMS + "0", encoding="utf-8")
    assert open_dataset(workspace, [path]).account.paid == 65


@pytest.mark.parametrize("killed", [True, False])
def test_an_import_waits_for_another_process_and_survives_its_kill(workspace, opened, write, killed):
    earlier, path = opened(CLAIMS), write(CLAIMS + "0")
    command = [sys.executable, "-c", IMPORT, path]
    with ThreadPoolExecutor(1) as thread, Popen(command, stdin=PIPE, stdout=PIPE, text=True) as other:
        assert other.stdout.readline() == "half way\n"
        ours = thread.submit(open_dataset, workspace, [path])
        assert not wait([ours], timeout=0.5).done
        assert [dataset.id for dataset in stored_datasets(workspace)] == [earlier.id]
        if killed:
            other.kill()
        theirs = other.communicate()[0].strip()
    assert theirs == ("" if killed else ours.result().id)
    assert [load_dataset(workspace, entry.id).account.paid for entry in stored_datasets(workspace)] == [65, 11]
    assert len(ours.result().lines) == 2


def test_a_full_disk_or_a_cancel_leaves_nothing(workspace, write, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    runner = Runner()
    runner.cancelled.set()
    with pytest.raises(Cancelled):
        open_dataset(workspace, [write(CLAIMS)], runner=runner)
    with monkeypatch.context() as patched:
        patched.setattr(versions, "to_json", full)
        with pytest.raises(OSError, match="No space"):
            open_dataset(workspace, [write(CLAIMS)])
    assert not list(workspace.home.rglob("*.parquet"))
    assert open_dataset(workspace, [write(CLAIMS)]).account.paid == 11


def test_a_long_query_can_be_cancelled():
    runner = Runner(on_progress=lambda label, fraction: runner.cancelled.set())
    with connect() as db, pytest.raises(Cancelled), watched(db, runner, "Counting"):
        db.execute("select max(hash(range)) from range(20_000_000_000)").fetchall()


def test_damaged_lines_are_rebuilt_from_the_kept_file_and_that_from_the_users(workspace, opened):
    dataset = opened(CLAIMS)
    dataset.lines.files[-1].write_bytes(b"PAR1")
    assert len(load_dataset(workspace, dataset.id).lines) == 2
    for path in (dataset.lines.files[-1], dataset.files[0].source.data):
        path.write_bytes(b"PAR1")
    with pytest.raises(InputError, match=r"copy of file0.csv is damaged"):
        load_dataset(workspace, dataset.id)
    assert len(opened(CLAIMS).lines) == len(load_dataset(workspace, dataset.id).lines) == 2


def test_deleting_removes_all_that_is_derived_and_keeps_decisions(workspace, opened):
    dataset, other = opened(CLAIMS), opened("name,size\na,1")
    views.links(opened(CLAIMS, provider_id="billing_id"))
    views.links(dataset)
    dataset.records.append("sample", "s", {"ids": ["SECRET1"]})
    dataset.records.append("decision", "P1", {"status": "dismissed"})
    delete_dataset(dataset.entry)
    assert [stored.id for stored in stored_datasets(workspace)] == [other.id]
    assert not workspace.records.history("sample")
    assert workspace.records.history("decision")
    assert not any(b"SECRET" in path.read_bytes() for path in workspace.home.rglob("*") if path.is_file())
    assert opened(CLAIMS).records.history("decision")


def test_inspect(cli, write, tmp_path):
    path = write("Doc,claim_id,paid\nP1,A,100\nP1,A,-100\nP2,B,7.5")
    report = json.loads(cli("inspect", path, "--column", "provider_id=Doc", "--out", tmp_path / "out").out)
    assert {name: report[name] for name in ("rows", "rejected_rows", "providers", "total_paid", "roles")} == {
        "rows": 1,
        "rejected_rows": 2,
        "providers": 1,
        "total_paid": 7.5,
        "roles": {"provider_id": "Doc", "paid": "paid", "claim_id": "claim_id"},
    }
    assert (tmp_path / "out/set_aside.csv").read_text(encoding="utf-8").count("Reversed in full") == 2
    missing = cli("inspect", tmp_path / "absent.csv")
    assert (missing.status, missing.out) == (2, "")
    assert "There is no file" in missing.err
