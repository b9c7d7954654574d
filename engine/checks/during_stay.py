"""A hospital's outpatient services, billed while the patient was an inpatient."""

from dataclasses import dataclass

import pyarrow as pa

from engine.checks.shared.check import CannotRun
from engine.checks.shared.rule import MARKED, NOT_REFUSED, UNIDENTIFIED, Rule
from engine.data import Dataset

INSIDE_A_STAY = f"""
with stays as (
    select distinct beneficiary_id, provider_id as hospital, coalesce(admission_date, service_date) as admitted,
        coalesce(discharge_date, end_date) as discharged
    from t where claim_type = 'inpatient' and {NOT_REFUSED}
)
select {MARKED}, min(concat('Inpatient from ', admitted, ' to ', discharged, ' at ' || hospital)) as detail
from t join stays on t.beneficiary_id = stays.beneficiary_id and service_date > admitted and service_date < discharged
where provider_id is not null and {NOT_REFUSED} and claim_type = 'outpatient' group by all"""


@dataclass(frozen=True)
class DuringStay(Rule):
    name = "during_stay"
    label = "Billed during a stay"
    phrase = "billed as outpatient while the patient was in hospital"
    strengths = (0.30, 0.95)
    method = (
        "A paid outpatient facility line is counted when it starts after the day a patient was admitted to a hospital "
        "and before the day of discharge. Doctors' own services during a stay are proper, and are left out."
    )
    innocent = (
        "A leave of absence, exhausted inpatient benefits, a wrong date on the stay, or a service that the hospital "
        "arranged and should have paid for."
    )

    def breaches(self, dataset: Dataset) -> pa.Table:
        types = set(dataset.lines.query("select distinct claim_type from t").claim_type)
        if "inpatient" not in types:
            raise CannotRun("This dataset has no inpatient stays.")
        if "outpatient" not in types:
            raise CannotRun("This dataset has no outpatient claims.")
        return dataset.lines.arrow(INSIDE_A_STAY)

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        return UNIDENTIFIED | {"whose type of claim is not stated": "claim_type is null"}
