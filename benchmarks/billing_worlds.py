"""Simulated billing of several shapes, and schemes to plant in any billing. It shares nothing with the demo."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

VISITS = ["99211", "99212", "99213", "99214", "99215"]
NEW_VISITS = ["99201", "99202", "99203", "99204", "99205"]
VISIT_FEES = np.array([15.0, 32, 54, 80, 108])
TEXT = ["provider_id", "specialty", "entity_type", "state", "code", "description", "modifier", "place_of_service"]
TEXT += ["claim_type"]
NUMBERS = ["services", "beneficiaries", "beneficiary_days", "paid", "standardized_paid", "allowed"]


@dataclass(frozen=True)
class World:
    name: str
    specialties: int = 8
    codes: int = 12  # In each specialty, besides office visits.
    style: float = 0.12  # How far honest providers differ on all their lines at once, on the log scale.
    line_noise: float = 0.15
    tail: float = 200  # Degrees of freedom of style and noise.
    counted: bool = False  # Repeat visits are negative binomial counts, not a noisy ratio.
    patients: float = 120
    fewest_patients: int = 11


WORLDS = (
    World("log-normal ratios"),
    World("noisy lines, little style", style=0.04, line_noise=0.2, codes=20),
    World("counted repeat visits", style=0.25, line_noise=0.2, counted=True, codes=20),
    World("heavy tails, many specialties", specialties=40, tail=5, style=0.1, line_noise=0.1),
    World("small practices, nothing suppressed", counted=True, style=0.15, patients=40, fewest_patients=1),
)


def as_services(rows: pd.DataFrame) -> pd.DataFrame:
    """Any rows in the shape of the services view."""
    types = dict.fromkeys(TEXT, "str") | dict.fromkeys(NUMBERS, float)
    types |= {"year": "Int64", "managed_care": "boolean", "drug": "boolean"}
    return rows.reindex(columns=list(types)).astype(types)


def honest_billing(world: World, providers: int, rng: np.random.Generator) -> pd.DataFrame:
    popularity = 1 / np.arange(1, world.specialties + 1)
    specialty = rng.choice(world.specialties, providers, p=popularity / popularity.sum())
    patients = world.patients * rng.lognormal(0, 0.8, providers)
    procedures = world.specialties * world.codes // 2 + world.codes
    menus = np.array([rng.choice(procedures, world.codes, replace=False) + 5 for _ in range(world.specialties)])
    code = np.hstack([np.tile(np.arange(5), (providers, 1)), menus[specialty]])
    names = np.array(VISITS + [f"X{number:04d}" for number in range(procedures)])
    fees = np.concatenate([VISIT_FEES, rng.lognormal(4, 0.9, procedures)])
    repeats = np.concatenate([np.full(5, 0.7), rng.lognormal(-0.3, 1, procedures) * (rng.random(procedures) < 0.7)])
    repeats = (repeats * rng.lognormal(0, 0.3, (world.specialties, len(repeats))))[specialty[:, None], code]

    usual_level = rng.normal(2.35, 0.15, world.specialties)[specialty] + rng.normal(0, 0.2, providers)
    levels = np.exp(-((np.arange(5) - usual_level[:, None]) ** 2))
    reach = rng.beta(1.5, 3, (providers, world.codes)) * (rng.random((providers, world.codes)) < 0.6)
    beneficiaries = rng.poisson(patients[:, None] * np.hstack([levels / levels.sum(axis=1, keepdims=True), reach]))

    def habit(style: float, noise: float) -> np.ndarray:
        return np.exp(
            style * rng.standard_t(world.tail, (providers, 1)) + noise * rng.standard_t(world.tail, code.shape)
        )

    if world.counted:
        extra = repeats * habit(world.style, world.line_noise)
        services = beneficiaries + rng.negative_binomial(np.maximum(beneficiaries, 1), 1 / (1 + extra))
    else:
        ratio = np.where(repeats > 0, (1 + repeats) * habit(world.style, world.line_noise), 1)
        services = np.maximum(beneficiaries, np.round(beneficiaries * ratio))
    fee = fees[code] * habit(0.03, 0.03) * np.exp(rng.normal(0, 0.2, code.shape) / np.sqrt(services + 1))
    who, column = np.nonzero(beneficiaries >= world.fewest_patients)
    rows = {
        "provider_id": np.char.mod("P%07d", np.arange(providers))[who],
        "specialty": np.char.mod("Specialty %d", np.arange(world.specialties))[specialty[who]],
        "code": names[code[who, column]],
        "services": services[who, column],
        "beneficiaries": beneficiaries[who, column],
        "paid": (services * fee)[who, column].round(2),
    }
    return as_services(pd.DataFrame(rows))


def planted(billing: pd.DataFrame, strength: float, seed: int) -> tuple[pd.DataFrame, set[str]]:
    """2% of providers cheat, a third in each way. Strength 1 is blatant."""
    rng = np.random.default_rng(seed)
    everyone = billing["provider_id"].unique()
    volume, price = np.split(rng.choice(everyone, len(everyone) // 150 * 2, replace=False), 2)
    visiting = billing.loc[billing["code"].isin(VISITS) & ~billing["provider_id"].isin([*volume, *price])]
    upcoders = rng.choice(visiting["provider_id"].unique(), len(volume), replace=False)
    billing = padded(billing, volume, 3**strength, rng)
    billing["paid"] *= np.where(billing["provider_id"].isin(price), 1.8**strength, 1)
    return upcoded(billing, upcoders, 2 * strength), {*volume, *price, *upcoders}


def padded(billing: pd.DataFrame, cheats: np.ndarray, factor: float, rng: np.random.Generator) -> pd.DataFrame:
    """About `factor` times the services, on four lines in five."""
    hit = billing["provider_id"].isin(cheats) & (rng.random(len(billing)) < 0.8)
    more = (billing["services"] * factor ** rng.uniform(0.8, 1.2, len(billing))).round()
    services = billing["services"].mask(hit, more)
    return billing.assign(services=services, paid=billing["paid"] * services / billing["services"])


def upcoded(billing: pd.DataFrame, cheats: np.ndarray, steps: float, families: tuple = (VISITS,)) -> pd.DataFrame:
    """Office visits go up a level `steps` times; a fraction of a step moves that share of them."""
    fee = (billing["paid"] / billing["services"]).groupby(billing["code"]).median()
    above = {code: higher for codes in families for code, higher in pairwise(codes)}
    amounts = ["services", "beneficiaries", "paid"]
    honest, rows = (billing[billing["provider_id"].isin(cheats) == side] for side in (False, True))
    for share in np.diff([*np.arange(0, steps), steps]):
        moves = rows["code"].isin(list(above))
        moved = rows[moves].assign(code=rows["code"].map(above))
        moved[amounts] *= share
        moved["paid"] *= moved["code"].map(fee) / rows["code"][moves].map(fee)
        rows = pd.concat([rows.assign(**{name: rows[name] * (1 - share * moves) for name in amounts}), moved])
        rows = rows.groupby(["provider_id", "code"], as_index=False).agg(
            {name: "sum" if name in amounts else "first" for name in rows if name not in ("provider_id", "code")}
        )
    rows = rows.round({"services": 0, "beneficiaries": 0})
    return pd.concat([honest, rows[rows["beneficiaries"] >= billing["beneficiaries"].min()]], ignore_index=True)


def largest_z(billing: pd.DataFrame) -> pd.Series:
    """The textbook score: a provider's largest z-score of volume or price, within specialty and code."""
    ratios = pd.DataFrame(
        {"volume": billing["services"] / billing["beneficiaries"], "price": billing["paid"] / billing["services"]}
    )
    peers = ratios.groupby([billing["specialty"], billing["code"]])
    scores = ((ratios - peers.transform("mean")) / peers.transform("std")).fillna(0)
    return scores.max(axis=1).groupby(billing["provider_id"]).max()


def heavy_use(billing: pd.DataFrame) -> pd.Series:
    """A provider's dollar-weighted log excess of services per patient, over the median of the specialty and code."""
    volume = billing["services"] / billing["beneficiaries"]
    excess = np.log(volume / volume.groupby([billing["specialty"], billing["code"]]).transform("median"))
    sums = (
        billing.assign(excess=excess.clip(lower=0) * billing["paid"]).groupby("provider_id")[["excess", "paid"]].sum()
    )
    return sums["excess"] / sums["paid"]
