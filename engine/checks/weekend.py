"""Office visits dated on days when offices are shut."""

import calendar
from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from pandas.tseries.holiday import USFederalHolidayCalendar

from engine.checks.shared.check import CannotRun, threshold
from engine.checks.shared.findings import Evidence, Finding
from engine.checks.shared.peer_groups import peer_groups
from engine.checks.shared.rate import Rate
from engine.checks.shared.services import days, months
from engine.core.table import Table
from engine.core.words import count, percent
from engine.data import Dataset
from engine.figures.schemes import beside_peers

# Most offices open on the other federal holidays.
MAJOR_HOLIDAYS = ("New Year", "Memorial", "Independence Day", "Labor", "Thanksgiving", "Christmas")
ALWAYS_OPEN = "(?i)urgent|emergen|hospital|walk.?in|after.?hours|immediate|retail|convenien|critical care"

# Codes for urgent care and for care out of hours say openly that the door was open.
OFFICE_DAYS = f"""
select provider_id, peer_group, beneficiary_id, service_date,
    if(service_date in (from holidays), 8, isodow(service_date)) as weekday
from t join peer_groups using (provider_id)
where office and not regexp_matches(coalesce(specialty, ''), '{ALWAYS_OPEN}') and provider_id not in (
    select provider_id from months where code in ('S9083', 'S9088', '99050', '99051')
    group by provider_id having sum(services) >= 10
)"""
SHUT = "select provider_id, '' as measure, beneficiary_id, service_date, weekday from office_days where weekday >= 7"
# Where neither place of service nor specialty tells urgent care from an office, a week of seven like days does.
OPEN = """
select provider_id, '' as measure, count(*) as trials from office_days group by provider_id
having $1 or not (
    countif(weekday = 6) >= 0.6 * countif(weekday = 7)
    and countif(weekday = 7) / greatest(countif(weekday < 6) / 5, 1) between 0.4 and 1.5
)"""
WEEK = """
select weekday, countif(provider_id = $1) as own, countif(provider_id <> $1 and peer_group = own_group) as alike,
    countif(provider_id <> $1) as others
from office_days, (select peer_group as own_group from peer_groups where provider_id = $1) group by weekday"""


@dataclass(frozen=True)
class Weekend(Rate):
    name = "weekend"
    label = "Sundays and holidays"
    axis = "Share of office visits"
    spread = "least(count(distinct beneficiary_id), count(distinct service_date))"  # One Sunday's clinic is no habit.
    detail = "if(weekday = 7, 'A Sunday', 'A major holiday')"
    method = (
        "The share of a provider's office visits that are dated on a Sunday or one of six major holidays is set "
        "against the specialty. Urgent care, hospitals, telehealth and lines that span dates are left out."
    )
    innocent = (
        "An office that really opens on Sundays, a walk-in clinic that bills as an office, or the date of billing "
        "entered as the date of service."
    )

    # An office that worked all seven days alike would have 16%.
    least_share: float = threshold(0.12, "Smallest share of office visits", most=1)
    # The usual share is so small that twice it is still ordinary.
    times_peers: float = threshold(3.0, "Times the peers' share", least=1)

    def events(self, dataset: Dataset) -> Table:
        if days(dataset).query("select 1 from t where office limit 1").empty:
            raise CannotRun("No line in this dataset is an office visit, by its place of service or its code.")
        return self._over_office_days(dataset, SHUT, [])

    def trials(self, dataset: Dataset, events: Table) -> Table:
        always_open = peer_groups(dataset).query("from t where regexp_matches(specialty, ?) limit 1", [ALWAYS_OPEN])
        tells_urgent_care = dataset.has("place_of_service") or not always_open.empty
        return self._over_office_days(dataset, OPEN, [tells_urgent_care])

    def claim(self, rate: Any) -> str:
        share = percent(rate.share)
        return f"Dated {count(rate.events)} of {count(rate.trials)} office visits ({share}) on Sundays and holidays"

    def picture(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure:
        week = self._over_office_days(dataset, WEEK, [finding.id]).frame().set_index("weekday")
        week = week.reindex(range(1, 9), fill_value=0)
        shares = week / week.sum()
        rows = shares.assign(label=[*calendar.day_abbr, "Holiday"], usual=shares.alike.fillna(shares.others))
        title = f"{percent(finding.figures['share'])} of office visits fall on Sundays and holidays"
        return beside_peers(rows, title, self.axis)

    def _over_office_days(self, dataset: Dataset, sql: str, values: list[object]) -> Table:
        rules = [rule for rule in USFederalHolidayCalendar.rules if rule.name.startswith(MAJOR_HOLIDAYS)]
        dates = [day.date() for rule in rules for day in rule.dates(pd.Timestamp("1990"), pd.Timestamp("2060"))]
        tables = {
            "holidays": pd.DataFrame({"day": dates}),
            "peer_groups": peer_groups(dataset),
            "months": months(dataset),
        }
        return Table(days(dataset).arrow(f"with office_days as ({OFFICE_DAYS}) {sql}", values, **tables))
