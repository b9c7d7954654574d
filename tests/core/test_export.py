import csv
import io
import zipfile

import pandas as pd
import pytest

from engine.core import words
from engine.core.export import csv_bytes, workbook_bytes, write_results

FORMULAS = ["=1+1", "+A1", "-A1", "@SUM(A1)", " =1", "\t=1"]
HARMLESS = ["-1000005", "007", 'O\'Brien, "Jr" $5 *', "<script>", "{=1+1}"]


def test_csv_holds_no_formula_and_leaves_other_text_alone():
    frame = pd.DataFrame({"=name": FORMULAS + HARMLESS, "paid": -2.5, "flagged": True})
    header, *rows = csv.reader(io.StringIO(csv_bytes(frame).decode("utf-8-sig")))
    assert header == ["'=name", "paid", "flagged"]
    assert rows == [[name, "-2.5", "true"] for name in ["'" + f for f in FORMULAS] + HARMLESS]


def test_a_workbook_holds_text_as_written():
    names = ["=1+1", "http://127.0.0.1:9/x", *HARMLESS]
    content = workbook_bytes({"Leads": pd.DataFrame({"name": names, "paid": 1.5})}, {"paid": "$#,##0"})
    rows = pd.read_excel(io.BytesIO(content), engine="calamine", header=None).to_numpy().tolist()
    assert rows == [["name", "paid"], *([name, 1.5] for name in names)]
    sheet = zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
    assert b"<f" not in sheet and b"hyperlink" not in sheet


def test_results_are_written_whole_or_not_at_all(tmp_path):
    with pytest.raises(TypeError):
        write_results(tmp_path / "out", {"good.csv": pd.DataFrame({"a": [1]}), "bad.json": {"a": object()}})
    assert not list((tmp_path / "out").iterdir())


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        (words.dollars(-1234.5, cents=True), "-$1,234.50"),
        (words.dollars(-0.2), "$0"),
        (words.about_dollars(84_213), "$84,000"),
        (words.about_dollars(999_900), "$1 million"),
        (words.number(0.012345), "0.0123"),
        (words.number(1200), "1,200"),
        (words.percent(0.999), "over 99%"),
        (words.percent(0.004), "under 1%"),
        (words.plural(1, "stratum", "strata"), "1 stratum"),
        (words.listing("abc"), "a, b and c"),
    ],
)
def test_numbers_read_as_people_say_them(found, expected):
    assert found == expected


@pytest.mark.parametrize("is_shared", [False, True])
def test_results_are_their_owners_alone_unless_the_folder_is_a_groups(tmp_path, is_shared):
    (ordinary := tmp_path / "ordinary").touch()
    tmp_path.chmod(0o2775 if is_shared else 0o755)
    write_results(tmp_path, {"lines.csv": "B1"})
    assert (tmp_path / "lines.csv").stat().st_mode & 0o777 == (ordinary.stat().st_mode & 0o777 if is_shared else 0o600)


def test_a_result_never_replaces_the_file_that_it_came_from(cli, tmp_path):
    content = "provider_id,code,services,paid\nP1,99213,5,300\nP2,99213,6,400\n"
    (tmp_path / "providers.csv").write_text(content)
    refused = cli("outliers", tmp_path / "providers.csv", "--out", tmp_path)
    assert refused.status == 2 and "would replace a file that you gave" in refused.err
    assert (tmp_path / "providers.csv").read_text() == content
