"""The demo's schemes that a check names outright. Each takes over one ordinary provider's finished lines."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from engine.data.simulator.billing import DAYS, LAST_YEAR
from engine.data.simulator.cast import Part
from engine.data.simulator.catalogue import BRACE, EVERY_CODE, PANEL, PANEL_TESTS
from engine.data.simulator.market import Indices

SUPPLIER = "Medical supplier"
EIGHT_WEEKS = 56


@dataclass(frozen=True)
class Takeover:
    rng: np.random.Generator
    lines: pd.DataFrame  # The provider's own, all honest so far
    well: Indices  # The market's patients who outlive the file and are never in hospital
    dead: Indices  # Those who died in its first year

    def forged(self, patients: ArrayLike, days: ArrayLike, code: str, units: int = 1) -> pd.DataFrame:
        """Claims for what was never given. They are numbered later."""
        columns = {"beneficiary": patients, "day": days, "claim": -1, "line_number": 1, "nights": 0, "reading": False}
        billed = {"code": EVERY_CODE.index.get_loc(code), "services": units, "paid": units * EVERY_CODE.fee[code]}
        return pd.DataFrame(columns | billed).assign(owed=0.0)

    def billing(self, code: str) -> pd.Series:
        return self.lines.code == EVERY_CODE.index.get_loc(code)


def long_days(provider: Takeover) -> pd.DataFrame:
    days = np.arange(10, DAYS, 21) + provider.rng.integers(3)
    known = np.intersect1d(provider.lines.beneficiary, provider.well)
    regulars = np.append(known, provider.rng.permutation(np.setdiff1d(provider.well, known)))[:60]
    patients = np.concatenate([provider.rng.choice(regulars, 26, replace=False) for _ in days])
    an_hour_each = provider.forged(patients, days.repeat(26), "97110", units=4)
    return pd.concat([provider.lines[~provider.lines.day.isin(days)], an_hour_each])


def bust_out(provider: Takeover) -> pd.DataFrame:
    bought = np.append(provider.rng.permutation(provider.well)[:1000], provider.dead[:14])
    return provider.forged(bought, LAST_YEAR - 1 - provider.rng.integers(EIGHT_WEEKS, size=len(bought)), BRACE)


def padded_doses(provider: Takeover) -> pd.DataFrame:
    times = np.where(provider.billing("J9035") & (provider.lines.day < LAST_YEAR), 5, 1)
    return provider.lines.assign(services=provider.lines.services * times, paid=(provider.lines.paid * times).round(2))


def scans_for_all(provider: Takeover) -> pd.DataFrame:
    visits = provider.lines.drop_duplicates("beneficiary")
    scans = [provider.forged(visits.beneficiary, visits.day, code) for code in ("93306", "78452")]
    return pd.concat([provider.lines, *(each.assign(claim=visits.claim) for each in scans)])


def split_panels(provider: Takeover) -> pd.DataFrame:
    panels = provider.lines[provider.billing(PANEL)]
    tests = [
        panels.assign(
            code=EVERY_CODE.index.get_loc(code), paid=EVERY_CODE.fee[code], owed=panels.owed / len(PANEL_TESTS)
        )
        for code in PANEL_TESTS
    ]
    return pd.concat([provider.lines.drop(panels.index), *tests])


def new_practice(provider: Takeover) -> pd.DataFrame:
    since_opening = (provider.lines.day - LAST_YEAR) / 180
    return provider.lines[provider.rng.random(len(provider.lines)) < since_opening]


def _by(specialty: str, what: str, honest: bool = False) -> Part:
    return Part(what, honest, specialties=(specialty,))


NAMED: dict[str, tuple[Part, Callable[[Takeover], pd.DataFrame]]] = {
    "long days": (_by("Physical therapy", "Bills 26 hours of one-to-one therapy in a day."), long_days),
    "bust-out": (_by("Clinical laboratory", "Opens, and bills braces for a bought list of patients."), bust_out),
    "padded doses": (_by("Medical oncology", "Bills five times the dose of a drug that was given."), padded_doses),
    "scans for all": (_by("Internal medicine", "Bills two heart scans for nearly every patient."), scans_for_all),
    "split panels": (_by("Clinical laboratory", "Bills each test of a panel by itself."), split_panels),
    "new practice": (_by("Family practice", "Opens, and builds up an ordinary practice.", honest=True), new_practice),
}


def with_named_schemes(
    rng: np.random.Generator, lines: pd.DataFrame, cast: pd.DataFrame, death_day: Indices
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The lines and the cast. Each part goes to the largest ordinary provider of its specialty, if there is one."""
    cast = cast.copy()
    well = np.setdiff1d(np.flatnonzero(death_day >= DAYS), lines.beneficiary[lines.nights > 0])
    dead = np.flatnonzero(death_day < 365)
    rewritten = {}
    for name, (part, rewrite) in NAMED.items():
        ordinary = cast[(cast["scheme"] == "") & cast["specialty"].isin(part.specialties)]
        if len(ordinary):
            number = ordinary["size"].idxmax()
            cast.loc[number, "scheme"] = name
            own = rewrite(Takeover(rng, lines[lines.provider == number], well, dead))
            rewritten[number] = own.assign(provider=number)
    _as_supplier(cast, cast["scheme"] == "bust-out")
    return _numbered(pd.concat([lines[~lines.provider.isin(rewritten)], *rewritten.values()], ignore_index=True)), cast


def _as_supplier(cast: pd.DataFrame, chosen: pd.Series) -> None:
    cast.loc[chosen, "provider_name"] = cast["provider_name"].str.replace("Clinical Laboratory", "Medical Supply")
    cast.loc[chosen, "specialty"] = SUPPLIER


def _numbered(lines: pd.DataFrame) -> pd.DataFrame:
    claim = lines.claim.where(lines.claim >= 0, lines.claim.max() + 1 + lines.index)
    line_number = lines.groupby(claim).cumcount() + 1
    numbered = lines.assign(claim=claim, line_number=line_number)
    return numbered.sort_values(["day", "claim", "line_number"], ignore_index=True)
