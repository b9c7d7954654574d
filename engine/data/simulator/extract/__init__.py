"""A payer's extract with a known truth: an honest market, the schemes that the checks name, and their look-alikes.

It is written from what the schemes mean, and imports nothing from the checks, so that it can measure them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.data.simulator.extract import files
from engine.data.simulator.extract.care import honest_lines
from engine.data.simulator.extract.lookalikes import LOOKALIKES
from engine.data.simulator.extract.schemes import SCHEMES
from engine.data.simulator.extract.stage import Stage, Story
from engine.data.simulator.extract.world import new_world
from engine.data.simulator.market import beneficiary_ids
from engine.errors import InputError

FEWEST_PROVIDERS, FEWEST_MONTHS = 400, 18
PLANTED = ["subject", "id", "check", "honest", "story", "what", "overpaid"]


@dataclass(frozen=True)
class Extract:
    claims: pd.DataFrame
    owed: pd.Series  # What a reviewer would allow on each claim line. No file holds it.
    exclusions: pd.DataFrame
    code_pairs: pd.DataFrame
    planted: pd.DataFrame  # One row a story, with the columns of PLANTED
    accomplices: frozenset[str]  # Providers whom a scheme involves, or who are excluded, and whose story it is not


def simulate_extract(
    providers: int = 600, seed: int = 0, months: int = 24, stories: Sequence[Story] = (*SCHEMES, *LOOKALIKES)
) -> Extract:
    """Each story is planted once. Lines grow in step with providers: about 330 a year for each."""
    if providers < FEWEST_PROVIDERS or months < FEWEST_MONTHS:
        raise InputError(f"An extract needs at least {FEWEST_PROVIDERS} providers and {FEWEST_MONTHS} months.")
    world = new_world(providers, months, np.random.default_rng(seed))
    stage = Stage(world, honest_lines(world))
    told = [_tell(stage, story) for story in stories]
    lines = files.priced_lines(stage)
    owed = (lines.paid * lines.owed).round(2)
    overpaid = (lines.paid - owed).groupby(lines.provider).sum().round(2)
    planted = pd.DataFrame(told, columns=PLANTED[:-1])
    planted["overpaid"] = planted.id.map(overpaid.set_axis(files.provider_ids(overpaid.index.to_numpy())))
    accomplices = frozenset(files.provider_ids(np.array([*stage.accomplices, *stage.excluded], dtype=int)))
    lists = files.exclusions_file(stage), files.code_pairs_file(stage)
    return Extract(files.claims_file(stage, lines), owed, *lists, planted, accomplices)


def _tell(stage: Stage, story: Story) -> tuple:
    practice = stage.cast(story.specialties)
    if (patient := story.plant(practice)) is None:
        subject = ("provider", files.provider_ids(np.array([practice.number]))[0])
    else:
        subject = ("patient", beneficiary_ids(np.array([patient]))[0])
    return (*subject, story.check, story.is_honest, story.plant.__name__, story.what)
