"""A patient who goes from one office to another for the same kind of care."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.checks.shared.check import CannotRun, Check, threshold
from engine.checks.shared.findings import PATIENT, Evidence, Finding, evidence_of
from engine.checks.shared.peer_groups import peer_groups
from engine.checks.shared.services import NOT_A_DAYS_SERVICE, days, over_services
from engine.core.runner import Runner
from engine.core.words import count, day, plural
from engine.data import Dataset
from engine.figures.schemes import visits_timeline

MOST_AT_PASSING_IDS = 0.5

# Each patient's busiest twelve months, looked for only among those whose whole history could matter.
BUSIEST_YEAR = """
with visits as not materialized (
    select beneficiary_id, provider_id, peer_group, practice, service_date
    from t join peer_groups using (provider_id) where office
), everyone as materialized (
    select beneficiary_id, sum(providers - 1) as extra from (
        select beneficiary_id, peer_group, count(distinct provider_id) as providers from visits group by all
    ) group by beneficiary_id
), years as (
    select beneficiary_id, service_date as first, max(service_date) over twelve_months as last,
        count(distinct provider_id) over twelve_months as providers,
        count(distinct peer_group) over twelve_months as specialties,
        count(distinct practice) over twelve_months as practices
    from visits where beneficiary_id in (select beneficiary_id from everyone where extra * $2 >= $1)
    window twelve_months as (partition by beneficiary_id order by service_date
        range between current row and interval 364 days following)
), busiest as (
    from years qualify row_number() over (partition by beneficiary_id order by providers - specialties desc, first) = 1
)
select beneficiary_id as id, busiest.* exclude (beneficiary_id),
    coalesce(providers - specialties, everyone.extra) as extra
from everyone left join busiest using (beneficiary_id)"""
# Some files make up a new provider id for nearly every claim, and there every regular patient seems to wander.
AT_PASSING_IDS = """
select countif(days = 1) / sum(days) as share from (
    select count(*) as days from t where office group by provider_id
)"""
LINES = f"""
select '{PATIENT}' as subject, id, line_id, provider_id, paid, 'One of many offices' as detail
from services join found on id = beneficiary_id
    semi join (from days where office and beneficiary_id in (select id from found))
        using (provider_id, beneficiary_id, service_date)
where service_date between first and last"""
VISITS = """
select provider_id || coalesce(' (' || specialty || ')', '') as provider, service_date,
    service_date between $2 and $3 as marked
from t join peer_groups using (provider_id) where office and beneficiary_id = $1 order by service_date, provider"""
MARKED_SPAN = """
select min(service_date), max(service_date) from t semi join (from marks where "check" = ? and id = ?)
    using (line_id)"""


@dataclass(frozen=True)
class Shopping(Check):
    name = "shopping"
    label = "Many offices"
    needs = ("beneficiary_id", "service_date", "paid")
    strengths = (0.40, 0.85)
    method = (
        "In a patient's busiest twelve months, the providers seen in an office are counted, less one for each "
        "specialty. So a patient with one doctor of each kind counts none. They must work for several practices. "
        "Without specialties, providers who bill alike stand in for one."
    )
    innocent = (
        "A patient who moved or has no regular doctor, second opinions, or several people whose claims carry one id. "
        "The patient may be the victim of a stolen identity."
    )

    # Even a very ill patient seldom has more than two or three doctors of one specialty.
    fewest_extra: int = threshold(10, "Fewest providers beyond one a specialty", least=1)
    # A patient with cancer may have two of each of a dozen specialties.
    per_specialty: float = threshold(2.5, "Fewest providers for each specialty, on average", least=1)
    # In some programmes many patients see whoever is free.
    times_others: float = threshold(2.0, "Times the other patients' 99.9th percentile", least=1)

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        return NOT_A_DAYS_SERVICE

    def find(self, dataset: Dataset, runner: Runner) -> Evidence:
        values = [self.fewest_extra, self.times_others]
        patients = days(dataset).query(BUSIEST_YEAR, values, peer_groups=peer_groups(dataset))
        if patients.empty:
            raise CannotRun("No line in this dataset is an office visit, by its place of service or its code.")
        if days(dataset).query(AT_PASSING_IDS).share[0] > MOST_AT_PASSING_IDS:
            raise CannotRun("Most office visits here are to an id that has no other, so ids do not tell offices apart.")
        limit = self._limit(patients.extra)
        many = patients[patients.extra >= limit].dropna()
        found = many[(many.providers >= self.per_specialty * many.specialties) & (many.practices >= limit / 2)]
        kind = ("specialty", "specialties") if dataset.has("specialty") else ("kind of billing", "kinds of billing")
        claims = [
            f"Saw {count(each.providers)} office providers of {plural(each.specialties, *kind)}"
            for each in found.itertuples()
        ]
        usual = f"Few of the {plural(len(patients), 'patient')} here saw so many of one kind."
        if not dataset.has("specialty"):
            usual += " This file names no specialties, so different specialists who bill alike count as one kind."
        found = found.assign(
            subject=PATIENT,
            strength=self.strength(4 * found.extra / limit),
            headline=[f"{claim} within twelve months." for claim in claims],
            sentence=[
                f"{claim} between {day(each.first)} and {day(each.last)}. {usual}"
                for claim, each in zip(claims, found.itertuples(), strict=True)
            ],
        )
        spans = found[["id", "first", "last"]].astype({"id": "str"})
        lines = over_services(dataset, LINES, found=spans, days=days(dataset))
        return evidence_of(self.name, found, lines, ["providers", "specialties", "practices"])

    def picture(self, dataset: Dataset, finding: Finding, evidence: Evidence) -> go.Figure:
        first, last = dataset.lines.query(MARKED_SPAN, [self.name, finding.id], marks=evidence.marks).iloc[0]
        visits = days(dataset).query(VISITS, [finding.id, first, last], peer_groups=peer_groups(dataset))
        return visits_timeline(visits, finding.headline.removesuffix("."))

    def _limit(self, extra: pd.Series) -> float:
        """The percentile is of those under the limit, or a few shoppers in a small file would set it themselves."""
        limit = float(self.fewest_extra)
        while (others := extra[extra < limit]).size:
            raised = self.times_others * np.quantile(others, 0.999, method="lower")
            if raised <= limit:
                break
            limit = raised
        return limit
