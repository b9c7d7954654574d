import hashlib
import json

import pytest

from engine.core.records import Conflict, Record
from engine.data import open_dataset
from engine.exclusions import lists, rulings
from engine.exclusions.entries import read_entries
from engine.exclusions.fields import Answers
from engine.exclusions.matching import ExclusionSettings, matching
from engine.exclusions.sheets import open_list
from engine.migration import exclusion_lists

VALID_NPI = "1234567893"
DOE = {"LASTNAME": "DOE", "FIRSTNAME": "JO", "DOB": "19700215", "ADDRESS": "1 MAIN ST", "CITY": "BANGOR"}
JO = {"provider_name": "Jo Doe", "state": "ME"}


def candidates(dataset, *kept):
    return matching(dataset, ExclusionSettings.current(dataset, kept or None)).candidates


def test_names_are_compared_as_people_would(claims, oig):
    alike = {
        "José O'Neil": {"LASTNAME": "ONEIL", "FIRSTNAME": "JOSE"},
        "Roe, Ann B., M.D.": {"LASTNAME": "ROE", "FIRSTNAME": "ANN"},
        "Lan Do": {"LASTNAME": "DO", "FIRSTNAME": "LAN"},
        "Example Pharmacy": {"BUSNAME": "EXAMPLE PHARMACY, INC"},
        "The Smith & Jones Clinic, L.L.C.": {"BUSNAME": "SMITH AND JONES CLINIC"},
        "Example Community Home Health Services, Inc.": {"BUSNAME": "EXAMPLE COMMUNITY HOME HEALTH"},
        "Penobscot Valley Rehabilitation Center": {"BUSNAME": "PENOBSCOT VALLEY REHABILITATIO"},
        "Corner Drug": {"BUSNAME": "XY LLC DBA CORNER DRUG"},
    }
    unlike = ["Example Pharmacy Services", "Example Community Home Care", "Ann Doe", "Inc", "Lan"]
    rows = [{"provider_id": name, "provider_name": name, "state": "ME"} for name in [*alike, *unlike]]
    assert sorted(candidates(claims(*rows), oig(*alike.values())).provider_id) == sorted(alike)


def test_one_column_of_names_may_put_the_surname_first(claims, typed):
    kept = typed("provider_name,exclusion_effective_date", "SMITH JOHN PAUL   MD,07/26/2016")
    rows = [{"provider_id": name, "provider_name": name, "state": "NY"} for name in ("John Smith", "John Paul Jones")]
    found = candidates(claims(*rows), kept)
    assert (list(found.provider_id), list(found.basis)) == (["John Smith"], ["Same name; state not known"])


def test_a_states_list_gives_candidates_in_that_state(claims, typed):
    kept = typed("Name,Start Date", "Jo Doe,2020-01-01", answers=Answers(issuer="UT"))
    dataset = claims(JO, {**JO, "provider_id": "P2", "state": "UT"})
    assert list(candidates(dataset, kept).provider_id) == ["P2"]


@pytest.mark.parametrize(("header", "maine", "kansas"), [("PRVDR_STATE_CD", "20", "17"), ("ST_FIPS", "23", "20")])
def test_a_states_number_is_read_by_its_columns_code(workspace, oig, tmp_path, header, maine, kansas):
    text = f"provider_id,provider_name,{header},paid\nP1,Jo Doe,{maine},1\nP2,Jo Doe,{kansas},1\n"
    (tmp_path / "claims.csv").write_text(text, encoding="utf-8")
    dataset = open_dataset(workspace, [tmp_path / "claims.csv"], {"state": header})
    assert list(candidates(dataset, oig(DOE)).provider_id) == ["P1"]


def test_a_namesake_with_another_npi_is_no_candidate(claims, oig):
    dataset = claims(JO, {**JO, "provider_id": VALID_NPI})
    assert list(candidates(dataset, oig({**DOE, "NPI": "1000000004"})).provider_id) == ["P1"]


def test_a_states_provider_number_gives_a_candidate(claims, typed, findings):
    kept = typed("Name,NPI,Provider ID,Action Date", 'Jo Doe,,"0097147, 9616359",2020-01-01')
    dataset = claims({"provider_id": "9616359"}, {"provider_id": "9616358"})
    assert list(candidates(dataset, kept).provider_id) == ["9616359"]
    assert findings(dataset, kept).empty


def test_a_name_counts_only_once_confirmed_and_in_next_months_list(claims, oig, findings):
    dataset, kept = claims(JO, {**JO, "provider_id": "P2", "state": "UT"}), oig(DOE)
    (candidate,) = candidates(dataset, kept).itertuples()
    assert (candidate.listed_birth_date, candidate.listed_place) == ("1970-02-15", "1 MAIN ST, BANGOR, ME")
    assert findings(dataset, kept).empty

    rulings.rule(dataset, "P1", candidate.entry, same=True, after=0)
    next_month = oig({"BUSNAME": "ANOTHER"}, DOE)
    assert findings(dataset, next_month).dollars.to_dict() == {"P1": 100}
    with pytest.raises(Conflict):
        rulings.rule(dataset, "P1", candidate.entry, same=False, after=0)
    rulings.rule(dataset, "P1", candidate.entry, same=False, after=1)
    assert findings(dataset, next_month).empty


@pytest.mark.parametrize(("born", "dollars"), [("19700215", 0), ("19810101", 100)])
def test_a_reinstatement_without_an_npi_ends_only_that_persons_exclusion(claims, oig, findings, born, dollars):
    dataset, full = claims({**JO, "service_date": "2023-07-01"}), oig(DOE)
    rulings.rule(dataset, "P1", candidates(dataset, full).entry[0], same=True)
    news = oig({**DOE, "DOB": born, "CITY": "LEWISTON", "REINDATE": "20230601"}, name="rein.csv")
    assert findings(dataset, full, news).dollars.sum() == dollars


@pytest.mark.parametrize(
    ("provider_id", "name", "follows"), [("17", "Al Roe", False), ("17", "DOE, JO", True), (VALID_NPI, "J Doe", True)]
)
def test_a_ruling_follows_only_a_provider_who_is_plainly_the_same(claims, oig, findings, provider_id, name, follows):
    first, kept = claims({**JO, "provider_id": provider_id}), oig(DOE)
    rulings.rule(first, provider_id, candidates(first, kept).entry[0], same=True)
    second = claims({"provider_id": provider_id, "provider_name": name, "state": "ME", "paid": 5}, name="other.csv")
    assert second.id != first.id
    assert findings(second, kept).dollars.sum() == (5 if follows else 0)


def test_next_months_edition_replaces_its_own_series_alone(workspace, oig, typed, tmp_path):
    people = [{"LASTNAME": f"PERSON{n}", "FIRSTNAME": "A"} for n in range(5)]
    full, supplement = oig(*people[:4], name="full.csv"), oig(people[4], name="excl.csv")
    news, state = oig({**people[0], "REINDATE": "20240101"}, name="rein.csv"), typed("Name,Start", "Al Roe,2020-01-01")

    def superseded(name):
        return lists.superseded_by(workspace, read_entries(open_list(tmp_path / name), Answers()))

    lists.use(workspace, news)
    assert superseded("full.csv") == []
    lists.use(workspace, full)
    assert superseded("excl.csv") == superseded("rein.csv") == []
    lists.use(workspace, supplement)
    lists.use(workspace, state)
    edition = oig(*people[1:], name="next.csv")
    lists.use(workspace, edition, superseded("next.csv"))
    assert lists.in_use(workspace) == (news, state, edition)


def test_the_first_releases_list_and_rulings_still_apply(workspace, claims, oig, findings):
    identity = ["", "JO DOE", "", "BANGOR", "ME", "2023-03-10"]
    entry = hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:16]
    columns = ["npi", "name", "middle_name", "specialty", "city", "state", "excluded", "reinstated", "waived", "entry"]
    data = [
        [None, "JO DOE", "", "", "BANGOR", "ME", "2023-03-10", None, None, entry],
        [VALID_NPI, "AL ROE", "", "", "", "ME", "2020-01-01", None, None, "0" * 16],
    ]
    old = [
        Record(exclusion_lists.ENTRIES, "hash", 1, "2026-01-01", "ann", None, {"columns": columns, "data": data}),
        Record(
            exclusion_lists.IN_USE, "in use", 1, "2026-01-02", "ann", None, {"digest": "hash", "name": "UPDATED.csv"}
        ),
    ]
    for record in exclusion_lists.upgraded(old):
        workspace.records.append(record.kind, record.key, record.body)
    workspace.records.append("exclusion match", f"{entry} P1", {"provider_id": "P1", "entry": entry, "same": True})
    dataset = claims(JO, {"provider_id": VALID_NPI, "paid": 7})
    assert findings(dataset).dollars.to_dict() == {"P1": 100, VALID_NPI: 7}
    assert findings(dataset, oig(DOE)).dollars.to_dict() == {"P1": 100}
    assert findings(claims({"provider_name": "Someone Else", "state": "ME"}, name="other.csv")).empty
