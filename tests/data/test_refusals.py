"""What cannot be known, or is no table, gets one message that names the cause."""

import gzip
import subprocess
import sys
import zipfile

import pytest
import xlsxwriter

from engine.data import open_dataset, read_table, stored_datasets
from engine.errors import InputError

HEADER = "provider_id,beneficiary_id,service_date,paid\n"
ROWS = (HEADER + "P1,B1,2014-01-02,5\n" * 3000).encode()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n\n  \n", "is empty"),
        (HEADER, "no rows"),
        (b"%PDF-1.4\n%\xe2\xe3\n1 0 obj\n", "not a table"),
        (bytes(range(256)) * 9, "not a table"),
        ('{"claims": [1, 2]}\n{"claims": [3, 4]}', "not a table"),
        ("<html>\n<body>Sign in</body>\n</html>", "not a table"),
        ("Dear auditor here is the file that you asked for\nBest wishes", "not a table"),
        ("1234567893,99213,5.00\n1234567893,99214,6.00", "no header: row 1"),
        (gzip.compress(ROWS)[:-20], "damaged or cut off"),
        (b"PK\x03\x04 and no more", "damaged or cut off"),
        (b"PAR1 and no more", "damaged or cut off"),
        (ROWS + b"P1,B1", 'row 3002 has 2 cells.*column "beneficiary_id".*cut off'),
        (ROWS + b'P1,B1,2014-01-02,"1,2', 'column "paid", row 3002.*cut off inside quotation'),
        (HEADER + "P1,B1,2014-01-02,1,234.50\nP1,B1,2014-01-02,5", "row 2 has 5 cells and the header 4"),
        (HEADER + 'P1,B1,2014-01-02,"5\nP2,B2,2014-01-02,6\nP3,B3,2014-01-02,7', 'column "paid", row 2: a quotation'),
        (HEADER + "P1,B1,03/03/2014,5\nP1,B1,01/02/2014,5", '"service_date", row 3: day and month could be either'),
        (HEADER + "P1,B1,13/02/2014,5\nP1,B1,02/13/2014,5", "row 2: the day comes first here, and the month in row 3"),
        (ROWS + b"1.23457E+09,B1,2014-01-02,5\n", '"provider_id", row 3002: .*scientific notation'),
        (HEADER + "P1,B1,2014-01-02,5\n\nP1,B1,2014-01-02,19x5", '"paid", row 4: "19x5" is not a number'),
        ("provider_id;paid\nP1;1.234\nP2;5", '"paid", row 2: "1.234" could be thousands or a decimal'),
        ("npi,code,paid,Paid Amount\n1,2,3,4", 'two candidates for paid: the columns "paid" and "Paid Amount"'),
        ("npi,paid,paid\n1,3,4", "two candidates for paid"),
        ("npi,code,Avg_Mdcr_Pymt_Amt\n1,2,3", "average per service, and no column gives the number of services"),
        (",".join(f"c{n}" for n in range(5001)) + "\n1", "5,001 columns, and the limit is 5,000"),
        (HEADER + f"P1,B1,2014-01-02,{'5' * 50_001}", 'column "paid", row 2: a cell is longer than the limit'),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_message(workspace, write, content, message):
    with pytest.raises(InputError, match=message):
        open_dataset(workspace, [write(content)])
    assert not stored_datasets(workspace)
    assert not list(workspace.folder("scratch").iterdir())


def test_an_option_settles_what_the_file_cannot(opened, column):
    dates = HEADER + "P1,B1,01/02/2014,5"
    assert column(opened(dates, dates="day-first"), "month(service_date)") == [2]
    assert column(opened(dates, dates="month-first"), "month(service_date)") == [1]
    assert opened("provider_id;paid\nP1;1.234", decimal="comma").account.paid == 1234
    assert opened("npi,code,paid,Paid Amount\n1,2,3,4", paid="paid amount").account.paid == 4


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"paied": "paid"}, "no role called paied. Did you mean paid"),
        ({"paid": "total"}, 'no column "total" for paid. The columns are provider_id'),
        ({"dates": "us"}, "month-first or day-first"),
        ({"paid": "beneficiary_id"}, "row 2: the value is not a number"),
    ],
)
def test_bad_choices_never_quote_a_beneficiary(opened, columns, message):
    with pytest.raises(InputError, match=message) as refusal:
        opened(HEADER + "P1,SECRET1,2014-01-02,5", **columns)
    assert "SECRET" not in str(refusal.value)


def test_a_missing_column_is_named(opened, write):
    with pytest.raises(InputError, match=r"Rings needs .* patient \(beneficiary_id\)") as refusal:
        opened("npi,Client No\n1,2").require("Rings", "provider_id", "beneficiary_id")
    assert "--column beneficiary_id=Client No" in refusal.value.command_line
    assert "--" not in str(refusal.value)
    with pytest.raises(InputError, match='no column "audited"'):
        read_table(write("stratum,paid\n1,2"), {"paid": "number", "audited": "number"})


def test_data_on_two_sheets_is_not_half_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "years.xlsx") as book:
        for year in ("2013", "2014"):
            sheet = book.add_worksheet(year)
            sheet.write_row(0, 0, ["provider_id", "paid"])
            sheet.write_row(1, 0, ["P1", 5])
    with pytest.raises(InputError, match="same columns on the sheets 2013 and 2014"):
        read_table(tmp_path / "years.xlsx")


CAPPED = """
import resource, sys
from engine.data import read_table
from engine.errors import InputError
used = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (used + 500_000_000,) * 2)
for path in sys.argv[1:]:
    try:
        read_table(path)
    except InputError as refusal:
        print(refusal)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="The memory cap is Linux's")
def test_files_past_the_limits_are_refused_under_a_memory_cap(tmp_path):
    rows = gzip.compress(b"P1,B1,2014-01-02,5\n" * 500_000)
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(HEADER.encode()) + rows * 2000)  # 19 GB unpacked
    (tmp_path / "b.csv.gz").write_bytes(gzip.compress(HEADER.encode()) + gzip.compress(b"x" * 10**7) * 5)
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        archive.writestr("claims.csv", ROWS)
        archive.infolist()[0].file_size = 3 * 10**9
    with xlsxwriter.Workbook(tmp_path / "d.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, "provider_id")
        for row in range(1, 1_000_000, 900):
            sheet.write(row, 200, "scattered")
    with (tmp_path / "e.csv").open("wb") as sparse:
        sparse.truncate(201 * 10**9)
    paths = sorted(tmp_path.glob("*.*"))
    done = subprocess.run([sys.executable, "-c", CAPPED, *paths], capture_output=True, text=True, check=True)
    expected = ["unpacks to more than", "cell is longer", "unpacks to more than", "limit for a workbook", "200 GB"]
    for cause, message in zip(expected, done.stdout.splitlines(), strict=True):
        assert cause in message
