"""Who is in the market, where they are, and its calendar. Towns and ZIP codes are real; all else is invented."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.tseries.holiday import USFederalHolidayCalendar

from engine.data.simulator.cast import invented_names
from engine.data.simulator.extract.services import ORGANISATIONS, SPECIALTIES
from engine.data.simulator.market import Indices

FIRST_DAY = "2022-01-01"
PATIENTS_A_PROVIDER = 30
# Each is more than 150 miles from every other.
TOWNS = {
    "Houston": ("77002", "77008", "77019", "77036"),
    "Dallas": ("75201", "75206", "75214", "75230"),
    "San Antonio": ("78205", "78209", "78212", "78229"),
    "El Paso": ("79901", "79902", "79912", "79925"),
    "Lubbock": ("79401", "79410", "79413", "79424"),
    "McAllen": ("78501", "78503", "78504", "78539"),
}
TOWN_SHARES = (0.26, 0.24, 0.17, 0.12, 0.11, 0.1)
NO_TOWN = -1  # Of a patient who lives far from all of them
_STREETS = [f"{tree} {kind}" for tree in ("Oak", "Elm", "Pecan", "Cedar", "Willow") for kind in ("Street", "Avenue")]
_MAJOR_HOLIDAYS = "New Year|Memorial|Independence Day$|Labor|Thanksgiving|Christmas"


@dataclass
class World:
    """Providers and patients go by their row numbers, and days by their count from the first."""

    rng: np.random.Generator
    dates: pd.DatetimeIndex
    providers: pd.DataFrame
    patients: pd.DataFrame

    @property
    def days(self) -> int:
        return len(self.dates)

    @cached_property
    def is_major_holiday(self) -> NDArray[np.bool_]:
        holidays = USFederalHolidayCalendar().holidays(self.dates[0], self.dates[-1], return_name=True)
        is_major = holidays.str.contains(_MAJOR_HOLIDAYS) & ~holidays.str.contains("Juneteenth")
        return self.dates.isin(holidays.index[is_major])

    @cached_property
    def is_minor_holiday(self) -> NDArray[np.bool_]:
        holidays = USFederalHolidayCalendar().holidays(self.dates[0], self.dates[-1])
        return self.dates.isin(holidays) & ~self.is_major_holiday

    @cached_property
    def is_workday(self) -> NDArray[np.bool_]:
        return (self.dates.day_of_week < 5) & ~self.is_major_holiday

    def draw_days(self, count: int, weights: ArrayLike) -> Indices:
        """`weights` has one for each day of the extract."""
        chances = np.asarray(weights, dtype=float)
        return self.rng.choice(self.days, count, p=chances / chances.sum())

    def next_workday(self, days: Indices) -> Indices:
        """Past the extract's last workday, a day that is outside it."""
        workdays = np.append(np.flatnonzero(self.is_workday), self.days)
        return workdays[np.searchsorted(workdays, np.clip(days, 0, self.days))]

    def choose_providers(self, specialty: str, towns: Indices) -> Indices:
        """For each town, one of its providers, by their size. A town that has none uses another town's."""
        candidates = self.providers[self.providers.specialty == specialty]
        chosen = np.empty(len(towns), dtype=np.int64)
        for town in np.unique(towns):
            local = candidates[candidates.town == town] if town in set(candidates.town) else candidates
            here = towns == town
            chosen[here] = self.rng.choice(local.index, here.sum(), p=local.reach / local.reach.sum())
        return chosen

    def residents(self, town: int) -> Indices:
        return np.flatnonzero(self.patients.town == town)

    def add_patients(self, count: int, zips: ArrayLike) -> Indices:
        """People from outside the towns, who have had no care in the extract so far."""
        first = len(self.patients)
        outsiders = _patients(self.rng, count).assign(town=NO_TOWN, zip=self.rng.choice(np.asarray(zips), count))
        self.patients = pd.concat([self.patients, outsiders], ignore_index=True)
        return first + np.arange(count)

    def outside_orderers(self, count: int) -> Indices:
        """Clinicians who have no claims of their own in the extract. Their numbers follow the providers'."""
        return len(self.providers) + self.rng.integers(len(self.providers) // 4, size=count)


def new_world(providers: int, months: int, rng: np.random.Generator) -> World:
    first = pd.Timestamp(FIRST_DAY)
    dates = pd.date_range(first, first + pd.DateOffset(months=months), inclusive="left")
    return World(rng, dates, _providers(rng, providers, len(dates)), _patients(rng, PATIENTS_A_PROVIDER * providers))


def _patients(rng: np.random.Generator, count: int) -> pd.DataFrame:
    town = rng.choice(len(TOWNS), count, p=TOWN_SHARES)
    need = rng.lognormal(-0.1, 0.45, count)
    age = np.clip(rng.normal(74 + 5 * np.log(need), 6), 65, 99)
    return pd.DataFrame({"town": town, "zip": _zips(rng, town), "need": need, "age": age})


def _providers(rng: np.random.Generator, count: int, days: int) -> pd.DataFrame:
    shares = np.array([each.share for each in SPECIALTIES.values()])
    specialty = np.array(list(SPECIALTIES))[np.searchsorted(shares.cumsum() / shares.sum(), np.arange(count) / count)]
    specialty = rng.permutation(specialty)
    town = rng.choice(len(TOWNS), count, p=TOWN_SHARES)
    is_person = ~np.isin(specialty, ORGANISATIONS)
    first_name, surname = invented_names(rng, count)

    # Half of the people work in a practice, whose members share a billing id and an address.
    practices = max(1, count // 40)
    joined = count + town * practices + rng.integers(practices, size=count)
    practice = np.where(is_person & (rng.random(count) < 0.5), joined, np.arange(count))
    sites = practice.max() + 1
    numbers, streets = rng.integers(100, 9900, sites), rng.choice(_STREETS, sites)
    providers = pd.DataFrame({"specialty": specialty, "town": town, "practice": practice, "is_person": is_person})
    return providers.assign(
        first_name=first_name,
        surname=surname,
        address=[f"{numbers[site]} {streets[site]}" for site in practice],
        zip=pd.Series(_zips(rng, town)).groupby(practice).transform("first"),
        reach=rng.lognormal(0, 0.6, count),
        start=np.where(rng.random(count) < 0.08, rng.integers(days - 90, size=count), 0),
        stop=np.where(rng.random(count) < 0.04, rng.integers(days // 2, days, size=count), days),
        # How each one practises
        frequency=rng.lognormal(0, 0.15, count),
        level=rng.normal(0, 0.6, count),
        level_drift=rng.normal(0, 0.15, count),
        eagerness=rng.lognormal(0, 0.3, count),
        dosing=rng.lognormal(0, 0.12, count),
        visit_with_procedure=rng.beta(3, 7, count),
        distinct_service=rng.beta(2, 8, count),
        saturdays=np.where(rng.random(count) < 0.15, rng.uniform(0.03, 0.12, count), 0),
    )


def _zips(rng: np.random.Generator, town: Indices) -> np.ndarray:
    zips = np.array(list(TOWNS.values()))
    return zips[town, rng.integers(zips.shape[1], size=len(town))]
