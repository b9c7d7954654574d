import pandas as pd
import pytest

from engine.errors import InputError
from engine.exclusions import lists
from engine.exclusions.fields import Answers, Question

NPI, OTHER = "1000000004", "1000000012"


def rows(workspace, kept, *columns):
    entries = lists.entries_of(workspace, kept)[list(columns)]
    return [tuple(row) for row in entries.astype(object).where(entries.notna(), None).to_numpy()]


@pytest.mark.parametrize(
    ("headers", "cells", "ended"),
    [
        ("Provider Name,NPI Number,Action,Effective Date,Expiration Date", "Jo Doe,#,Debarment,@,6/30/2021", True),
        ("Name,National Provider Identifier (NPI),Suspension/Exclusion Effective Date", "Jo Doe,#,@", False),
        ("Termination Date,Letter Date,Provider Name,NPI,Termination Reason", "@,2/14/2020,Jo Doe,#,Fraud", False),
        ("LAST NAME,FIRST NAME,BUSINESS NAME,SANCDATE,NPI", "Doe,Jo,,20200115,#", False),
        ("First Name,Last Name or Entity Name,NPI#,Effective Date,Reinstate", "Jo,Doe,#,@,6/30/2021", True),
        ("Individual/Entity,NPI,Action Type,Date of Action", "Jo Doe,#,Excluded,@", False),
        ("Excluded Entity,NPI/Atypical ID Excluded,Exclusion Date,Date Added", "Jo Doe,#,@,3/14/2021", False),
        ("Name,NPI,Sanction Date1,Sanction Source1,Sanction Date2", "Jo Doe,#,@,OIG,3/14/2021", False),
        ("Name,NPI,Affiliated NPI,Effective Date,Sanction End Date", f"Jo Doe,#,{OTHER},@,6/30/2021", True),
        ("Name,License,Provider Number,Suspended", f"Jo Doe,{OTHER},00G123456; #,@", False),
        ("Provider,Phone,NPI,From,To", "Jo Doe,2075550100,#,@,6/30/2021", True),
        ("Name,NPI,Exclusion Period Start,Exclusion Period End", "Jo Doe,#,@,6/30/2021", True),
        ("Name,NPI,Suspend Date,Reinstatement Date", "Jo Doe,#,@,Indefinite", False),
        ("Name,NPI,Start Date,Date Eligible for Reinstatement", "Jo Doe,#,@,6/30/2021", False),
        ("Name,NPI,Exclusion Dates", "Jo Doe,#,@ - 6/30/2021", True),
        ("Name,NPI,Exclusion Date,End Date", 'Jo Doe,#.0,"January 15, 2020",12/31/2299', False),
        ("Name (Last First),NPI,Action Date", "Jo Doe,NPI #,Exclusion - 1/15/20", False),
        ("Last Name or Business Name,First Name,NPI,Exclusion Date", "Doe,Jo,#,@", False),
        ("Legal Business Name,SSN,NPI,Exclusion Date", "Jo Doe,123456789,#,@", False),
        ("Provider Name,Organization Name,NPI,Effective Date", "Jo Doe,Acme,#,@", False),
        ("Provider #,Provider Verification,Subject,Exclusion Date", "#,By phone,Jo Doe,@", False),
        ("Name and NPI,Exclusion Date", "Jo Doe (NPI #),@", False),
        ("Name,NPI,Sanction Date1,Sanction Date2", "Jo Doe,#,,@", False),
        ("Name,NPI,Date Ineligible,Lic. Expiration", "Jo Doe,#,@,6/30/2021", False),
        ("Name,NPI,Termination Date,Comments", "Jo Doe,#,@,Reinstated effective 6/30/2021", True),
        ("Name,NPI,Termination Date,Comments", "Jo Doe,#,@,License reinstated 6/30/2021", False),
        ("Name,NPI,Termination Date,Comments", "Jo Doe,#,@,May be reinstated on 6/30/2021", False),
    ],
)
def test_a_list_is_read_by_what_its_headers_mean(workspace, typed, headers, cells, ended):
    kept = typed(headers, cells.replace("#", NPI).replace("@", "1/15/2020"))
    expected = ("Jo Doe", NPI, "2020-01-15", "2021-06-30" if ended else None)
    assert rows(workspace, kept, "name", "npis", "excluded", "reinstated") == [expected]


@pytest.mark.parametrize("between", ["; ", ", ", "/ N/A / ", "\n", "     ", ",", " & "])
def test_several_npis_in_a_cell_are_all_read(workspace, oig, between):
    kept = oig({"NPI": between.join([NPI, OTHER, NPI])}, {"NPI": "N/A", "LASTNAME": "BETA"})
    assert rows(workspace, kept, "npis") == [(f"{NPI} {OTHER}",), (None,)]


def test_every_sheet_is_read_and_one_of_notes_is_named(workspace, tmp_path):
    sheets = {
        "People": {"Last Name": ["Doe"], "First Name": ["Jo"], "NPI": [int(NPI)], "Action Date": ["1/15/2020"]},
        "Firms": {"NPI": [OTHER], "Organization Name": ["Acme"], "Action Date": [pd.Timestamp("2021-02-03")]},
        "Key": {"Abbreviation": ["RN", "MD"], "Stands for": ["Nurse", "Doctor"]},
    }
    with pd.ExcelWriter(tmp_path / "list.xlsx") as book:
        for title, columns in sheets.items():
            pd.DataFrame(columns).to_excel(book, sheet_name=title, index=False)
    kept = lists.keep(workspace, tmp_path / "list.xlsx")
    assert rows(workspace, kept, "row", "npis", "excluded") == [
        ("People row 2", NPI, "2020-01-15"),
        ("Firms row 2", OTHER, "2021-02-03"),
    ]
    assert '"Key"' in " ".join(kept.notes)


def test_no_entry_is_dropped_and_each_doubt_names_its_row(workspace, typed):
    kept = typed(
        "Name,NPI,Status,Start Date,End Date",
        f"Fine,{NPI},Excluded,1/15/2020,",
        "Undated,,Excluded,,",
        "Garbled,,Excluded,8/946549,",
        "Back,,Reinstated,1/15/2020,",
        "Backwards,,Excluded,1/15/2020,1/15/2019",
        "Short,123456789,Excluded,1/15/2020,",
        ",,Excluded,1/15/2020,",
        "Soon,,Excluded,1/15/2020,soon",
        "Broken,#REF!,Excluded,1/15/2020,",
    )
    assert kept.entries == 9
    notes = " ".join(kept.notes)
    for said in (
        "(row 3): no date",
        "(row 4): a date of exclusion that cannot",
        "(row 5 and row 9): ended",
        "(row 6): an end before",
        "(row 7): the number is not of ten",
        "(row 8): no name",
        "(row 10): a spreadsheet's error",
    ):
        assert said in notes


def test_full_width_digits_and_hard_spaces_are_plain_ones(workspace, oig):
    kept = oig({"NPI": "\uff11" + NPI[1:], "BUSNAME": "\xa0ACME\xa0CARE\xa0"})
    assert rows(workspace, kept, "npis", "name") == [(NPI, "ACME CARE")]


def test_null_is_a_surname(workspace, oig):
    assert rows(workspace, oig({"LASTNAME": "NULL", "FIRSTNAME": "JO"}), "name") == [("JO NULL",)]


def test_two_dates_that_could_each_be_the_start_are_asked_about(workspace, typed):
    lines = ("Name,NPI,Effective Date,Termination Date", f"Jo Doe,{NPI},1/15/2020,6/30/2021")
    with pytest.raises(Question, match="Effective Date"):
        typed(*lines)
    with pytest.raises(Question, match="Termination Date"):
        typed(*lines, answers=Answers({"Effective Date": "excluded"}))
    ends = typed(*lines, answers=Answers({"Effective Date": "excluded", "termination date": "reinstated"}))
    assert rows(workspace, ends, "excluded", "reinstated") == [("2020-01-15", "2021-06-30")]
    starts = typed(*lines, answers=Answers({"Effective Date": "ignore"}))
    assert rows(workspace, starts, "excluded", "reinstated") == [("2021-06-30", None)]


@pytest.mark.parametrize(
    ("lines", "header"),
    [
        (("Name,NPI,Date Added", f"Jo Doe,{NPI},1/15/2020"), "Date Added"),
        (("Name,NPI,Exclusion Date,Released", f"Jo Doe,{NPI},1/15/2020,1/15/2021"), "Released"),
        (("Name,Ref,Exclusion Date", f"Jo Doe,{NPI},1/15/2020"), "Ref"),
        (("Name,NPI,Exclusion Date", f"Jo Doe,{NPI},3/4/2020"), None),
    ],
)
def test_what_is_unclear_is_asked(typed, lines, header):
    with pytest.raises(Question) as asked:
        typed(*lines)
    assert asked.value.header == header


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (("NPI,EXCLDATE", "1.23E+09,20200101"), "row 2: the NPI has lost digits"),
        (("provider_id,beneficiary_id,paid", "1,2,3"), "file of claims"),
        (("colour,size", "red,large"), "no column that looks like a name"),
    ],
)
def test_what_cannot_be_a_list_is_refused_with_its_cause(typed, lines, cause):
    with pytest.raises(InputError, match=cause):
        typed(*lines)


@pytest.mark.parametrize(
    ("file", "entries", "with_end"),
    [
        ("other/exclusions.csv", 60, 0),
        ("exclusions/california.csv", 60, 0),
        ("exclusions/new_york.xlsx", 60, 0),
        ("exclusions/ohio.xlsx", 62, 0),
        ("exclusions/pennsylvania.csv", 63, 23),
        ("exclusions/texas.xls", 60, 24),
        ("exclusions/2304EXCL.csv", 249, 0),
        ("exclusions/2304REIN.csv", 37, 37),
    ],
)
def test_the_public_lists_are_read_without_a_question(workspace, shared, file, entries, with_end):
    kept = lists.keep(workspace, shared / "data" / file)
    read = lists.entries_of(workspace, kept)
    ends_before_it_starts = read.sure_until == read.excluded
    assert (len(read), read.name.count()) == (entries, entries)
    assert kept.ended + ends_before_it_starts.sum() == with_end


@pytest.mark.parametrize(("other", "entries"), [("Probation", 0), ("Probation revoked; excluded", 1)])
def test_a_sanction_that_does_not_bar_billing_is_no_exclusion(workspace, typed, other, entries):
    kept = typed(
        "Name,NPI,Status,Exclusion Date", f"Jo Doe,{NPI},Probation,1/15/2020", f"Al Roe,{OTHER},{other},1/15/2020"
    )
    assert rows(workspace, kept, "npis") == [(OTHER,)] * entries
    assert "does not bar billing" in kept.notes[0]
