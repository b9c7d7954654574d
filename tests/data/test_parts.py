"""A dataset that grows parses only its new files, and ends as if all had come at once."""

import numpy as np
import pandas as pd
import pytest

from engine.data import add_files, correct, lines, load_dataset, open_dataset, parsing, remove_file, sources
from engine.data.sources import content_of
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


@pytest.mark.parametrize("mishap", ["its copy was lost", "it came with a question"])
def test_cells_that_a_later_release_reads_otherwise_are_parsed_again(workspace, write, column, monkeypatch, mishap):
    january = write(f"{HEADER}\nC1,1,P1,G1,B1,2025-01-15,99213,50")
    february = write(f"{HEADER}\nC2,1,P1,G1,B1,2025-02-15,99213,60")
    misread, read = write(january.read_text().replace(",50", ",5")), sources.read_source
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(sources, "code_version", lambda package: "earlier")
        earlier_release.setattr(sources, "read_source", lambda path, *rest: read(misread, *rest))
        entry = add_files(workspace, "A", [january])
    assert column(load_dataset(workspace, entry.id), "paid") == [5]

    if mishap == "its copy was lost":
        entry.sources.cells(content_of(january)).unlink()
        add_files(workspace, "A", [january, february])
    else:
        assert add_files(workspace, "A", [january], {"service_date": "paid"}, hold=True).state.waiting
        remove_file(entry, content_of(january))
        add_files(workspace, "A", [february])
    assert column(load_dataset(workspace, entry.id), "paid") == [50, 60]


@pytest.mark.parametrize("seed", range(3))
def test_files_that_bear_on_each_other_end_as_if_all_had_come_at_once(workspace, write, tmp_path, seed):
    """A later file brings a new column, a replacement, a header's total, a roster, or the order of day and month."""
    texts = [
        f"{HEADER}\nC1,1,P1,G1,B1,01/02/2025,99213,50\nC1,2,P1,G1,B1,01/02/2025,36415,7",
        f"{HEADER},modifier,units\nC2,1,P2,G1,OLD1,2025-03-15,99214,80,25,2",
        f"{HEADER},original_claim_id,adjustment\nC3,1,P1,G1,B2,2025-01-20,99213,45,C0,replacement",
        "claim_id,provider_id,beneficiary_id,service_date,paid\nC1,P1,B1,2025-02-01,70",
        "provider_id,specialty\nP1,Cardiology",
        "HICN_MBI_XREF_IND,CRNT_NUM,PRVS_NUM\nM,B1,OLD1",
    ]
    later = np.random.default_rng(seed).permutation(texts).tolist()
    first = f"{HEADER}\nC0,1,P1,G1,B2,20/01/2025,99213,40"
    files = [write(text, f"m{place}.csv") for place, text in enumerate([first, *later])]
    for file in files:
        entry = add_files(workspace, "A", [file])
    grown = load_dataset(workspace, entry.id)
    assert grown.account.paid == 70 + 80 + 45
    assert_same(grown, open_dataset(Workspace.open(tmp_path / "other"), files))
