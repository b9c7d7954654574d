"""Checks on the outlier model (Stan, other detectors, known cases), and models of the user's own choosing."""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table, quote
from engine.data import ROLES, Dataset, read_table, views
from engine.errors import InputError
from engine.outliers.custom import CustomModel, CustomSettings, model_column
from engine.outliers.known_cases import listed_ids, marked_ids
from engine.outliers.model_checks import SamplerCheck, check_samplers
from engine.outliers.stan_sampler import CHAINS, sample_with_stan
from engine.outliers.student_t import StudentT
from engine.outliers.student_t_sampler import sample_posterior

SOURCES = {"services": "Each provider's billing of a code", "providers": "Providers", "table": "The file's own rows"}
_LABELS = {role: about.label for role, about in ROLES.items()} | {"provider_id": "Provider", "lines": "Number of lines"}
_STAN_DRAWS = 4000


@dataclass(frozen=True)
class Residuals:
    values: np.ndarray
    priors: StudentT


@dataclass(frozen=True)
class Choices:
    """The columns that a custom model can use, and settings to start from."""

    numbers: tuple[str, ...]
    categories: tuple[str, ...]
    amounts: tuple[str, ...]  # the numbers that are dollars
    start: CustomSettings

    def offer(self, settings: CustomSettings) -> bool:
        """Whether every column that the settings name is here."""
        columns = {None, *self.numbers, *self.categories}
        return settings.response in self.numbers and {*settings.predictors, settings.by} <= columns


@analysis("Running Stan (the first time, it compiles for about a minute)")
def stan_check(dataset: Dataset, residuals: Residuals, runner: Runner) -> SamplerCheck:
    given = residuals.values, residuals.priors, 0
    sample = partial(sample_with_stan, *given, dataset.workspace.folder("stan"))
    (stan,) = runner.map(sample, [_STAN_DRAWS], stan_check.label)  # As a task, so that it can be cancelled
    return check_samplers(sample_posterior(*given, _STAN_DRAWS), stan, CHAINS, residuals.values)


@analysis("Running other methods")
def other_scores(dataset: Dataset, seed: int, runner: Runner) -> Table:
    """provider_id, then each textbook detector's score."""
    from engine.outliers.detectors import detect

    providers = views.providers(dataset).query("select provider_id, specialty, paid, services, beneficiaries from t")
    return Table(providers[["provider_id"]].assign(**detect(providers, seed, runner)))


@analysis("Looking for yes/no columns")
def known_cases(dataset: Dataset, settings: None, runner: Runner) -> dict[str, pd.DataFrame]:
    """The sets of providers that the dataset itself marks, by the words that offer them."""
    found: dict[str, pd.DataFrame] = {}
    has_a_role = {*dataset.roles.values(), *_LABELS}
    for table, ids in ((views.providers(dataset), "provider_id"), (views.frame(dataset), dataset.roles["provider_id"])):
        if ids in table.columns:
            found |= marked_ids(table, ids, [name for name in table.columns if name not in has_a_role])
    return found


def listed_cases(dataset: Dataset, path: Path) -> dict[str, pd.DataFrame]:
    """The readings of a user's list of known cases, the likeliest first."""
    content = path.read_bytes().removeprefix(BOM_UTF8)
    if re.fullmatch(rb"\s*\d[\d\s]*", content):  # Bare numbers, with no header, are no table to the reader.
        listed = pd.DataFrame({"id": content.decode("ascii").split()})
    else:
        listed = read_table(path)
    if not (found := listed_ids(listed, views.providers(dataset))):
        raise InputError("No column of that list holds the id of a provider in this dataset.")
    return found


def sources(dataset: Dataset) -> list[str]:
    if not dataset.has("provider_id"):
        return ["table"]
    return list(SOURCES) if dataset.has("code") else ["providers", "table"]


def _source(dataset: Dataset, source: str) -> tuple[Table, dict[str, str]]:
    """A source's table, and its column for each name that users see."""
    if source == "table":
        table = views.frame(dataset)
        return table, {name: name for name in table.columns}
    table = views.services(dataset) if source == "services" else views.providers(dataset)
    return table, {_LABELS.get(name, name[:1].upper() + name[1:].replace("_", " ")): name for name in table.columns}


@analysis("Reading the columns")
def custom_choices(dataset: Dataset, source: str, runner: Runner) -> Choices:
    table, columns = _source(dataset, source)
    tests = ", ".join(f"coalesce(min({quote(name)}) < max({quote(name)}), false)" for name in columns.values())
    varies = table.query(f"select {tests} from t").iloc[0]
    kinds = table.query("from t limit 0").select_dtypes("number").columns
    usable = {name: column for (name, column), ok in zip(columns.items(), varies, strict=True) if ok}
    numbers = tuple(name for name, column in usable.items() if column in kinds)
    if not numbers:
        raise InputError("These rows have no column of numbers that vary, so there is nothing to model.")

    def named(*roles: str) -> list[str]:
        wanted = [dataset.roles.get(role) for role in roles] if source == "table" else roles
        return [name for name, column in usable.items() if column in wanted]

    response = next((name for name in named("paid") if name in numbers), numbers[0])
    predictors = tuple(name for name in named("code", "services", "beneficiaries") if name != response)
    start = CustomSettings(source, response, predictors, next(iter(named("specialty")), None))
    amounts = tuple(named("paid", "standardized_paid", "allowed", "charged"))
    return Choices(numbers, tuple(name for name in usable if name not in numbers), amounts, start)


@analysis("Fitting your model")
def custom_model(dataset: Dataset, settings: CustomSettings, runner: Runner) -> CustomModel:
    table, columns = _source(dataset, settings.source)
    used = dict.fromkeys(filter(None, [settings.response, *settings.predictors, settings.by]))
    if missing := [name for name in used if name not in columns]:
        raise InputError(f"These rows have no column “{missing[0]}”.")
    roles = dataset.roles if settings.source == "table" else {role: role for role in ROLES}
    naming = [roles[role] for role in ("provider_id", "code", "year") if roles.get(role) in table.columns]
    naming = naming or table.columns[:1]
    selected = ", ".join(quote(columns[name]) for name in used)
    frame = table.query(f"select {selected}, concat_ws(' · ', {', '.join(map(quote, naming))}) from t")
    return model_column(frame.iloc[:, :-1].set_axis(list(used), axis=1), frame.iloc[:, -1], settings, runner)
