import random
from datetime import date, timedelta

import pandas as pd
import pytest

from engine.data import open_dataset
from engine.exclusions import lists

BARRED, BACK, LATER, CLINIC = "1000000001", "1000000002", "1000000003", "1000000004"
CMS = (
    "ENRLMT_ID,NPI,FIRST_NAME,MDL_NAME,LAST_NAME,ORG_NAME,MULTIPLE_NPI_FLAG,STATE_CD,PROVIDER_TYPE_DESC,"
    "REVOCATION_RSN,REVOCATION_EFCTV_DT,REENROLLMENT_BAR_EXPRTN_DT"
)


def around_the_dates(*providers):
    days = {"2023-03-09": 1, "2023-03-10": 20, "2023-05-31": 300, "2023-06-01": 4000}
    return [{"provider_id": p, "service_date": day, "paid": paid} for p in providers for day, paid in days.items()]


def test_payments_count_from_exclusion_until_reinstatement(claims, oig, findings):
    kept = oig({"NPI": BARRED}, {"NPI": BACK, "REINDATE": "20230601"}, {"NPI": LATER, "EXCLDATE": "20240101"})
    found = findings(claims(*around_the_dates(BARRED, BACK, LATER)), kept)
    assert found.dollars.to_dict() == {BARRED: 4320, BACK: 320, LATER: 0}
    assert "predate" in found.sentence[LATER]
    assert found.strength[LATER] < found.strength[BACK]


def test_someone_reinstated_before_the_claims_is_no_lead(claims, oig, findings):
    kept = oig({"NPI": BACK, "EXCLDATE": "20100101", "REINDATE": "20150101"})
    assert findings(claims({"provider_id": BACK}), kept).empty


def test_the_all_zero_npi_matches_nobody(claims, oig, findings):
    assert findings(claims({"provider_id": "0000000000"}, {"provider_id": CLINIC}), oig({"LASTNAME": "DOE"})).empty


@pytest.mark.parametrize("role", ["rendering_id", "billing_id", "attending_id", "referring_id", "operating_id"])
def test_anyone_named_on_a_claim_is_matched_and_so_is_who_was_paid(claims, oig, findings, role):
    dataset = claims({"provider_id": CLINIC, role: BARRED}, {"provider_id": CLINIC, role: BACK})
    found = findings(dataset, oig({"NPI": BARRED, "LASTNAME": "DOE"}))
    assert found.dollars.to_dict() == {CLINIC: 100, BARRED: 100}
    assert found["name"][BARRED] == "DOE"


def test_money_paid_on_a_denied_line_counts(claims, oig, findings):
    dataset = claims({"provider_id": BARRED, "denied": "Y", "paid": 30}, {"provider_id": BARRED, "denied": "N"})
    assert findings(dataset, oig({"NPI": BARRED})).dollars[BARRED] == 130


@pytest.mark.parametrize(
    ("column", "periods"),
    [("year", ["2022", "2023", "2024", "2025"]), ("service_month", ["2023-02", "2023-03", "2023-04", "2025-06"])],
)
def test_a_row_for_a_year_or_a_month_counts_only_if_all_of_it_was_excluded(claims, oig, findings, column, periods):
    rows = [{"provider_id": BARRED, column: period, "paid": 10**place} for place, period in enumerate(periods)]
    found = findings(claims(*rows, without=["service_date"]), oig({"NPI": BARRED, "REINDATE": "20250630"}))
    assert found.dollars[BARRED] == 100
    assert "Not counted: 2 lines" in found.sentence[BARRED]


def test_an_undated_file_gives_no_dollars(claims, oig, findings):
    dataset = claims({"provider_id": BARRED}, name="export_2026.csv", without=["service_date"])
    found = findings(dataset, oig({"NPI": BARRED}))
    assert (found.dollars[BARRED], found.strength[BARRED]) == (0, 0.3)
    assert "cannot show" in found.sentence[BARRED]


@pytest.mark.parametrize("cells", ["Excluded,,", "Reinstated,1/15/2020,", "Excluded,1/15/2020,1/15/2019"])
def test_an_entry_without_its_dates_is_a_weak_lead_that_says_so(claims, typed, findings, cells):
    found = findings(claims({"provider_id": BARRED}), typed("NPI,Status,Start Date,End Date", f"{BARRED},{cells}"))
    assert (found.dollars[BARRED], found.strength[BARRED]) == (0, 0.3)
    assert "a date that the list does not give" in found.sentence[BARRED]


def test_a_person_on_two_lists_is_one_finding_whose_dollars_count_once(claims, oig, typed, findings):
    state = typed("NPI,Start Date,End Date", f"{BARRED},2023-01-01,2023-06-01")
    found = findings(claims(*around_the_dates(BARRED)), oig({"NPI": BARRED}), state)
    assert found.dollars.tolist() == [4321]
    assert "oig.csv" in found.sentence[BARRED]
    assert "state.csv" in found.sentence[BARRED]


@pytest.mark.parametrize("order", [1, -1])
def test_a_reinstatement_file_ends_the_exclusion_that_it_names(workspace, claims, oig, findings, order):
    full = oig({"NPI": BARRED}, {"NPI": BACK}, {"NPI": LATER})
    news = oig(
        {"NPI": BACK, "REINDATE": "20230601"},
        {"NPI": LATER, "EXCLDATE": "20100101", "REINDATE": "20230401"},  # Of an earlier exclusion
        name="rein.csv",
    )
    for kept in [full, news][::order]:
        lists.use(workspace, kept)
    assert findings(claims(*around_the_dates(BARRED, BACK, LATER))).dollars.to_dict() == {
        BARRED: 4320,
        BACK: 320,
        LATER: 4321,
    }


def test_oigs_reinstatement_does_not_end_a_states_exclusion(claims, oig, typed, findings):
    state = typed("NPI,Start Date", f"{BACK},2023-03-10")
    found = findings(claims(*around_the_dates(BACK)), state, oig({"NPI": BACK, "REINDATE": "20230601"}))
    assert found.dollars[BACK] == 4320


def test_a_row_that_says_reinstated_ends_the_earlier_row(claims, typed, findings):
    kept = typed("NPI,Action,Action Date", f"{BACK},Excluded,2023-03-10", f"{BACK},Reinstated,2023-06-01")
    found = findings(claims(*around_the_dates(BACK)), kept)
    assert found.dollars[BACK] == 320
    assert found.sentence[BACK].startswith("Excluded on 2023-03-10, until 2023-06-01 (state.csv: excluded);")


@pytest.mark.parametrize(
    ("status", "end", "paid"),
    [("Excluded: license expired", "", 4320), ("", "Not reinstated", 4320), ("Inactive", "", 0)],
)
def test_words_end_an_exclusion_only_where_they_say_so(claims, typed, findings, status, end, paid):
    kept = typed("NPI,Status,Start Date,Reinstatement Date", f"{BARRED},{status},2023-03-10,{end}")
    assert findings(claims(*around_the_dates(BARRED)), kept).dollars[BARRED] == paid


def test_leave_to_apply_again_is_no_reinstatement(claims, typed, findings):
    kept = typed("NPI,StartDate,ReinstatedDate,EligibleToReapplyDate", f"{BARRED},2023-03-10,,2023-06-01")
    assert findings(claims(*around_the_dates(BARRED)), kept).dollars[BARRED] == 4320


def test_cms_cannot_tell_what_followed_the_end_of_its_bar(claims, typed, findings):
    kept = typed(
        CMS, f"I20100101000001,{BARRED},JO,,DOE,,N,ME,PRACTITIONER,424.535(A)(3) Felonies,03/10/2023,05/31/2023"
    )
    found = findings(claims(*around_the_dates(BARRED)), kept)
    assert found.dollars[BARRED] == 20
    assert found.sentence[BARRED].startswith("Revoked on 2023-03-10, until 2023-05-31 at least")


@pytest.mark.parametrize(("home", "away"), [("MA", "NH"), ("Massachusetts", "new hampshire"), ("22", "30")])
def test_a_waiver_covers_its_state_from_its_date(claims, oig, findings, home, away):
    rows = [{**row, "state": home} for row in around_the_dates(BARRED)]
    rows += [{**row, "state": away} for row in around_the_dates(BACK)]
    waiver = {"WAIVERDATE": "20230531", "WVRSTATE": "MA"}
    found = findings(claims(*rows), oig({"NPI": BARRED, **waiver}, {"NPI": BACK, **waiver}))
    assert found.dollars.to_dict() == {BACK: 4320, BARRED: 20}
    assert "waiver from 2023-05-31 covers MA" in found.sentence[BARRED]


@pytest.mark.parametrize("seed", range(3))
def test_dollars_agree_with_a_walk_through_every_line(claims, typed, findings, seed):
    chance = random.Random(seed)
    people = [str(1000000001 + number) for number in range(6)]

    def day():
        return date(2023, 1, 1) + timedelta(chance.randrange(40))

    starts = {(chance.choice(people), day()) for _ in range(7)}
    spans = [(who, start, start + timedelta(chance.choice([0, 3, 10, 99]))) for who, start in sorted(starts)]
    rows = [
        {"provider_id": chance.choice(people), "referring_id": chance.choice(people), "service_date": day(), "paid": n}
        for n in range(1, 80)
    ]
    expected = {}
    for row in rows:
        for party in {row["provider_id"], row["referring_id"]}:
            if any(who == party and start <= row["service_date"] < end for who, start, end in spans):
                for subject in {party, row["provider_id"]}:
                    expected[subject, party] = expected.get((subject, party), 0) + row["paid"]
    lines = [",".join(map(str, span)) for span in spans]
    kept = [typed("NPI,Start,End", *part, name=f"{n}.csv") for n, part in enumerate([lines[:5], lines[3:]])]
    found = findings(claims(*rows), *kept).set_index("key", append=True).dollars
    assert found[found > 0].to_dict() == expected


@pytest.mark.parametrize(
    "headers",
    [
        "BENE_ID,CLM_ID,NCH_CLM_TYPE_CD,LINE_NUM,PRVDR_NUM,PRVDR_NPI,RFR_PHYSN_NPI",
        "BENE_ID,CLM_ID,NCH_CLM_TYPE_CD,LINE_NUM,PRF_PHYSN_NPI,CARR_CLM_BLG_NPI_NUM,RFR_PHYSN_NPI",
    ],
)
def test_an_excluded_biller_and_orderer_put_each_dollar_in_the_queue_once(oig, cli, tmp_path, headers):
    claim_type = 82 if "PRVDR_NPI" in headers else 71
    lines = [f"B{n},K{n},{claim_type},1,{CLINIC},{BARRED},{BACK},2023-04-05,A4253,{900 + n}" for n in (1, 2)]
    file, out = tmp_path / "claims.csv", tmp_path / "out"
    file.write_text("\n".join([f"{headers},LINE_1ST_EXPNS_DT,HCPCS_CD,LINE_NCH_PMT_AMT", *lines]), encoding="utf-8")
    oig({"NPI": BARRED, "BUSNAME": "SUPPLY CO"}, {"NPI": BACK, "LASTNAME": "ORDERER"})
    assert cli("leads", file, "--exclusions", tmp_path / "oig.csv", "--out", out).status == 0
    leads = pd.read_csv(out / "leads.csv", dtype={"provider_id": str})
    assert leads.at_risk.sum() == 1803
    assert {BARRED, BACK} <= set(leads.provider_id)
    assert cli("report", file, "--provider", BACK, "--exclusions", tmp_path / "oig.csv", "--out", out).status == 0
    report = (out / "report.html").read_text(encoding="utf-8")
    assert "ORDERER" in report
    assert "$1,803" in report


def test_a_repeated_option_uses_every_list_for_that_run_only(workspace, claims, oig, cli, tmp_path):
    claims({"provider_id": BARRED}, {"provider_id": BACK, "paid": 7}, {"provider_id": LATER, "paid": 50})
    oig({"NPI": BARRED}, name="jan.csv")
    oig({"NPI": BACK}, name="feb.csv")
    lists.use(workspace, oig({"NPI": LATER}))
    both = ["--exclusions", tmp_path / "jan.csv", "--exclusions", tmp_path / "feb.csv"]
    for options, at_risk in ((both, [100, 7]), ([], [50])):
        assert cli("leads", tmp_path / "claims.csv", "--out", tmp_path / "out", *options).status == 0
        assert pd.read_csv(tmp_path / "out/leads.csv").at_risk.tolist() == at_risk


def test_a_question_is_answered_by_the_option_that_it_names(claims, cli, tmp_path):
    claims(*around_the_dates(BARRED))
    (tmp_path / "state.csv").write_text(f"NPI,Exclusion Date,Released\n{BARRED},3/10/2023,6/1/2023\n", encoding="utf-8")
    command = ["leads", tmp_path / "claims.csv", "--exclusions", tmp_path / "state.csv", "--out", tmp_path / "out"]
    asked = cli(*command)
    assert asked.status == 2
    assert '--list-column "state.csv:reinstated=Released"' in asked.err
    command += ["--list-column", "state.csv:reinstated=Released"]
    assert "dates=month-first" in cli(*command).err
    assert cli(*command, "--list-column", "dates=month-first").status == 0
    assert pd.read_csv(tmp_path / "out/leads.csv").at_risk.tolist() == [320]
    assert "other.csv" in cli(*command, "--list-column", "other.csv:dates=month-first").err


def test_a_file_with_no_amounts_still_shows_who_billed_while_excluded(workspace, oig, findings, tmp_path):
    (tmp_path / "visits.csv").write_text(f"provider_id,beneficiary_id,service_date\n{BARRED},B1,2023-04-01\n", "utf-8")
    found = findings(open_dataset(workspace, [tmp_path / "visits.csv"]), oig({"NPI": BARRED}))
    assert (found.dollars[BARRED], found.strength[BARRED]) == (0, 0.99)
