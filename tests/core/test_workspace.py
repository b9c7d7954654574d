import os

import pandas as pd
import pytest

from engine.core.table import Table, connect, quote
from engine.workspace import Workspace


def test_only_the_owner_can_read_the_folder(tmp_path):
    (tmp_path / "open").mkdir(mode=0o755)
    assert os.name == "nt" or Workspace.open(tmp_path / "open").home.stat().st_mode & 0o777 == 0o700


def test_what_a_killed_process_left_in_scratch_is_cleared(workspace):
    left, in_use = workspace.folder("scratch/left"), workspace.folder("scratch/in-use")
    (upload := left.with_name("upload")).touch()
    for path in (left, upload):
        os.utime(path, (0, 0))
    Workspace.open()
    assert (left.exists(), upload.exists(), in_use.exists()) == (False, False, True)


def test_a_scratch_folder_goes_as_soon_as_nobody_holds_it(workspace):
    killed = workspace.folder("scratch/killed")
    killed.with_suffix(".lock").touch()
    with workspace.scratch() as in_use:
        Workspace.open()
        assert (killed.exists(), in_use.exists()) == (False, True)
    assert not list(workspace.folder("scratch").iterdir())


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
