"""Honest care: who is seen when, what is billed for it, and what is ordered from others."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from engine.data.simulator.extract import services
from engine.data.simulator.extract.services import ESTABLISHED, NEW_PATIENT, SERVICES, SPECIALTIES
from engine.data.simulator.extract.world import TOWNS, World
from engine.data.simulator.market import Indices

NOBODY = -1
# Beside provider, patient, day and code. `span` is the days after the first, and `owed` the share rightly paid.
LINE_DEFAULTS = {"units": 1, "modifier": "", "place": services.OFFICE, "orderer": NOBODY, "span": 0, "owed": 1.0}
LEVEL_CUTS = {4: (-2.6, 0.3, 3.0), 3: (-1.8, 0.7)}  # Of an ordered logit, by the number of levels
ORDERS_A_VISIT = {services.LAB: 0.25, services.RADIOLOGY: 0.05, services.SUPPLIER: 0.02}
REFILLED = ["A4253", "A4351", "A4353", "E0601", "E1390"]
RAMP_UP_DAYS = 150
TRAVELLERS, CHANGERS, SUNDAY_SLIPS, NEW_CODE_SLIPS = 0.015, 0.1, 0.003, 0.002


def honest_lines(world: World) -> pd.DataFrame:
    visits = {name: _visits(world, name) for name, specialty in SPECIALTIES.items() if specialty.use}
    billed = [bill_visits(world, name, each) for name, each in visits.items()]
    ordering = joined(visits[name] for name in services.OFFICES)
    ordered = [fill_orders(world, name, _orders(world, name, ordering)) for name in ORDERS_A_VISIT]
    lines = joined([*billed, *ordered, _flu_vaccines(world, joined(visits[name] for name in services.PRIMARY))])
    return lines[_is_open(world, lines)]


def joined(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(parts, ignore_index=True)


def lines_for(visits: pd.DataFrame, code: ArrayLike, **others: object) -> pd.DataFrame:
    """One line for each visit, or order."""
    known = visits[[name for name in ("provider", "patient", "day", "orderer") if name in visits]]
    defaults = {name: value for name, value in LINE_DEFAULTS.items() if name not in known}
    return known.assign(code=code, **(defaults | others))


def bill_visits(world: World, name: str, visits: pd.DataFrame) -> pd.DataFrame:
    """`visits` has provider, patient, day and is_new."""
    rng, specialty = world.rng, SPECIALTIES[name]
    habits = world.providers.select_dtypes("number").take(visits.provider)
    parts, procedures = [], np.zeros(len(visits), dtype=int)
    for code, chance in specialty.services.items():
        is_done = rng.random(len(visits)) < chance * habits.eagerness.to_numpy()
        is_distinct = (procedures > 0) & (rng.random(len(visits)) < habits.distinct_service.to_numpy())
        is_procedure = SERVICES.kind[code] in (services.PROCEDURE, services.THERAPY)
        modifier = np.where(is_distinct & is_procedure, "59", "")
        parts.append(lines_for(visits, code, units=_units(world, code, visits.provider), modifier=modifier)[is_done])
        procedures += is_done & is_procedure
    if specialty.levels:
        # A procedure includes its own examination, unless the patient is new or came with something else too.
        is_separate = visits.is_new.to_numpy() | (rng.random(len(visits)) < habits.visit_with_procedure.to_numpy())
        visit_lines = lines_for(visits, _levels(world, name, visits), modifier=np.where(procedures, "25", ""))
        parts.append(visit_lines[(procedures == 0) | is_separate])
    return joined(parts).assign(place=specialty.place)


def fill_orders(world: World, name: str, orders: pd.DataFrame) -> pd.DataFrame:
    """`orders` has provider, patient, day and orderer. Supplies are refilled each month, for a while."""
    rng, specialty = world.rng, SPECIALTIES[name]
    parts = []
    for code, chance in specialty.services.items():
        chosen = orders[rng.random(len(orders)) < chance]
        lines = lines_for(chosen, code, units=_units(world, code, chosen.provider), place=specialty.place)
        if code in REFILLED:
            lines = lines.drop_duplicates("patient")
            months = rng.integers(2, 14, len(lines))
            lines = lines.take(np.repeat(np.arange(len(lines)), months))
            lines = lines.assign(day=lines.day + 30 * _counting_up(months))
        parts.append(lines)
    return joined(parts)


def _visits(world: World, name: str) -> pd.DataFrame:
    rng, specialty = world.rng, SPECIALTIES[name]
    need = world.patients.need.to_numpy()
    users = np.flatnonzero(rng.random(len(need)) < specialty.use * np.sqrt(need))
    patient = np.append(users, users[rng.random(len(users)) < CHANGERS])
    town = world.patients.town.to_numpy()[patient]
    town = np.where(rng.random(len(town)) < TRAVELLERS, rng.integers(len(TOWNS), size=len(town)), town)
    provider = world.choose_providers(name, town)
    usual = specialty.visits * world.days / 365 * need[patient] * world.providers.frequency.to_numpy()[provider]
    counts = rng.poisson(usual * rng.gamma(4, 1 / 4, len(usual)))
    link = np.repeat(np.arange(len(patient)), counts)
    visits = pd.DataFrame({"provider": provider[link], "patient": patient[link]})
    if specialty.in_courses:
        first, gap = rng.integers(-60, world.days, len(patient)), rng.choice([3, 4, 7], len(patient))
        day = first[link] + gap[link] * _counting_up(counts)
        visits["day"] = np.where(day < 0, world.days, world.next_workday(day))
    else:
        visits["day"] = _visit_days(world, specialty.place, provider[link])

    start = world.providers.start.to_numpy()[visits.provider]
    has_ramped_up = (start == 0) | (rng.random(len(visits)) < (visits.day - start + 30) / RAMP_UP_DAYS)
    is_new_link = (rng.random(len(patient))[link] < specialty.new) | (start > 0)
    visits = visits.assign(is_new=is_new_link)[has_ramped_up & _is_open(world, visits)]
    visits = visits.drop_duplicates(["provider", "patient", "day"]).sort_values("day", kind="stable")
    is_first = ~visits.duplicated(["provider", "patient"])
    return visits.assign(is_new=(visits.is_new & is_first) | (rng.random(len(visits)) < NEW_CODE_SLIPS))


def _visit_days(world: World, place: str, provider: Indices) -> Indices:
    """Winter is the busiest season. Only offices keep office hours."""
    count, weekday = len(provider), world.dates.day_of_week
    season = 1 + 0.15 * np.cos(2 * np.pi * (world.dates.day_of_year.to_numpy() - 20) / 365)
    if place != services.OFFICE:
        return world.draw_days(count, season**2)
    day = world.draw_days(count, season * world.is_workday * np.where(world.is_minor_holiday, 0.8, 1))
    on_saturday = world.rng.random(count) < world.providers.saturdays.to_numpy()[provider]
    day = np.where(on_saturday, world.draw_days(count, weekday == 5), day)
    return np.where(world.rng.random(count) < SUNDAY_SLIPS, world.draw_days(count, weekday == 6), day)


def _levels(world: World, name: str, visits: pd.DataFrame) -> np.ndarray:
    levels = SPECIALTIES[name].levels
    own, drift = world.providers[["level", "level_drift"]].to_numpy()[visits.provider].T
    need = world.patients.need.to_numpy()[visits.patient]
    complexity = own + drift * visits.day.to_numpy() / 365 + np.log(need) + world.rng.logistic(size=len(visits))
    level = np.searchsorted(LEVEL_CUTS[len(levels)], complexity)
    if list(levels) != ESTABLISHED:
        return np.take(levels, level)
    return np.where(visits.is_new, np.take(NEW_PATIENT, level), np.take(ESTABLISHED, level))


def _units(world: World, code: str, provider: pd.Series) -> Indices:
    usual = SERVICES.units[code]
    if usual == 1:
        return np.ones(len(provider), dtype=np.int64)
    units = usual * world.providers.dosing.to_numpy()[provider] * world.rng.lognormal(0, 0.3, len(provider))
    return np.maximum(1, units.round()).astype(np.int64)


def _orders(world: World, name: str, visits: pd.DataFrame) -> pd.DataFrame:
    """Each clinician has a favourite to send orders to. Some orders come from clinicians outside the extract."""
    rng, towns = world.rng, world.providers.town.to_numpy()
    eagerness = world.providers.eagerness.to_numpy()[visits.provider]
    visits = visits[rng.random(len(visits)) < ORDERS_A_VISIT[name] * eagerness]
    count = len(visits)
    favourite = world.choose_providers(name, towns)[visits.provider]
    provider = np.where(rng.random(count) < 0.6, favourite, world.choose_providers(name, towns[visits.provider]))
    orderer = np.where(rng.random(count) < 0.1, world.outside_orderers(count), visits.provider)
    day = world.next_workday(visits.day.to_numpy() + rng.integers(4, size=count))
    return pd.DataFrame({"provider": provider, "patient": visits.patient.to_numpy(), "day": day, "orderer": orderer})


def _flu_vaccines(world: World, visits: pd.DataFrame) -> pd.DataFrame:
    in_autumn = visits[world.dates.month[visits.day].isin([9, 10, 11])]
    given = in_autumn[world.rng.random(len(in_autumn)) < 0.4]
    return joined([lines_for(given, "90662"), lines_for(given, "G0008")])


def _is_open(world: World, rows: pd.DataFrame) -> pd.Series:
    start, stop = world.providers[["start", "stop"]].to_numpy()[rows.provider].T
    return (rows.day >= start) & (rows.day < stop)


def _counting_up(counts: Indices) -> Indices:
    """0, 1, 0, 1, 2 for the counts 2 and 3."""
    return np.arange(counts.sum()) - np.repeat(counts.cumsum() - counts, counts)
