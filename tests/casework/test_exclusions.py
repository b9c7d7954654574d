import pandas as pd
import pytest

from engine.checks.exclusion import ExclusionSettings, exclusions
from engine.checks.lists.exclusion_list import rule, store_list
from engine.errors import InputError

BLANK = {"LASTNAME": "", "FIRSTNAME": "", "BUSNAME": "", "NPI": "0000000000", "STATE": "ME", "REINDATE": "00000000"}
BARRED, BACK, LATER, CLINIC = "1000000001", "1000000002", "1000000003", "1000000004"


@pytest.fixture
def listed(workspace, tmp_path):
    def store(*entries):
        rows = [{**BLANK, "EXCLDATE": "20230310", **entry} for entry in entries]
        pd.DataFrame(rows).to_csv(tmp_path / "list.csv", index=False)
        return store_list(workspace, tmp_path / "list.csv")

    return store


def match(dataset, digest):
    return exclusions(dataset, ExclusionSettings.ruled_in(dataset.workspace, digest))


def test_payments_count_from_exclusion_until_reinstatement(claims, listed):
    days = {"2023-03-09": 1, "2023-03-10": 20, "2023-05-31": 300, "2023-06-01": 4000}
    rows = [{"provider_id": p, "service_date": d, "paid": n} for p in (BARRED, BACK, LATER) for d, n in days.items()]
    digest = listed({"NPI": BARRED}, {"NPI": BACK, "REINDATE": "20230601"}, {"NPI": LATER, "EXCLDATE": "20240101"})
    found = match(claims(*rows), digest).evidence.findings.frame().set_index("id")
    assert found.dollars.to_dict() == {BARRED: 4320, BACK: 320, LATER: 0}
    assert "predate" in found.sentence[LATER]
    assert found.strength[LATER] < found.strength[BACK]


def test_someone_reinstated_before_the_claims_is_no_lead(claims, listed):
    result = match(claims({"provider_id": BACK}), listed({"NPI": BACK, "EXCLDATE": "20100101", "REINDATE": "20150101"}))
    assert len(result.matches) == 1
    assert len(result.evidence.findings) == 0


def test_the_all_zero_npi_matches_nobody(claims, listed):
    result = match(claims({"provider_id": "0000000000"}, {"provider_id": CLINIC}), listed({"LASTNAME": "DOE"}))
    assert result.matches.empty
    assert "Entries with no NPI: 1." in result.summary


def test_a_clinic_answers_for_an_excluded_clinician_on_its_claims(claims, listed):
    dataset = claims({"provider_id": CLINIC, "rendering_id": BARRED}, {"provider_id": CLINIC, "rendering_id": BACK})
    (finding,) = match(dataset, listed({"NPI": BARRED, "LASTNAME": "DOE"})).evidence.findings.frame().itertuples()
    assert (finding.id, finding.dollars) == (CLINIC, 100)


def test_a_yearly_row_counts_only_if_the_whole_year_was_excluded(claims, listed):
    rows = [{"provider_id": BARRED, "year": year, "paid": year} for year in (2022, 2023, 2024)]
    (found,) = match(claims(*rows, without=["service_date"]), listed({"NPI": BARRED})).matches.itertuples()
    assert found.dollars == 2024
    assert "not counted" in found.sentence


def test_a_name_counts_only_once_confirmed(claims, listed, workspace):
    named = {"provider_name": "O'Neil", "provider_first_name": "José"}
    dataset = claims({**named, "state": "ME"}, {**named, "provider_id": "P2", "state": "UT"})
    digest = listed({"LASTNAME": "ONEIL", "FIRSTNAME": "JOSE"})
    (candidate,) = match(dataset, digest).candidates.itertuples()
    assert (candidate.provider_id, len(match(dataset, digest).evidence.findings)) == ("P1", 0)

    rule(workspace, "P1", candidate.entry, same=True, after=0)
    next_month = listed({"LASTNAME": "ONEIL", "FIRSTNAME": "JOSE"}, {"BUSNAME": "ANOTHER"})
    assert match(dataset, next_month).evidence.findings.frame().dollars.tolist() == [100]
    rule(workspace, "P1", candidate.entry, same=False, after=1)
    assert len(match(dataset, next_month).evidence.findings) == 0


@pytest.mark.parametrize(("entry", "cause"), [({"EXCLDATE": "00000000"}, "EXCLDATE"), ({"REINDATE": "soon"}, "soon")])
def test_a_bad_date_is_named(listed, entry, cause):
    with pytest.raises(InputError, match=cause):
        listed({"NPI": BARRED, "REINDATE": "20240101"}, entry)


def test_the_public_list_is_read(claims, workspace, shared):
    result = match(claims({"provider_id": "9441212739"}), store_list(workspace, shared / "data/other/exclusions.csv"))
    assert "60 entries" in result.summary
    assert "no NPI: 48" in result.summary
    assert result.matches.dollars.tolist() == [100]
