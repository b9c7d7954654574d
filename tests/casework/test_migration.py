"""What release 1.0 wrote opens whole. `fixtures/format-1/make.py` made it, and noted the figures of the time."""

import json
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from engine import demo
from engine.casework import audits, backup, decisions, reviews
from engine.casework.designs import saved_designs
from engine.core.access_log import access_log
from engine.core.records import Records
from engine.data import add_files, catalog, delete_dataset, load_dataset, open_dataset, stored_datasets
from engine.exclusions import lists
from engine.migration import folder
from engine.sampling.design import Design
from engine.sampling.manifest import Manifest
from engine.workspace import Workspace

ROOT = Path(__file__).parents[2]
OLD = ROOT / "tests" / "fixtures" / "format-1"
EXPECTED = json.loads((OLD / "expected.json").read_text(encoding="utf-8"))
LINKS = {label: reading["link"] for label, reading in EXPECTED["links"].items()}
DRAWN_IN = {"claims": "january", "by biller": "by biller", "providers": "with roster", "patients": "other payer"}


@pytest.fixture
def home(workspace):
    return shutil.copytree(OLD / "home", workspace.home, dirs_exist_ok=True)


def assert_as_recorded(dataset, label):
    expected = EXPECTED["samples"][label]
    sample = next(sample for sample in audits.samples_of(dataset) if sample.key == expected["key"])
    manifest = audits.stored_manifest(dataset.records, sample.key)
    assert audits.verified_frame(dataset, manifest).to_csv(index=False) == expected["frame"]
    if figures := expected["appraisal"]:
        assert {name: getattr(sample.appraisal, name) for name in figures} == figures
        shown = reviews.stored_review(dataset.records, sample.key).audit().projection
        assert {name: getattr(shown, name) for name in figures} == pytest.approx(figures)
        assert shown.method == sample.appraisal.method == "urn-1"
    else:
        assert sample.appraisal is None


def decisions_in(dataset):
    return [(record.key, record.body["status"]) for record in dataset.records.history("decision")]


def contents(workspace):
    """Both logs, but for the time at which a dataset with no files was entered."""
    names = sorted((entry.name, len(entry.versions)) for entry in catalog.entries(workspace))
    return names, Counter((record.stamp, json.dumps(record.body)) for record in workspace.records.everything())


def test_a_folder_opens_with_every_figure_and_link(home):
    workspace = Workspace.open(home)
    assert sorted(entry.name for entry in stored_datasets(workspace)) == ["january.csv", "other.csv", "roster.csv"]
    readings = {label: load_dataset(workspace, link) for label, link in LINKS.items() if label != "demo"}
    for label, dataset in readings.items():
        assert dataset.account.paid == EXPECTED["links"][label]["paid"]
    assert readings["january"].id == readings["by biller"].id == readings["with roster"].id
    assert readings["by biller"].roles["provider_id"] == "billing_id"

    january, other = (open_dataset(workspace, name=name) for name in ("january.csv", "other.csv"))
    assert len(workspace.records.history(audits.FRAME)) == 4
    for label in DRAWN_IN:
        assert_as_recorded(other if label == "patients" else january, label)
    assert (len(audits.samples_of(january)), len(audits.samples_of(other))) == (3, 1)
    assert decisions_in(january) == [("P2", "reviewing"), ("P2", "dismissed")]
    assert decisions_in(other) == [("P1", "escalated")]
    assert january.records.get("decision", "P2").body["origin"]["names"] == {"P2": "J Clinic P2"}
    assert [saved.name for saved in saved_designs(january).values()] == ["By beds"]
    assert [kept.name for kept in lists.in_use(workspace)] == ["leie.csv"]
    assert workspace.records.history("known practice")[0].body["reason"] == "One clinic"
    assert access_log(workspace)["what"].tolist() == ["Provider P2"]
    assert workspace.records.get("last_opened", "Auditor").body == {"link": january.id}
    assert open_dataset(workspace, [OLD / "other.csv"]).roles["paid"] == "montant"
    assert decisions_in(open_dataset(workspace, [OLD / "deleted.csv"])) == [("P6", "escalated")]

    fictional = load_dataset(workspace.demo(), LINKS["demo"])
    assert_as_recorded(fictional, "demo")
    assert (fictional.name, decisions_in(fictional)) == ("Demo claims", [("P7", "reviewing")])


def test_the_queue_and_the_report_show_the_old_casework(home, cli, tmp_path):
    assert cli("add", OLD / "january.csv", "--dataset", "Plan A").status == 0
    assert cli("report", "--dataset", "Plan A", "--provider", "P1", "--out", tmp_path).status == 0
    limit = EXPECTED["samples"]["claims"]["appraisal"]["lower_90"]
    assert f"${int(limit):,}" in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert cli("leads", "--dataset", "Plan A", "--out", tmp_path).status == 0
    statuses = pd.read_csv(tmp_path / "leads.csv").set_index("provider_id")["status"]
    assert statuses["P2"] == "dismissed" and "escalated" not in set(statuses)


def test_the_copy_is_the_old_folder_until_a_dataset_is_deleted(home):
    workspace = Workspace.open(home)
    for path in OLD.glob("home/datasets/*/*"):
        assert (workspace.format_1_copy / path.relative_to(OLD / "home")).read_bytes() == path.read_bytes()
    copy, original = (Records(each / "records.sqlite", "") for each in (workspace.format_1_copy, OLD / "home"))
    assert copy.format == 1 and copy.everything() == original.everything()

    delete_dataset(catalog.named(workspace, "january.csv"))
    left = {path.name for path in workspace.format_1_copy.glob("datasets/*")}
    assert left == {LINKS["other payer"], LINKS["roster"]}
    assert [path for path in home.rglob("*") if path.is_file() and b"JAN-PATIENT" in path.read_bytes()] == []
    assert b"OTH-PATIENT" in copy.path.read_bytes()


@pytest.mark.parametrize(
    ("owner", "step", "calls"),
    [(folder, "link_or_copy", 5), (Records, "merge", 1), (Records, "rewrite", 0), (Path, "rename", 2)],
)
def test_a_migration_that_was_cut_short_is_finished(home, tmp_path, monkeypatch, owner, step, calls):
    whole = Workspace.open(shutil.copytree(OLD / "home", tmp_path / "whole"))
    real, made = getattr(owner, step), []

    def failing(*arguments):
        if len(made) == calls:
            raise KeyboardInterrupt
        made.append(arguments)
        return real(*arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(owner, step, failing)
        Workspace.open(home)
    workspace = Workspace.open(home)
    assert contents(workspace) == contents(whole) and not workspace.is_format_1
    assert len(list(workspace.format_1_copy.glob("datasets/*/*"))) == len(list(OLD.glob("home/datasets/*/*")))


KILLED_WHILE_REWRITING = """
import os
from engine.core import records
from engine.workspace import Workspace
row = records._row
records._row = lambda record: os._exit(9) if record.kind == "appraisal" else row(record)
Workspace.open()
"""


def test_two_processes_at_once_finish_what_a_killed_one_began(home, tmp_path):
    assert subprocess.run([sys.executable, "-c", KILLED_WHILE_REWRITING], cwd=ROOT).returncode == 9
    command = [sys.executable, "-c", "from engine.workspace import Workspace; Workspace.open()"]
    assert [process.wait() for process in [subprocess.Popen(command, cwd=ROOT) for _ in range(2)]] == [0, 0]
    assert contents(Workspace.open(home)) == contents(Workspace.open(shutil.copytree(OLD / "home", tmp_path / "alone")))


def test_a_damaged_dataset_does_not_stop_the_rest_or_lose_its_casework(home):
    (home / "datasets" / LINKS["other payer"] / "dataset.json").write_text("{", encoding="utf-8")
    (home / "datasets" / LINKS["by biller"] / "lines.parquet").write_bytes(b"PAR1")
    workspace = Workspace.open(home)
    assert_as_recorded(open_dataset(workspace, [OLD / "other.csv"]), "patients")
    assert_as_recorded(load_dataset(workspace, LINKS["by biller"]), "by biller")


def test_whoever_was_audited_then_still_is_though_today_another_would_be(home):
    for label in ("january", "by biller", "with roster"):
        path = home / "datasets" / LINKS[label] / "dataset.json"
        reading = json.loads(path.read_text(encoding="utf-8"))
        reading["inputs"][0]["roles"]["columns"]["provider_id"] = ["billing_id"]
        path.write_text(json.dumps(reading), encoding="utf-8")
    dataset = open_dataset(Workspace.open(home), name="january.csv")
    assert dataset.roles["provider_id"] == "billing_id"
    decision = dataset.records.get("decision", "P2")
    assert decisions.read(decision.body).origin.is_home(dataset, decision.dataset)


def test_a_folder_with_a_dataset_and_no_records(workspace):
    shutil.copytree(OLD.parent / "dataset-1", workspace.folder("datasets") / ("abc123" * 4))
    assert load_dataset(Workspace.open(), "abc123" * 4).account.paid == 105


@pytest.mark.parametrize("files_first", [False, True])
def test_an_export_finds_its_files_before_or_after_they_come(workspace, files_first):
    def add():
        add_files(workspace, "Plan A", [OLD / "january.csv"], attributes=[OLD / "roster.csv"])
        return open_dataset(workspace, name="Plan A"), open_dataset(workspace, [OLD / "other.csv"], {"paid": "montant"})

    if files_first:
        add()
    first, second = (backup.restore(workspace, (OLD / "export.json").read_bytes()) for _ in range(2))
    assert (second.added, second.already_here) == (0, first.added)
    january, other = add()
    for dataset, label in ((january, "claims"), (january, "providers"), (other, "patients")):
        assert_as_recorded(dataset, label)
    assert decisions_in(other) == [("P1", "escalated")]
    assert [kept.name for kept in lists.in_use(workspace)] == ["leie.csv"]


@pytest.mark.parametrize(
    ("choices", "in_use"), [("AB", ["B"]), ("ABA", ["A"]), ("AA", ["A"]), ("AB-", []), ("A-B", ["B"])]
)
def test_every_exclusion_list_keeps_its_entries_and_its_history(workspace, choices, in_use):
    export = json.loads((OLD / "export.json").read_text(encoding="utf-8"))
    template = next(record for record in export["records"] if record["kind"] == "exclusion entries")
    entry = dict(zip(template["body"]["columns"], template["body"]["data"][0], strict=True))
    export["records"] = [
        template | {"key": name, "body": {"columns": list(entry), "data": [list((entry | {"name": name}).values())]}}
        for name in "AB"
    ]
    for day, name in enumerate(choices, 1):
        stamp = {"kind": "exclusion list", "key": "in use", "at": f"2026-02-0{day}T09:00:00+00:00", "actor": f"{day}"}
        export["records"].append(template | stamp | {"body": {"digest": name.strip("-") or None, "name": name}})
    backup.restore(workspace, json.dumps(export).encode())

    assert [kept.name for kept in lists.in_use(workspace)] == in_use
    assert [lists.entries_of(workspace, kept)["name"].item() for kept in lists.in_use(workspace)] == in_use
    assert len(workspace.records.history(lists.ENTRIES)) == 2
    taken_up = [record for record in workspace.records.history(lists.LIST) if record.body["in_use"]]
    assert [(record.actor, record.body["list"]["name"]) for record in taken_up] == [
        (f"{day}", name) for day, name in enumerate(choices, 1) if name != "-"
    ]


def test_an_export_adds_nothing_to_the_folder_that_it_came_from(home):
    workspace = Workspace.open(home)
    before = contents(workspace)
    assert backup.restore(workspace, (OLD / "export.json").read_bytes()).added == 0
    assert contents(workspace) == before


def values_in(node, path=()):
    """Each value of a JSON document with its path, but for the number of the format."""
    if not isinstance(node, dict | list):
        return set() if path[-1] == "version" else {(path, node)}
    parts = node.items() if isinstance(node, dict) else enumerate(node)
    return {value for key, part in parts for value in values_in(part, (*path, key))}


def test_a_design_and_a_manifest_keep_every_value_and_verify(cli):
    for shape, name in ((Design, "design.json"), (Manifest, "manifest.json")):
        text = (OLD / name).read_text(encoding="utf-8")
        for saved in (text, text.encode("utf-8-sig"), text.encode("utf-16")):
            assert values_in(json.loads(shape.from_json(saved).to_json())) >= values_in(json.loads(text))
    assert json.loads(cli("draw", OLD / "january.csv", "--verify", OLD / "manifest.json").out)["verified"]


def test_the_demo_gives_up_an_earlier_releases_list_but_never_brings_back_one_that_was_removed(workspace):
    old = workspace.demo()
    lists.use(old, earlier := lists.keep(old, OLD / "leie.csv", name=demo.LIST_NAME))
    (today,) = lists.in_use(demo.store(workspace))
    assert today.digest != earlier.digest
    lists.remove(old, today)
    assert lists.in_use(demo.store(workspace)) == ()
