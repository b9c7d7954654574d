"""Office visits by patients who live far away, and who were getting their care at home."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from engine.checks.shared.check import CannotRun, threshold
from engine.checks.shared.peer_groups import peer_groups
from engine.checks.shared.places import located, miles, miles_to_nearest
from engine.checks.shared.rate import Rate
from engine.checks.shared.services import days
from engine.core.table import Table
from engine.core.words import count, number, percent
from engine.data import Dataset

AROUND = 15  # Days before and after a far visit
AWAY = 0.4  # Patients whose care at home falls below this share of its usual pace, around far visits, were away.
SEASONAL = 0.4  # The mean resultant length of dates around the year: 0 for all year, and 0.4 for eight months of it

ZIPS = "select distinct zip from t union select distinct beneficiary_zip from t"
JOURNEYS = f"""
select zip, beneficiary_zip, {miles("office", "home")} as miles
from (select distinct zip, beneficiary_zip from t)
join places office on office.place = zip join places home on home.place = beneficiary_zip"""
OFFICES = "select distinct peer_group, zip as place from t join peer_groups using (provider_id) where office"
FAR = """
select provider_id, peer_group, beneficiary_id, beneficiary_zip as place, service_date, max(miles) as miles
from t join journeys using (zip, beneficiary_zip) join peer_groups using (provider_id) where office and miles > ?
group by all"""
# Winter residents have care at home before and after too. They are known by coming in one season, and by having
# little care at home meanwhile. Either sign alone is common: where care is sparse, little of it falls near any visit.
SANDWICHED = f"""
with at_home as (
    select distinct beneficiary_id, service_date as day from t join journeys using (zip, beneficiary_zip)
    where seen and miles <= $1 and beneficiary_id in (select beneficiary_id from far)
), visits as (
    select provider_id, beneficiary_id, service_date, miles,
        countif(service_date - day between 1 and 365) as earlier,
        countif(day - service_date between 1 and 365) as later,
        countif(abs(day - service_date) <= {AROUND}) as around
    from far join at_home using (beneficiary_id) where nearest_peer <= greatest($1, miles / 2)
    group by all having earlier > 0 and later > 0
), covered as (
    select quantile_disc(service_date, 0.001) as opening, quantile_disc(service_date, 0.999) as closing from t
), paced as (
    select *, least(service_date - opening, 365) + least(closing - service_date, 365) + 1 as days_watched,
        (earlier + later) * {2 * AROUND + 1} / days_watched as usual_around,
        2 * pi() * dayofyear(service_date) / 365 as angle
    from visits, covered
), resorts as (
    select provider_id from paced group by provider_id
    having sum(around) < {AWAY} * sum(usual_around) and sqrt(avg(sin(angle)) ** 2 + avg(cos(angle)) ** 2) >= {SEASONAL}
)
select provider_id, '' as measure, beneficiary_id, service_date, miles
from visits anti join resorts using (provider_id)"""
PATIENTS = """
select provider_id, '' as measure, count(distinct beneficiary_id) as trials from t
where office and zip in (select place from places) and beneficiary_zip in (select place from places)
group by provider_id"""


@dataclass(frozen=True)
class Distance(Rate):
    name = "distance"
    label = "Patients from far away"
    needs = (*Rate.needs, "zip", "beneficiary_zip")
    counts_patients = True
    axis = "Share of office patients"
    detail = "'Patient lives about ' || round(miles, -1)::int || ' miles away'"
    method = (
        "A patient counts who lives far from the office, had care near home both before and after the visit, and has a "
        "provider of the same specialty much nearer. Their share of office patients is set against the specialty. "
        "Laboratories, suppliers and telehealth are left out, as are patients who come for a season while their care "
        "at home pauses. Distances are straight lines between ZIP codes."
    )
    innocent = (
        "A second office or a billing address in the file, telehealth billed as an office visit, patients' old "
        "addresses, or a specialist who is worth the journey."
    )

    # Every office sees a few travellers.
    least_share: float = threshold(0.10, "Smallest share of office patients", most=1)
    # As in OIG's study of laboratories. Near home is within half of this.
    far_miles: int = threshold(150, "Miles that count as far", least=1)

    def events(self, dataset: Dataset) -> Table:
        visits, places, groups = days(dataset), self._places(dataset), peer_groups(dataset)
        journeys = Table(visits.arrow(JOURNEYS, places=places))
        if not len(journeys):
            raise CannotRun("No line in this dataset has a known US ZIP code for both the provider and the patient.")
        far = Table(visits.arrow(FAR, [self.far_miles], journeys=journeys, peer_groups=groups))
        homes = far.query("select distinct peer_group, place from t")
        offices = visits.query(OFFICES, peer_groups=groups)
        homes = homes.astype("str").assign(nearest_peer=miles_to_nearest(homes, offices, places, by="peer_group"))
        far = Table(far.arrow("from t join homes using (peer_group, place)", homes=homes))
        return Table(visits.arrow(SANDWICHED, [self.far_miles / 2], journeys=journeys, far=far))

    def trials(self, dataset: Dataset, events: Table) -> Table:
        return Table(days(dataset).arrow(PATIENTS, places=self._places(dataset)))

    def claim(self, rate: Any) -> str:
        return (
            f"{count(rate.events)} of {count(rate.trials)} office patients ({percent(rate.share)}) live over "
            f"{number(self.far_miles)} miles away and had care at home before and after"
        )

    def blind_spots(self, dataset: Dataset) -> dict[str, str]:
        return super().blind_spots(dataset) | {"with no ZIP code": "zip is null or beneficiary_zip is null"}

    def _places(self, dataset: Dataset) -> pd.DataFrame:
        return located(days(dataset).query(ZIPS).zip)
