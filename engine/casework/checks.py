"""Three checks that claims can prove. Each streams the lines, keeps the few that match, and errs towards silence."""

import numpy as np
import pandas as pd

from engine.casework.evidence import Evidence, combined, findings_table, marks_table
from engine.casework.kinds import KINDS
from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table, total
from engine.core.words import dollars, listing, plural
from engine.data import Dataset, views

# Repeat procedure (76, 77), repeat test (91), another outpatient visit (27), distinct service (59 and its subsets).
RIGHTFUL_REPEAT = r"(^| )(76|77|91|27|59|XE|XP|XS|XU)( |$)"
SAME_SERVICE = """provider_id, rendering_id, beneficiary_id, service_date, end_date, code, modifier, place_of_service,
    setting, services, coalesce(nullif(charged, 0), paid)"""
# Import has set aside replaced, voided and reversed lines. A negative line that is left is a partial refund.
BILLED = "denied is not true and provider_id is not null"
KEPT = "provider_id, t.beneficiary_id, line_id, paid"

# Grouping by a hash first keeps memory to a few bytes a line; the window then compares the real values.
# Lines that repeat within one claim were seen together by the payer, so only a second claim counts.
DUPLICATE = f"""
with eligible as not materialized (
    select *, hash({SAME_SERVICE}) as service from t
    where {BILLED} and paid > 0 and beneficiary_id is not null and service_date is not null and code is not null
        and not regexp_matches(upper(coalesce(modifier, '')), '{RIGHTFUL_REPEAT}')
), repeated as (
    select *, row_number() over same as copy, first(claim_id) over same as original,
        'Repeats ' || coalesce('claim ' || original, 'row ' || first(source_row) over same) as detail
    from eligible where service in (select service from eligible group by service having count(*) > 1)
    window same as (partition by {SAME_SERVICE} order by length(claim_id), claim_id, line_id)
)
select {KEPT}, detail from repeated t
    anti join (from t where paid < 0) refunded using (provider_id, beneficiary_id, service_date, code)
where copy > 1 and coalesce(claim_id <> original, original is null)"""

# Some files round every death down to the first of its month. Three such dates are no coincidence.
# Others give the living a placeholder, such as the first day of 1900 or of 1970.
AFTER_DEATH = f"""
with deaths as (
    select beneficiary_id, death_date::date as died,
        bool_and(day(died) = 1) over () and count(distinct died) over () >= 3 as month_only
    from beneficiaries where death_date > date '1970-01-01'
)
select {KEPT}, 'Patient died ' || if(month_only, strftime(died, 'in %B %Y'), 'on ' || died) as detail
from t join deaths using (beneficiary_id) where {BILLED} and service_date > if(month_only, last_day(died), died)"""

# Where a line has no setting, its dates of stay or its place (a hospital's outpatient department) can show one.
INPATIENT = "coalesce(setting = 'inpatient', admission_date < discharge_date)"
OUTPATIENT = "coalesce(setting = 'outpatient', admission_date is null and place_of_service in ('19', '22'))"
DURING_STAY = f"""
with stays as (
    select distinct beneficiary_id, provider_id as hospital, coalesce(admission_date, service_date) as admitted,
        coalesce(discharge_date, end_date) as discharged
    from t where {INPATIENT} and denied is not true
)
select {KEPT}, min(concat('Inpatient from ', admitted, ' to ', discharged, ' at ' || hospital)) as detail
from t join stays on t.beneficiary_id = stays.beneficiary_id and service_date > admitted and service_date < discharged
where {BILLED} and {OUTPATIENT} group by all"""

CHECKS = {
    "duplicate": (DUPLICATE, "repeating an earlier claim exactly"),
    "after_death": (AFTER_DEATH, "dated after the patient's death"),
    "during_stay": (DURING_STAY, "billed as outpatient while the patient was in hospital"),
}
NEEDED = {"beneficiary_id": "patient ids", "service_date": "dates of service", "paid": "amounts paid"}


@analysis("Checking the claims")
def checks(dataset: Dataset, settings: None, runner: Runner) -> Evidence:
    if missing := [words for role, words in NEEDED.items() if not dataset.has(role)]:
        return Evidence(
            notes=(
                "Duplicates, services after death and billing during a stay were not checked: "
                f"this file has no {listing(missing, 'or')}.",
            )
        )
    parts = []
    for step, kind in enumerate(CHECKS):
        runner.report("Checking the claims", step / len(CHECKS))
        lack = _lack(dataset, kind)
        note = f"{KINDS[kind].label}: not checked, because this file has no {lack}."
        parts.append(Evidence(notes=(note,)) if lack else _run(dataset, kind))
    return combined(parts)


def _lack(dataset: Dataset, kind: str) -> str | None:
    """What the file would need for this check, if anything."""
    table, test, words = {
        "duplicate": (dataset.lines, "code is not null", "billing codes"),
        "after_death": (views.beneficiaries(dataset), "death_date is not null", "dates of death"),
        "during_stay": (dataset.lines, INPATIENT, "inpatient stays"),
    }[kind]
    if table.query(f"select 1 from t where {test} limit 1").empty:
        return words
    if kind == "during_stay" and table.query(f"select 1 from t where {OUTPATIENT} limit 1").empty:
        return "claims whose setting is outpatient"
    return None


def _run(dataset: Dataset, kind: str) -> Evidence:
    sql, phrase = CHECKS[kind]
    lines = dataset.lines.arrow(f"select *, '{kind}' as kind from ({sql})", beneficiaries=views.beneficiaries(dataset))
    billed, lines = lines.num_rows, Table(lines).arrow("from t where paid <> 0")
    unpaid = f"{KINDS[kind].label}: left out {plural(billed - lines.num_rows, 'line')} with nothing paid."
    notes = (unpaid,) if billed > lines.num_rows else ()
    found = Table(lines).query(
        f"""
        with counted as (
            select provider_id, any_value(kind) as kind, count(*) filter (paid > 0) as marked,
                count(distinct beneficiary_id) as patients, {total("paid")} as dollars
            from t group by provider_id having dollars > 0
        )
        select counted.*, lines * (sum(patients) over () / (select sum(lines) from providers)) as expected
        from counted join providers using (provider_id)
        """,
        providers=views.providers(dataset),
    )
    if found.empty:
        return Evidence(notes=notes)
    found["strength"] = KINDS[kind].strength(_surprise(found))
    found["sentence"] = [
        f"Paid {dollars(paid)} for {plural(marked, 'line')} {phrase} ({plural(patients, 'patient')})."
        for paid, marked, patients in zip(found.dollars, found.marked, found.patients, strict=True)
    ]
    return Evidence(findings_table(found), marks_table(lines), notes)


def _surprise(found: pd.DataFrame) -> pd.Series:
    """Every large biller makes a few slips, so a pattern is more patients affected than the file's own rate predicts.

    This is the Poisson likelihood ratio, in powers of ten. The first patient is why we look, and so does not count.
    """
    ratio = ((found.patients - 1) / found.expected).clip(lower=1)
    return found.expected * (ratio * np.log(ratio) - ratio + 1) / np.log(10)
