"""Each claim's dollars count once: reused numbers, totals, headers, repeats, and files that do not say everything."""

from datetime import date

import pytest

from engine.data import correct, load_dataset, open_dataset, views
from engine.data.reading.columns import ColumnError
from engine.errors import InputError
from engine.sampling.universe import Universe, universe_units

WHO = "provider_id,beneficiary_id,service_date,"


def claims(header, *rows):
    """Lines of one provider, patient and day."""
    return "\n".join([WHO + header, *(f"P1,B1,2014-01-20,{row}" for row in rows)])


def total(dataset):
    """What was paid, once it is known that every other dollar is accounted for."""
    account = dataset.account
    assert account.paid + sum(paid for *_, paid in account.set_aside) == pytest.approx(account.paid_read)
    assert all(paid > 0 for _, lines, paid in account.set_aside if not lines)
    return account.paid


def audited(dataset, unit="claim", **limits):
    units, steps = universe_units(dataset.lines, Universe("P1", unit, **limits))
    assert sum(step.paid for step in steps[1:]) == steps[0].paid == dataset.account.paid
    return dict(zip(units["id"], units["paid"], strict=True))


@pytest.mark.parametrize(
    ("text", "paid"),
    [
        ("payer,claim_id,npi,patient_id,adjustment,paid\nA,1,P1,B1,1,100\nB,1,P1,B1,7,40", 140),
        ("claim_id,npi,patient_id,adjustment,paid\n1,P1,B1,1,100\n1,P1,B2,1,200\n1,P1,B2,7,180", 280),
        ("claim_id,npi,adjustment,paid\n1,P1,1,100\n1,P2,1,200\n1,P2,7,180", 280),
        ("claim_id,npi,patient_id,adjustment,paid\n1,P1,B1,1,100\n1,P2,B2,1,30\n1,P1,,8,0", 30),
        ("claim_id,original_claim_id,npi,patient_id,paid\n1,,P1,B1,100\n1,,P1,B2,30\n2,1,P1,B2,20", 120),
        (claims("claim_id,adjustment,paid", "UNKNOWN,1,100", "UNKNOWN,7,40", "0,1,5", "0,7,3"), 148),
        (claims("claim_id,adjustment,paid", "Not assigned,1,100", "Not assigned,7,40", "99999,1,5", "99999,7,3"), 148),
        ("submitting_state,claim_id,npi,patient_id,adjustment,paid\nME,1,P1,7,1,100\nUT,1,P2,7,7,40", 140),
    ],
)
def test_a_claim_is_its_number_with_its_patient_and_source(opened, text, paid):
    assert total(opened(text)) == paid


def test_claims_that_share_a_number_are_separate_units_and_stay_audited(opened):
    header = "claim_id,line_number,provider_id,beneficiary_id,paid\n"
    dataset = opened(header + "1,1,P1,B1,10\n1,1,P1,B2,20\n2,1,P1,B1,30")
    units = audited(dataset)
    assert (sorted(units.values()), units["2"]) == ([10, 20, 30], 30)
    assert sorted(audited(dataset, audited={"claim": (min(units, key=units.get),)}).values()) == [20, 30]
    assert audited(dataset, audited={"claim": ("1",)}) == audited(dataset, audited={"line": ("1/1",)}) == {"2": 30}


def test_an_audit_by_code_takes_each_lines_own_payment(opened):
    rows = ["A,1,LAB,10,2010", "A,2,KNEE,2000,2010", "B,1,LAB,10,900", "B,2,KNEE,800,900", "C,1,LAB,10,500"]
    dataset = opened(claims("claim_id,line_number,code,paid,claim_paid", *rows))
    assert (total(dataset), audited(dataset)) == (3410, {"A": 2010, "B": 900, "C": 500})
    assert audited(dataset, codes=("LAB",)) == {"A": 10, "B": 10, "C": 10}
    assert sum(audited(dataset, "line").values()) == 2830


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("claim_paid", ["90", "90"]),
        ("paid,claim_paid", ["0,90", "0,90"]),
        ("paid,claim_paid", ["60,90", "60,90"]),
        ("paid,claim_paid,denied", ["0,90,Y", "0,90,Y"]),
    ],
)
def test_where_only_the_total_is_known_an_audit_by_code_or_line_refuses(opened, header, rows):
    dataset = opened(claims(f"claim_id,code,{header}", f"A,LAB,{rows[0]}", f"A,KNEE,{rows[1]}"))
    assert (total(dataset), audited(dataset)) == (90, {"A": 90})
    for limits in ({"codes": ("LAB",)}, {"codes": ("KNEE",)}, {"unit": "line"}):
        with pytest.raises(InputError, match="only the total of the whole claim"):
            audited(dataset, **limits)


def test_a_total_that_covers_days_outside_the_audit_is_left_out(opened):
    rows = "A,P1,2014-01-20,X,90\nA,P1,2014-02-20,Y,90\nB,P1,2014-01-21,X,7\nB,P1,2014-01-22,Y,7"
    assert audited(opened(f"claim_id,npi,service_date,code,paid\n{rows}"), end=date(2014, 1, 31)) == {"B": 7}


@pytest.mark.parametrize(
    ("rows", "paid"),
    [
        (["A,0450,X,200", "A,0300,Y,50", "A,0001,,250"], [200, 50]),
        (["A,0450,X,200", "A,0001,,200", "B,0001,X,9"], [200, 9]),
        (["A,0450,X,0", "A,0300,Y,0", "A,0001,,250"], [250, None]),
        (["A,0450,X,250", "A,0300,Y,250", "A,0001,,250"], [250, None]),
        (["A,0450,X,200", "A,0300,Y,50", "A,0001,,0"], [200, 50]),
    ],
)
def test_revenue_code_0001_is_the_claims_total(opened, column, rows, paid):
    dataset = opened(claims("claim_id,revenue_code,code,paid", *rows))
    assert (column(dataset, "paid"), total(dataset)) == (paid, sum(filter(None, paid)))


@pytest.mark.parametrize(
    ("files", "paid"),
    [
        ([["A,1,100,jan", "A,1,100,feb", "A,2,7,feb"]], 107),
        ([["A,1,100,jan", "B,1,100,jan"]], 200),
        ([["A,1,100,jan", "A,1,-100,feb", "A,1,100,mar"]], 100),
        ([["A,1,100,jan"], ["A,1,100,jan", "A,1,-100,feb", "A,1,100,mar"]], 100),
        ([["A,1,100,jan"], ["A,01,100.00,feb"]], 100),
        ([["A,1,100,jan", "A,1,-100,feb", "A,1,-100,mar", "B,1,7,mar"]], 7),
        ([["A,,100,jan", "A,,100,jan", "A,,7,jan"]], 207),
    ],
)
def test_a_line_delivered_twice_counts_once(opened, files, paid):
    assert total(opened(*(claims("claim_id,line_number,paid,batch", *rows) for rows in files))) == paid


def test_what_may_be_a_repeat_or_a_later_version_is_said(opened):
    restated = opened(claims("claim_id,line_number,paid", "A,1,100"), claims("claim_id,line_number,paid", "A,1,80"))
    assert total(restated) == 180
    assert restated.notes[0].startswith("1 line ($80) with the claim and line number of another")


@pytest.mark.parametrize("replacements", [("A,1,7,80", "A,1,7,60"), ("A,1,7,60", "A,1,7,80")])
def test_of_two_undated_replacements_the_lower_stands_in_either_order(opened, replacements):
    undated = opened(claims("claim_id,line_number,adjustment,paid", "A,1,1,100", *replacements))
    assert total(undated) == 60
    assert "nothing dates the versions" in undated.notes[0]


@pytest.mark.parametrize(
    ("header", "rows", "paid"),
    [
        ("rev_code", ["0450,200", "0300,50", "1,250"], 250),
        ("claim_id,procedure_code", ["A,0450,200", "A,0300,50", "A,0001,250"], 250),
        ("claim_id,APC", ["A,0450,200", "A,0001,30"], 230),
        ("claim_id,line_number,code", ["A,00,,300", "A,01,X,200", "A,02,Y,100"], 300),
        ("claim_id,line_number,code", ["A,0,X,200", "A,1,Y,200", "B,0,X,1", "B,1,Y,2"], 403),
    ],
)
def test_a_total_line_in_another_form_must_add_up(opened, header, rows, paid):
    assert total(opened(claims(f"{header},paid", *rows))) == paid


@pytest.mark.parametrize(
    ("amounts", "others", "is_total"),
    [([300, 2500], "", True), ([300, 2500, 410, 95], "0", True), ([180, 180, 185], "0", False)],
)
def test_a_total_on_the_first_line_is_not_that_lines_payment(opened, amounts, others, is_total):
    rows = [row for n, paid in enumerate(amounts) for row in (f"C{n},1,LAB,{paid}", f"C{n},2,KNEE,{others}")]
    text = claims("claim_id,line_number,code,paid", *rows)
    dataset = opened(text)
    assert sum(audited(dataset).values()) == sum(amounts)
    if is_total:
        with pytest.raises(InputError, match="only the total of the whole claim"):
            audited(dataset, codes=("LAB",))
        dataset = opened(text, amounts="per-line")
    assert sum(audited(dataset, codes=("LAB",)).values()) == sum(amounts)


def test_a_lines_own_date_and_payment_come_before_its_claims(opened, column):
    rows = ["A,X,300,200,2014-01-25", "A,Y,300,100,"]
    dataset = opened(claims("claim_id,code,paid_amount,line_paid_amount,line_service_date", *rows))
    assert (total(dataset), column(dataset, "paid")) == (300, [200, 100])
    assert column(dataset, "service_date") == [date(2014, 1, 25), date(2014, 1, 20)]


def test_claims_with_no_amount_say_so(opened):
    assert "no dollars" in opened(claims("code,Field 9", "A,5")).notes[0]


def test_a_repeat_is_known_although_the_extract_gained_a_column(opened):
    later = claims("claim_id,paid,provider_name,paid_date", "A,100,Lee,2014-02-01", "B,5,Lee,2014-02-01")
    assert total(opened(claims("claim_id,paid", "A,100"), later)) == 105


def test_headers_complete_their_lines_and_decide_their_fate(opened):
    rows = ["A,1,800", "B,1,50", "C,1,70", "C,8,70", "D,1,9", "D,1,9"]
    lines = "claim_id,line_number,code,paid\nA,1,X,0\nA,2,Y,0\nB,1,X,30\nB,2,Y,20\nC,1,X,70"
    dataset = opened(claims("claim_id,adjustment,paid", *rows), lines)
    assert [file.kind for file in dataset.inputs] == ["claim headers", "claims"]
    assert (total(dataset), audited(dataset)) == (859, {"A": 800, "B": 50, "D": 9})


def test_another_file_settles_the_order_of_day_and_month(opened, column):
    doubtful, month_first, day_first = (f"{WHO}paid\nP1,B1,{day}/2022,1" for day in ("01/03", "01/17", "17/01"))
    assert column(opened(doubtful, month_first), "service_date")[0] == date(2022, 1, 3)
    assert column(opened(doubtful, day_first), "service_date")[0] == date(2022, 3, 1)
    with pytest.raises(ColumnError, match="either way round"):
        opened(doubtful, month_first, day_first)


def test_placeholder_dates_are_no_dates(opened, column):
    days = ["1000-01-01", "10000101", "1900-01-01", "01/01/1753", "1960-01-01", "2099-12-31", "2999-12-31"]
    dataset = opened(claims("admission_date,paid", *(f"{day},1" for day in days), "2014-01-19,1"))
    assert column(dataset, "admission_date") == [None] * len(days) + [date(2014, 1, 19)]


@pytest.mark.parametrize(
    ("names", "header", "years"),
    [
        (["mohs_2013.csv"], "beneficiaries", [2013]),
        (["export_2026.csv"], "beneficiaries", [None]),
        (["claims_2026.csv"], "beneficiary_id", [None]),
        (["claims_2013.csv", "claims_2014.csv"], "beneficiary_id", [2013, 2014]),
    ],
)
def test_only_a_yearly_file_takes_its_year_from_its_name(workspace, write, column, names, header, years):
    paths = [write(f"npi,code,{header},paid\nP1,A,12,{paid}", name) for paid, name in enumerate(names)]
    dataset = open_dataset(workspace, paths)
    assert column(dataset, "year") == years
    assert any("taken from its name" in note for note in dataset.notes) == any(years)


@pytest.mark.parametrize("role", ["provider_id", "beneficiary_id", "service_date", "paid"])
def test_a_second_file_with_another_header_is_asked_about(opened, role):
    second = claims("code,paid", "B,7").replace(role, "Field 9")
    with pytest.raises(ColumnError, match="no column is known") as asked:
        opened(claims("code,paid", "A,5"), second)
    assert (asked.value.about, asked.value.file) == (role, "file1.csv")
    assert total(opened(claims("code,paid", "A,5"), second, **{role: "Field 9"})) == 12


def test_an_unknown_amount_does_not_make_a_file_a_roster(opened):
    with pytest.raises(ColumnError, match="amount paid"):
        opened("npi,code,paid\nP1,A,5", "npi,code,Net Amount\nP1,A,7")


def test_a_roster_is_no_claims_although_it_has_a_code_and_repeats_a_provider(opened):
    dataset = opened(claims("code,paid", "A,5"), "npi,code,specialty,beds\nP1,Z,Surgery,\nP1,Y,Podiatry,4")
    assert [(file.kind, file.unused) for file in dataset.inputs] == [("claims", []), ("providers", ["code", "beds"])]
    (provider,) = views.providers(dataset).frame().to_dict("records")
    assert [provider[name] for name in ("lines", "paid", "specialty", "beds")] == [1, 5, "Surgery", 4]
    assert any("rows that differ for 1 provider" in note for note in dataset.notes)


@pytest.mark.parametrize("ids", [("member_id,person_id", "M1,B1"), ("member_id", "M1")])
def test_a_table_of_patients_may_have_several_spans_and_another_key(opened, column, ids):
    header, who = ids
    lines = "claim_id,npi,person_id,member_id,paid\n1,P1,B1,M1,5"
    spans = [f"{who},2013-01-01,2014-01-15,Gold", f"{who},2014-01-01,,Silver", f"{who},2012-01-01,,Bronze"]
    table = "\n".join([f"{header},enrollment_start_date,death_date,tier", *spans])
    dataset = opened(lines, table, beneficiary_id="person_id")
    assert column(dataset, "death_date") == [date(2014, 1, 15)]
    assert views.beneficiaries(dataset).frame()["tier"].tolist() == ["Silver"]


def test_the_user_may_say_what_a_file_is(workspace, opened):
    dataset = opened(claims("paid", "5"), "npi,code,paid\nP1,A,7")
    entry = correct(dataset.entry, {"kind": "providers"}, dataset.inputs[1].digest)
    assert (total(dataset), total(load_dataset(workspace, entry.id))) == (12, 5)


def test_a_monthly_summarys_totals_rows_and_impossible_payments_are_set_aside(opened):
    rows = ["G1,P1,20,100", ",P2,20,7", ",,20,107", ",,20,2e13", "G1,P1,30,2.1e13", "G1,P1,40,5e9"]
    header = "service_month,billing_id,rendering_id,beneficiaries,paid"
    dataset = opened("\n".join([header, *(f"2019-08-01,{row}" for row in rows)]))
    reasons = {reason.split()[1]: lines for reason, lines, _ in dataset.account.set_aside}
    assert (total(dataset), reasons) == (107, {"totals": 2, "impossible": 2})


def test_source_rows_have_every_column_as_written(opened, column):
    dataset = opened("npi,code,paid,Clerk\nP2,A,$5.00,Ann\nP1,B,6,Bo", "npi,code,paid,line_id\nP1,A,7,x")
    first, _, last = column(dataset, "line_id")
    rows = views.source_rows(dataset, [last, first]).frame().fillna("")
    assert rows.to_numpy().tolist() == [
        [first, "file0.csv", 2, "P2", "A", "$5.00", "Ann", ""],
        [last, "file1.csv", 2, "P1", "A", "7", "", "x"],
    ]
    assert not len(views.source_rows(dataset, []))
