"""CMS's tables, and users' own, are read as published and applied line by line."""

import pandas as pd
import pytest

from engine.checks import all_checks
from engine.checks.shared.runs import run
from engine.checks.shared.tables import kept
from engine.checks.shared.tables.reading import read_table
from engine.errors import InputError

PAIRS = """A title, as CMS has one.\t\t\t\t\t\t
Column 1\tColumn 2\t*=in existence\tEffective\tDeletion\tModifier\tPTP Edit Rationale
\t\tprior to 1996\tDate\tDate\t0=not allowed\t
\t\t\t\t*=no data\t1=allowed\t
10001\t20000\t\t20200101\t*\t0\tNever together
10001\t20001\t\t20200101\t*\t1\tTogether with a modifier
10001\t20002\t\t20200101\t20230309\t0\tDeleted the day before
10001\t20003\t\t20230311\t*\t0\tIn force the day after
10001\t20004\t\t20200101\t20230310\t0\tIts last day
10001\t20005\t\t20200101\t*\t9\tNever applied
10001\t20006\t\t\t20100101\t0\tDeleted
10001\t20006\t\t\t*\t1\tAnd brought back
"""
LIMITS = """HCPCS/CPT Code,{} Services MUE Values,MUE Adjudication Indicator
A4353,{},3 Date of Service Edit: Clinical
20000,2,1 Line Edit
99241,0,3 Date of Service Edit: Clinical
"""


@pytest.fixture
def load(workspace, tmp_path):
    def load_(text, name="rules.txt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        kept.set_in_use(workspace, table := kept.keep(workspace, tmp_path / name), True)
        return table

    return load_


def marked(dataset, name):
    check = all_checks()[name].current(dataset, 0)
    _, evidence = run(dataset, check)
    for provider in evidence.findings.frame().id:
        assert check.picture(dataset, evidence.of(provider)[0], evidence).data
    sql = "select claim_id, dollars from t join marks using (line_id)"
    return dict(dataset.lines.query(sql, marks=evidence.marks).to_numpy())


def test_a_pair_counts_while_in_force_unless_a_permitted_modifier_lifts_it(load, claims):
    load(PAIRS)
    lines = [{"claim_id": f"plain {n}", "code": f"2000{n}"} for n in range(7)]
    lines += [
        {"claim_id": f"modified {n}", "code": f"2000{n}", "modifier": "59", "beneficiary_id": "B2"} for n in (0, 1, 6)
    ]
    lines += [{"code": "10001"}, {"code": "10001", "beneficiary_id": "B2"}]
    lines += [{"code": "20000", "service_date": "2023-03-11"}, {"code": "20000", "provider_id": "P2"}]
    assert set(marked(claims(*lines), "unbundling")) == {"plain 0", "plain 1", "plain 4", "plain 6", "modified 0"}


def test_limits_go_by_the_biller_the_day_or_the_line_and_the_span(load, claims):
    load(LIMITS.format("Practitioner", 1), "one.csv")
    load(LIMITS.format("DME Supplier", 600), "two.csv")
    dataset = claims(
        {"claim_id": "doctor", "code": "A4353", "services": 4},
        {"code": "A4353", "services": 3, "service_date": "2023-04-01", "end_date": "2023-04-03"},
        {"code": "A4353", "services": 600, "provider_id": "supplier"},
        {"claim_id": "early", "code": "A4353", "services": 400, "provider_id": "supplier", "beneficiary_id": "B2"},
        {"claim_id": "late", "code": "A4353", "services": 400, "provider_id": "supplier", "beneficiary_id": "B2"},
        {"code": "20000", "services": 2},
        {"code": "20000", "services": 2},
        {"code": "99241", "services": 1},
    )
    assert marked(dataset, "units") == {"doctor": 75, "early": 25, "late": 25}


def test_own_minutes_extend_the_built_in_ones_until_they_are_removed(load, claims, workspace):
    dataset = claims(*({"code": "X1234", "services": 24, "service_date": f"2023-03-1{day}"} for day in range(5)))
    table = load("Code,Minutes\nx1234,60\n", "own.csv")
    assert list(marked(dataset, "hours").values()) == [50] * 5
    kept.set_in_use(workspace, table, False)
    assert marked(dataset, "hours") == {}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,town\nA,B\n", "is no table of rules"),
        (PAIRS.replace("20230309", "soon"), 'column "Deletion", row 7'),
        (LIMITS.format("Practitioner", "many"), "row 2: this is not a whole number"),
        ("code,components\n80061,82465\n", "two or more codes"),
        ("code,minutes\n97112,15\n97110,\n", "row 3: a code needs its minutes"),
    ],
)
def test_a_bad_table_is_refused_by_row(load, text, message):
    with pytest.raises(InputError, match=message):
        load(text)


def test_rules_given_to_a_command_serve_that_run_only(claims, cli, tmp_path, workspace):
    claims({"code": "10001"}, {"code": "20000", "paid": 900.0})
    (tmp_path / "pairs.txt").write_text(PAIRS, encoding="utf-8")
    assert (
        cli("leads", tmp_path / "claims.csv", "--out", tmp_path / "out", "--rules", tmp_path / "pairs.txt").status == 0
    )
    found = pd.read_csv(tmp_path / "out/findings.csv")
    assert found[["id", "check", "dollars"]].to_numpy().tolist() == [["P1", "unbundling", 900]]
    assert kept.in_use(workspace) == ()


@pytest.mark.parametrize(
    ("name", "billers", "rows"),
    [
        ("ccipra-v322r0-f1_first_rows.txt", "practitioners", 154),
        ("MCR_MUE_PractitionerServices_Eff_07-01-2026_first_rows.csv", "practitioners", 44),
        ("ncci_mue_practitioner_2024q3.csv", "practitioners", 14_677),
        ("ncci_mue_dme_2024q3.csv", "suppliers", 2_928),
    ],
)
def test_cms_own_files_are_read_whole(shared, name, billers, rows):
    reading = read_table(shared / "data/rules" / name)
    assert (reading.billers, len(reading.rows)) == (billers, rows)
