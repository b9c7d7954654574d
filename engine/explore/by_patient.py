"""A narrow copy of a large dataset's lines in order of patient, on which patients are counted several times as fast.

Patients are numbered, and each run of 64 numbers is one word with a bit for each. A group's patients are the bits
that are set in its words, so the count is exact. Neighbouring rows share a word, which keeps the work in the cache.
"""

from collections.abc import Iterable

from engine.core.table import Table
from engine.data import Dataset, views
from engine.explore.columns import DATES

FEWEST_LINES = 1_000_000  # Below this the plain count takes no time.
KEPT = (
    "provider_id",
    "code",
    "modifier",
    "specialty",
    "state",
    "city",
    "claim_type",
    "place_of_service",
    "year",
    *DATES,
)
SERVED = {*KEPT, "month", "weekday"}
COPY = f"""
select patient, {", ".join(KEPT)} from lines join (
    select beneficiary_id, (row_number() over (order by beneficiary_id))::uinteger as patient
    from (select distinct beneficiary_id from lines)) using (beneficiary_id)
order by patient >> 6"""
IN_SQL = "chosen_by_patient"  # The rows of the copy that pass a selection's filters
# Each of `keys` ends with a comma.
PATIENTS = f"""
select {{keys}} sum(bit_count(bits))::double as patients from (
    select {{keys}} patient >> 6 as word, bit_or(1::ubigint << (patient & 63)::ubigint) as bits
    from {IN_SQL} group by all)
group by all"""


def is_worthwhile(dataset: Dataset, names: Iterable[str] = ()) -> bool:
    """For a count that filters and groups by these columns."""
    is_of_claims = dataset.has("beneficiary_id") and not dataset.has("beneficiaries")
    return is_of_claims and SERVED.issuperset(names) and len(dataset.lines) >= FEWEST_LINES


def copy_of(dataset: Dataset) -> Table:
    return views.cached_view(dataset, "by_patient", lambda db: COPY)
