"""A dataset that grows parses only its new files, and ends as if all had come at once."""

import numpy as np
import pandas as pd
import pytest

from engine.data import add_files, correct, lines, load_dataset, open_dataset, parsing, remove_file
from engine.workspace import Workspace

HEADER = "claim_id,line_number,provider_id,billing_id,beneficiary_id,service_date,code,paid"


def deliveries(seed, months, reversals):
    """Each month's text. With `reversals`, a month takes back or repeats some lines of the one before."""
    random, earlier = np.random.default_rng(seed), []
    for month in range(1, months + 1):
        own = [
            f"C{month}-{claim},1,P{random.integers(1, 5)},G1,B{random.integers(1, 9)},2025-{month:02}-15,99213,"
            f"{random.integers(10, 99)}"
            for claim in range(6)
        ]
        taken_back = ["{},-{}".format(*row.rsplit(",", 1)) for row in earlier[:1]]
        yield "\n".join([HEADER, *own, *(taken_back + earlier[1:2] if reversals else [])])
        earlier = own


@pytest.fixture
def planned(monkeypatch):
    """The names of the files whose cells have been scanned."""
    names, plan = [], lines._plan
    monkeypatch.setattr(lines, "_plan", lambda *given: names.append(given[2].source.name) or plan(*given))
    return names


def assert_same(grown, whole):
    pd.testing.assert_frame_equal(*(each.lines.query("from t order by line_id") for each in (grown, whole)))
    assert grown.account == whole.account


@pytest.mark.parametrize("reversals", [False, True])
def test_month_by_month_equals_all_at_once(workspace, write, tmp_path, planned, monkeypatch, reversals):
    monkeypatch.setattr(parsing, "MOST_PARTS", 3)
    files = [write(text, f"m{month}.csv") for month, text in enumerate(deliveries(0, 5, reversals))]
    parts = []
    for file in files:
        grown = load_dataset(workspace, add_files(workspace, "A", [file]).id)
        parts.append(len(list(grown.folder.glob("parsed/*.parquet"))))
    assert planned == [file.name for file in files]
    assert parts == [1, 2, 3, 1, 2]
    assert len(grown.lines) == (26 if reversals else 30)
    assert_same(grown, open_dataset(Workspace.open(tmp_path / "other"), files))


def test_a_part_is_not_kept_once_its_files_are_read_otherwise(workspace, write, tmp_path):
    files = [write(text, f"m{month}.csv") for month, text in enumerate(deliveries(1, 3, reversals=True))]
    for file in files:
        entry = add_files(workspace, "A", [file])
    entry = remove_file(entry, entry.state.files[1].digest)
    entry = correct(entry, {"provider_id": "billing_id"})
    whole = open_dataset(Workspace.open(tmp_path / "other"), files[::2], {"provider_id": "billing_id"})
    assert_same(load_dataset(workspace, entry.id), whole)


def test_a_later_crosswalk_renames_the_patients_of_earlier_parts(workspace, write, column):
    add_files(workspace, "A", [write(f"{HEADER}\nC1,1,P1,G1,OLD1,2025-01-15,99213,50")])
    entry = add_files(workspace, "A", [write("HICN_MBI_XREF_IND,CRNT_NUM,PRVS_NUM\nM,NEW1,OLD1")])
    assert column(load_dataset(workspace, entry.id), "beneficiary_id") == ["NEW1"]


def test_a_damaged_part_is_parsed_again(workspace, write):
    first, second = deliveries(2, 2, reversals=False)
    dataset = load_dataset(workspace, add_files(workspace, "A", [write(first)]).id)
    (dataset.folder / "parsed/0.parquet").write_bytes(b"PAR1")
    assert len(load_dataset(workspace, add_files(workspace, "A", [write(second)]).id).lines) == 12
