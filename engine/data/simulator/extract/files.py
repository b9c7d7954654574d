"""The market's lines as a payer would deliver them: priced, put on claims, and with ids in place of row numbers."""

import numpy as np
import pandas as pd

from engine.data.simulator.claims import exclusion_list, spread
from engine.data.simulator.extract.care import NOBODY, joined
from engine.data.simulator.extract.services import DRUG, SERVICES
from engine.data.simulator.extract.stage import Stage
from engine.data.simulator.extract.world import TOWNS, World
from engine.data.simulator.market import Indices, beneficiary_ids

RESENT = 0.0002  # The share of lines that are sent again by mistake
DIAGNOSES = ["I10", "E785", "E119", "M170", "J449", "I4891", "N1830", "F329", "I509", "G4733", "K219", "C509"]


def provider_ids(numbers: Indices) -> pd.Index:
    """No real NPI starts with 8 or 9."""
    return pd.Index(9_000_000_001 + np.asarray(numbers)).astype("str")


def priced_lines(stage: Stage) -> pd.DataFrame:
    """In the order of their claims, with `claim` and `paid`."""
    world, rng = stage.world, stage.world.rng
    lines = stage.lines().drop_duplicates(["provider", "patient", "day", "code"])
    lines = lines.assign(orderer=_practising_orderers(world, lines))
    resent = lines[rng.random(len(lines)) < RESENT].assign(owed=0.0)
    lines = joined([lines.assign(sending=0), resent.assign(sending=1)])
    lines["claim"] = lines.groupby(["day", "provider", "patient", "sending"]).ngroup()
    lines = lines.sort_values("claim", kind="stable", ignore_index=True)

    # Fees differ by town, and move each January.
    year = (world.dates.year - world.dates.year[0]).to_numpy()
    by_year = np.cumprod(rng.uniform(0.98, 1.1, year.max() + 1))
    by_town = rng.uniform(0.95, 1.05, len(TOWNS))
    factor = by_year[year[lines.day]] * by_town[world.providers.town.to_numpy()[lines.provider]]
    return lines.assign(paid=((lines.code.map(SERVICES.fee) * factor).round(2) * lines.units).round(2))


def claims_file(stage: Stage, lines: pd.DataFrame) -> pd.DataFrame:
    world = stage.world
    provider, patient = lines.provider.to_numpy(), lines.patient.to_numpy()
    service = SERVICES.index.get_indexer(lines.code)
    orderers = provider_ids(np.arange(lines.orderer.max() + 1))
    first_day = world.dates[0].to_datetime64().astype("datetime64[D]")
    birth_day = -(world.patients.age.to_numpy() * 365.25).astype(int)

    def dates(days: pd.Series | Indices) -> pd.Series:
        return pd.Series(first_day + np.asarray(days), dtype="date32[pyarrow]")

    return pd.DataFrame(
        {
            "claim_id": "C" + lines.claim.astype("str").str.zfill(9),
            "line_number": lines.groupby("claim").cumcount() + 1,
            **{name: spread(values, provider) for name, values in roster(stage).items()},
            "referring_id": pd.Categorical.from_codes(lines.orderer, orderers),
            "beneficiary_id": spread(beneficiary_ids(np.arange(len(world.patients))), patient),
            "beneficiary_zip": spread(world.patients.zip, patient),
            "birth_date": dates(birth_day[patient]),
            "diagnosis": spread(pd.Index(DIAGNOSES), _diagnoses(world, lines)),
            "service_date": dates(lines.day),
            "end_date": dates(lines.day + lines.span),
            "place_of_service": lines.place,
            "code": lines.code,
            "modifier": lines.modifier.where(lines.modifier != ""),
            "description": spread(SERVICES.description, service),
            "drug": (SERVICES.kind == DRUG).to_numpy()[service],
            "services": lines.units,
            "paid": lines.paid,
        }
    )


def roster(stage: Stage) -> pd.DataFrame:
    """One row a provider, under the names of the roles."""
    providers = stage.world.providers
    specialty = pd.Series(stage.renamed, dtype="str").reindex(providers.index).fillna(providers.specialty)
    company = providers.first_name + " " + providers.surname + " " + specialty.str.title()
    return pd.DataFrame(
        {
            "provider_id": provider_ids(providers.index.to_numpy()),
            "provider_name": providers.surname.where(providers.is_person, company),
            "provider_first_name": providers.first_name.where(providers.is_person),
            "specialty": specialty,
            "entity_type": np.where(providers.is_person, "person", "organisation"),
            "billing_id": (8_000_000_001 + providers.practice).astype("str"),
            "address": providers.address,
            "city": np.take(list(TOWNS), providers.town),
            "state": "TX",
            "zip": providers.zip,
        }
    )


def exclusions_file(stage: Stage) -> pd.DataFrame:
    days = stage.world.dates[list(stage.excluded.values())]
    return exclusion_list(roster(stage).loc[list(stage.excluded)], list(days.strftime("%Y%m%d")))


def code_pairs_file(stage: Stage) -> pd.DataFrame:
    """Under the headers of CMS's table. The pairs and their dates are invented."""

    def date(day: int) -> str:
        return f"{stage.world.dates[day]:%Y%m%d}"

    rows = [(pair.whole, pair.part, date(pair.days[0]), date(pair.days[-1]), 0) for pair in stage.code_pairs]
    return pd.DataFrame(rows, columns=["Column 1", "Column 2", "Effective Date", "Deletion Date", "Modifier"])


def _practising_orderers(world: World, lines: pd.DataFrame) -> Indices:
    """Before a clinician starts and after they stop, their orders come from someone outside the extract."""
    orderer = lines.orderer.to_numpy()
    is_provider = (orderer != NOBODY) & (orderer < len(world.providers))
    start, stop = world.providers[["start", "stop"]].to_numpy()[np.where(is_provider, orderer, 0)].T
    is_absent = is_provider & ((lines.day < start) | (lines.day >= stop))
    return np.where(is_absent, world.outside_orderers(len(world.patients))[lines.patient], orderer)


def _diagnoses(world: World, lines: pd.DataFrame) -> Indices:
    """Each claim names one of its patient's conditions, and a sicker patient has more."""
    conditions = 1 + world.rng.poisson(2 * world.patients.need)
    first = world.rng.integers(len(DIAGNOSES), size=len(conditions))
    which = world.rng.random(lines.claim.max() + 1)[lines.claim] * conditions[lines.patient]
    return (first[lines.patient] + which.astype(int)) % len(DIAGNOSES)
