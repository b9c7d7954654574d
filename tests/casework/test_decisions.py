import shutil
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.casework import decisions, practices
from engine.casework.decisions import Decision, decide, history
from engine.casework.dossier import Dossier
from engine.casework.drafts import Draft
from engine.casework.growth import REOPENS, WORSENS, Cited, growth
from engine.casework.leads import current_queue
from engine.casework.practices import known_practices, mark_practice, practice_of
from engine.casework.report import case_report
from engine.casework.standing import history_table, standing_of
from engine.casework.worklist import Worklist
from engine.core.records import Conflict, Record
from engine.data import add_files, correct, load_dataset, remove_file
from engine.data.identity import is_npi
from engine.errors import InputError
from engine.migration.decisions import from_format_1

NPI = "1234567893"  # The worked example in CMS's note on the check digit
DISMISSED = Decision("dismissed", "Fine")

pytestmark = pytest.mark.usefixtures("no_floor")


def twice(provider, paid=100.0, day="2023-03-10", **columns):
    """A claim and its duplicate."""
    line = {"provider_id": provider, "beneficiary_id": f"B{provider}", "service_date": day, "code": "99213"}
    return [{"claim_id": f"{provider} {day} {n}", **line, "paid": paid, **columns} for n in (1, 2)]


def once(provider, **columns):
    return twice(provider, **columns)[:1]


@pytest.fixture
def add(workspace, tmp_path):
    """Add a file of these lines to a dataset, and give the version that it makes."""

    def added(lines, name="Payer"):
        path = tmp_path / f"file-{len(list(tmp_path.glob('file-*')))}.csv"
        pd.DataFrame(lines).to_csv(path, index=False)
        return load_dataset(workspace, add_files(workspace, name, [path]).id)

    return added


@pytest.fixture
def leads(cli, tmp_path):
    def run(*options):
        outcome = cli("leads", "--dataset", "Payer", "--out", tmp_path / "out", *options)
        assert outcome.status == 0, outcome.err
        return pd.read_csv(tmp_path / "out/leads.csv", dtype="str", keep_default_na=False).set_index("provider_id")

    return run


def save(dataset, provider, decision, after=None, actor="Ann"):
    theirs = load_dataset(replace(dataset.workspace, actor=actor), dataset.link)
    return decide(theirs, current_queue(theirs), provider, decision, after)


def standing(dataset, provider):
    return standing_of(dataset, current_queue(dataset), provider)


def test_the_second_of_two_writers_is_refused_and_a_repeat_records_nothing(add):
    dataset = add(twice("A"))
    assert save(dataset, "A", Decision("escalated", note="Call"), after=0)
    assert not save(dataset, "A", Decision("escalated", note="Call "), after=0)
    assert not save(dataset, "A", Decision("escalated"), after=1)
    with pytest.raises(Conflict, match="Ann"):
        save(dataset, "A", DISMISSED, after=0, actor="Bob")
    assert save(dataset, "A", Decision("new", "A tip"), after=1, actor="Bob")
    said = [(r.record.actor, r.decision.status, r.decision.reason) for r in history(dataset, current_queue(dataset))]
    assert said == [("Ann", "escalated", ""), ("Bob", "new", "A tip")]


def test_a_draft_keeps_its_own_changes_and_takes_a_colleagues_for_the_rest(add):
    dataset = add(twice("A"))
    draft = replace(Draft.blank(standing(dataset, "A")), typed=Decision("reviewing", note="Mine"))
    save(dataset, "A", Decision("escalated", owner="Ann"))
    assert not draft.is_saved(standing(dataset, "A"))
    assert draft.merged(standing(dataset, "A")).typed == Decision("reviewing", owner="Ann", note="Mine")


@pytest.mark.parametrize("arguments", [["A", "dismissed"], ["A", "guilty"], ["nobody", "reviewing"]])
def test_decide_refuses_a_dismissal_with_no_reason_and_what_does_not_exist(add, cli, arguments):
    dataset = add(twice("A"))
    assert cli("decide", "--dataset", "Payer", "--provider", arguments[0], "--status", arguments[1]).status == 2
    assert not dataset.records.history(decisions.DECISION)


def test_a_dismissal_reopens_when_the_provider_is_found_paid_while_excluded(add, cli, leads, tmp_path):
    dataset = add(twice(NPI, 55_871 / 2))
    decided = ["decide", tmp_path / "file-0.csv", "--provider", NPI]
    assert cli(*decided, "--status", "reviewing", "--owner", "Ann").status == 0
    assert cli(*decided, "--status", "Dismissed", "--reason", "Twins").status == 0
    shutil.rmtree(dataset.workspace.home / "cache")
    assert leads().loc[NPI, ["status", "change", "owner"]].tolist() == ["dismissed", "", "Ann"]

    (tmp_path / "list.csv").write_text(f"NPI,EXCLDATE\n{NPI},20200101\n", encoding="utf-8")
    excluded = ["--exclusions", tmp_path / "list.csv"]
    assert leads(*excluded).loc[NPI, ["status", "change", "at_risk"]].tolist() == ["new", "reopened", "55871.0"]
    findings = pd.read_csv(tmp_path / "out/findings.csv", dtype={"id": "str"})
    assert list(findings.columns[:6]) == ["subject", "id", "check", "strength", "dollars", "sentence"]
    assert findings.set_index("check").dollars.to_dict() == {"exclusion": 55_871, "duplicate": 55_871 / 2}

    cli(*decided, "--status", "dismissed", "--reason", "Twins", *excluded)
    assert leads(*excluded).status[NPI] == "dismissed"


def test_leads_says_what_is_new_worse_reopened_and_gone(add, leads, tmp_path):
    first = add([line for name in ("same", "worse", "little", "much") for line in twice(name, 1000)] + once("new"))
    second = add(twice("gone", day="2023-04-10"))
    for provider in ("little", "much"):
        save(second, provider, DISMISSED)
    assert leads().change.to_dict() == dict.fromkeys(["same", "worse", "little", "much"], "same") | {"gone": "new"}

    may = {"worse": 300, "little": 100, "much": 900, "new": 50}
    third = add([line for name, paid in may.items() for line in twice(name, paid, "2023-05-10")])
    assert leads()[["status", "change"]].T.to_dict("list") == {
        "same": ["new", "same"],
        "gone": ["new", "same"],
        "worse": ["new", "worse"],
        "new": ["new", "new"],
        "little": ["dismissed", "same"],
        "much": ["new", "reopened"],
    }
    assert "up from $1,000 to $1,900" in standing(third, "much").caution
    assert "Reopened" in case_report(Dossier.open(third, current_queue(third), "much"))

    remove_file(third.entry, next(file.digest for file in second.kept if file not in first.kept))
    assert "gone" not in leads().index
    gone = pd.read_excel(tmp_path / "out/leads.xlsx", "Gone", engine="calamine")
    assert gone[["Provider id", "At risk then"]].to_numpy().tolist() == [["gone", 100]]


def test_anyone_with_a_decision_is_in_the_queue_even_with_no_claims_left(add):
    add(twice("lead") + once("quiet") + once("undecided"))
    dataset = add(twice("left", provider_name="Jo Doe"))
    save(dataset, "quiet", Decision("escalated"))
    save(dataset, "left", Decision("reviewing"))
    dataset = load_dataset(dataset.workspace, remove_file(dataset.entry, dataset.kept[1].digest).id)
    worklist = Worklist.open(dataset, current_queue(dataset))
    rows = worklist.rows()[["rank", "provider_id", "at_risk"]]
    assert rows.to_numpy().tolist() == [[1, "lead", 100], [2, "left", 0], [3, "quiet", 0]]
    assert worklist.totals().leads.to_dict() == {"new": 1, "reviewing": 1, "dismissed": 0, "escalated": 1}
    assert worklist.position("lead").following == "left"
    assert "Jo Doe" in case_report(Dossier.open(dataset, worklist.queue, "left"))


@pytest.mark.parametrize(
    ("provider", "name", "other_name", "follows"),
    [
        (NPI, "Jo Doe", "Jo Roe", True),
        ("P1", "Jo O'Doe", "ODOE, JO", True),
        ("P1", "Jo Doe", "Al Roe", False),
        ("P1", "", "", False),
        ("1234567890", "", "", False),  # A wrong check digit
        ("9000000007", "Jo Doe", "Al Roe", False),  # A right one, but no NPI starts with 9
    ],
)
def test_a_decision_follows_only_plainly_the_same_provider(add, provider, name, other_name, follows):
    save(add(twice(provider, provider_name=name)), provider, DISMISSED)
    other = add(twice(provider, day="2023-06-01", provider_name=other_name), "Other")
    assert Worklist.open(other, current_queue(other)).rows().status.tolist() == ["dismissed" if follows else "new"]
    assert ("from Payer" in standing(other, provider).caution) == follows


def test_a_decision_elsewhere_neither_overrules_a_datasets_own_nor_adds_a_stranger(add):
    here, there, unrelated = add(twice(NPI)), add(twice(NPI, 90), "There"), add(twice("P1"), "Unrelated")
    save(here, NPI, Decision("escalated"))
    save(there, NPI, DISMISSED)
    assert [standing(each, NPI).status for each in (here, there)] == ["escalated", "dismissed"]
    assert Worklist.open(unrelated, current_queue(unrelated)).rows().provider_id.tolist() == ["P1"]


def test_a_decision_on_a_biller_is_not_one_on_the_doctor_with_that_number(add):
    lines = pd.DataFrame(twice("17", billing_id="17", rendering_id="17")).drop(columns="provider_id")
    entry = add(lines).entry

    def audited(column):
        return load_dataset(entry.workspace, correct(entry, {"provider_id": column}).id)

    save(audited("billing_id"), "17", DISMISSED)
    assert standing(audited("rendering_id"), "17").status == "new"
    assert standing(audited("billing_id"), "17").status == "dismissed"


@given(st.integers(100_000_000, 299_999_999))
def test_one_last_digit_in_ten_makes_an_npi(stem):
    # CMS's short form: double every other digit from the right, add up the digits, and add 24 for the prefix.
    digits = "".join(str(int(digit) * (2 - place % 2)) for place, digit in enumerate(str(stem)))
    assert [last for last in range(10) if is_npi(f"{stem}{last}")] == [-(24 + sum(map(int, digits))) % 10]


@given(st.floats(0, 1e7), st.floats(0, 1e7), st.floats(0, 1e7))
def test_more_money_never_closes_what_less_reopened(then, now, extra):
    def grown(amount, rise):
        return bool(growth([Cited("duplicate", 0.5, then, "")], [Cited("duplicate", 0.5, amount, "")], rise))

    assert grown(now, REOPENS) <= grown(now + extra, REOPENS) <= grown(now + extra, WORSENS)
    assert not grown(min(now, then), WORSENS)


def test_a_large_estimate_hides_no_other_checks_dollars_and_a_faint_finding_is_no_news():
    estimate, unpaid = Cited("outlier", 0.9, 900_000, ""), Cited("exclusion", 0.3, 0, "")
    assert "$0 to $300" in growth([estimate, unpaid], [estimate, replace(unpaid, dollars=300)], REOPENS)
    assert not growth([estimate], [estimate, Cited("membership", 0.15, 0, "")], REOPENS)


def test_a_known_practice_covers_part_of_itself_but_no_newcomer_and_shows_in_each_history(add):
    dataset = add([line for name in "ABCDE" for line in once(name)])
    for _ in range(2):
        mark_practice(dataset, "ABCD", True, "One clinic")
    with pytest.raises(InputError, match="One clinic"):
        mark_practice(dataset, "ABCD", True, "Another")
    assert practice_of(dataset, "CBA").practice.reason == "One clinic"
    assert practice_of(dataset, "ABCE") is None
    mark_practice(dataset, "ABC", False)
    assert known_practices(dataset) == ()
    said = history_table(dataset, current_queue(dataset), {"D", "E"})
    assert said[["Provider id", "Status", "Reason"]].to_numpy().tolist() == [
        ["D", "Ring dismissed as a known practice", "One clinic"],
        ["D", "Ring put back in the queue", ""],
    ]


def test_a_known_practice_follows_only_its_own_members_and_is_put_back_in_one_dataset(add):
    def named(names, day):
        return [
            line for id_, name in zip("ABCD", names, strict=True) for line in once(id_, provider_name=name, day=day)
        ]

    here, there = add(named("abcd", "2023-01-13")), add(named("abcx", "2023-02-13"), "There")
    mark_practice(here, "ABCD", True, "One clinic")
    assert known_practices(there) == (frozenset("ABC"),)
    assert known_practices(add(named("wxyz", "2023-03-13"), "Strangers")) == ()
    mark_practice(there, "ABC", False)
    assert (known_practices(here), known_practices(there)) == ((frozenset("ABCD"),), ())


@pytest.mark.parametrize("kept_evidence", [True, False])
def test_a_dismissal_in_format_1_holds_until_there_is_more(add, kept_evidence):
    findings = [{"kind": "duplicate", "strength": 0.3, "dollars": 100.0, "sentence": "Twice."}]
    evidence = {"dataset": "q1.csv", "data_hash": "ab", "rank": 1, "at_risk": 100.0, "findings": findings}
    body = {"format": 1, "status": "dismissed", "reason": "Twins", "owner": "Ann", "note": ""}
    body["evidence"] = evidence if kept_evidence else {}
    dataset = add(twice("P1"))
    (record,) = from_format_1(Record("decision", "P1", 1, "2026-05-04T09:30:00+00:00", "Ann", dataset.id, body))
    assert from_format_1(record) == [record]
    dataset.records.append(record.kind, record.key, record.body)
    assert (standing(dataset, "P1").status, standing(dataset, "P1").caution) == ("dismissed", "")
    assert standing(add(twice("P1", 5000, "2023-05-10")), "P1").is_reopened == kept_evidence


def test_a_known_practice_in_format_1_holds_where_its_ids_do(add, workspace):
    body = {"providers": ["A", "B", "C"], "known": True, "reason": "One clinic"}
    (record,) = from_format_1(Record("known practice", '["A", "B", "C"]', 1, "", "Ann", None, body))
    workspace.records.append(record.kind, record.key, record.body)
    assert known_practices(add(once("A") + once("B") + once("C"))) == (frozenset("ABC"),)


@pytest.mark.parametrize("module", [decisions, practices])
def test_a_damaged_or_newer_record_is_refused(module):
    for body, cause in (({"format": 99}, "newer"), ({"format": 2, "status": "guilty"}, "damaged")):
        with pytest.raises(InputError, match=cause):
            module.read(body)
