"""Services dated after the patient died."""

from dataclasses import dataclass

import pyarrow as pa

from engine.checks.shared.check import CannotRun, threshold
from engine.checks.shared.rule import MARKED, Rule
from engine.data import Dataset, views

# Some files round every death down to the first of its month. Three such dates are no coincidence.
MONTH_ONLY = "select bool_and(day(death_date) = 1) and count(distinct death_date) >= 3 from t"
AFTER_DEATH = f"""
with deaths as (
    select beneficiary_id, death_date::date as died, ?::bool as month_only from beneficiaries where died is not null
)
select {MARKED}, 'Patient died ' || if(month_only, strftime(died, 'in %B %Y'), 'on ' || died) as detail
from t join deaths using (beneficiary_id)
where {{visible}} and service_date > if(month_only, last_day(died), died) + ?::int"""


@dataclass(frozen=True)
class AfterDeath(Rule):
    name = "after_death"
    label = "Service after death"
    phrase = "dated after the patient's death"
    strengths = (0.40, 0.97)
    method = (
        "A paid service is counted when it starts after the patient's recorded date of death. The day itself is "
        "allowed, and so is the whole month where the file records only the month of death."
    )
    innocent = "A wrong date of death, a relative's id on the claim, or a billing date entered as the date of service."

    grace_days: int = threshold(0, "Days allowed after death")

    def breaches(self, dataset: Dataset, visible: str) -> pa.Table:
        if not dataset.has("death_date"):
            raise CannotRun("This dataset has no dates of death. Add a table of patients that has them.")
        sql = AFTER_DEATH.format(visible=visible)
        values = [gives_only_month_of_death(dataset), self.grace_days]
        return dataset.lines.arrow(sql, values, beneficiaries=views.beneficiaries(dataset))


def gives_only_month_of_death(dataset: Dataset) -> bool:
    return bool(views.beneficiaries(dataset).query(MONTH_ONLY).iloc[0, 0])
