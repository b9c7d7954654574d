"""Services dated after the patient died."""

from dataclasses import dataclass

import pyarrow as pa

from engine.checks.shared.check import CannotRun, threshold
from engine.checks.shared.rule import MARKED, Rule
from engine.data import Dataset, views

# Some files round every death down to the first of its month. Three such dates are no coincidence.
# Others give the living a placeholder, such as the first day of 1900 or of 1970.
AFTER_DEATH = f"""
with deaths as (
    select beneficiary_id, death_date::date as died,
        bool_and(day(died) = 1) over () and count(distinct died) over () >= 3 as month_only
    from beneficiaries where death_date > date '1970-01-01'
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
        return dataset.lines.arrow(sql, [self.grace_days], beneficiaries=views.beneficiaries(dataset))
