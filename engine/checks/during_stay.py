"""A hospital's outpatient services, billed while the patient was an inpatient."""

from dataclasses import dataclass

import pyarrow as pa

from engine.checks.shared.check import CannotRun
from engine.checks.shared.rule import MARKED, Rule
from engine.core.words import listing
from engine.data import Dataset

LAST_DAY = "coalesce(discharge_date, end_date)"
# Bills of type 110 and 12x say that the stay itself was not covered, so its payment included nothing else.
NOT_COVERED = "coalesce(bill_type = '110' or bill_type like '12%', false)"
INSIDE_A_STAY = f"""
with stays as (
    select distinct beneficiary_id, provider_id as hospital, coalesce(admission_date, service_date) as admitted,
        {LAST_DAY} as discharged
    from t where claim_type = 'inpatient' and supplemental is not true and not {NOT_COVERED}
)
select {MARKED}, min(concat(
    'Inpatient from ', admitted, ' to ', discharged, ' at ' || hospital,
    if(end_date > discharged, concat(', though this line runs on to ', end_date), null)
)) as detail
from (from t where {{visible}} and claim_type = 'outpatient') t
    join stays on t.beneficiary_id = stays.beneficiary_id and service_date > admitted and service_date < discharged
group by all"""
UNTYPED = (
    "Dates and places cannot tell a hospital's claim from a nursing facility's or a doctor's, so it needs a column "
    "that says which claims are inpatient and which outpatient (claim_type, bill_type or setting)."
)


@dataclass(frozen=True)
class DuringStay(Rule):
    name = "during_stay"
    label = "Billed during a stay"
    phrase = "billed as outpatient while the patient was in hospital"
    strengths = (0.30, 0.95)
    method = (
        "A paid outpatient facility line is counted when it starts after the day a patient was admitted to a hospital "
        "and before the day of discharge. Doctors' own services are proper during a stay, and are left out. "
        "So are stays in a nursing facility or a hospice, home health care, and stays billed as not covered."
    )
    innocent = (
        "A leave of absence, exhausted inpatient benefits, a wrong date on the stay, or a service that the hospital "
        "arranged and should have paid for."
    )

    def breaches(self, dataset: Dataset, visible: str) -> pa.Table:
        types = dataset.lines.query("select distinct claim_type from t").claim_type
        if missing := [wanted for wanted in ("inpatient", "outpatient") if wanted not in set(types)]:
            lack = f"No claim in this dataset is marked as a hospital's {listing(missing, 'or')} claim."
            raise CannotRun(f"{lack} {UNTYPED}" if types.isna().any() else lack)
        return dataset.lines.arrow(INSIDE_A_STAY.format(visible=visible))

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        """A professional or pharmacy line is proper during any stay, whatever it lacks."""
        outpatient = super().blind_spots(dataset).items()
        return {
            "whose type of claim is not stated": "claim_type is null",
            "of stays with no patient or no dates": "claim_type = 'inpatient' and (beneficiary_id is null or "
            f"coalesce(admission_date, service_date) is null or {LAST_DAY} is null)",
            **{why: f"claim_type = 'outpatient' and ({condition})" for why, condition in outpatient},
        }
