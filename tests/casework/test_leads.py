import io

import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.casework.decisions import Decision, decide
from engine.casework.dossier import Dossier
from engine.casework.leads import QueueSettings, queue
from engine.casework.practices import mark_practice
from engine.casework.queue_files import workbook
from engine.casework.ranking import ranked
from engine.casework.report import case_report
from engine.casework.worklist import Filters, Worklist
from engine.checks.exclusion import Exclusion
from engine.checks.outlier import UnlikePeers
from engine.checks.ring import SharedPatients
from engine.checks.shared.findings import Evidence, combined, findings_table, grade, marks_table
from engine.core.table import Table
from engine.demo import planted


@pytest.fixture
def worklist(demo):
    return Worklist.open(demo, queue(demo, QueueSettings.current(demo)))


def rank(findings, marks=(), paid_to=None, floor=0, checks=()):
    findings = pd.DataFrame(findings, columns=["id", "check", "strength", "dollars"])
    findings = findings.assign(sentence="Why.", headline="Why.", rank=findings.index)
    marks = pd.DataFrame(marks, columns=["id", "check", "line_id", "paid"]).assign(detail="")
    lines = Evidence(marks=marks_table("", pa.table(marks.assign(provider_id=paid_to or marks.id))))
    found = [Evidence(findings_table(check, rows, ["rank"])) for check, rows in findings.groupby("check")]
    providers = pd.DataFrame({"provider_id": findings.id.unique(), "paid": 1e9})
    providers = Table(providers.assign(name="", specialty="", city="", state=""))
    return ranked(combined([lines, *found]), providers, [SharedPatients(), Exclusion(), *checks], floor).frame()


def test_no_dollar_counts_twice():
    findings = [("A", "duplicate", 0.5, 30), ("A", "after_death", 0.5, 60), ("A", "outlier", 0.5, 65)]
    findings += [("B", "duplicate", 0.5, 10), ("B", "outlier", 0.5, 500)]
    marks = [("A", "duplicate", 1, 10), ("A", "duplicate", 2, 20), ("A", "after_death", 2, 20)]
    marks += [("A", "after_death", 3, 40), ("B", "duplicate", 4, 10)]
    assert rank(findings, marks).set_index("provider_id").at_risk.to_dict() == {"A": 70, "B": 500}


def test_a_line_held_against_its_orderer_too_is_at_risk_under_whoever_was_paid():
    findings = [("orderer", "exclusion", 0.9, 30), ("supplier", "exclusion", 0.9, 10)]
    marks = [("orderer", "exclusion", 1, 10), ("orderer", "exclusion", 2, 20), ("supplier", "exclusion", 1, 10)]
    leads = rank(findings, marks, paid_to="supplier").set_index("provider_id")
    assert leads.at_risk.to_dict() == {"orderer": 20, "supplier": 10}
    assert leads.involved.to_dict() == {"orderer": 30, "supplier": 10}


@given(st.lists(st.tuples(st.sampled_from("ABC"), st.sampled_from("xy"), st.integers(0, 3), st.integers(1, 50))))
def test_the_queues_total_is_the_most_held_against_each_line(marks):
    findings = [(provider, "x", 0.5, 0) for provider in "ABC"]
    most = {line: max(dollars for *_, at, dollars in marks if at == line) for *_, line, _ in marks}
    assert rank(findings, marks, paid_to="B").at_risk.sum() == sum(most.values())


def test_evidence_leads_dollars_break_ties_and_sources_add_up():
    findings = [("weak but large", "outlier", 0.3, 1e6), ("strong", "outlier", 0.8, 1e4)]
    findings += [("strong and larger", "outlier", 0.8, 2e4), ("two", "outlier", 0.8, 2e4), ("two", "ring", 0.5, 0)]
    assert list(rank(findings).provider_id) == ["two", "strong and larger", "strong", "weak but large"]


def test_a_large_clear_scheme_comes_before_a_small_certain_one():
    findings = [("certain", "exclusion", 0.99, 40_000), ("clear and large", "outlier", 0.8, 1_360_000)]
    assert list(rank(findings).provider_id) == ["clear and large", "certain"]


@given(st.floats(0.01, 0.99), st.floats(0, 1), st.integers(0, 10**7), st.integers(0, 10**7))
def test_more_evidence_and_more_dollars_never_rank_lower(strength, share, dollars, more):
    findings = [("less", "outlier", strength * share, dollars), ("a more", "outlier", strength, dollars + more)]
    assert rank(findings).provider_id[0] == "a more"


def test_a_check_that_has_weighed_the_dollars_keeps_its_own_order():
    findings = [("first", "outlier", 0.7, 1e3), ("larger", "outlier", 0.8, 1e6), ("rule", "duplicate", 0.9, 1e4)]
    assert list(rank(findings).provider_id) == ["larger", "rule", "first"]
    assert list(rank(findings, checks=[UnlikePeers()]).provider_id) == ["first", "rule", "larger"]


@given(
    st.lists(st.tuples(st.floats(0.45, 0.95), st.integers(1000, 10**6)), min_size=2, max_size=5),
    st.floats(0.1, 0.9),
    st.data(),
)
@settings(max_examples=10)
def test_a_finding_of_another_check_never_costs_an_outlier_its_turn(outliers, strength, data):
    findings = [(f"P{turn}", "outlier", *found) for turn, found in enumerate(outliers)]
    findings.append(("rule", "duplicate", 0.8, 2e4))
    who = data.draw(st.sampled_from(findings[:-1]))[0]
    before = rank(findings, checks=[UnlikePeers()]).set_index("provider_id")["rank"]
    after = rank([*findings, (who, "units", strength, 10)], checks=[UnlikePeers()]).set_index("provider_id")["rank"]
    assert after[who] <= before[who]


def test_the_first_outlier_stays_before_a_larger_one_when_a_weak_check_names_it_too():
    findings = [("first", "outlier", 0.7, 1e3), ("larger", "outlier", 0.8, 1e6), ("rule", "duplicate", 0.9, 1e4)]
    leads = rank([*findings, ("first", "units", 0.2, 10)], checks=[UnlikePeers()])
    assert list(leads.provider_id) == ["first", "larger", "rule"]


def test_an_estimate_does_not_count_again_what_is_held_against_the_orderer():
    findings = [("orderer", "exclusion", 0.9, 300), ("supplier", "outlier", 0.9, 500)]
    leads = rank(findings, [("orderer", "exclusion", 1, 300)], paid_to="supplier").set_index("provider_id")
    assert leads.at_risk.to_dict() == {"orderer": 300, "supplier": 200}
    assert leads.involved["supplier"] == 500


def test_the_floor_spares_exclusions_rings_that_clear_it_together_and_findings_without_dollars():
    findings = [("under", "duplicate", 0.9, 499.99), ("at", "duplicate", 0.3, 500), ("excluded", "exclusion", 0.9, 7)]
    findings += [("R1", "ring", 0.6, 300), ("R2", "ring", 0.6, 300), ("no dollars", "outlier", 0.5, 0)]
    rows = rank(findings, floor=500)
    assert list(rows.provider_id[rows.is_small]) == ["under"] == list(rows.provider_id[-1:])


def test_a_ring_stands_together_by_its_whole_sum_but_a_weak_one_lets_a_strong_member_go():
    alone = [("alone", "outlier", 0.8, 15_000)]
    ring = [("R1", "ring", 0.8, 10_000), ("R2", "ring", 0.8, 9_000), ("R3", "ring", 0.8, 100)]
    assert list(rank(alone + ring).provider_id) == ["R1", "R2", "R3", "alone"]
    weak = rank([*alone, *((member, "ring", 0.2, 1e4) for member in ("R1", "R2", "R3")), ("R1", "outlier", 0.9, 1e5)])
    assert list(zip(weak.provider_id, weak.members, strict=True)) == [("R1", 1), ("alone", 1), ("R2", 2), ("R3", 2)]


def test_each_planted_ring_is_one_entry_that_opens_on_its_first_new_member(demo, worklist):
    truth = planted(worklist.queue.leads)
    rings = truth[truth.scheme == "ring"].groupby("group").provider_id.agg(list)
    entries, rows = worklist.entries(), worklist.rows().set_index("provider_id")
    assert entries.at_risk.sum() == pytest.approx(rows.at_risk.sum())
    for members in rings:
        (entry,) = entries[entries.provider_id.isin(members)].itertuples()
        assert entry.name.startswith(f"Ring of {len(members)}: ")
        assert entry.at_risk == pytest.approx(rows.at_risk[members].sum())
    first, second, *rest = members
    decide(demo, worklist.queue, first, Decision("escalated"), after=0)
    entry = worklist.afresh().entries().set_index("provider_id").loc[second]
    assert entry.status == f"{1 + len(rest)} new, 1 escalated"
    new = worklist.afresh().filtered(Filters(statuses=("new",))).entries().set_index("provider_id")
    assert new["name"][second].startswith(f"{1 + len(rest)} of a ring of {len(members)}")


def test_the_demo_queue_opens_on_what_was_planted(worklist):
    truth = planted(worklist.queue.leads)
    schemes = truth[~truth.honest]
    assert (schemes["rank"] <= 20).sum() >= 18
    assert schemes.loc[schemes.scheme.isin(["ring", "excluded", "duplicates", "after death"]), "rank"].notna().all()
    assert not (truth.loc[truth.honest, "rank"] <= 20).any()
    rows = worklist.rows()
    assert (rows.at_risk <= rows.paid).all()


def test_a_rings_dollars_are_its_source_rows(worklist):
    member = worklist.queue.evidence.findings.where(check="ring").iloc[0]
    case = Dossier.open(worklist.dataset, worklist.queue, member.id)
    assert case.rows("ring").paid.sum() == pytest.approx(member.dollars)
    assert case.trend("ring").marked.sum() == pytest.approx(member.dollars)
    assert case.trend().paid.sum() == pytest.approx(case.profile["paid"]) == case.codes().amount.sum()


def test_filters_agree_with_pandas(worklist):
    rows = worklist.rows()
    top = rows.iloc[0]
    for filters, wanted in [
        (Filters(search=f" {top['name'].upper()} {top.provider_id}"), rows.index == 0),
        (Filters(search="%' or 1=1 --"), rows.index < 0),
        (Filters(specialties=(top.specialty,)), rows.specialty == top.specialty),
        (Filters(places=(top.place,)), rows.city == top.city),
        (Filters(places=(top.state,), checks=("ring",)), rows.checks.map(lambda kinds: "ring" in kinds)),
    ]:
        assert list(worklist.filtered(filters).rows().provider_id) == list(rows.provider_id[wanted])


def test_a_lead_dismissed_out_of_the_filter_keeps_its_neighbours(demo, worklist):
    new = worklist.filtered(Filters(statuses=("new",), by_dollars=True))
    first, second, third = new.rows(3).provider_id
    assert (new.position(second).number, new.position(first).previous) == (2, None)
    decide(demo, worklist.queue, second, Decision("dismissed", "Fine"), after=0)
    new = new.afresh()
    position = new.position(second)
    assert (position.previous, position.following, position.number) == (first, third, None)
    assert new.position(first).following == third
    assert worklist.afresh().totals().leads["dismissed"] == 1


def test_a_provider_who_is_no_lead_is_found_by_search(demo, worklist):
    found = worklist.queue.evidence.findings
    quiet = demo.lines.query("select min(provider_id) from t anti join found on id = provider_id", found=found).iloc[
        0, 0
    ]
    assert worklist.others(10).empty
    assert list(worklist.filtered(Filters(search=quiet)).others(10).provider_id) == [quiet]
    assert "Not a lead" in case_report(Dossier.open(demo, worklist.queue, quiet))


def test_a_known_practice_takes_its_dollars_out_of_the_queue(demo, worklist):
    truth = planted(worklist.queue.leads)
    practice = set(truth.provider_id[truth.scheme == "group practice"])
    mark_practice(demo, practice, True, "One clinic")
    after = worklist.afresh().filtered(Filters(statuses=("dismissed",))).rows()
    assert set(after.provider_id) and set(after.provider_id) <= practice
    assert after.at_risk.sum() == 0


def test_a_blatant_outlier_reads_strong_on_its_own(claims):
    prices = {f"P{n}": 95.0 + n % 11 for n in range(60)} | {"blatant": 500.0, "mild": 135.0}
    billing = {"specialty": "Cardiology", "services": 200, "beneficiaries": 100, "year": 2023}
    rows = [{"provider_id": provider, "paid": 200 * price, **billing} for provider, price in prices.items()]
    dataset = claims(*rows, without=["beneficiary_id", "service_date", "claim_id"])
    leads = queue(dataset, QueueSettings.current(dataset)).leads.frame().set_index("provider_id")
    assert leads.strength.map(grade).to_dict() == {"blatant": "Strong", "mild": "Moderate"}


def test_the_workbook_holds_the_queue_and_its_decisions(demo, worklist):
    rows = worklist.rows()
    decide(demo, worklist.queue, rows.provider_id[0], Decision("escalated", owner="Ann"), after=0)
    sheets = pd.read_excel(io.BytesIO(workbook(worklist.afresh())), sheet_name=None, engine="calamine")
    assert sheets["Leads"]["At risk"].tolist() == pytest.approx(rows.at_risk.tolist())
    assert sheets["Leads"].Status[0] == sheets["Decisions"].Status[0] == "Escalated"


def test_the_commands_on_a_tiny_file(no_floor, claims, cli, tmp_path):
    claims({}, {}, {"provider_id": "1000000001", "paid": 7.0})
    (tmp_path / "list.csv").write_text("NPI,EXCLDATE\n1000000001,20200101\n", encoding="utf-8")
    file, out = tmp_path / "claims.csv", tmp_path / "out"
    for options, at_risk in ((["--exclusions", tmp_path / "list.csv"], [7, 100]), ([], [100])):
        assert cli("leads", file, "--out", out, *options).status == 0
        leads = pd.read_csv(out / "leads.csv")
        assert list(leads.columns[:5]) == ["provider_id", "rank", "at_risk", "reasons", "status"]
        assert leads.at_risk.tolist() == at_risk
    assert cli("report", file, "--provider", "P1", "--out", out).status == 0
    assert "$100 at risk" in (out / "report.html").read_text(encoding="utf-8")

    for refused in (["report", file, "--provider", "nobody"], ["leads", file, "--exclusions", file]):
        assert cli(*refused, "--out", tmp_path / "none").status == 2
        assert not (tmp_path / "none").exists()
