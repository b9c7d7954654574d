"""The paper's pipeline, run for each specialty on what the peer baselines leave unexplained."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from engine.core.runner import Runner, task_seed
from engine.outliers.billing import Billing
from engine.outliers.measures import PRICE, TOTAL, VOLUME, Measure
from engine.outliers.pipeline import ModelSummary, PipelineSettings, fit_pipeline
from engine.outliers.result import MEASURES, PROBABILITIES, OutlierSettings, PeerFit

FEWEST_PROVIDERS = 50  # With fewer, a curve would be fitted to the very providers that it judges.
FEWEST_IN_STATE = 200
Task = tuple[int, pd.DataFrame, np.ndarray]


def adjusted(
    rows: pd.DataFrame, measure: Measure, billing: Billing, settings: OutlierSettings, runner: Runner, stan: Path | None
) -> tuple[pd.DataFrame, list[PeerFit]]:
    """The rows with expected, error (on the log scale), excess_paid, residual and the outlier probabilities."""
    error = np.log(rows["observed"]) - rows["centre"]
    distance = (error / rows["spread"]).to_numpy()
    predictors = _predictors(rows, error, measure, billing)
    specialty = billing.providers["specialty"].cat
    codes, starts = np.unique(specialty.codes.to_numpy()[rows["provider"]], return_index=True)
    names, ends = specialty.categories[codes], [*starts[1:], len(rows)]

    def tasks() -> Iterator[Task]:
        for name, start, end in zip(names, starts, ends, strict=True):
            enough = rows["provider"].iloc[start:end].nunique() >= FEWEST_PROVIDERS
            known = predictors.iloc[start:end, : None if enough else 0]
            yield task_seed(settings.seed, name, measure.name), known, distance[start:end]

    label = f"Comparing {MEASURES[measure.name].lower()} with peers"
    fitted = runner.map(partial(_fit, settings.pipeline, stan), tasks(), label, total=len(names))
    added = {name: np.concatenate([part.pop(name) for part, _ in fitted]) for name in list(fitted[0][0])}
    shift = added.pop("shift") * rows["spread"]
    expected = (rows["typical"] * np.exp(shift)).astype(np.float32)
    lines = rows.drop(columns=["typical", "rate"]).assign(
        expected=expected, error=error - shift, excess_paid=(rows["observed"] - expected) * rows["rate"], **added
    )
    return lines, [PeerFit(name, measure.name, model) for name, (_, model) in zip(names, fitted, strict=True)]


def _predictors(rows: pd.DataFrame, error: pd.Series, measure: Measure, billing: Billing) -> pd.DataFrame:
    """Innocent reasons to differ from peers. None of them is something that padding a bill would move."""
    predictors = pd.DataFrame(index=rows.index)
    if measure != TOTAL:
        predictors["Size of the line (log)"] = np.log(rows["size"])
    if measure == VOLUME:
        largest = rows.groupby("provider")["size"].transform("max")
        predictors["Patients, as a share of the provider's largest line"] = rows["size"] / largest
    if measure == PRICE and billing.providers["state"].nunique() > 1:
        in_state = error.groupby(billing.providers["state"].cat.codes.to_numpy()[rows["provider"]])
        predictors["The state's price level"] = in_state.transform("median") * (
            in_state.transform("size") >= FEWEST_IN_STATE
        )
    return predictors


def _fit(settings: PipelineSettings, stan: Path | None, task: Task) -> tuple[dict[str, np.ndarray], ModelSummary]:
    seed, predictors, distance = task
    fit = fit_pipeline(predictors, distance, None, settings, seed, stan)
    kept = {name: fit.rows[name] for name in ["residual", *PROBABILITIES]}
    # The baseline already sets the level, and no adjustment may outweigh the peers' own spread.
    kept["shift"] = np.clip(fit.rows["expected"] - fit.rows["expected"].mean(), -1, 1)
    return {name: values.astype(np.float32) for name, values in kept.items()}, fit.model
