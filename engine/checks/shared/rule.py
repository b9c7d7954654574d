"""A rule: a check that claims can prove. It marks lines, and its dollars are those lines."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.checks.shared.check import Check
from engine.checks.shared.findings import Evidence, findings_table, marks_table
from engine.checks.shared.services import NOT_ONE_SERVICE, visible
from engine.core.runner import Runner
from engine.core.table import Table, total
from engine.core.words import dollars, plural
from engine.data import Dataset, views

MARKED = "provider_id, t.beneficiary_id, line_id, paid"
BY_PROVIDER = f"""
with counted as (
    select provider_id, count(*) filter (paid > 0) as marked, count(distinct beneficiary_id) as patients,
        {total("t.dollars")} as dollars
    from t group by provider_id having {total("t.dollars")} > 0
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
        billed = Table(self.breaches(dataset, visible(self.blind_spots(dataset))))
        paid = Table(billed.arrow("select *, paid as dollars from t where paid <> 0"))
        unpaid = f"{self.label}: left out {plural(len(billed) - len(paid), 'line')} with nothing paid."
        return replace(ruled(self, dataset, paid, self.phrase), notes=(unpaid,) if len(billed) > len(paid) else ())


def ruled(check: Check, dataset: Dataset, lines: Table, phrase: str, key: str = "") -> Evidence:
    """A finding for each provider with lines that break a rule. They have MARKED, `dollars` and `detail`."""
    found = lines.query(BY_PROVIDER, providers=views.providers(dataset))
    claims = [f"Paid {dollars(row.dollars)} for {plural(row.lines, 'line')} {phrase}" for row in found.itertuples()]
    found = found.assign(
        key=key,
        strength=check.strength(_surprise(found)),
        headline=[f"{claim}." for claim in claims],
        sentence=[f"{claim} ({plural(n, 'patient')})." for claim, n in zip(claims, found.patients, strict=True)],
    )
    marks = lines.arrow(
        "select t.*, id, ? as key from t join found on id = provider_id", [key], found=found[["id"]].astype("str")
    )
    figures = ["lines", "patients", "expected_patients"]
    return Evidence(findings_table(check.name, found, figures), marks_table(check.name, marks))


def _surprise(found: pd.DataFrame) -> pd.Series:
    """Every large biller makes a few slips, so a pattern is more patients affected than the file's own rate predicts.

    This is the Poisson likelihood ratio, in powers of ten. The first patient is why we look, and so does not count.
    """
    expected = found.expected_patients
    ratio = ((found.patients - 1) / expected).clip(lower=1)
    return expected * (ratio * np.log(ratio) - ratio + 1) / np.log(10)
