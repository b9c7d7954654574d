"""Markets with dates, faint rings, and the honest care that looks most like a ring."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from engine.data.simulator.market import (
    Group,
    Market,
    MarketShape,
    beneficiary_ids,
    group_links,
    provider_ids,
    simulate_market,
)

DAYS = 730


@dataclass(frozen=True)
class Extras:
    """What is planted in a market, beside its own referrals."""

    faint_rings: int = 0  # 3 to 5 providers, who each bill 50 to 70% of 25 to 45 patients
    on_one_day: float = 0.0  # the share of a faint ring's patients whom its members see on one day
    teams: int = 0  # 3 to 5 providers, who each attend 50 to 100% of 10 to 45 patients' operations
    senders: int = 0  # who each send 30 to 70% of their patients to each of 2 or 3 colleagues
    sent_same_day: float = 0.3  # the share of those patients who go on the day itself


@dataclass(frozen=True)
class DatedMarket:
    visits: pd.DataFrame  # provider_id, beneficiary_id, service_date
    rings: list[Group]
    teams: list[Group]


def dated_market(shape: MarketShape, extras: Extras, seed: int) -> DatedMarket:
    market, rng = simulate_market(replace(shape, rings=0), seed), np.random.default_rng([seed, 1])
    parts = [(market.provider, market.beneficiary, rng.integers(DAYS, size=len(market.provider)))]

    def add(providers: np.ndarray, patients: np.ndarray, same_day: float) -> None:
        everyone = shape.beneficiaries
        usual, keeps_to_it = rng.integers(DAYS, size=everyone), rng.random(everyone) < same_day
        days = np.where(keeps_to_it[patients], usual[patients], rng.integers(DAYS, size=len(patients)))
        parts.append((providers, patients, days))

    rings = [_group(market, rng, (25, 45), local=rng.random() < 0.5) for _ in range(extras.faint_rings)]
    for ring in rings:
        add(*group_links(rng, ring, rng.uniform(0.5, 0.7)), extras.on_one_day)
    teams = [_group(market, rng, (10, 45), local=True) for _ in range(extras.teams)]
    for team in teams:
        add(*group_links(rng, team, rng.uniform(0.5, 1)), 0.9)
    for _ in range(extras.senders):
        sender, *colleagues = rng.permutation(_group(market, rng, (0, 0), local=True).providers)[:4]
        practice = Group(np.array(colleagues), market.beneficiary[market.provider == sender])
        sent_to, patients = group_links(rng, practice, rng.uniform(0.3, 0.7))
        add(np.append(sent_to, np.full(len(patients), sender)), np.tile(patients, 2), extras.sent_same_day)

    provider, beneficiary, day = map(np.concatenate, zip(*parts, strict=True))
    visits = {
        "provider_id": provider_ids(np.arange(shape.providers)).take(provider),
        "beneficiary_id": beneficiary_ids(np.arange(shape.beneficiaries)).take(beneficiary),
        "service_date": np.datetime64("2022-01-01") + day,
    }
    return DatedMarket(pd.DataFrame(visits), rings, teams)


def _group(market: Market, rng: np.random.Generator, patients: tuple[int, int], local: bool) -> Group:
    home = rng.choice(market.provider_region)
    sides = (market.provider_region, (3, 5)), (market.beneficiary_region, patients)
    members = [
        rng.choice(np.flatnonzero((region == home) | (not local)), rng.integers(*sizes, endpoint=True), replace=False)
        for region, sizes in sides
    ]
    return Group(*map(np.sort, members))
