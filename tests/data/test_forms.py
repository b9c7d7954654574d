"""However a table is saved, it reads the same."""

import csv
import datetime as dt
import gzip
import io
import random
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from engine.data import open_dataset, read_column, read_table, views
from engine.errors import InputError

KINDS = {"provider_id": "id", "code": "id", "provider_name": "text", "service_date": "date", "paid": "number"}


def claims(rng):
    rows = [
        {
            "provider_id": rng.choice(["0012345678", "1234567893", "1992999999"]),
            "code": rng.choice(["99213", "G0008", "00100"]),
            "provider_name": rng.choice(["José Núñez", "Smith, Jo; MD", 'The "Best" | Clinic', "Total Care", None]),
            "service_date": dt.date(2014, 1, 1) + dt.timedelta(rng.randrange(700)),
            "paid": rng.choice([rng.randrange(-5_000, 900_000) / 100, float(rng.randrange(1, 3000)), None]),
        }
        for _ in range(rng.randrange(8, 30))
    ]
    # One date past the twelfth and one amount with cents leave nothing open to doubt.
    rows[rng.randrange(len(rows))] |= {"service_date": dt.date(2014, 7, 25), "paid": 1234.56}
    return rows


def save(rows, rng, folder):
    """The rows in a form drawn at random from those that warehouses and spreadsheets write."""
    container = rng.choice(["csv", "csv", "gz", "zip", "xlsx"])
    delimiter = rng.choice(",\t|;")
    swap = str.maketrans(",.", ".,") if delimiter == ";" and container != "xlsx" else {}
    blank, pad, suffix = rng.choice(["", "NA", "NULL"]), rng.choice(["", " "]), rng.choice(["", ".0"])
    money = rng.choice([str, lambda x: f"${x:,.2f}" if x >= 0 else f"({-x:,.2f})", lambda x: f"{x:,.2f}"])
    dates = rng.choice(["%Y-%m-%d", "%Y%m%d", "%d-%b-%Y", "%m/%d/%Y", "%m/%d/%y 0:00", "%Y-%m-%dT08:30:00Z", "excel"])
    native = container == "xlsx" and rng.random() < 0.5

    def cell(name, value):
        if value is None:
            return blank
        if name == "paid":
            return value if native else money(value).translate(swap)
        if name == "service_date":
            serial = str((value - dt.date(1899, 12, 30)).days)
            return value if native else serial if dates == "excel" else value.strftime(dates)
        return f"{pad}{value}{suffix if value.isdigit() and value[0] != '0' else ''}{pad}"

    names = rng.sample(list(KINDS), len(KINDS))
    spell = rng.choice([str, str.upper, lambda n: f" {n.replace('_', ' ').title()} ", lambda n: n.replace("_", "\n")])
    table = [[cell(name, row[name]) for name in names] for row in rows]
    if rng.random() < 0.5:
        table.insert(rng.randrange(len(table)), rng.choice([[], [""] * len(names)]))
    if rng.random() < 0.5:
        total = cell("paid", round(sum(row["paid"] or 0 for row in rows), 2))
        label = names[1] if names[0] == "paid" else names[0]
        table.append([total if name == "paid" else "Total" if name == label else "" for name in names])
    if rng.random() < 0.5:
        table.insert(0, ["CPT copyright 2011 American Medical Association. All Rights Reserved."])
    table.insert(0, [spell(name) for name in names])
    if rng.random() < 0.5:
        table = [["", *row, ""] if len(row) > 1 else row for row in table]
    if rng.random() < 0.5:
        table = [["Claims extract, 2014"], [], *table]

    path = folder / f"claims.{container}"
    if container == "xlsx":
        with xlsxwriter.Workbook(path, {"default_date_format": "m/d/yy"}) as book:
            book.add_worksheet("About").write_column(0, 0, ["Read me first", "Made by the warehouse"])
            sheet = book.add_worksheet("Data")
            for position, row in enumerate(table):
                sheet.write_row(position, 0, row)
        return path
    text = io.StringIO()
    ending = rng.choice(["\n", "\r\n", "\r"])
    csv.writer(text, delimiter=delimiter, lineterminator=ending, quoting=rng.choice([0, 1])).writerows(table)
    content = text.getvalue().encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"]))
    if container == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("README.txt", "About these claims")
            archive.writestr("claims.csv", content)
    else:
        path.write_bytes(gzip.compress(content) if container == "gz" else content)
    return path


def records(frame):
    frame = frame.assign(service_date=frame["service_date"].dt.date)[list(KINDS)].astype(object)
    return frame.where(frame.notna(), None).to_dict("records")


@pytest.mark.parametrize("seed", range(12))
def test_every_form_reads_back_the_same(workspace, tmp_path, seed):
    rng = random.Random(seed)
    rows = claims(rng)
    path = save(rows, rng, tmp_path)
    assert records(read_table(path, KINDS)) == rows
    dataset = open_dataset(workspace, [path])
    assert records(dataset.lines.query("from t order by line_id")) == rows
    assert dataset.account.rows_read == len(rows)


def test_values_that_first_break_the_pattern_on_row_500_000(workspace, write):
    plain = b"provider_id,code,city,paid\n" + b"1234567893,99213,Bath,10\n" * 499_998
    path = write(plain + "#N/A,G0008,Montréal,10.75\n1234567893,00100,Bath,1\n".encode("cp1252"))
    dataset = open_dataset(workspace, [path])
    late = dataset.lines.query("select code, city, paid from t where source_row >= 500000 order by source_row")
    assert late.to_numpy().tolist() == [["G0008", "Montréal", 10.75], ["00100", "Bath", 1]]
    assert dataset.account.paid == 4_999_980 + 11.75


def test_a_large_frame_keeps_its_order(workspace, write):
    path = write("\n".join(["name,size", *(f"n{row},{row}" for row in range(300_000))]))
    assert views.frame(open_dataset(workspace, [path])).frame()["size"].tolist() == list(range(300_000))


def test_a_folder_of_typed_parquet_with_partitions(workspace, tmp_path, column):
    table = pa.table(
        {
            "provider_id": [1234567893, 1992999999, None],
            "service_date": pa.array([dt.datetime(2014, 7, 10, 23)] * 3, pa.timestamp("us", "UTC")),
            "paid": pa.array([12.34, float("nan"), 5], pa.float32()),
            "state": ["ME", "NE", "NE"],
        }
    )
    pq.write_to_dataset(table, tmp_path / "extract", partition_cols=["state"])
    (tmp_path / "extract/_SUCCESS").touch()
    dataset = open_dataset(workspace, [tmp_path / "extract"])
    assert column(dataset, "provider_id") == ["1234567893", "1992999999", None]
    assert column(dataset, "paid") == [12.34, None, 5]
    assert column(dataset, "state") == ["ME", "NE", "NE"]
    assert set(column(dataset, "service_date")) == {dt.date(2014, 7, 10)}
    assert views.frame(dataset).frame()["state"].tolist() == ["ME", "NE", "NE"]


@pytest.mark.parametrize(
    ("kind", "cells", "expected"),
    [
        (
            "number",
            ["$1,234.50", "(25.00)", "25.00-", "-$3", "$ -", "1e3", "1,234"],
            [1234.5, -25, -25, -3, 0, 1e3, 1234],
        ),
        ("number", ["1.234,50", "1.234", "1 234,5", "-0,5"], [1234.5, 1234, 1234.5, -0.5]),
        ("number", ["7", "*", "<11", "<5", "1-10", ".", "nan", "N/A"], [7] + [None] * 7),
        (
            "id",
            ["007", " 12.0 ", '="0042"', "1,234,567,893", "1.234567893E+09"],
            ["007", "12", "0042"] + ["1234567893"] * 2,
        ),
        ("id", ["00013E2", "1E5", "250.01"], ["00013E2", "1E5", "250.01"]),
        ("person", ["0000000000", "9999999999", "UNKNOWN", "0", "-1", "-1000005"], [None] * 5 + ["-1000005"]),
        ("person", ["0", "1", "99999", "000000123", "-1"], ["0", "1", "99999", "000000123", None]),
        ("date", ["10JUL2014", "Jul 10, 2014", "10-JUL-14", "2014/07/10", "41830.5"], ["2014-07-10"] * 5),
        ("date", ["01/02/2014", "13/02/2014", "00000000", "9999-12-31"], ["2014-02-01", "2014-02-13", None, None]),
        ("birth", ["12/31/60", "14000"], ["1960-12-31", "1938-04-30"]),
    ],
)
def test_values(kind, cells, expected):
    read = read_column(pd.DataFrame({"x": cells}), "x", kind)
    read = read.dt.strftime("%Y-%m-%d") if kind in ("date", "birth") else read
    assert [None if pd.isna(value) else value for value in read] == expected


@pytest.mark.parametrize(
    ("kind", "cell"),
    [
        *(("number", cell) for cell in ("19x5", "1.2.3", "12,34,56", "inf", "5%", "12-34")),
        *(("date", cell) for cell in ("2014-02-30", "19900", "July", "20141301")),
    ],
)
def test_what_is_no_value_is_never_half_read(kind, cell):
    with pytest.raises(InputError, match=r'column "x", row 3: ".*" is not a'):
        read_column(pd.DataFrame({"x": ["20140101", cell]}), "x", kind)


@pytest.mark.parametrize(
    ("text", "sizes"),
    [
        ("name,size\na,1\nb,2\nc,3\nd,4\n,10", [1, 2, 3, 4]),
        ("name,size\na,1\nb,2\nc,3\nd,4\n,9", [1, 2, 3, 4, 9]),
        ("name,kind,size\na,x,1\nb,x,1\nc,x,1\nP4,,3", [1, 1, 1, 3]),
        ("id,kind,town,size\n1,x,y,4\n2,x,y,4\n3,,,5", [4, 4, 5]),
        ("name,kind,size\na,x,1\nb,x,2\n,,3", [1, 2]),
        ("name,kind,size\na,x,1\nb,x,2\nNULL,NULL,3", [1, 2]),
        ("name,kind,size\na,x,1\nb,x,2\nTotal,2 clinics,3", [1, 2]),
        ("name,kind,size\na,x,1\nb,x,2\nNA,NA,NA", [1, 2, None]),
        ("size,name,kind\n1,a,x\n2,b,x\n3,Total,", [1, 2]),
        ("name,kind,size\na,x,1\na Total,,1\nHealth Total,y,2\nTotal for Maine,,3", [1, 2]),
        ("size\n1\n2\n3\n6", [1, 2, 3, 6]),
        ("name,size\n-,-\na,1\nname,size\nb,2\nSubtotal,3\n(2 rows affected)", [1, 2]),
        ("name,size\na,1\nPage 1 of 2\nb,2\n\x1a", [1, 2]),
        ("name,kind,size\na,x,1\nTotal,Surgery,2\nTotal,All,3", [1, 2]),
        ("name,size,\na,1\nb,2", [1, 2]),
        ("name,size\na,1,\nb,2,", [1, 2]),
        (",size\n0,5\n1,6", [5, 6]),
        ("Run on,2024-01-01\n\nname,kind,size\na,x,1\nb,y,2", [1, 2]),
        ("sep=;\nname;size\na;1,5\nb;2", [1.5, 2]),
    ],
)
def test_only_rows_that_are_no_data_are_passed_over(write, text, sizes):
    assert [None if pd.isna(size) else size for size in read_table(write(text))["size"]] == sizes


def test_a_frame_tells_ids_from_numbers(write):
    frame = read_table(write("ID,cds,beds,size\n7,011,3,19x5\n8,120,NA,2"))
    assert frame.astype(object).where(frame.notna(), None).to_numpy().tolist() == [
        ["7", "011", 3, "19x5"],
        ["8", "120", None, "2"],
    ]
