"""Datasets that grow: versions, and which dataset a command's files belong to."""

import json

import pytest

from engine.data import (
    add_files,
    correct,
    load_dataset,
    open_dataset,
    previous_version,
    remove_file,
    rename,
    stored_datasets,
    versions,
    views,
)
from engine.errors import InputError

HEADER = "provider_id,billing_id,beneficiary_id,service_date,paid"


@pytest.fixture
def months(write):
    rows = {"jan": "P1,G1,B1,2026-01-15,100", "feb": "P2,G1,B2,2026-02-15,20", "mar": "P3,G2,B3,2026-03-15,3"}
    return [write(f"{HEADER}\n{row}", f"{month}.csv") for month, row in rows.items()]


@pytest.fixture
def roster(write):
    return write("provider_id,specialty\nP1,Surgery\nP2,Podiatry", "roster.csv")


def paid(entry):
    return load_dataset(entry.workspace, entry.id).account.paid


def test_each_change_is_a_version_of_one_dataset(workspace, months, roster):
    jan, feb, _ = months
    first = add_files(workspace, "Plan A", [jan])
    jan.unlink()
    assert paid(add_files(workspace, "plan  a", [feb])) == 120
    entry = add_files(workspace, "Plan A", [], attributes=[roster])
    assert views.providers(load_dataset(workspace, first.id)).frame().specialty.tolist() == ["Surgery", "Podiatry"]
    entry = remove_file(entry, entry.state.files[0].digest)
    entry = correct(entry, {"provider_id": "billing_id"})
    dataset = load_dataset(workspace, first.id)
    assert (dataset.number, dataset.account.paid, dataset.roles["provider_id"]) == (5, 20, "billing_id")
    assert previous_version(dataset).roles["provider_id"] == "provider_id"
    assert [version.change for version in entry.versions][1:4] == [
        "Added feb.csv",
        "Added roster.csv",
        "Removed jan.csv",
    ]
    assert len(stored_datasets(workspace)) == 1


def test_a_file_sent_again_under_any_name_changes_nothing(workspace, months, write):
    add_files(workspace, "A", months[:1])
    entry = add_files(workspace, "A", [write(months[0].read_bytes(), "copy.csv")])
    assert (len(entry.versions), paid(entry)) == (1, 100)


def test_two_files_of_one_name_both_count(workspace, months, write):
    for month in months:
        entry = add_files(workspace, "A", [write(month.read_bytes(), "extract.csv")])
    assert (paid(entry), len({file.name for file in entry.state.files})) == (123, 3)


def test_next_months_file_is_read_like_the_last(workspace, write):
    add_files(workspace, "A", [write(f"{HEADER}\nP1,G1,B1,02/01/2026,5")], {"dates": "day-first"})
    entry = correct(stored_datasets(workspace)[0], {"provider_id": "billing_id"})
    add_files(workspace, "A", [write(f"{HEADER}\nP2,G2,B1,03/02/2026,5")])
    lines = load_dataset(workspace, entry.id).lines.frame()
    assert (lines.provider_id.tolist(), lines.service_date.dt.month.tolist()) == (["G1", "G2"], [1, 2])


def test_given_files_are_analysed_alone_with_their_datasets_casework(workspace, months, roster):
    jan, feb, mar = months
    entry = add_files(workspace, "A", [jan, feb], attributes=[roster])
    some = open_dataset(workspace, [feb, mar])
    assert (some.id, some.account.paid, some.number, previous_version(some)) == (entry.id, 23, None, None)
    assert (paid(entry), load_dataset(workspace, some.link).account.paid) == (120, 23)
    assert open_dataset(workspace, [feb, jan], attributes=[roster]).number == 1


def test_a_shared_roster_matches_nothing(workspace, months, roster):
    entry = add_files(workspace, "A", [roster])
    add_files(workspace, "A", months[:1])
    assert open_dataset(workspace, [months[1], roster]).id != entry.id
    assert open_dataset(workspace, [roster]).id != entry.id


def test_several_datasets_are_told_apart_by_name(cli, months):
    jan, feb, mar = months
    cli("add", jan, "--dataset", "A")
    cli("add", feb, "--dataset", "B")
    refused = cli("inspect", jan, feb)
    assert (refused.status, '"A" and "B". Say which with --dataset' in refused.err) == (2, True)
    assert json.loads(cli("inspect", jan, feb, "--dataset", "B").out)["total_paid"] == 120
    assert json.loads(cli("add", mar, "--dataset", "B").out)["total_paid"] == 23
    assert json.loads(cli("remove", "feb.csv", "--dataset", "B").out)["total_paid"] == 3
    assert json.loads(cli("inspect", "--dataset", "A").out)["total_paid"] == 100
    assert [len(each["versions"]) for each in json.loads(cli("datasets").out) if each["dataset"] == "B"] == [3]
    assert 'No dataset is named "C"' in cli("inspect", "--dataset", "C").err


def test_files_that_were_only_looked_at_can_be_opened_together(workspace, months):
    for month in months:
        open_dataset(workspace, [month])
    assert open_dataset(workspace, months).account.paid == 123


def test_naming_files_brings_their_casework_along(workspace, months):
    open_dataset(workspace, months[:1]).records.append("decision", "P1", {})
    entry = add_files(workspace, "A", months[:2])
    assert load_dataset(workspace, entry.id).records.history("decision")
    assert [each.name for each in stored_datasets(workspace)] == ["A"]
    assert add_files(workspace, "B", months[:1]).id != entry.id


def test_files_that_were_only_looked_at_are_no_previous_version_of_a_named_dataset(workspace, months, roster):
    open_dataset(workspace, [months[0]])
    add_files(workspace, "Plan", [months[0]], attributes=[roster])
    assert previous_version(open_dataset(workspace, name="Plan")) is None
    add_files(workspace, "Plan", [months[1]])
    assert len(previous_version(open_dataset(workspace, name="Plan")).kept) == 2


def test_a_file_with_a_question_waits_and_the_dataset_stays_as_it_was(workspace, months, write):
    add_files(workspace, "A", months[:1])
    twins = write("provider_id,code,paid,paid_amount\nP9,X,1,2", "twins.csv")
    with pytest.raises(InputError, match="two candidates"):
        add_files(workspace, "A", [twins])
    entry = add_files(workspace, "A", [twins], hold=True)
    assert (paid(entry), "two candidates" in entry.state.question) == (100, True)
    assert "twins.csv" in load_dataset(workspace, entry.id).notes[0]
    entry = correct(entry, {"paid": "paid_amount"}, entry.state.waiting[0].digest)
    assert (paid(entry), entry.state.waiting, len(entry.versions)) == (102, (), 2)


def test_a_later_reading_rebuilds_from_the_kept_sources(workspace, months, monkeypatch):
    dataset = load_dataset(workspace, add_files(workspace, "A", months).id)
    for month in months:
        month.unlink()
    monkeypatch.setattr(versions, "code_version", lambda package: "corrected")
    rebuilt = load_dataset(workspace, dataset.id)
    assert (rebuilt.account.paid, rebuilt.folder != dataset.folder) == (123, True)


def test_a_name_belongs_to_one_dataset(workspace, months):
    one, other = add_files(workspace, "A", months[:1]), add_files(workspace, "B", months[1:])
    with pytest.raises(InputError, match="Another dataset"):
        rename(other, "a")
    assert rename(one, "C").id == one.id
    assert add_files(workspace, "A", months[:1]).id != one.id
