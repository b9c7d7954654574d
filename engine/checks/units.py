"""More units of a service in a day than anyone gives."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from engine.checks.shared.check import threshold
from engine.checks.shared.findings import Evidence, Finding, combined
from engine.checks.shared.peer_groups import peer_groups
from engine.checks.shared.rate import Rate
from engine.checks.shared.rule import ruled
from engine.checks.shared.services import over_services
from engine.checks.shared.tables.reading import LIMITS
from engine.checks.shared.tables.using import BILLERS, BY_TABLE, UsesTables, breaches_by_code
from engine.core.runner import Runner
from engine.core.table import Table
from engine.core.words import count, percent
from engine.data import Dataset

ANY_CODE = ""
FEWEST_BILLERS = 3  # For a code to have a median biller

# Equal lines on two claims are a duplicate, which has its own check. A line may cover more days than its code usually
# does, by its dates or, for supplies, by the wait for the next delivery, and is allowed more in proportion.
OVER_THE_USUAL = f"""
with daily as (
    select provider_id, beneficiary_id, service_date, code, kind = 'supply' as supply,
        if(min(services) = max(services) and min(hash(claim_id)) <> max(hash(claim_id)), max(services), sum(services))
            as units,
        max(greatest(span, days_supply)) as covers
    from services where in_multiples group by all
), waited as (
    select *, 1 as wait from daily where not supply
    union all
    select *, least(greatest(
        coalesce(lead(service_date) over deliveries - service_date, service_date - lag(service_date) over deliveries,
            90),
    30), 90)
    from daily where supply window deliveries as (partition by provider_id, beneficiary_id, code order by service_date)
), norms as (
    select code, quantile_disc(high, 0.5) as usual, median(covers) as usual_covers, median(wait) as usual_wait from (
        select code, quantile_disc(units, 0.9) as high, median(covers) as covers, median(wait) as wait
        from waited group by code, provider_id
    ) group by code having count(*) >= {FEWEST_BILLERS} and usual > 0
), allowances as (
    select *, usual * greatest(covers / usual_covers, wait / usual_wait, 1) as usual_units from waited join norms
        using (code)
)
select provider_id, unnest([code, '{ANY_CODE}']) as measure, beneficiary_id, service_date, code as over_code, units,
    usual_units
from allowances where units > $1 * usual_units"""
PATIENTS = f"""
select provider_id, '{ANY_CODE}' as measure, all_patients as trials from peer_groups
union all
select provider_id, code, count(distinct beneficiary_id) from services
where in_multiples and code in (select measure from events group by provider_id, measure having count(*) >= $1)
group by all"""
# A limit of 0 says that Medicare does not pay for the code, and not how many units are possible.
OVER_THE_LIMIT = f"""
with limited as (
    select provider_id, beneficiary_id, line_id, paid, most * max(span) over counted as most,
        sum(services) over counted as units, by_line
    from services join peer_groups using (provider_id)
    join limits on limits.code = services.code and billers = {BILLERS}
    where limits.most > 0
    window counted as (partition by provider_id, person, beneficiary_id, service_date, services.code,
        if(by_line, line_id, 0))
)
select provider_id, beneficiary_id, line_id, paid, paid * (1 - most / units) as dollars,
    format('{{:g}} units {{}}, where the limit is {{:g}}', units, if(by_line, 'on one line', 'that day'), most::double)
        as detail
from limited where units > most"""


@dataclass(frozen=True)
class TooManyUnits(UsesTables, Rate):
    name = "units"
    label = "Too many units"
    needs = (*Rate.needs, "services")
    strengths = (0.30, 0.92)  # One line against a table is a slip.
    table_kinds = (LIMITS,)
    counts_patients = True
    axis = "Share of patients"
    in_question = "code = over_code"
    at_stake = "paid * (1 - usual_units / units)"
    detail = "format('{:g} units that day, where others seldom pass {:g}', units, round(usual_units, 1))"
    method = (
        "A patient's units of a code in one day are set against a high day for its median biller, the 90th percentile. "
        "The share of patients with a day well above that is set against the specialty, over all codes and for each "
        "alone. Lines that span dates, and supplies that last longer, are allowed more. Where CMS's unit limits are "
        "loaded, every day over its limit counts too. The dollars are the units above the usual, or above the limit."
    )
    innocent = (
        "Larger doses or longer sessions for sicker patients, several days billed on one date, units counted another "
        "way, or a limit that was different then or for this payer."
    )

    # Anyone has a few patients who need more.
    least_share: float = threshold(0.25, "Smallest share of patients with too many units", most=1)
    # Well clear of a high day for an ordinary biller.
    times_usual: float = threshold(1.5, "Times the median biller's 90th percentile", least=1)
    # A provider has many codes, so one alone must matter.
    one_code_dollars: int = threshold(2500, "Least paid where one code stands alone, in dollars")

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        by_peers = super().find(dataset, runner)
        if (limits := self.rules(dataset, LIMITS)).empty:
            return replace(by_peers, notes=(*by_peers.notes, f"{self.label}: by peers alone, with no table of limits."))
        # Of several editions, the most generous: the tables do not say when each was in force.
        limits = limits.sort_values(["most", "by_line"]).drop_duplicates(["billers", "code"], keep="last")
        lines = over_services(dataset, OVER_THE_LIMIT, limits=limits, peer_groups=peer_groups(dataset))
        return combined([by_peers, ruled(self, dataset, lines, "in units over CMS's daily limits", BY_TABLE)])

    def events(self, dataset: Dataset) -> Table:
        return over_services(dataset, OVER_THE_USUAL, [self.times_usual])

    def trials(self, dataset: Dataset, events: Table) -> Table:
        return over_services(dataset, PATIENTS, [self.least_events], events=events, peer_groups=peer_groups(dataset))

    def reported(self, unusual: pd.DataFrame) -> pd.DataFrame:
        widespread = unusual.provider_id.isin(unusual.provider_id[unusual.measure == ANY_CODE])
        unusual = unusual[widespread | (unusual.paid >= self.one_code_dollars)]
        # Where one code is the whole of it, naming the code says more.
        return unusual[(unusual.measure != ANY_CODE) | ~unusual.duplicated(["provider_id", "paid"], keep=False)]

    def claim(self, rate: Any) -> str:
        what = "a service" if rate.measure == ANY_CODE else rate.measure
        return (
            f"Billed far more units of {what} in a day than others do, for {count(rate.events)} of "
            f"{count(rate.trials)} patients ({percent(rate.share)})"
        )

    def picture(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure | None:
        draw = breaches_by_code if finding.key == BY_TABLE else super().picture
        return draw(dataset, finding, evidence)
