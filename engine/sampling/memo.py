"""The methods memo: how a sample was drawn and, once it is reviewed, what it shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from engine.core.documents import render
from engine.sampling import limits
from engine.sampling.appraisal import Appraisal
from engine.sampling.appraisal_tables import LEVELS
from engine.sampling.generator import RAT_STATS
from engine.sampling.manifest import Manifest
from engine.sampling.programmes import OURS
from engine.sampling.projection import FIRST_METHOD, TWO_STAGE_METHOD
from engine.sampling.survey import Survey


@dataclass(frozen=True)
class Event:
    when: datetime
    who: str
    what: str


@dataclass(frozen=True)
class History:
    """What the office's records add to a manifest."""

    drawn: Event  # `what` is the version of the data
    seed_typed: bool | None
    other_draws: Sequence[Event]
    reviews: Sequence[Event]
    whole_audit: Sequence[str]  # its figure and how that is made up, where the audit has several samples


def methods_memo(
    manifest: Manifest | None,
    result: Appraisal | Survey | None = None,
    results: pd.DataFrame | None = None,
    history: History | None = None,
) -> str:
    """One HTML file. Without a manifest it covers the appraisal alone, and says that the draw was not checked."""
    appraisal = result if isinstance(result, Appraisal) else None
    return render(
        "memo.html",
        manifest=manifest,
        appraisal=appraisal,
        survey=result if isinstance(result, Survey) else None,
        audit=appraisal is not None or (result is None and manifest and manifest.recipe.audit),
        programme=appraisal.projection.programme if appraisal else manifest.recipe.programme if manifest else OURS,
        first_method=appraisal is not None and appraisal.projection.method == FIRST_METHOD,
        rat_stats=manifest is not None and manifest.generator_name == RAT_STATS,
        results=[] if results is None else results.to_dict("records"),
        history=history,
        two_stage=bool(manifest and manifest.recipe.psu) or _is_clustered(result),
        levels=LEVELS,
        simulations=limits.SIMULATIONS,
    )


def _is_clustered(result: Appraisal | Survey | None) -> bool:
    if isinstance(result, Appraisal):
        return result.projection.method == TWO_STAGE_METHOD
    return result is not None and "psu" in result.weights
