"""What claim lines say beyond the billing: how sick each provider's patients are, and which specialties were renamed.

A provider could make patients look sick by coding them so. Diagnoses and payments therefore count only where another
provider recorded them.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from engine.core.table import Table
from engine.outliers.tuning import RISK_TRUST

PAIRS = """select provider_id, beneficiary_id, sum(greatest(coalesce(paid, 0), 0)::decimal(18, 6)) as paid
    from t where provider_id is not null and beneficiary_id is not null group by all"""
# Each query gives provider_id, a value and a weight: one row a patient, or a row of a summary.
AGE = """select provider_id, avg(coalesce(year, 2000) - year(birth_date)) as value, 1 as weight
    from t where birth_date is not null group by provider_id, beneficiary_id"""
RISK_SCORE = """select provider_id, ln(avg(risk_score)) as value, coalesce(max(beneficiaries), 1) as weight
    from t where risk_score > 0 group by provider_id, beneficiary_id"""
PAID_ELSEWHERE = f"""select provider_id, ln(elsewhere) as value, 1 as weight
    from (select provider_id, sum(paid) over (partition by beneficiary_id) - paid as elsewhere from ({PAIRS}))
    where elsewhere > 0"""
# A group is a code's first three characters. The patient's groups, less those that only this provider recorded:
DIAGNOSED_ELSEWHERE = f"""with recorded as (
        select beneficiary_id, if(min(provider_id) = max(provider_id), min(provider_id), null) as only_by
        from (select beneficiary_id, provider_id, unnest(string_split(diagnosis, ' ')) as code from t)
        where code <> '' group by beneficiary_id, left(code, 3)
    ), of_patient as (select beneficiary_id, count(*) as groups from recorded group by all),
    own as (select beneficiary_id, only_by as provider_id, count(*) as groups from recorded group by all)
    select provider_id, ln(of_patient.groups - coalesce(own.groups, 0)) as value, 1 as weight
    from ({PAIRS}) join of_patient using (beneficiary_id) left join own using (provider_id, beneficiary_id)
    where of_patient.groups > coalesce(own.groups, 0)"""
PARTS_OF_A_TEST = ("26", "TC")  # The modifiers for only reading a test, and for only running it
PATIENTS = f"""select provider_id, claim_type, year, managed_care, place_of_service,
        if(modifier in {PARTS_OF_A_TEST}, modifier, null) as modifier, count(distinct beneficiary_id) as patients
    from t where provider_id is not null group by all"""
# A name that ends before another begins, and that most of its remaining providers then carry.
RENAMED = """with held as (select distinct provider_id, specialty, year from t where specialty is not null),
    spans as (select specialty, min(year) as first_year, max(year) as last_year from held group by all),
    moves as (
        select old.specialty as old, new.specialty as new, any_value(old.year) as last_year, count(*) as movers
        from held old join spans on old.specialty = spans.specialty and old.year = spans.last_year
            join held new on new.provider_id = old.provider_id and new.year = old.year + 1
        group by all
    )
    select old, new from (from moves qualify movers > sum(movers) over (partition by old) / 2) moved
        join spans on spans.specialty = new
    where first_year > moved.last_year order by moved.last_year, old"""


@dataclass(frozen=True)
class Background:
    zips: Table | None = None  # provider_id, zip
    risks: dict[str, pd.DataFrame] = field(default_factory=dict)  # By label: provider_id, value and reliability
    patients: Table | None = None  # PATIENTS, where the file has their ids
    renamed: dict[str, str] = field(default_factory=dict)  # Each specialty's next name, the earliest first
    verb: str = "paid"  # Or "ordered", where the providers only ordered what others were paid for


def read_background(lines: Table, providers: Table, has: Callable[..., bool]) -> Background:
    """`has` says whether columns of the lines hold any value."""
    has_diagnoses = has("beneficiary_id", "diagnosis")
    risks = {
        "Patients' age": (AGE, has("birth_date")),
        "Patients' diagnoses by other providers": (DIAGNOSED_ELSEWHERE, has_diagnoses),
        "Patients' costs with other providers": (PAID_ELSEWHERE, has("beneficiary_id")),
        # A score is made from everyone's diagnoses, this provider's too, so it stands in only where they are absent.
        "Patients' risk score": (RISK_SCORE, has("risk_score") and not has_diagnoses),
    }
    return Background(
        zips=providers if has("zip") else None,
        risks={label: _by_provider(lines, sql) for label, (sql, known) in risks.items() if known},
        patients=Table(lines.arrow(PATIENTS)) if has("beneficiary_id") else None,
        renamed=dict(lines.query(RENAMED).to_numpy()) if has("specialty") and _spans_years(lines) else {},
    )


def _by_provider(lines: Table, sql: str) -> pd.DataFrame:
    return lines.query(
        f"""select provider_id, sum((value * weight)::decimal(24, 6)) / sum(weight) as value,
            sum(weight) / (sum(weight) + {RISK_TRUST}) as reliability
        from ({sql}) where provider_id is not null and weight > 0 group by provider_id"""
    )


def _spans_years(lines: Table) -> bool:
    return bool(lines.query("select coalesce(min(year) < max(year), false) from t").iat[0, 0])
