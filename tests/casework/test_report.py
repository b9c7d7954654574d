import re

import pandas as pd
import pytest

from engine.casework.dossier import Dossier
from engine.casework.leads import QueueSettings, queue
from engine.casework.masking import Mask
from engine.casework.report import case_report, current_report


def dossier_of(dataset, provider="P1"):
    return Dossier.open(dataset, queue(dataset, QueueSettings.current(dataset)), provider)


def words_of(report):
    return re.sub(r"<script.*?</script>|<style.*?</style>|<[^>]*>", " ", report, flags=re.DOTALL)


@pytest.mark.parametrize(
    ("patient", "claim"),
    [
        ("K7731Q", "K7731Q-{}"),
        ("Z7", "Z7-{}"),
        ("Z7", "clmz7x{}"),
        ("83", "Q83{}"),
        ("00583", "Q583-{}"),
        ("M-491", "Q491{}"),
    ],
)
def test_a_claim_number_that_holds_its_patients_id_is_withheld(claims, patient, claim):
    numbers = [claim.format(n) for n in (1, 2)]
    telling = [{"beneficiary_id": patient, "claim_id": number} for number in numbers]
    ordinary = [{"beneficiary_id": "Ann", "claim_id": number} for number in ("plain-1", "plain-2")]
    dataset = claims(*telling, *ordinary)
    masked, shown = (words_of(current_report(dataset, "P1", show)) for show in (False, True))
    assert all(number in shown and number not in masked for number in numbers)
    assert not re.search(rf"\b({patient}|Ann)\b", masked)
    assert "Repeats claim (withheld)" in masked and "Repeats claim plain-1" in masked


@pytest.mark.parametrize("patient", ["09", "2023"])
def test_masking_a_short_id_spares_the_dates(claims, patient):
    dataset = claims({"beneficiary_id": patient, "death_date": "2023-03-09"})
    assert "Patient died on 2023-03-09" in current_report(dataset, "P1")


def test_where_patients_are_numbered_from_one_a_checks_figures_stay_and_a_note_still_loses_the_id():
    patients = ["2", "17", "25", "2023", "80053", "40012345678"]
    mask = Mask(pd.DataFrame({"beneficiary_id": patients, "claim_id": ["200", "17", "Q25", "A", "B", "C"]}))
    kept = ["Modifier 25", "17.5 timed hours that day", "Patient of ring 2", "Part of panel 80053", "Repeats row 2"]
    lost = ["Repeats claim 17", "Repeats claim 200", "Repeats claim Q25", "Seen as 40012345678"]
    lines = mask.lines(pd.DataFrame({"beneficiary_id": "2", "claim_id": "A", "detail": kept + lost}))
    assert lines.detail.tolist() == [*kept, *["Repeats claim (withheld)"] * 3, "Seen as (withheld)"]
    assert mask.text("Rang 25 and 2023 on 2023-03-09") == "Rang (withheld) and (withheld) on 2023-03-09"


def test_money_paid_on_a_denied_line_is_in_the_trend_the_codes_and_the_rows(claims):
    dossier = dossier_of(claims({}, {"denied": "Y", "service_date": "2023-04-10", "paid": 40.0}))
    assert dossier.trend().paid.tolist() == [100, 40]
    assert dossier.codes().amount.sum() == dossier.rows().paid.sum() == dossier.profile["paid"] == 140


def test_the_report_says_which_checks_ran_and_what_they_could_not_look_at(claims):
    report = case_report(dossier_of(claims({}, {}, {"code": None, "paid": 7.0})))
    assert "Could not look at 1 line with no billing code ($7)." in report
    assert "This dataset has no dates of death." in report
