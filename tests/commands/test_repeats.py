"""A command that is run again repeats itself, unless anything that it rests on has changed."""

import errno
import json
import os
import shutil
from datetime import date
from pathlib import Path
from threading import Thread

import pytest

from engine.casework import queue_files
from engine.casework.office import Office
from engine.commands import options, repeats
from engine.core.access_log import access_log
from engine.data import delete_dataset, stored_datasets

HEADER = "claim_id,provider_id,beneficiary_id,service_date,code,Handed over\n"
NPI = "9000000078"
TWICE = f"C1,P1,B1,2023-03-10,99213,9000\nC2,P1,B1,2023-03-10,99213,9000\nC3,{NPI},B2,2023-03-10,99213,50\n"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "in").mkdir()
    (path := tmp_path / "in" / "claims.csv").write_text(HEADER + TWICE)
    return path


@pytest.fixture
def run(cli, file, tmp_path, monkeypatch):
    """Gives whether the command did its work, and all that it gave."""
    opened, open_ = [], options.terminal_runner
    monkeypatch.setattr(options, "terminal_runner", lambda *given: opened.append(1) or open_(*given))

    def run(command="leads", *more):
        opened.clear()
        shutil.rmtree(out := tmp_path / "out", ignore_errors=True)
        where = [] if command == "profile" else ["--out", out]
        outcome = cli(command, file.parent, "--column", "paid=Handed over", *where, *more)
        assert outcome.status == 0, outcome.err
        files = {path.name: (path.read_bytes(), path.stat().st_mode) for path in out.glob("*")}
        notes = [line for line in outcome.err.splitlines() if not line.endswith("...")]
        return bool(opened), (files, outcome.out, notes)

    return run


@pytest.mark.parametrize("command", [["leads"], ["inspect"], ["profile", "--provider", "P1"]])
def test_a_repeat_is_what_working_again_gives_and_is_logged(run, workspace, monkeypatch, command):
    first, second = run(*command), run(*command)
    monkeypatch.setattr(repeats, "REPEATABLE", ())
    assert (first[0], second[0]) == (True, False)
    assert run(*command) == first and first[1] == second[1]
    assert list(access_log(workspace).action) == ["ran"] * 3


def test_whatever_a_command_rests_on_makes_it_work_again(run, cli, file, workspace, monkeypatch):
    def edit_in_secret():
        before = file.stat()
        file.write_text(HEADER + TWICE.replace("9000", "8000"))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))

    def damage():
        next(workspace.home.glob("cache/*/command-*/leads.csv")).write_text("provider_id\n")

    class Later(date):
        today = staticmethod(lambda: date(2099, 1, 1))

    run()
    changes = [
        lambda: cli("decide", file, "--provider", "P1", "--status", "reviewing"),
        lambda: cli("checks", "--floor", 10),
        lambda: cli("add", file, "--dataset", "Named"),
        damage,
        lambda: (workspace.home / "families.csv").write_text("name,kind,codes,unit\n"),
        lambda: monkeypatch.setattr(repeats, "date", Later),
        lambda: monkeypatch.setattr(repeats, "code_version", lambda: "next"),
        lambda: monkeypatch.setenv("LOGNAME", "someone else"),
        lambda: (file.parent / "notes.pdf").write_text("Passed over"),
        edit_in_secret,
    ]
    for number, change in enumerate(changes):
        change()
        assert [run()[0], run()[0]] == [True, False], number
    assert b"P1,1,8000.0," in run()[1][0]["leads.csv"][0]
    assert run("leads", "--seed", 1)[0]


def test_a_list_given_by_a_relative_path_is_read_where_and_as_it_is_now(run, tmp_path, monkeypatch):
    def is_excluded(folder, npi):
        (tmp_path / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        Path("list.csv").write_text(f"LASTNAME,FIRSTNAME,NPI,EXCLDATE\nDOE,JO,{npi},20200101\n", encoding="utf-8")
        os.utime("list.csv", ns=(0, 0))
        return b"exclusion" in run("leads", "--exclusions", "list.csv")[1][0]["findings.csv"][0]

    assert is_excluded("here", NPI)
    assert not is_excluded("there", "9000000086")
    assert is_excluded("there", NPI)


def test_a_result_is_not_kept_if_someone_changed_the_records_meanwhile(run, workspace, monkeypatch):
    workbook = queue_files.workbook

    def interrupted(worklist):
        (colleague := Thread(target=Office.open(workspace).save_floor, args=[50_000])).start()
        colleague.join()
        return workbook(worklist)

    with monkeypatch.context() as patch:
        patch.setattr(queue_files, "workbook", interrupted)
        assert b"P1" in run()[1][0]["leads.csv"][0]
    assert b"P1" not in run()[1][0]["leads.csv"][0]


def test_with_no_room_for_a_copy_the_results_are_still_written_and_no_part_is_repeated(run, monkeypatch):
    def filling(source, target, copy=shutil.copyfile):
        if Path(target).name == "leads.xlsx":
            raise OSError(errno.ENOSPC, "No space left on device")
        return copy(source, target)

    monkeypatch.setattr(shutil, "copyfile", filling)
    first = run()
    assert "leads.xlsx" in first[1][0] and run() == first


def test_only_the_last_answer_is_kept_and_it_goes_with_its_dataset(run, cli, workspace):
    run()
    cli("checks", "--floor", 10)
    run()
    assert len(list(workspace.home.rglob("leads.csv"))) == 1
    delete_dataset(stored_datasets(workspace)[0])
    assert not list(workspace.home.rglob("leads.csv"))


def test_the_list_of_checks_follows_each_change(cli, workspace):
    for floor in (0, 10, 0):
        printed = [cli("checks", *options).out for options in (["--floor", floor], [], [])]
        assert [json.loads(each)["floor"] for each in printed] == [floor] * 3
    assert len(list(workspace.home.glob("cache/*/command-checks-*"))) == 1
