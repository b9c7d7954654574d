"""The demo: three years of fictional claim lines, with the files that go with them and the truth behind them."""

import io
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from numpy.typing import ArrayLike

from engine.data.simulator.billing import DAYS, EXCLUSION_DAY, FIRST_DAY, bill
from engine.data.simulator.cast import DEFAULT_PROVIDERS, PARTS, REGIONS, cast_providers, form_teams, scaled
from engine.data.simulator.catalogue import EVERY_CODE
from engine.data.simulator.market import Indices, MarketShape, beneficiary_ids, simulate_market
from engine.data.simulator.named_schemes import NAMED, with_named_schemes
from engine.errors import InputError

FEWEST_PROVIDERS = 100
_IDENTITY = [
    "provider_id",
    "provider_name",
    "provider_first_name",
    "specialty",
    "entity_type",
    "city",
    "state",
    "zip",
    "billing_id",
]
_EXCLUSION_HEADERS = [
    "LASTNAME",
    "FIRSTNAME",
    "MIDNAME",
    "BUSNAME",
    "GENERAL",
    "SPECIALTY",
    "UPIN",
    "NPI",
    "DOB",
    "ADDRESS",
    "CITY",
    "STATE",
    "ZIP",
    "EXCLTYPE",
    "EXCLDATE",
    "REINDATE",
    "WAIVERDATE",
    "WVRSTATE",
]


@dataclass(frozen=True)
class Simulation:
    claims: pd.DataFrame
    owed: pd.Series  # what a reviewer would allow on each claim line; no file holds it
    providers: pd.DataFrame
    exclusions: pd.DataFrame
    planted: pd.DataFrame

    def claims_csv(self) -> bytes:
        return csv_of(self.claims)


def csv_of(claims: pd.DataFrame) -> bytes:
    """Arrow writes this many times faster than pandas, and none of the text is a user's."""
    buffer = io.BytesIO()
    pyarrow.csv.write_csv(pa.Table.from_pandas(claims), buffer)
    return buffer.getvalue()


def simulate_claims(providers: int = DEFAULT_PROVIDERS, seed: int = 0) -> Simulation:
    if providers < FEWEST_PROVIDERS:
        raise InputError(f"The demo needs at least {FEWEST_PROVIDERS} providers to hold its schemes, not {providers}.")
    shape = MarketShape(
        providers=providers,
        beneficiaries=15 * providers,
        links=88 * providers,
        regions=int(np.clip(providers // 100, 2, len(REGIONS))),
        size_spread=0.9,
        need_spread=0.4,
        rings=scaled(3, providers),
        ring_providers=(4, 7),
        ring_beneficiaries=(60, 110),
    )
    market = simulate_market(shape, seed)
    rng = np.random.default_rng([seed, 1])
    teams = form_teams(rng, market)
    cast = cast_providers(rng, market, teams)
    birth_day = -rng.integers(65 * 365, 95 * 365, shape.beneficiaries)
    death_day = rng.integers(16 * DAYS, size=shape.beneficiaries)  # one in sixteen falls inside the three years
    lines = bill(rng, market, cast, teams, death_day)
    lines, cast = with_named_schemes(rng, lines, cast, death_day)
    return Simulation(
        claims=_claims(lines, cast, birth_day, death_day),
        owed=lines["owed"],
        providers=_attributes(lines, cast),
        exclusions=_exclusions(cast),
        planted=_planted(lines, cast),
    )


def _claims(lines: pd.DataFrame, cast: pd.DataFrame, birth_day: Indices, death_day: Indices) -> pd.DataFrame:
    provider, beneficiary, code = (lines[name].to_numpy() for name in ("provider", "beneficiary", "code"))
    admitted = (lines["nights"] > 0).to_numpy()
    claim, claims = pd.factorize(lines["claim"])
    settings = EVERY_CODE["place_of_service"].map({"21": "inpatient", "22": "outpatient", "23": "outpatient"})
    return pd.DataFrame(
        {
            "claim_id": ("C" + pd.RangeIndex(1, len(claims) + 1).astype("str").str.zfill(9)).take(claim),
            "line_number": lines["line_number"],
            **{name: spread(cast[name], provider) for name in _IDENTITY},
            "beneficiary_id": spread(beneficiary_ids(np.arange(len(birth_day))), beneficiary),
            "birth_date": _dates(birth_day[beneficiary]),
            "death_date": _dates(death_day[beneficiary]).where(death_day[beneficiary] < DAYS),
            "service_date": _dates(lines["day"]),
            "admission_date": _dates(lines["day"]).where(admitted),
            "discharge_date": _dates(lines["day"] + lines["nights"]).where(admitted),
            "setting": spread(settings.fillna("professional"), code),
            "place_of_service": spread(EVERY_CODE["place_of_service"], code),
            "code": spread(EVERY_CODE.index, code),
            "modifier": spread(pd.Index([None, "26"]), lines["reading"].to_numpy(dtype=np.int64)),
            "description": spread(EVERY_CODE["description"], code),
            "drg": spread(EVERY_CODE.index.where(EVERY_CODE["nights"] > 0), code),
            "drug": EVERY_CODE.index.str.startswith("J")[code],
            "services": lines["services"],
            "paid": lines["paid"],
        }
    )


def spread(values: pd.Series | pd.Index, positions: Indices) -> pd.Categorical:
    """Repeat a few texts over many lines without copying them."""
    return pd.Categorical(values).take(positions)


def _dates(days: ArrayLike) -> pd.Series:
    return pd.Series(FIRST_DAY + np.asarray(days), dtype="date32[pyarrow]")


def _attributes(lines: pd.DataFrame, cast: pd.DataFrame) -> pd.DataFrame:
    stays = np.bincount(lines["provider"], lines["nights"] > 0, len(cast)).astype(int)
    return cast[["provider_id", "specialty", "location_type", "beds", "specialists"]].assign(
        region=cast["city"], stays=stays, paid=np.bincount(lines["provider"], lines["paid"], len(cast)).round(2)
    )


def _exclusions(cast: pd.DataFrame) -> pd.DataFrame:
    day = str(FIRST_DAY + np.timedelta64(EXCLUSION_DAY, "D")).replace("-", "")
    return exclusion_list(cast[cast["scheme"] == "excluded"], day)


def exclusion_list(barred: pd.DataFrame, days: str | list[str]) -> pd.DataFrame:
    """These providers, in the layout of the HHS OIG's list. Days are written as 20230131."""
    headers = {"provider_name": "LASTNAME", "provider_first_name": "FIRSTNAME", "provider_id": "NPI"}
    listed = barred.rename(columns=headers).rename(columns=str.upper).reindex(columns=_EXCLUSION_HEADERS, fill_value="")
    return listed.apply(lambda column: column.str.upper()).assign(
        GENERAL="PHYSICIAN",
        EXCLTYPE="1128b4",
        EXCLDATE=days,
        REINDATE="00000000",
        WAIVERDATE="00000000",
    )


def _planted(lines: pd.DataFrame, cast: pd.DataFrame) -> pd.DataFrame:
    parts = PARTS | {name: part for name, (part, _) in NAMED.items()}
    planted = pd.DataFrame(
        {
            "provider_id": cast["provider_id"],
            "name": (cast["provider_first_name"] + " " + cast["provider_name"]).fillna(cast["provider_name"]),
            "scheme": cast["scheme"],
            "honest": cast["scheme"].isin([name for name, part in parts.items() if part.honest]),
            "group": cast["team"].astype("Int64").where(cast["team"] > 0),
            "what": cast["scheme"].map({name: part.what for name, part in parts.items()}),
            "overpaid": np.bincount(lines["provider"], lines["paid"] - lines["owed"], len(cast)).round(2),
        }
    )
    return planted[planted["scheme"] != ""].sort_values(["honest", "scheme", "group", "provider_id"], ignore_index=True)
