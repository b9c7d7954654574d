"""One service, paid twice."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from engine.checks.shared.check import CannotRun
from engine.checks.shared.rule import MARKED, Rule
from engine.core.table import Table
from engine.data import Dataset

# Repeat procedure (76, 77), repeat test (91), another outpatient visit (27), distinct service (59 and its subsets).
RIGHTFUL_REPEAT = r"(^| )(76|77|91|27|59|XE|XP|XS|XU)( |$)"
SERVICE = "coalesce(code, drg, revenue_code)"
# An admission is paid once for its diagnosis-related group, whatever dates and units each claim for it shows.
SAME_SERVICE = f"""provider_id, beneficiary_id, payer, claim_type, {SERVICE}, modifier, place_of_service,
    if(drg is null, service_date, coalesce(admission_date, service_date)), if(drg is null, end_date, null),
    if(drg is null, rendering_id, null), if(drg is null, services, null),
    if(drg is null, coalesce(nullif(charged, 0), paid), paid)"""
HASHES = f"select hash({SAME_SERVICE}) as service from t where paid > 0"
# Import has set aside replaced, voided and reversed lines. A negative line that is left is a partial refund.
# Only lines whose hash is `shared` reach the windows, which compare the real values.
# A long stay's interim bills follow one another, so each starts a period of its own.
# Lines that repeat within one claim were seen together by the payer, so only a second claim counts.
REPEATS = f"""
with eligible as (
    from t where hash({SAME_SERVICE}) in (select service from shared) and {{visible}} and paid > 0
        and (modifier is null or not regexp_matches(upper(modifier), '{RIGHTFUL_REPEAT}'))
), alike as (
    select *, service_date = lag(service_date) over by_date
        or service_date < max(end_date) over (by_date rows between unbounded preceding and 1 preceding) as overlaps_last
    from eligible window by_date as (partition by {SAME_SERVICE} order by service_date, line_id)
), periods as (
    select *, count(*) filter (overlaps_last is not true) over by_date as period from alike
    window by_date as (partition by {SAME_SERVICE} order by service_date, line_id)
), repeated as (
    select *, row_number() over same as copy, first(claim_id) over same as original,
        'Repeats ' || coalesce('claim ' || original, 'row ' || first(source_row) over same) as detail
    from periods window same as (partition by {SAME_SERVICE}, period order by length(claim_id), claim_id, line_id)
), refunded as (
    select provider_id, beneficiary_id, service_date, {SERVICE} as refunded_service from t where paid < 0
)
select {MARKED}, detail from (select *, {SERVICE} as refunded_service from repeated) t
    anti join refunded using (provider_id, beneficiary_id, service_date, refunded_service)
where copy > 1 and coalesce(claim_id <> original, original is null)"""


@dataclass(frozen=True)
class Duplicate(Rule):
    name = "duplicate"
    label = "Duplicate claims"
    phrase = "repeating an earlier claim"
    strengths = (0.30, 0.97)
    method = (
        "A paid line is counted when an earlier claim has the same provider, patient, payer, dates, code, modifiers, "
        "place, units and amount. An admission is counted when an earlier claim for overlapping days has the same "
        "hospital, patient, date of admission, diagnosis-related group and amount. Lines with a modifier that marks a "
        "rightful repeat are left out, as are replaced and refunded ones."
    )
    innocent = (
        "A real second service billed without its modifier, a refund or correction that is not in this file, or one "
        "claim that the extract shows in two parts, each with the whole amount."
    )

    def breaches(self, dataset: Dataset, visible: str) -> pa.Table:
        if not any(dataset.has(role) for role in ("code", "drg", "revenue_code")):
            raise CannotRun("This dataset has no billing codes, so nothing shows that two claims are for one service.")
        # Sorting eight bytes a line takes less time and memory than grouping by them.
        hashes = np.sort(dataset.lines.arrow(HASHES)["service"].to_numpy())
        shared = pa.table({"service": hashes[1:][hashes[1:] == hashes[:-1]]})
        return dataset.lines.arrow(REPEATS.format(visible=visible), shared=Table(shared))

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        return super().blind_spots(dataset) | {"with no billing code": f"{SERVICE} is null"}
