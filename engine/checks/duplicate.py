"""One service, paid twice."""

from dataclasses import dataclass

import pyarrow as pa

from engine.checks.shared.check import CannotRun
from engine.checks.shared.rule import MARKED, UNIDENTIFIED, Rule
from engine.data import Dataset

# Repeat procedure (76, 77), repeat test (91), another outpatient visit (27), distinct service (59 and its subsets).
RIGHTFUL_REPEAT = r"(^| )(76|77|91|27|59|XE|XP|XS|XU)( |$)"
SAME_SERVICE = """provider_id, rendering_id, beneficiary_id, service_date, end_date, code, modifier, place_of_service,
    setting, services, coalesce(nullif(charged, 0), paid)"""

# Grouping by a hash first keeps memory to a few bytes a line; the window then compares the real values.
# Lines that repeat within one claim were seen together by the payer, so only a second claim counts.
# Import has set aside replaced, voided and reversed lines. A negative line that is left is a partial refund.
REPEATS = f"""
with eligible as not materialized (
    select *, hash({SAME_SERVICE}) as service from t
    where provider_id is not null and paid > 0 and beneficiary_id is not null and service_date is not null
        and code is not null and not regexp_matches(upper(coalesce(modifier, '')), '{RIGHTFUL_REPEAT}')
), repeated as (
    select *, row_number() over same as copy, first(claim_id) over same as original,
        'Repeats ' || coalesce('claim ' || original, 'row ' || first(source_row) over same) as detail
    from eligible where service in (select service from eligible group by service having count(*) > 1)
    window same as (partition by {SAME_SERVICE} order by length(claim_id), claim_id, line_id)
)
select {MARKED}, detail from repeated t
    anti join (from t where paid < 0) refunded using (provider_id, beneficiary_id, service_date, code)
where copy > 1 and coalesce(claim_id <> original, original is null)"""


@dataclass(frozen=True)
class Duplicate(Rule):
    name = "duplicate"
    label = "Duplicate claims"
    phrase = "repeating an earlier claim exactly"
    strengths = (0.30, 0.97)
    method = (
        "A paid line is counted when an earlier claim has the same provider, patient, dates, code, modifiers, place, "
        "units and amount. Lines with a modifier that marks a rightful repeat are left out, as are replaced and "
        "refunded ones."
    )
    innocent = "A real second service billed without its modifier, or a refund or correction that is not in this file."

    def breaches(self, dataset: Dataset) -> pa.Table:
        if not dataset.has("code"):
            raise CannotRun("This dataset has no billing codes.")
        return dataset.lines.arrow(REPEATS)

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        return UNIDENTIFIED | {"with no billing code": "code is null"}
