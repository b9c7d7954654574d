"""Everyone's sums, made once for a version, so that any one profile reads only small tables."""

from dataclasses import dataclass

from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table, total
from engine.data import Dataset, views
from engine.explore.columns import period
from engine.explore.selection import figures

BILLING, ORDERING = "provider_id", "referring_id"


@dataclass(frozen=True)
class Sums:
    """Each has an `id`, and is sorted by it."""

    totals: Table  # The fields of `Totals`, and the commonest claim_type
    days: Table  # patients, on its busiest day, and that day
    periods: Table  # period, paid
    codes: Table  # code, paid, services
    modifiers: Table  # modifier, services
    payees: Table  # provider_id, paid, patients, lines: what went to each other provider on the lines that name `id`


@analysis("Summing up each provider")
def sums(dataset: Dataset, role: str, runner: Runner) -> Sums:
    """Of those whom lines name in `role`. In any role but billing, only the lines paid to someone else count."""
    when, services = period(dataset), total(views.services_of_a_line(dataset))
    named = f"select {role} as id, * from t where {role} is not null"
    if role != BILLING:
        named += f" and {role} is distinct from provider_id"
    party = ORDERING if role == BILLING else role
    queries = {
        "totals": f"select id, {figures(dataset)}, mode(claim_type) as claim_type from named group by id",
        "days": """select id, max(patients) as patients, arg_min(service_date, (-patients, service_date)) as day
            from (select id, service_date, count(distinct beneficiary_id) as patients from named
                where service_date is not null and beneficiary_id is not null and supplemental is not true
                group by id, service_date) group by id""",
        "periods": f"""select id, {when.sql if when else "null::int"} as period, {total("paid")} as paid from named
            where period is not null group by id, period""",
        # A whole claim's payment is no one code's.
        "codes": f"""select id, code, {total("if(claim_total, null, paid)")} as paid, {services} as services
            from named where code is not null group by id, code""",
        "modifiers": f"""select id, one as modifier, {total("services")} as services from (
            select id, unnest(list_distinct(string_split(modifier, ' '))) as one, services from (
                select id, modifier, {services} as services from named where modifier is not null group by id, modifier
            )) group by id, one""",
        "payees": f"""select {party} as id, provider_id, {total("paid")} as paid, count(*) as lines,
                nullif(count(distinct beneficiary_id), 0) as patients
            from t where {party} <> provider_id group by {party}, provider_id""",
    }
    tables = {}
    for done, (name, sql) in enumerate(queries.items()):
        runner.report(sums.label, done / len(queries))
        tables[name] = Table(dataset.lines.arrow(f"with named as not materialized ({named}) from ({sql}) order by id"))
    return Sums(**tables)
