import os
import subprocess
import sys

import pandas as pd
import pytest

from engine.core.table import Table, connect, quote
from engine.workspace import Workspace


def private(path, home):
    """Whether the file, or a folder of ours above it, keeps other accounts out."""
    return any(not part.stat().st_mode & 0o077 for part in (path, *path.parents) if home in part.parents)


def test_a_new_folder_is_the_owners_alone(tmp_path):
    assert os.name == "nt" or Workspace.open(tmp_path / "new").home.stat().st_mode & 0o777 == 0o700


def test_a_folder_that_the_user_already_had_is_left_as_it_was_and_ours_in_it_is_private(tmp_path, monkeypatch, cli):
    home = tmp_path / "documents"
    names = ["scratch/notes.txt", "scratch/work/a.csv", "scratch/work.lock", f"scratch/{'a' * 32}/b.txt"]
    names += ["cache/project/run/c.bin", "datasets/liver/dataset.json", "demo/claims.csv", "backups/d.zip"]
    for name in names:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("mine")
    theirs = {path: path.stat().st_mode for path in (home, *home.rglob("*"))}
    for path in theirs:
        os.utime(path, (0, 0))
    monkeypatch.setenv("CLAIMSCOPE_HOME", str(home))
    monkeypatch.setenv("CLAIMSCOPE_CACHE_GB", "0")
    rows = [f"P{n},99213,Cardiology,{50 + n},{40 + n},{3000 + 61 * n}" for n in range(40)]
    (tmp_path / "billing.csv").write_text("\n".join(["provider_id,code,specialty,services,beneficiaries,paid", *rows]))
    assert cli("outliers", tmp_path / "billing.csv", "--out", tmp_path / "out").status == 0
    Workspace.open().demo("visitor").records.append("decision", "P1", {})

    assert {path: path.stat().st_mode for path in theirs} == theirs
    assert {(home / name).read_text() for name in names} == {"mine"}
    ours = [path for path in home.rglob("*") if path not in theirs and path.is_file() and path.stat().st_size]
    assert len(ours) > 5 and (os.name == "nt" or [path for path in ours if not private(path, home)] == [])


def test_a_scratch_folder_goes_as_soon_as_nobody_holds_it(workspace):
    killed = workspace.folder(f"scratch/{'0' * 32}")
    killed.with_suffix(".lock").touch()
    with workspace.scratch() as in_use:
        Workspace.open()
        assert (killed.exists(), in_use.exists()) == (False, True)
    assert not list(workspace.folder("scratch").iterdir())


def test_a_visitors_records_go_a_day_after_their_last_change(workspace):
    gone, here = (workspace.demo(name).records_file.parent for name in ("gone", "here"))
    os.utime(gone, (0, 0))
    workspace.demo()
    assert (gone.exists(), here.exists()) == (False, True)


SLOW_EXPORT = """
import pathlib, sys, time
import engine.cli, engine.commands.simulate
from engine.core.export import write_results

def slowly(path):
    path.write_text("BENEFICIARY-1")
    print("writing", flush=True)
    time.sleep(60)

def simulate(out: pathlib.Path):
    write_results(out, {"lines.csv": slowly})

engine.commands.simulate.simulate = simulate
engine.cli.main(["simulate", sys.argv[1]])
"""


def test_what_a_killed_export_left_is_removed_by_the_next_start(tmp_path):
    (own := tmp_path / "out" / ".partial-of-my-own").mkdir(parents=True)
    with subprocess.Popen([sys.executable, "-c", SLOW_EXPORT, own.parent], stdout=subprocess.PIPE) as export:
        export.stdout.readline()
        Workspace.open()
        assert len(list(own.parent.glob(".partial-*/lines.csv"))) == 1
        export.kill()
    Workspace.open()
    assert list(own.parent.iterdir()) == [own]


def test_the_demo_and_each_visitor_have_records_of_their_own(workspace):
    places = [workspace, workspace.demo(), workspace.demo("a"), workspace.demo("../b")]
    for number, place in enumerate(places):
        place.records.append("decision", "P1", {"number": number}, after=0)
    assert workspace.demo("a").records.get("decision", "P1").body == {"number": 2}
    assert all(place.records_file.resolve().is_relative_to(workspace.home) for place in places)


def test_duckdb_stays_off_the_network_and_spills_in_private(workspace):
    with connect(workspace.home) as db:
        settings = dict(db.execute("select name, value from duckdb_settings()").fetchall())
    assert settings["autoinstall_known_extensions"] == settings["autoload_known_extensions"] == "false"
    assert settings["temp_directory"].startswith(str(workspace.home))


@pytest.mark.parametrize("text", ["'; drop view t; --", 'a"b', "?", "[a]*"])
def test_users_text_is_never_sql(tmp_path, text):
    folder = tmp_path / "O'Brien [2024]"
    folder.mkdir()
    table = Table(pd.DataFrame({text: [text, "other"]})).save_query(
        folder / "t.parquet", f"select {quote(text)} from t"
    )
    assert table.where(**{text: text})[text].tolist() == [text]
