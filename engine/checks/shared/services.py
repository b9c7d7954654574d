"""The lines as the checks see them, and two sums of them that are made once and shared: by day, and by month."""

from collections.abc import Callable, Sequence

import pandas as pd
from duckdb import DuckDBPyConnection

from engine.checks.shared.codes import IN_PERSON, among, has_modifier, kind_of
from engine.core.table import Table, total
from engine.data import Dataset
from engine.data.view_cache import cached_view

NOT_ONE_SERVICE = {
    "summing up many claims": "beneficiary_id is null and beneficiaries is not null",
    "of supplemental payment": "supplemental",
    "with no provider": "provider_id is null",
    "with no patient": "beneficiary_id is null",
    "with no date of service": "service_date is null",
}
NOT_A_DAYS_SERVICE = NOT_ONE_SERVICE | {
    "with nothing paid": "coalesce(paid, 0) <= 0",
    "of a stay": "claim_type in ('inpatient', 'nursing facility', 'hospice')",
}
MONTH_OF_LINE = "date_diff('month', date '1970-01-01', coalesce(service_date, service_month))"
DISTINCT_SERVICE = "59 XE XP XS XU"
OFFICE_CODES = "99201-99215 92002-92014 90785-90899 97001-97799 98925-98943"


def visible(blind_spots: dict[str, str]) -> str:
    """The SQL condition that a line is in none of them."""
    return " and ".join(f"({spot}) is not true" for spot in blind_spots.values())


SERVICES = f"""
select t.* replace (coalesce(services, 1) as services), coalesce(kind, 'other') as kind, office_code, in_multiples,
    coalesce(rendering_id, provider_id) as person,
    greatest(coalesce(end_date - service_date, 0) + 1, 1) as span,
    coalesce(claim_type, 'professional') = 'professional' as professional
from t left join codes using (code) where {visible(NOT_A_DAYS_SERVICE)}"""

# A code that we do not know counts as seen in person where its place is an office, and nowhere else.
DAYS = f"""
with placed as (
    select *, professional and span = 1 and not {has_modifier("93 95 FQ GQ GT")} and if(
        place_of_service is null, office_code,
        place_of_service in ('11', 'O', 'Office', 'OFFICE', 'office') and ({IN_PERSON} or kind = 'other')
    ) as in_office
    from services
)
select provider_id, person, beneficiary_id, service_date, zip, beneficiary_zip,
    bool_or({IN_PERSON} or in_office) is true as seen,
    bool_or(in_office) is true as office,
    bool_or(professional and kind = 'new visit') as new_visit,
    bool_or(kind = 'visit') as visit,
    bool_or(kind = 'procedure') as procedure,
    bool_or(kind = 'vaccine') as vaccine,
    count(*) filter (kind in ('procedure', 'therapy', 'test'))::int as procedures_and_tests,
    bool_or({has_modifier("25")}) as separate_visit,
    bool_or({has_modifier(DISTINCT_SERVICE)}) as distinct_service
from placed group by provider_id, person, beneficiary_id, service_date, zip, beneficiary_zip"""

MONTHS = f"""
select provider_id, month, code, coalesce(kind, 'other') as kind, paid, services from (
    select provider_id, {MONTH_OF_LINE} as month, code, {total("paid")} as paid,
        {total("coalesce(services, 1)")} as services
    from t where provider_id is not null and supplemental is not true and paid > 0 group by all
) left join codes using (code)"""


def over_services(dataset: Dataset, sql: str, values: Sequence[object] = (), **others: Table | pd.DataFrame) -> Table:
    """The result of a query that may name `services` and `t`, which has all the lines.

    `services` are the paid lines that are one patient's on a known day. Each has its code's `kind`, the `person` who
    gave it, the `span` of its dates in days, and whether its claim is `professional` or of no stated type.
    """
    whole = f"with services as not materialized ({SERVICES}) from ({sql})"
    return Table(dataset.lines.arrow(whole, values, codes=codes(dataset), **others))


def codes(dataset: Dataset) -> Table:
    """Each code's `kind`, and whether it is an `office_code` and is ever billed `in_multiples`."""
    sql = f"""select code, {kind_of("upper(code)")} as kind, {among("code", OFFICE_CODES)} as office_code,
            bool_or(services > 1) as in_multiples
        from lines where code is not null group by code"""
    return cached_view(dataset, "codes", lambda db: sql)


def days(dataset: Dataset) -> Table:
    """One row for each day on which a provider served a patient, with what kinds of service it billed."""
    return cached_view(dataset, "days", _with_services(dataset, DAYS), by_provider=True)


def months(dataset: Dataset) -> Table:
    """Paid and services by provider, month and code, summary rows too. Months count from January 1970."""
    return cached_view(dataset, "months", _with_services(dataset, MONTHS), by_provider=True)


def month_start(month: float) -> pd.Timestamp:
    return pd.Period(ordinal=int(month), freq="M").to_timestamp()


def _with_services(dataset: Dataset, sql: str) -> Callable[[DuckDBPyConnection], str]:
    def query(db: DuckDBPyConnection) -> str:
        codes(dataset).attach(db, "codes")
        return f"with t as not materialized (from lines), services as not materialized ({SERVICES}) from ({sql})"

    return query
