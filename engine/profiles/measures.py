"""What a profile measures, and how one value is set among its peers' values."""

import re
from dataclasses import dataclass
from typing import Literal

import pandas as pd

from engine.core import words
from engine.core.table import Table
from engine.outliers.families import Family

Unit = Literal["dollars", "count", "number", "share"]


@dataclass(frozen=True)
class Measure:
    label: str
    unit: Unit
    sql: str  # Over a row of `Sums.totals`, with `periods`, `busiest_day` and `paid_on_orders`
    bound: str = ""  # What the value is where patients are known only at their least


MEASURES = {
    "paid": Measure("{amount}", "dollars", "paid"),
    "paid_per_period": Measure("Dollars an active {period}", "dollars", "paid / periods"),
    "services": Measure("Services", "count", "services"),
    "patients": Measure("Patients", "count", "patients", "at least"),
    "paid_per_patient": Measure("Dollars a patient", "dollars", "paid / patients", "at most"),
    "services_per_patient": Measure("Services a patient", "number", "services / patients", "at most"),
    "busiest_day": Measure("Patients on its busiest day", "count", "busiest_day"),
    "paid_on_orders": Measure("Paid to others on its orders", "dollars", "paid_on_orders"),
}
# Each of these gives id, measure and value, for the `members`: the provider $1 and its peers.
OVERALL = f"""
unpivot (
    select id, {", ".join(f"({each.sql})::double as {name}" for name, each in MEASURES.items())}
    from (from t semi join members using (id))
        left join (select id, count(*) as periods from periods semi join members using (id) group by id) using (id)
        left join (select id, patients as busiest_day from days) using (id)
        left join (select id, sum(paid) as paid_on_orders from payees semi join members using (id) group by id)
            using (id)
) on * exclude (id) into name measure value value"""
BY_PERIOD = "select id, period as measure, paid as value from t semi join members using (id)"
BY_CODE = "select id, code as measure, {amount} as value from t semi join members using (id) semi join top using (code)"
# A peer who never uses a modifier counts, with a share of none.
BY_MODIFIER = """
select id, modifier as measure, coalesce(t.services, 0) / totals.services as value
from (from totals semi join members using (id)) totals cross join top left join t using (id, modifier)
where totals.services > 0"""
# Only those who bill a family of visits count, with a share of none for a level that they never bill.
BY_LEVEL = """
with billed as (select id, code, level, services from t semi join members using (id) join levels using (code)),
visits as (select id, sum(services) as visits, sum(level * services) / visits as average from billed
    group by id having visits > 0)
select id, code as measure, coalesce(services, 0) / visits as value
from visits cross join (select distinct code from billed) left join billed using (id, code)
union all select id, 'visit_level', average from visits"""

# A peer with the same value counts half, so that one who is like all the others is at the 50th percentile.
COMPARED = """
with seen as materialized (select id, measure, round(value, 9) as value from ({rows}) where isfinite(value))
select measure, own.value, median(peer.value) as peer_median, quantile_cont(peer.value, 0.1) as peer_low,
    quantile_cont(peer.value, 0.9) as peer_high, 50 + 50 * avg(sign(own.value - peer.value)) as percentile,
    count(peer.value) as peers
from (from seen where id = $1) own left join (from seen where id <> $1) peer using (measure)
group by measure, own.value order by measure"""


def compared(table: Table, rows: str, provider_id: str, **others: Table | pd.DataFrame) -> pd.DataFrame:
    """A row for each measure that the provider has: value, peer_median, peer_low, peer_high, percentile and peers."""
    return table.remembered(COMPARED.format(rows=rows), [provider_id], **others)


def levels_of(family: Family) -> pd.DataFrame:
    """Each code of a family of visits, with its level from 1."""
    codes: list[str] = []
    for span in family.codes:
        if ends := re.fullmatch(r"(\D*)(\d{1,5})-\1(\d{1,5})", span):
            letters, first, last = ends.groups()
            codes += [f"{letters}{number:0{len(first)}d}" for number in range(int(first), int(last) + 1)]
        else:
            codes += span.split("-")
    return pd.DataFrame({"code": codes, "level": range(1, len(codes) + 1)})


def in_words(value: float, unit: Unit) -> str:
    if pd.isna(value):
        return ""
    if unit == "dollars":
        return words.dollars(value, cents=0 < abs(value) < 10)
    return words.percent(value) if unit == "share" else words.number(value, 2 if unit == "count" else 3)
