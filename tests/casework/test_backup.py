import json
from pathlib import Path

import pytest

from engine.casework import backup
from engine.data import add_files, catalog, delete_dataset, open_dataset, rename, stored_datasets
from engine.errors import InputError
from engine.exclusions import lists
from engine.workspace import Workspace

OLD = Path(__file__).parents[1] / "fixtures" / "format-1"
JANUARY, OTHER = OLD / "january.csv", OLD / "deleted.csv"


@pytest.fixture
def elsewhere(tmp_path):
    return Workspace.open(tmp_path / "elsewhere")


def noted(workspace, name, path, note, **options):
    """A dataset with one record, of a kind that the backup has never heard of."""
    entry = add_files(workspace, name, [path], **options)
    workspace.records.of(entry.id).append("tip", note, {"text": "Zoë =1+1\nsecond line"})
    return entry


def notes(workspace):
    return {entry.name: sorted(workspace.records.of(entry.id).latest("tip")) for entry in stored_datasets(workspace)}


def test_everything_comes_back_on_an_empty_installation_and_only_once(workspace, cli, tmp_path, monkeypatch):
    noted(workspace, "Plan A", JANUARY, "a", columns={"provider_id": "billing_id"})
    open_dataset(workspace, [OLD / "other.csv"], {"paid": "montant"})
    lists.use(workspace, lists.keep(workspace, OLD / "leie.csv"))
    assert cli("backup", tmp_path / "all.json").status == 0

    monkeypatch.setenv("CLAIMSCOPE_HOME", str(tmp_path / "new"))
    first, second = (cli("restore", tmp_path / "all.json") for _ in range(2))
    assert json.loads(first.out)["waiting"] == {"Plan A": ["january.csv"]} and json.loads(second.out)["added"] == 0
    assert [json.loads(each.out)["exclusion_lists"] for each in (first, second)] == [["leie.csv"], []]
    new = Workspace.open()
    *restored, first_command, second_command = new.records.everything()
    assert restored == workspace.records.everything() and first_command.kind == second_command.kind == "access"
    assert lists.in_use(new) == lists.in_use(workspace) != ()
    assert "holds casework but no claims" in cli("inspect", "--dataset", "Plan A").err

    renamed = tmp_path / "renamed.csv"
    renamed.write_bytes(JANUARY.read_bytes())
    assert add_files(new, None, [renamed]).name == "Plan A"
    assert open_dataset(new, name="Plan A").roles["provider_id"] == "billing_id"


@pytest.mark.parametrize(
    ("there", "here", "expected"),
    [
        ([("A", JANUARY)], [("a", OTHER)], {"a": ["here 0", "there 0"]}),
        ([("A", JANUARY)], [("B", JANUARY)], {"B": ["here 0", "there 0"]}),
        ([("A", JANUARY)], [(None, JANUARY)], {"A": ["here 0", "there 0"]}),
        ([("A", JANUARY)], [("A", OTHER), ("B", JANUARY)], {"A": ["here 0"], "B": ["here 1", "there 0"]}),
        ([("A", JANUARY), ("B", JANUARY)], [("B", JANUARY)], {"A": ["there 0"], "B": ["here 0", "there 1"]}),
        ([("A", JANUARY)], [("B", JANUARY), ("C", JANUARY)], {"A": ["there 0"], "B": ["here 0"], "C": ["here 1"]}),
    ],
)
def test_casework_finds_its_dataset_by_name_or_file_and_never_guesses(workspace, elsewhere, there, here, expected):
    for place, label, datasets in ((elsewhere, "there", there), (workspace, "here", here)):
        for number, (name, path) in enumerate(datasets):
            noted(place, name, path, f"{label} {number}")
    for _ in range(2):
        backup.restore(workspace, backup.export(elsewhere))
        assert notes(workspace) == expected


def test_two_payers_files_of_one_name_stay_apart_and_a_roster_joins_nothing(workspace, elsewhere, tmp_path):
    for place, source in ((elsewhere, JANUARY), (workspace, OTHER)):
        (tmp_path / "claims.csv").write_bytes(source.read_bytes())
        noted(place, None, tmp_path / "claims.csv", source.stem, attributes=[OLD / "roster.csv"])
    backup.restore(workspace, backup.export(elsewhere))
    assert sorted(notes(workspace).values()) == [["deleted"], ["january"]]
    assert list(open_dataset(workspace, [JANUARY]).records.latest("tip")) == ["january"]


def test_a_backup_outlasts_renaming_and_undoes_a_deletion(workspace):
    first, second = noted(workspace, "A", JANUARY, "a"), noted(workspace, "B", OTHER, "b")
    workspace.records.of(second.id).append("decision", "P1", {})
    saved = backup.export(workspace)
    delete_dataset(second)
    rename(first, "B")
    backup.restore(workspace, saved)
    assert notes(workspace) == {"B": ["a"], "B (2)": ["b"]}


def test_the_demo_and_real_casework_never_mix(workspace):
    for source, target in ((workspace, workspace.demo()), (workspace.demo(), workspace)):
        source.records.append("tip", "one", {})
        with pytest.raises(InputError, match="demo"):
            backup.restore(target, backup.export(source))
    assert len(workspace.records.everything()) == len(workspace.demo().records.everything()) == 1


def old_export(kind, change):
    content = json.loads((OLD / "export.json").read_bytes())
    change(next(record for record in reversed(content["records"]) if record["kind"] == kind))
    return json.dumps(content).encode()


@pytest.mark.parametrize(
    "spoil",
    [
        lambda good: good[:-40],
        lambda good: good.replace(b"second line", b"second lime"),
        lambda good: good.replace(b'"format": 2', b'"format": 3', 1),
        lambda good: b"",
        lambda good: b"[]",
        lambda good: JANUARY.read_bytes(),
        lambda good: (OLD / "manifest.json").read_bytes(),
        lambda good: b'{"format": 1, "records": [{}]}',
        lambda good: old_export("decision", lambda record: record["body"].update(status="guilty")),
        lambda good: old_export("decision", lambda record: record["body"].update(format=2)),
        lambda good: old_export("appraisal", lambda record: record["body"].pop("lower_90")),
        lambda good: old_export("manifest", lambda record: record["body"].update(json="{}")),
        lambda good: old_export("review", lambda record: record.update(at="yesterday")),
    ],
)
def test_a_damaged_or_foreign_file_changes_nothing(workspace, elsewhere, spoil):
    noted(elsewhere, "A", JANUARY, "a")
    with pytest.raises(InputError):
        backup.restore(workspace, spoil(backup.export(elsewhere)))
    assert workspace.records.everything() == catalog.records(workspace).everything() == []


def test_a_backup_that_an_editor_saved_again_still_restores(workspace, elsewhere):
    noted(elsewhere, "A", JANUARY, "a")
    backup.restore(workspace, backup.export(elsewhere).decode().replace("\n", "\r\n").encode("utf-8-sig"))
    assert notes(workspace) == {"A": ["a"]}


@pytest.mark.parametrize(("name", "status"), [("january.csv", 2), ("design.json", 2), ("export.json", 0)])
def test_a_backup_is_written_over_nothing_but_a_backup(cli, tmp_path, name, status):
    path, content = tmp_path / name, (OLD / name).read_bytes()
    path.write_bytes(content)
    assert [cli("backup", path).status for _ in range(2)] == [status, status]
    assert (path.read_bytes() == content) == bool(status)


def test_a_mistyped_path_gets_one_message(cli, tmp_path, caplog):
    outcome = cli("restore", tmp_path / "absent.json")
    assert (outcome.status, caplog.text) == (2, "") and "absent.json" in outcome.err


def test_a_restored_dataset_names_its_missing_files_until_all_are_back(workspace, elsewhere):
    noted(workspace, "Plan A", JANUARY, "a", attributes=[OLD / "roster.csv"])
    add_files(workspace, "Plan A", [OTHER])
    backup.restore(elsewhere, backup.export(workspace))

    def missing():
        return [note for note in open_dataset(elsewhere, name="Plan A").notes if "backed up" in note]

    open_dataset(elsewhere, [JANUARY])
    assert "roster.csv and deleted.csv" in missing()[0]
    add_files(elsewhere, "Plan A", [OTHER])
    assert "added: roster.csv," in missing()[0]
    add_files(elsewhere, "Plan A", [], attributes=[OLD / "roster.csv"])
    assert missing() == []
