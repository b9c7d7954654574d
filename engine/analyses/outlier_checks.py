"""Checks on the outlier model: Stan, other detectors and known cases."""

import re
from codecs import BOM_UTF8
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from engine.core.cache import analysis
from engine.core.runner import Runner
from engine.core.table import Table
from engine.data import ROLES, Dataset, read_table, views
from engine.errors import InputError
from engine.outliers.known_cases import listed_ids, marked_ids
from engine.outliers.model_checks import SamplerCheck, check_samplers
from engine.outliers.stan_sampler import CHAINS, sample_with_stan
from engine.outliers.student_t import StudentT
from engine.outliers.student_t_sampler import sample_posterior

_STAN_DRAWS = 4000


@dataclass(frozen=True)
class Residuals:
    values: np.ndarray
    priors: StudentT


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
    has_a_role = {*dataset.roles.values(), *ROLES, "lines"}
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
