import hashlib

import pandas as pd
import pytest

from engine.core import filters
from engine.core.filters import Filter
from engine.core.stored import to_json
from engine.core.tokens import token_for, value_behind
from engine.data import add_files, delete_dataset, load_dataset, open_dataset
from engine.errors import InputError
from engine.explore.columns import column, labels
from engine.explore.growth import fastest, growth_in_words, windows_of
from engine.explore.search import billers, on_lines
from engine.explore.selection import Selection
from engine.explore.view import View
from engine.explore.wording import cautions, finding

SUMMARY = "provider_id,code,year,services,beneficiaries,paid\nA,1,2022,30,20,100\nA,2,2022,40,15,50\nB,1,2023,12,11,9\n"


@pytest.fixture
def summary(workspace, tmp_path):
    (tmp_path / "summary.csv").write_text(SUMMARY, encoding="utf-8")
    return open_dataset(workspace, [tmp_path / "summary.csv"])


def test_patients_are_never_added_over_a_summarys_rows(summary):
    view = View(Selection(), ("provider_id",))
    groups = view.groups(summary)
    assert groups[["patients", "is_floor", "services"]].to_numpy().tolist() == [[20, True, 70], [11, False, 12]]
    totals = view.selection.totals(summary)
    assert "at least 20 patients" in totals.words and "cannot be known" in " ".join(cautions(summary, view, totals))


def test_drilling_down_asks_who_what_and_when_and_ends_at_the_lines(mixed):
    dataset, _ = mixed
    view, asked = View(Selection(), ("weekday",)), []
    while view.by:
        view = view.drilled(dataset, view.groups(dataset).dropna(subset="key_0").iloc[0])
        asked += view.by
    assert asked == ["provider_id", "code", "month"]
    rows = view.selection.source_rows(dataset, 100)
    assert rows["Paid, as counted"].tolist() == rows.paid.astype(float).tolist() and 'Plan "kind"' in rows


def test_a_files_own_columns_have_their_kinds_and_any_other_name_is_refused(mixed):
    dataset, _ = mixed
    kinds = {name: column(dataset, name).kind for name in labels(dataset) if name.startswith("file:")}
    assert kinds == {'file:Plan "kind"': "text", "file:Copay": "number", "file:Reviewed": "date"}
    for name in ("paid; drop table t", "file:nothing", "drg"):
        with pytest.raises(InputError, match="no column"):
            View(Selection(), (name,)).groups(dataset)


def test_a_header_files_own_column_describes_each_line_of_its_claim(workspace, tmp_path):
    header = (
        "claim_id,provider_id,beneficiary_id,service_date,Channel\nC1,P1,B1,2023-01-05,Paper\nC2,P1,B2,2023-01-06,Web\n"
    )
    (tmp_path / "headers.csv").write_text(header, encoding="utf-8")
    lines = "claim_id,line_number,code,paid\nC1,1,99213,10\nC1,2,36415,3\nC2,1,99213,20\n"
    (tmp_path / "lines.csv").write_text(lines, encoding="utf-8")
    dataset = open_dataset(workspace, [tmp_path / "headers.csv", tmp_path / "lines.csv"])
    groups = View(Selection(), ("file:Channel",)).groups(dataset)
    assert groups[["key_0", "paid"]].to_numpy().tolist() == [["Web", 20], ["Paper", 13]]


@pytest.mark.parametrize(
    ("values", "test"),
    [
        ((), filters.IS),
        (("a",), "like"),
        (("", ""), filters.NUMBER_RANGE),
        (("9", "1"), filters.NUMBER_RANGE),
        (("nan", ""), filters.NUMBER_RANGE),
        (("1",), filters.TEXT_RANGE),
        (("March", ""), filters.DATE_RANGE),
    ],
)
def test_a_filter_that_means_nothing_is_refused(values, test):
    with pytest.raises(InputError):
        Filter("paid", values, test)


def test_discreet_words_name_no_patient_or_claim(claims):
    dataset = claims({"Member name": "Ann Lee", "Tier": "Gold"})
    selection = Selection.of(beneficiary_id="B1", claim_id="C1", **{"file:Member name": "Ann Lee", "file:Tier": "Gold"})
    secrets = ("B1", "C1", "Ann Lee")
    assert all(secret in selection.words(dataset) for secret in secrets)
    discreet = selection.words(dataset, discreet=True)
    assert "Gold" in discreet and not any(secret in discreet for secret in secrets)


def test_discreet_words_withhold_what_looks_like_names_whatever_its_header(claims):
    dataset = claims(*({"Guardian": f"Ann Lee {number}"} for number in range(201)))
    assert "Ann" not in Selection.of(**{"file:Guardian": "Ann Lee 7"}).words(dataset, discreet=True)


def test_a_token_lasts_holds_only_in_its_dataset_and_goes_with_it(claims):
    one, other = claims({}), claims({"paid": 7.0}, name="other.csv")
    token = token_for(one, "B1")
    assert token == token_for(one, "B1") != token_for(other, "B1")
    assert token not in hashlib.sha256(to_json("B1")).hexdigest()
    assert value_behind(one, token, str) == "B1"
    assert [value_behind(other, token, str), value_behind(one, token, View), value_behind(one, "../key", str)] == [
        None
    ] * 3
    delete_dataset(one.entry)
    assert value_behind(one, token, str) is None


def test_a_view_follows_its_dataset_into_a_new_version(claims, workspace, tmp_path):
    claims({}, name="january.csv"), claims({"claim_id": "C9", "paid": 5.0}, name="february.csv")
    paid = []
    for name in ("january.csv", "february.csv"):
        dataset = load_dataset(workspace, add_files(workspace, "Plan", [tmp_path / name]).id)
        paid.append(Selection.of(code="99213").totals(dataset).paid)
    assert paid == [100, 105]


def test_growth_leaves_out_an_unfinished_month_and_says_since_when(claims):
    days = [f"2023-0{month}-{day}" for month in range(1, 7) for day in (10, 28)] + ["2023-07-02", "2023-07-03"]
    steady = [{"service_date": day, "paid": 1000.0} for day in days]
    new = [{"service_date": day, "code": "Q4101", "provider_id": "P2", "paid": 300.0} for day in days[8:]]
    tiny = [
        {"service_date": days[0], "code": "36415", "paid": 0.1},
        {"service_date": days[9], "code": "36415", "paid": 9},
    ]
    dataset = claims(*steady, *new, *tiny, {"service_date": days[9], "code": "Q4101", "paid": 200.0})
    windows = windows_of(dataset)
    assert fastest(dataset, windows, "code")[["key", "recent"]].to_numpy().tolist() == [["Q4101", 1400], ["36415", 9]]
    growth = growth_in_words(dataset, windows, Selection.of(provider_id="P1"))
    assert growth == "$6,209 in Apr 2023 to Jun 2023, up 3% from $6,000 in Jan 2023 to Mar 2023"
    view = View.of(dataset, Selection.of(code="Q4101"))
    said = finding(dataset, view, view.selection.totals(dataset))
    assert "P2 is paid most for this code: 90.0% of it, since May 2023." in said


def test_months_are_set_against_the_year_before_where_there_is_one(claims):
    dataset = claims(*({"service_date": day} for day in pd.date_range("2022-01-01", periods=18, freq="ME")))
    windows = windows_of(dataset)
    assert (windows.words(windows.before), windows.words(windows.recent)) == (
        "Apr 2022 to Jun 2022",
        "Apr 2023 to Jun 2023",
    )


@pytest.mark.parametrize(
    ("lines", "compared"),
    [
        ([20] * 6 + [5] * 9, ["Jan 2022 to Mar 2022", "Jan 2023 to Mar 2023"]),  # A real fall is not left out,
        ([20] * 6 + [4], ["Jan 2022 to Mar 2022", "Apr 2022 to Jun 2022"]),  # but a month still arriving is.
        ([3] * 3 + [0] * 14 + [3] * 4, ["Jun 2023 to Jul 2023", "Aug 2023 to Sep 2023"]),
        ([3, 0, 0, 0, 3], None),
    ],
)
def test_growth_compares_the_latest_months_that_the_data_hold(claims, lines, compared):
    days = pd.date_range("2022-01-01", periods=len(lines), freq="ME").repeat(lines)
    windows = windows_of(claims(*({"service_date": day} for day in days)))
    assert (windows and [windows.words(windows.before), windows.words(windows.recent)]) == compared


def test_one_search_finds_each_kind_of_thing(claims):
    named = {"provider_name": "O'Brién", "provider_first_name": "Mary", "description": "Office visit"}
    dataset = claims(named | {"referring_id": "R7"}, {"provider_id": "P2", "provider_name": "Lee", "code": "J1100"})

    def found(text):
        return [(hit.role, hit.id) for hit in (*on_lines(dataset, text), *billers(dataset, text))]

    for text in ("O'Brién, Mary", "mary obrien", "Dr. Mary Q. O’Brien, M.D.", " p1 "):
        assert found(text) == [("provider_id", "P1")]
    assert found("b1") == [("beneficiary_id", "B1")] and found("C2") == [("claim_id", "C2")]
    assert found("R7") == [("provider_id", "R7")]
    assert found("j11") == [("code", "J1100")] and found("visit office") == [("code", "99213")]
    assert found("%") == found("' or 1=1 --") == found(",") == found(".") == []
