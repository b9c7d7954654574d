"""The methods memo: how a sample was drawn and, once it is reviewed, what it shows."""

from engine.core.documents import render
from engine.sampling import limits
from engine.sampling.appraisal import LEVELS, Appraisal
from engine.sampling.manifest import Manifest
from engine.sampling.sizing import margin_for
from engine.sampling.survey import Survey


def methods_memo(manifest: Manifest | None, result: Appraisal | Survey | None = None) -> str:
    """One HTML file. Without a manifest it covers the appraisal alone, and says that the draw was not checked."""
    return render(
        "memo.html",
        manifest=manifest,
        appraisal=result if isinstance(result, Appraisal) else None,
        survey=result if isinstance(result, Survey) else None,
        audit=isinstance(result, Appraisal) or (result is None and manifest and manifest.recipe.audit),
        margin_for=margin_for,
        levels=LEVELS,
        simulations=limits.SIMULATIONS,
    )
