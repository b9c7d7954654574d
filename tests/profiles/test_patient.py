from datetime import date

import pytest

from engine.casework.leads import current_queue
from engine.core.access_log import access_log
from engine.core.tokens import token_for
from engine.errors import InputError
from engine.profiles.patient import Story


@pytest.fixture
def dataset(claims):
    patient = {"beneficiary_id": "PAT77", "death_date": "2023-04-01", "claim_type": "professional"}
    stay = {"admission_date": "2023-03-01", "discharge_date": "2023-03-07"}
    lines = [
        {
            "provider_id": "Hospital",
            "service_date": "2023-03-01",
            "claim_type": "inpatient",
            "diagnosis": "I10",
            **stay,
        },
        {"provider_id": "Rounds", "service_date": "2023-03-02", "diagnosis": "I10 E119", **stay},
        {"provider_id": "Sunday", "service_date": "2023-03-12"},
        {"provider_id": "Monday", "service_date": "2023-03-13"},
        {"provider_id": "Late", "service_date": "2023-06-20"},
        {"provider_id": "Undated", "service_date": None},
    ]
    return claims(*(patient | line for line in lines), {"provider_id": "Sunday", "service_date": "2023-03-12"})


def test_a_story_has_its_stay_diagnoses_death_and_findings(dataset):
    story = Story.open(dataset, "PAT77", current_queue(dataset).evidence)
    assert story.finding.startswith(
        "$600 was paid on 6 lines from 6 providers, 1 March 2023 to 20 June 2023. The patient had 1 stay. "
        "The date of death is 1 April 2023, and 1 line is dated after it. Findings on providers mark 1 line"
    )
    assert story.stays.provider_id.tolist() == ["Hospital"]
    assert dict(story.diagnoses[["diagnosis", "providers"]].to_numpy()) == {"I10": 2, "E119": 1}
    assert "1 line has no date" in next(story.cautions())


def test_care_in_the_month_of_death_is_not_after_it_where_only_months_are_recorded(claims):
    own = [{"death_date": "2023-03-01", "service_date": day} for day in ("2023-03-10", "2023-03-31", "2023-04-01")]
    others = [{"beneficiary_id": f"B{month}", "death_date": f"2023-0{month}-01"} for month in (5, 6)]
    story = Story.open(claims(*own, *others), "B1")
    assert story.finding.endswith("only the month of death, March 2023, and 1 line is dated after it.")


def test_a_week_runs_from_monday_and_holds_a_stay_that_began_before(dataset):
    assert Story.open(dataset, "PAT77").providers(date(2023, 3, 6)).provider_id.tolist() == ["Hospital", "Sunday"]


def test_an_unknown_patient_is_refused_without_the_id(dataset):
    with pytest.raises(InputError) as refusal:
        Story.open(dataset, "PAT99")
    assert "PAT99" not in str(refusal.value)


def test_opening_a_patient_is_logged_by_token_and_a_typed_id_is_not(dataset, page):
    token = token_for(dataset, "PAT77")
    app = page("patient", dataset, patient=token, week=token_for(dataset, ["2023-03-06"]))
    assert any("2 providers billed" in text.value for text in app.markdown)
    assert "does not know the patient" in page("patient", dataset, patient="PAT77").info[0].value
    assert access_log(dataset.workspace).what.tolist() == [f"Patient {token}", "Patient"]


def test_a_search_for_a_patient_leads_there_and_stays_out_of_the_address(dataset, page):
    app = page("leads", dataset)
    next(box for box in app.text_input if box.label == "Search").set_value("pat77").run()
    assert "lead_search" in app.query_params and "pat77" not in str(app.query_params).lower()
    next(button for button in app.button if "Patient PAT77" in button.label).click().run()
    assert app.subheader[0].value == "PAT77" and "pat77" not in str(app.query_params).lower()


def test_a_link_written_by_hand_keeps_its_search_and_an_unknown_token_is_no_search(dataset, page):
    for given, search in {"Hospital": "Hospital", "0" * 20: ""}.items():
        boxes = page("leads", dataset, lead_search=given).text_input
        assert next(box.value for box in boxes if box.label == "Search") == search
