"""SAS, Stata, workbooks, packed files and folders: each gives its table, or its true cause."""

import datetime as dt
import gzip
import random
import zipfile

import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from engine.data import open_dataset, read_table
from engine.data.reading import statistical
from engine.data.reading.source import read_sheets
from engine.errors import InputError

HEADER = ["provider_id", "code", "paid"]
CLAIMS = pd.DataFrame(
    {
        "npi": [1234567893.0, 12345678900.0, None, 1992999999.0, 1992999999.0],
        "hcpcs": ["00100", "G0008", "", "99213", "99213"],
        "service_date": [dt.date(2014, 7, day) for day in range(1, 6)],
        "paid": [12.34, 100, None, -5.5, 1e6],
    }
)


@pytest.fixture
def workbook(tmp_path):
    def written(rows, change=lambda sheet, book: None, name="claims.xlsx"):
        with xlsxwriter.Workbook(tmp_path / name) as book:
            sheet = book.add_worksheet("Claims")
            for position, row in enumerate(rows):
                sheet.write_row(position, 0, row)
            change(sheet, book)
        return tmp_path / name

    return written


@pytest.mark.parametrize(("name", "save"), [("a.xpt", pyreadstat.write_xport), ("a.dta", pyreadstat.write_dta)])
def test_sas_and_stata_are_read_in_chunks(workspace, tmp_path, column, monkeypatch, name, save):
    monkeypatch.setattr(statistical, "CHUNK_CELLS", 8)
    save(CLAIMS, tmp_path / name)
    dataset = open_dataset(workspace, [tmp_path / name])
    assert column(dataset, "provider_id") == ["1234567893", "12345678900", None, "1992999999", "1992999999"]
    assert column(dataset, "code") == ["00100", "G0008", None, "99213", "99213"]
    assert column(dataset, "service_date") == list(CLAIMS["service_date"])
    assert column(dataset, "source_row") == [1, 2, 3, 4, 5]
    assert dataset.account.paid == pytest.approx(1_000_106.84, abs=1e-6)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-150])
    with pytest.raises(InputError, match="damaged or cut off"):
        read_table(tmp_path / name)


def test_a_file_that_sas_wrote(shared):
    table = read_table(shared / "data/other/dates.sas7bdat")
    assert table["mynum"].tolist() == [1.1, 1.2, -1000.3, -1.4, 1000.3]
    assert table["mydate"].fillna("").tolist() == ["2018-05-06", "1880-05-06", "1960-01-01", "1583-01-01", ""]


def test_statas_floats_and_labels(workspace, tmp_path, column):
    frame = pd.DataFrame({"npi": [1, 2], "code": [99213, 99214], "paid": pd.array([12.34, 5], "float32")})
    labels = {"npi": {1: "P9", 2: "P7"}, "code": {99213: "Office visit"}}
    frame.astype({"paid": "float32"}).to_stata(tmp_path / "a.dta", write_index=False, value_labels=labels)
    dataset = open_dataset(workspace, [tmp_path / "a.dta"])
    assert [column(dataset, role) for role in HEADER] == [["P9", "P7"], ["99213", "99214"], [12.34, 5]]
    pd.DataFrame({"npi": [1234567893], "paid": [5]}, dtype="float32").to_stata(tmp_path / "b.dta", write_index=False)
    with pytest.raises(InputError, match="lost digits"):
        open_dataset(workspace, [tmp_path / "b.dta"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ISA*00*   *00*   *ZZ*A~GS*HP*A*B~ST*835*0001~CLP*1*1*5*5~", r"an X12 835 file \(remittance.*export"),
        ("ISA|00|   |00|~\nGS|HC|A~\nST|837|0001~\n", r"an X12 837 file \(claims"),
        ('{"id":"1","resourceType":"ExplanationOfBenefit"}\n{"id":"2"}', "FHIR.*Export"),
        ('{\n"resourceType": "Bundle",\n"entry": []\n}', "FHIR"),
        ('<?xml version="1.0"?>\n<Claim xmlns="http://hl7.org/fhir"></Claim>', "FHIR"),
    ],
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_x12_and_fhir_are_named(write, text, message, pack):
    with pytest.raises(InputError, match=message):
        read_table(write(pack(text.encode())))


@pytest.mark.parametrize("place", [0, 0.1, 0.5, 0.999])
def test_damaged_parquet_is_called_damaged(workspace, tmp_path, place):
    path, rng = tmp_path / "claims.parquet", random.Random(1)
    pd.DataFrame({"npi": [f"P{rng.random()}" for _ in range(3000)], "paid": 5.0}).to_parquet(path)
    content = bytearray(path.read_bytes())
    start = int(place * len(content))
    content[start : start + 4000] = rng.randbytes(4000)
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"claims\.parquet is damaged"):
        open_dataset(workspace, [path])


@pytest.mark.parametrize("name", ["claims.xlsx", "claims.parquet", "claims.dta"])
def test_a_packed_binary_table_opens(workspace, tmp_path, write, workbook, name):
    workbook([HEADER, ["P1", "99213", 5]])
    frame = pd.DataFrame([["P1", "99213", 5]], columns=HEADER)
    frame.to_parquet(tmp_path / "claims.parquet")
    frame.to_stata(tmp_path / "claims.dta", write_index=False)
    with zipfile.ZipFile(tmp_path / "sent.zip", "w") as archive:
        archive.write(tmp_path / name, name)
        archive.writestr("notes.txt", "For the audit")
    dataset = open_dataset(workspace, [tmp_path / "sent.zip"])
    assert dataset.account.paid == 5
    assert f"sent.zip: read {name}, and not notes.txt." in dataset.notes
    assert read_table(write(gzip.compress((tmp_path / name).read_bytes())))["paid"].tolist() == [5]


@pytest.mark.parametrize(("cell", "header"), [("C3", "paid"), ("A3", "provider_id")])
def test_a_formulas_error_is_named(workspace, workbook, cell, header):
    rows = [HEADER, ["P1", "99213", 5], ["P2", "99213", 6]]
    path = workbook(rows, lambda sheet, _: sheet.write_formula(cell, "=1/0", None, "#DIV/0!"))
    with pytest.raises(InputError, match=f'"{header}", row 3: #DIV/0! is the error of a formula'):
        open_dataset(workspace, [path])


def test_merged_cells_read_as_they_look(workspace, workbook, column):
    def merge(sheet, _):
        sheet.merge_range("B2:B3", "provider_id")
        sheet.merge_range("C2:D2", "Service")
        sheet.merge_range("B4:D4", "January")
        sheet.merge_range("B5:B6", 1234567893)

    rows = [
        [],
        [],
        [None, None, "code", "paid"],
        [],
        [None, None, "A1", 5],
        [None, None, "A2", 6],
        [None, "P2", "A1", 7],
    ]
    dataset = open_dataset(workspace, [workbook(rows, merge)])
    assert column(dataset, "provider_id") == ["1234567893", "1234567893", "P2"]
    assert column(dataset, "source_row") == [5, 6, 7]
    assert dataset.account.paid == 18
    assert any('merged cells in "provider_id"' in note for note in dataset.notes)


def test_a_merged_amount_is_never_doubled(workspace, workbook):
    path = workbook([HEADER, ["P1", "A1"], ["P1", "A2"]], lambda sheet, _: sheet.merge_range("C2:C3", 150_000))
    with pytest.raises(InputError, match='"paid", rows 2 to 3: the cells are merged'):
        open_dataset(workspace, [path])


@pytest.mark.parametrize(("cell", "value"), [("XFD1048576", "x"), ("XFD1048576", None), ("C900000", 9), ("XFD3", 9)])
def test_a_far_cell_is_no_part_of_the_table(workspace, workbook, cell, value):
    rows = [HEADER, ["P1", "A1", 5], ["P2", "A1", 6]]
    path = workbook(rows, lambda sheet, book: sheet.write(cell, value, book.add_format({"bold": True})))
    dataset = open_dataset(workspace, [path])
    assert (dataset.account.rows_read, dataset.account.paid, dataset.files[0].source.headers) == (2, 11, HEADER)
    assert any(cell in note for note in dataset.notes) == (value is not None)


def test_a_claim_far_below_the_others_counts(workspace, workbook):
    path = workbook([HEADER, ["P1", "A1", 5]], lambda sheet, _: sheet.write_row(5000, 0, ["P2", "A1", 6]))
    assert open_dataset(workspace, [path]).account.paid == 11


def test_every_sheet_can_be_read(workbook):
    def more(_, book):
        book.add_worksheet("About").write(0, 0, "This list is published on the first of every month")
        sheet = book.add_worksheet("More")
        sheet.write_row(0, 0, HEADER)
        sheet.write_row(1, 0, ["P2", "A1", 6])

    sheets = read_sheets(workbook([HEADER, ["P1", "A1", 5]], more), {"paid", "code"})
    assert [(source.sheet, source.rows) for source in sheets] == [("Claims", 1), ("More", 1)]


def test_a_folder_gives_every_table_and_names_the_rest(workspace, tmp_path, write, workbook, cli):
    write("provider_id,code,paid\nP1,A1,1", "sent/feb.csv")
    pd.DataFrame([["P1", "A2", 10]], columns=HEADER).to_parquet(tmp_path / "sent/jan.parquet")
    pd.DataFrame([["P1", "A3", 100]], columns=HEADER).to_stata(tmp_path / "sent/mar.dta", write_index=False)
    workbook([HEADER, ["P1", "A4", 1000]], name="sent/apr.xlsx")
    for name, text in {"README.txt": "a,b\n1,2", "letter.pdf": "%PDF", "paid.txt": "ISA*00*~ST*835*1~"}.items():
        write(text, f"sent/{name}")
    assert open_dataset(workspace, [tmp_path / "sent"]).account.paid == 1111
    said = cli("inspect", tmp_path / "sent").err
    assert "Passed over in the folder sent: README.txt, letter.pdf and paid.txt. paid.txt is an X12 835" in said
    write(b"PAR1 cut off", "sent/may.parquet")
    with pytest.raises(InputError, match=r"may\.parquet is damaged"):
        open_dataset(workspace, [tmp_path / "sent"])
