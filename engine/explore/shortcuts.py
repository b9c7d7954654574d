"""Two narrow copies of a large dataset's lines, which answer the usual groupings exactly and several times as fast.

One holds the sums of the lines that agree in every usual column. The other is for counting patients. They are
numbered, each run of 64 numbers is one word with a bit for each, and a group's patients are the bits set in its words.
That copy is in order of patient, so that neighbouring rows share a word and the work stays in the processor's cache.
"""

from collections.abc import Collection, Iterable

from engine.core.table import Table, exact_sum
from engine.data import Dataset, views
from engine.data.view_cache import cached_view
from engine.explore.columns import MONTH, period

FEWEST_LINES = 1_000_000  # Below this the lines themselves take no time.
ROLES = ("provider_id", "code", "modifier", "specialty", "state", "city", "claim_type", "place_of_service", "year")
USUAL = (*ROLES, "month")  # The copies hold each of these columns under its name.
SUMS, PATIENTS = "summed_lines", "lines_by_patient"


def apply_to(dataset: Dataset, names: Iterable[str] = ()) -> bool:
    """Whether they should answer a question that filters and groups by these columns."""
    is_of_claims = dataset.has("beneficiary_id") and not dataset.has("beneficiaries")
    return is_of_claims and set(names) <= set(USUAL) and len(dataset.lines) >= FEWEST_LINES


def copies(dataset: Dataset) -> dict[str, Table]:
    """By name. They are made when first asked for."""
    usual = f"{', '.join(ROLES)}, {MONTH} as month"
    amounts = {
        "paid": "paid",
        "services": views.services_of_a_line(dataset),
        "on_whole_claims": "if(claim_total, paid, 0)",
    }
    summed = ", ".join(f"{exact_sum(sql)}::decimal(18, 6) as {name}" for name, sql in amounts.items())
    sums = f"select {usual}, count(*) as lines, {summed} from lines group by all order by provider_id"
    numbered = """select beneficiary_id, (row_number() over (order by beneficiary_id))::uinteger as patient
        from (select distinct beneficiary_id from lines)"""
    patients = f"select patient, {usual} from lines join ({numbered}) using (beneficiary_id) order by patient >> 6"
    return {
        SUMS: cached_view(dataset, SUMS, lambda db: sums, by_provider=True),
        PATIENTS: cached_view(dataset, PATIENTS, lambda db: patients),
    }


def summed(dataset: Dataset, keys: list[str], counted: Collection[str], shown: str = "") -> str:
    """SQL for each group's `keys` and the fields of `Totals`, over the copies' chosen rows.

    With `shown`, an order and a limit, patients are counted only in the groups that it keeps.
    """
    listed, when = "".join(f"{key}, " for key in keys), period(dataset)
    providers = "count(distinct provider_id)" if "providers" in counted else "null::bigint"
    sums = f"""select {listed} coalesce(sum(lines), 0)::bigint as lines, sum(paid)::double as paid,
            sum(services)::double as services, null::double as patients, {providers} as providers,
            false as is_floor, coalesce(sum(on_whole_claims), 0)::double as on_whole_claims,
            min({when.name if when else "null"}) as first, max({when.name if when else "null"}) as last
        from chosen_{SUMS} group by all"""
    if "patients" not in counted:
        return sums
    same = " and ".join(f"sums.{key} is not distinct from seen.{key}" for key in keys) or "true"
    wanted = f"semi join (from sums {shown}) sums on {same}" if shown else ""
    words = f"""select {listed} patient >> 6 as word, bit_or(1::ubigint << (patient & 63)::ubigint) as bits
        from chosen_{PATIENTS} seen {wanted} group by all"""
    counts = f"select {listed} sum(bit_count(bits))::double as patients from ({words}) group by all"
    return f"""from (with sums as materialized ({sums})
        select sums.* replace (seen.patients as patients) from sums left join ({counts}) seen on {same})"""
