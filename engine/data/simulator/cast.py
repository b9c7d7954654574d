"""The demo's providers: who they are, how they practise, and the part that each plays in the story."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.data.simulator.catalogue import ORGANISATIONS, PEOPLE, Specialties
from engine.data.simulator.market import Group, Indices, Market

DEFAULT_PROVIDERS = 600
REGIONS = [
    f"{place} {kind}"
    for kind in ("Falls", "Harbour")
    for place in ("Fable", "Mock", "Sample", "Story", "Figment", "Pretend")
]
_FIRST_NAMES = [
    "Ada",
    "Ben",
    "Cleo",
    "Dev",
    "Eli",
    "Faye",
    "Gus",
    "Hana",
    "Ivo",
    "June",
    "Kit",
    "Lena",
    "Milo",
    "Nia",
    "Otto",
    "Pia",
    "Remy",
    "Sana",
    "Theo",
    "Uma",
    "Vic",
    "Wren",
]
_SURNAMES = [
    stem + ending
    for stem in [
        "Mock",
        "Sample",
        "Fable",
        "Fiction",
        "Demo",
        "Proxy",
        "Fancy",
        "Model",
        "Story",
        "Pretend",
        "Figment",
        "Specimen",
    ]
    for ending in ["ford", "ton", "wood", "well", "by", "field", "worth", "ley"]
]


@dataclass(frozen=True)
class Part:
    """A scheme, or an honest practice that resembles one."""

    what: str
    honest: bool = False
    count: int = 1  # at the default size
    specialties: tuple[str, ...] = ()


_OFFICE = ("Family practice", "Internal medicine", "Cardiology", "Dermatology")
TEAMS = {
    "ring": Part("Bills a list of patients shared with the rest of its ring, for visits that never happened."),
    "group practice": Part("Shares patients with colleagues in one practice.", honest=True),
    "nursing home team": Part("Shares a nursing home's residents with others who do its rounds.", honest=True),
}
SOLOISTS = {
    "high volume": Part("Runs a very busy clinic, and bills each patient normally.", True, 1, ("Family practice",)),
    "costly drugs": Part("Treats retinas with a costly drug whose price passes through.", True, 1, ("Ophthalmology",)),
    "upcoding": Part("Bills ordinary office visits at the highest level.", False, 7, _OFFICE),
    "volume": Part("Adds visits that never happened.", False, 7, (*_OFFICE, "Physical therapy")),
    "price": Part("Is paid well above the fee for each service.", False, 6, (*_OFFICE, "Diagnostic radiology")),
    "duplicates": Part("Sends some claims twice.", False, 2, _OFFICE),
    "after death": Part("Bills patients who have died.", False, 2, _OFFICE),
    "during stay": Part("Bills outpatient care for patients in another hospital.", False, 2, ("General hospital",)),
    "excluded": Part("Keeps billing after being excluded from the programme.", False, 1, _OFFICE),
}
PARTS = TEAMS | SOLOISTS


@dataclass(frozen=True)
class Team:
    scheme: str
    group: Group


def scaled(count: int, providers: int) -> int:
    return max(1, round(count * providers / DEFAULT_PROVIDERS))


def form_teams(rng: np.random.Generator, market: Market) -> list[Team]:
    """The market's rings, then honest teams of the same shape, each inside one region."""
    teams = [Team("ring", ring) for ring in market.rings]
    free = np.ones(len(market.provider_region), dtype=bool)
    free[np.concatenate([ring.providers for ring in market.rings])] = False
    for scheme in ["group practice", "nursing home team"] * scaled(1, len(free)):
        home = rng.choice(market.provider_region)
        providers = rng.choice(np.flatnonzero(free & (market.provider_region == home)), 5, replace=False)
        beneficiaries = rng.choice(np.flatnonzero(market.beneficiary_region == home), 80, replace=False)
        free[providers] = False
        teams.append(Team(scheme, Group(providers, beneficiaries)))
    return teams


def cast_providers(rng: np.random.Generator, market: Market, teams: list[Team]) -> pd.DataFrame:
    """One row a provider, in market order. `scheme` is empty for the ordinary majority."""
    count = len(market.provider_region)
    size = np.bincount(market.provider, minlength=count)
    # Organisations are mostly, but not always, the larger providers.
    stature = np.log1p(size) + rng.normal(0, 1.5, count)
    specialty = np.where(
        stature > np.quantile(stature, 0.76), _specialties(rng, ORGANISATIONS, count), _specialties(rng, PEOPLE, count)
    )
    scheme, team_number = np.full(count, "", dtype=object), np.zeros(count, dtype=np.int64)
    for number, team in enumerate(teams, 1):
        members = team.group.providers
        scheme[members], team_number[members] = team.scheme, number
        specialty[members] = rng.choice(
            [*_OFFICE, "Physical therapy"] if team.scheme == "ring" else _OFFICE[:2], len(members)
        )
    # The busiest provider runs the busy clinic; the other soloists are large enough to have a pattern.
    by_size = np.argsort(-size, kind="stable")
    by_size = by_size[scheme[by_size] == ""]
    queue = np.append(by_size[0], rng.permutation(by_size[1 : count // 2]))
    for name, part in SOLOISTS.items():
        chosen, queue = np.split(queue, [scaled(part.count, count)])
        scheme[chosen], specialty[chosen] = name, rng.choice(part.specialties, len(chosen))

    cast = pd.DataFrame({"specialty": specialty, "scheme": scheme, "team": team_number, "size": size})
    return cast.assign(**_identities(rng, cast, market.provider_region), **_premises(rng, cast))


def invented_names(rng: np.random.Generator, count: int) -> tuple[pd.Series, pd.Series]:
    """First names and surnames. No pair repeats until all are used."""
    names = len(_FIRST_NAMES) * len(_SURNAMES)
    first, last = np.divmod(rng.permutation(max(count, names))[:count] % names, len(_SURNAMES))
    return pd.Series(np.take(_FIRST_NAMES, first)), pd.Series(np.take(_SURNAMES, last))


def _specialties(rng: np.random.Generator, kinds: Specialties, count: int) -> np.ndarray:
    shares = np.array([share for share, _ in kinds.values()])
    return rng.choice(np.array(list(kinds), dtype=object), count, p=shares / shares.sum())


def _identities(rng: np.random.Generator, cast: pd.DataFrame, region: Indices) -> dict[str, object]:
    count = len(cast)
    person = cast["specialty"].isin(list(PEOPLE)).to_numpy()
    first_name, surname = invented_names(rng, count)

    # Ordinary people join a regional organisation or bill alone; so a ring's members are strangers.
    employers = max(1, count // 40)
    employer = count + region * employers + rng.integers(employers, size=count)
    joins = person & (cast["team"] == 0) & (rng.random(count) < 0.6)
    billing = np.where(joins, employer, np.arange(count))
    practice = (cast["scheme"] == "group practice").to_numpy()
    billing[practice] = count + len(REGIONS) * employers + cast["team"][practice]
    return {
        # No real NPI starts with 8 or 9.
        "provider_id": (9_000_000_001 + np.arange(count)).astype(str),
        "billing_id": (8_000_000_001 + billing).astype(str),
        "provider_name": surname.where(person, first_name + " " + surname + " " + cast["specialty"].str.title()),
        "provider_first_name": first_name.where(person),
        "entity_type": np.where(person, "person", "organisation"),
        "city": np.take(REGIONS, region),
        "state": "ZZ",
        "zip": pd.Series(10 * region + 10 + rng.integers(4, size=count)).astype(str).str.zfill(5),
    }


def _premises(rng: np.random.Generator, cast: pd.DataFrame) -> dict[str, object]:
    """The attributes that Kim et al. stratify on. Beds and staff follow size, loosely."""
    count = len(cast)
    beds_per_patient = cast["specialty"].map({"General hospital": 0.9, "Surgical clinic": 0.2}).fillna(0)
    beds = np.ceil(beds_per_patient * cast["size"] * rng.lognormal(0, 0.45, count)).astype(int)
    return {
        "location_type": rng.choice(["City", "Suburb", "Town", "Countryside"], count, p=[0.4, 0.25, 0.2, 0.15]),
        "beds": beds,
        "specialists": 1 + rng.poisson(beds / 14),
    }
