"""More hours of work than a day or a year holds."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from engine.checks.shared.check import CannotRun, threshold
from engine.checks.shared.codes import has_modifier
from engine.checks.shared.findings import Evidence, Finding, evidence_of
from engine.checks.shared.peer_groups import peer_groups
from engine.checks.shared.services import codes, visible
from engine.checks.shared.tables.reading import FACTS
from engine.checks.shared.tables.using import UsesTables
from engine.core.runner import Runner
from engine.core.table import Table, total
from engine.core.words import count, day, number, plural
from engine.data import Dataset
from engine.figures.schemes import NUMBER, hours_calendar, parts, with_level

WORKING_DAYS = 250
DAYS_A_YEAR_WEIGHS = 20  # As evidence, against one day that is as much too long
FEWEST_AGENCIES = 5  # Where this many in a specialty pass the limit, and most of it does, its ids are agencies.
MOST_CODES_SHOWN = 4
# A group's session, or work that the claim says an assistant or a trainee did
NOT_ALONE = has_modifier("HQ TT UN UP UQ UR US CO CQ GC")

# The person is the rendering provider. An organisation that names nobody else may be any number of people.
TIMED = f"""
select provider_id, peer_group, coalesce(rendering_id, provider_id) as person, {{period}} as period, line_id, code,
    paid, coalesce(services, 1) * minutes / 60 as hours
from t join minutes using (code) join peer_groups using (provider_id)
where {{visible}} and paid > 0 and not {NOT_ALONE} and coalesce(claim_type, 'professional') = 'professional'
    and (not organisation or rendering_id <> coalesce(billing_id, provider_id))"""
OF_A_PERSON = "from t where provider_id = $1 and rendering_id is null union all from t where rendering_id = $1"
PERIODS = f"select person, period, {total('hours')} as hours from timed group by all"
TOO_LONG = f"""
with long as materialized (
    from ({PERIODS}) where hours > $1 qualify count(*) over (partition by person) >= $2
), agency_specialties as (
    select peer_group from (select distinct peer_group, person from timed) group by peer_group
    having countif(person in (select person from long)) >= greatest({FEWEST_AGENCIES}, count(*) / 2 + 0.5)
)
select provider_id as id, if(person = provider_id, '', person) as key, provider_id, line_id, paid, period, long.hours,
    paid * (1 - least($3, $1) / long.hours) as dollars,
        format('{{:,.1f}} timed hours that ' || $4, long.hours) as detail
from timed join long using (person, period) anti join agency_specialties using (peer_group)"""
FOUND = """
select id, key, count(*) as periods, max(hours) as most_hours, arg_max(period, (hours, period)) as longest,
    countif(hours > 24) as over_24, sum(hours::decimal(18, 6))::double as hours
from (select distinct id, key, period, hours from t) group by all"""


@dataclass(frozen=True)
class Hours(UsesTables):
    name = "hours"
    label = "Too many hours"
    needs = ("code", "paid")
    strengths = (0.45, 0.97)
    table_kinds = (FACTS,)
    method = (
        "Timed codes are turned into their nominal minutes, and summed for each person and day, or for each year in a "
        "yearly file. Group sessions, assistants' work and organisations that name no clinician are left out. The "
        "dollars are the share of each long day or year that lies past a possible one."
    )
    innocent = (
        "Assistants or colleagues who bill under one id, several days entered under one date, or visits that took "
        "less than their nominal time, which most codes allow."
    )

    # Nominal minutes overstate real ones by up to a half, so a hard ten-hour day can bill 15.
    long_day: float = threshold(16.0, "Hours that make a day too long", least=1)
    # Once or twice is a wrong date.
    fewest_days: int = threshold(5, "Fewest such days", least=1)
    # Only the hours past this are in question. For a year, this and the first are multiplied by 250 working days.
    possible_day: float = threshold(12.0, "Hours in a possible day", least=1)

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        spots = {"with no provider": "provider_id is null", "of supplemental payment": "supplemental"}
        if not dataset.has("service_date"):
            return spots
        return spots | {"with no date of service": "service_date is null", "spanning dates": "end_date > service_date"}

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        daily = dataset.has("service_date")
        if not daily and dataset.has("service_month"):
            raise CannotRun("Monthly totals count claims and not units, and do not say which ids are one person.")
        if not (daily or dataset.has("services")):
            raise CannotRun("This dataset has no column for date of service (service_date) or units (services).")
        if not codes(dataset).frame().code.isin(self._minutes(dataset).code).any():
            raise CannotRun("No code in this dataset is a timed one. Minutes for more codes can be loaded as a table.")
        days, fewest, period = (1, self.fewest_days, "day") if daily else (WORKING_DAYS, 1, "year")
        limits = [self.long_day * days, fewest, self.possible_day * days]
        lines = self._over_timed(dataset, dataset.lines, TOO_LONG, *limits, period)
        found = lines.query(FOUND)
        # Each further possible day's worth of hours is one more thing to explain.
        extra_periods = found.hours / (self.possible_day * days) - found.periods
        surprise = extra_periods if daily else DAYS_A_YEAR_WEIGHS * extra_periods
        words = [self._of_days(each) if daily else _of_a_year(each) for each in found.itertuples()]
        found = found.join(pd.DataFrame(words, columns=["headline", "sentence"]))
        found["strength"] = self.strength(surprise)
        return evidence_of(self.name, found, lines, ["periods", "hours", "most_hours"])

    def picture(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure:
        person, title = finding.key or finding.id, finding.headline.removesuffix(".")
        own = Table(dataset.lines.arrow(OF_A_PERSON, [person]))
        if dataset.has("service_date"):
            sql = f"select period as service_date, hours from ({PERIODS})"
            return hours_calendar(self._over_timed(dataset, own, sql).frame(), self.long_day, title)
        sql = f"""with longest as (from ({PERIODS}) order by hours desc, period limit 1)
            select code, sum(timed.hours) as hours from timed semi join longest using (person, period)
            group by code order by hours desc, code"""
        by_code = self._over_timed(dataset, own, sql).frame()
        shown = by_code.head(MOST_CODES_SHOWN)
        rows = pd.DataFrame({"label": ["All timed codes", *shown.code]})
        rows = rows.assign(marked=[by_code.hours.sum()] + [0] * len(shown), rest=[0, *shown.hours])
        figure = parts(rows, title, "Hours in the year", ("All", "The largest codes"), NUMBER)
        return with_level(
            figure, self.possible_day * WORKING_DAYS, f"{number(self.possible_day)} hours every working day"
        )

    def _of_days(self, found: Any) -> tuple[str, str]:
        whose = f" by clinician {found.key}" if found.key else ""
        limit = 24 if found.over_24 == found.periods and self.long_day < 24 else self.long_day
        claim = f"On {plural(found.periods, 'day')}, billed more than {number(limit)} hours of timed services{whose}."
        return claim, f"{claim} The longest, on {day(found.longest)}, comes to {number(found.most_hours)} hours."

    def _minutes(self, dataset: Dataset) -> pd.DataFrame:
        return self.minutes_and_panels(dataset).query("minutes > 0")[["code", "minutes"]]

    def _over_timed(self, dataset: Dataset, lines: Table, sql: str, *values: object) -> Table:
        period = "service_date" if dataset.has("service_date") else "coalesce(year, 0)"
        timed = TIMED.format(period=period, visible=visible(self.blind_spots(dataset)))
        tables = {"minutes": self._minutes(dataset), "peer_groups": peer_groups(dataset)}
        return Table(lines.arrow(f"with timed as not materialized ({timed}) from ({sql})", values, **tables))


def _of_a_year(found: Any) -> tuple[str, str]:
    whose = f" by clinician {found.key}" if found.key else ""
    when = f"in {found.longest}" if found.longest else "in this file, taken as one year"
    claim = f"Billed about {count(round(found.most_hours, -2))} hours of timed services{whose} {when}"
    daily = f"{number(found.most_hours / WORKING_DAYS, 2)} hours on each of {WORKING_DAYS} working days"
    return f"{claim}.", f"{claim}, or {daily}. A yearly file cannot show who did the work."
