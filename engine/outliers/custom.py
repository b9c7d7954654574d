"""The paper's pipeline on any numeric column, with predictors that the user chooses."""

from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

from engine.core import words
from engine.core.runner import Runner, task_seed
from engine.core.table import Table
from engine.errors import InputError
from engine.outliers.mars.settings import MarsSettings
from engine.outliers.pipeline import LOGGED, ModelSummary, PipelineFit, PipelineSettings, fit_pipeline

ALL_ROWS, NOT_GIVEN = "All rows", "Not given"
FEWEST_ROWS = 10  # in a group that gets a model
FEWEST_IN_CATEGORY = 5
MOST_GROUPS = 500
UNUSUAL_ABOVE = 0.99  # The whole 95% interval of the outlier probability must lie above this.
_RESOLUTION = 0.01  # A difference of 1% is never unusual, however constant the rest are.
_LEAST_GAIN = 1e-5  # Volume explains nearly all of a payment, and outliers lie in the little that is left.
_RESULTS = ["expected", "residual", "probability", "lower_80", "upper_80", "lower_95", "upper_95", "log_tail"]
Numbers = TypeVar("Numbers", pd.Series, pd.DataFrame)


@dataclass(frozen=True)
class CustomSettings:
    source: str
    response: str
    predictors: tuple[str, ...]
    by: str | None = None  # one model for each value of this column
    ratios: bool = True  # model logs, which suits amounts and counts
    as_published: bool = False  # plain least squares and the paper's priors
    seed: int = 0


@dataclass(frozen=True)
class CustomModel:
    rows: Table  # every row, the most unusually high first: its names, group, observed, unusual and _RESULTS
    models: dict[str, ModelSummary]  # largest group first
    unusual: int
    notes: tuple[str, ...]

    @property
    def modelled(self) -> int:
        return sum(model.rows for model in self.models.values())


def model_column(frame: pd.DataFrame, names: pd.DataFrame, settings: CustomSettings, runner: Runner) -> CustomModel:
    """`names` has the columns that identify each row of `frame` in the result."""
    _check(frame, settings)
    frame = frame.sort_values(list(frame.columns))  # so that the order of the file's rows cannot change a fit
    group = frame[settings.by].astype("str").fillna(NOT_GIVEN) if settings.by else pd.Series(ALL_ROWS, frame.index)
    observed = _finite(frame[settings.response])
    y = np.log(observed.where(observed > 0)) if settings.ratios else observed
    chosen = frame[list(settings.predictors)]
    given = _finite(chosen.select_dtypes("number"))
    numbers = _numbers(given, settings.ratios)
    categories = _categories(chosen.drop(columns=given.columns).astype("str"), numbers, y, group)
    usual = {name: marked_if_logged(f"Usual value for the {name}", settings.ratios) for name in categories}
    x = numbers.join(categories.rename(columns=usual))

    gaps = {f"“{settings.response}” is missing": observed.isna()}
    gaps[f"“{settings.response}” is zero or less, which has no ratio"] = y.isna()
    gaps |= {f"“{name}” is missing": given[name].isna() for name in given}
    gaps |= {f"under {FEWEST_IN_CATEGORY} rows share their “{name}”": categories[name].isna() for name in categories}
    usable, notes = _usable(gaps, group)

    parts = dict(list(y[usable].groupby(group)))
    tasks = ((name, x.loc[part.index], part) for name, part in parts.items())
    fits = runner.map(partial(_fit, settings), tasks, "Fitting your model", total=len(parts))

    found = pd.concat(pd.DataFrame(fit.rows, part.index) for fit, part in zip(fits, parts.values(), strict=True))
    rows = names.assign(group=group, observed=observed).join(found[_RESULTS])
    if settings.ratios:
        rows["expected"] = np.exp(rows["expected"])
    high = rows["residual"] > 0
    rows["unusual"] = high & (rows["lower_95"] > UNUSUAL_ABOVE)
    rows = rows.loc[rows["log_tail"].where(high, -rows["log_tail"]).sort_values(kind="stable").index]
    models = sorted(zip(parts, (fit.model for fit in fits), strict=True), key=lambda pair: -pair[1].rows)
    return CustomModel(Table(rows), dict(models), int(rows["unusual"].sum()), notes)


def marked_if_logged(name: str, is_logged: bool) -> str:
    return name + LOGGED if is_logged else name


def _check(frame: pd.DataFrame, settings: CustomSettings) -> None:
    if not pd.api.types.is_numeric_dtype(frame[settings.response]):
        raise InputError(f"“{settings.response}” does not hold numbers, so it cannot be modelled.")
    if settings.response in (*settings.predictors, settings.by):
        raise InputError(f"“{settings.response}” cannot be used to predict itself.")
    if settings.by and (groups := frame[settings.by].nunique()) > MOST_GROUPS:
        raise InputError(
            f"“{settings.by}” has {words.count(groups)} values, too many for a model each. Make it a predictor instead."
        )


def _finite(values: Numbers) -> Numbers:
    return values.astype(float).where(np.isfinite)


def _numbers(columns: pd.DataFrame, ratios: bool) -> pd.DataFrame:
    numbers = pd.DataFrame(index=columns.index)
    for name, values in columns.items():
        is_logged = ratios and bool(values.min() > 0)
        numbers[marked_if_logged(str(name), is_logged)] = np.log(values) if is_logged else values
    return numbers


def _categories(columns: pd.DataFrame, numbers: pd.DataFrame, y: pd.Series, group: pd.Series) -> pd.DataFrame:
    """Each category as its median response, net of the other predictors: in the group, if it has rows enough there."""
    known = numbers.assign(**{" response": y}).dropna()
    within = known - known.groupby([group, *(columns[name] for name in columns)], dropna=False).transform("mean")
    slopes = np.linalg.lstsq(within.iloc[:, :-1].to_numpy(), within.iloc[:, -1].to_numpy())[0]
    left = y - (numbers - numbers.median()) @ slopes

    def median(*keys: pd.Series) -> pd.Series:
        peers = left.groupby(list(keys))
        return peers.transform("median").where(peers.transform("count") >= FEWEST_IN_CATEGORY)

    usual = pd.DataFrame(index=y.index)
    for name, column in columns.fillna(NOT_GIVEN).items():
        usual[name] = median(group, column).fillna(median(column))
        left = left - (usual[name] - left.median()).fillna(0)
    return usual


def _usable(gaps: dict[str, pd.Series], group: pd.Series) -> tuple[pd.Series, tuple[str, ...]]:
    """The rows that can be modelled, and a note on each reason why others cannot."""
    usable, notes = pd.Series(True, group.index), []

    def leave_out(reason: str, rows: pd.Series) -> None:
        if count := int((usable & rows).sum()):
            notes.append(f"{words.plural(count, 'row')} got no result because {reason}.")
            usable[rows] = False

    for reason, rows in gaps.items():
        leave_out(reason, rows)
    leave_out(f"the group has under {FEWEST_ROWS} usable rows", usable.groupby(group).transform("sum") < FEWEST_ROWS)
    if not usable.any():
        raise InputError(" ".join(["No rows are left to model.", *notes]))
    return usable, tuple(notes)


def _fit(settings: CustomSettings, task: tuple[str, pd.DataFrame, pd.Series]) -> PipelineFit:
    name, x, y = task
    pipeline = PipelineSettings(
        mars=MarsSettings(max_degree=2, thresh=_LEAST_GAIN),
        robust=not settings.as_published,
        priors="paper" if settings.as_published else "residuals",
        resolution=_RESOLUTION * (1 if settings.ratios else float(y.abs().median())),
    )
    return fit_pipeline(x, y, None, pipeline, task_seed(settings.seed, name))
