"""A rule: a check that claims can prove. It marks lines, and its dollars are those lines."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.checks.shared.check import Check
from engine.checks.shared.findings import Evidence, findings_table, marks_table
from engine.core.runner import Runner
from engine.core.table import Table, total
from engine.core.words import dollars, plural
from engine.data import Dataset, views

MARKED = "provider_id, t.beneficiary_id, line_id, paid"
NOT_ONE_SERVICE = {
    "summing up many claims": "beneficiary_id is null and beneficiaries is not null",
    "of supplemental payment": "supplemental",
    "with no provider": "provider_id is null",
    "with no patient": "beneficiary_id is null",
    "with no date of service": "service_date is null",
}
BY_PROVIDER = f"""
with counted as (
    select provider_id, count(*) filter (paid > 0) as marked, count(distinct beneficiary_id) as patients,
        {total("paid")} as dollars
    from t group by provider_id having dollars > 0
)
select provider_id as id, marked as lines, patients, dollars,
    providers.lines * (sum(patients) over () / (select sum(lines) from providers)) as expected_patients
from counted join providers using (provider_id) order by id"""


@dataclass(frozen=True)
class Rule(Check):
    needs: ClassVar[tuple[str, ...]] = ("beneficiary_id", "service_date", "paid")
    phrase: ClassVar[str]  # Completes "Paid $500 for 3 lines ..."

    @abstractmethod
    def breaches(self, dataset: Dataset, visible: str) -> pa.Table:
        """The lines that break the rule: the columns of MARKED, and a `detail` that says how.

        `visible` is the SQL condition that a line is in none of the blind spots.
        """

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        return NOT_ONE_SERVICE

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        visible = " and ".join(f"({spot}) is not true" for spot in self.blind_spots(dataset).values())
        billed = Table(self.breaches(dataset, visible))
        paid = Table(billed.arrow("from t where paid <> 0"))
        unpaid = f"{self.label}: left out {plural(len(billed) - len(paid), 'line')} with nothing paid."
        found = paid.query(BY_PROVIDER, providers=views.providers(dataset))
        claims = [
            f"Paid {dollars(row.dollars)} for {plural(row.lines, 'line')} {self.phrase}" for row in found.itertuples()
        ]
        found = found.assign(
            strength=self.strength(_surprise(found)),
            headline=[f"{claim}." for claim in claims],
            sentence=[f"{claim} ({plural(n, 'patient')})." for claim, n in zip(claims, found.patients, strict=True)],
        )
        marks = paid.arrow("select t.*, id from t join found on id = provider_id", found=found[["id"]].astype("str"))
        return Evidence(
            findings_table(self.name, found, ["lines", "patients", "expected_patients"]),
            marks_table(self.name, marks),
            (unpaid,) if len(billed) > len(paid) else (),
        )


def _surprise(found: pd.DataFrame) -> pd.Series:
    """Every large biller makes a few slips, so a pattern is more patients affected than the file's own rate predicts.

    This is the Poisson likelihood ratio, in powers of ten. The first patient is why we look, and so does not count.
    """
    expected = found.expected_patients
    ratio = ((found.patients - 1) / expected).clip(lower=1)
    return expected * (ratio * np.log(ratio) - ratio + 1) / np.log(10)
