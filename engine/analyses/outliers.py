"""Providers who are paid unlike their peers."""

from dataclasses import replace

from engine.core.cache import analysis, working_file
from engine.core.runner import Runner
from engine.data import Dataset, views
from engine.explore.names import paid_or_ordered
from engine.outliers.background import read_background
from engine.outliers.families import read_families
from engine.outliers.result import Outliers, OutlierSettings
from engine.outliers.scoring import score
from engine.workspace import OWN_FAMILIES

ROLES = ("provider_id", "paid")


def can_score(dataset: Dataset) -> bool:
    return dataset.has(*ROLES)


def default_settings(dataset: Dataset) -> OutlierSettings:
    """The defaults, with the code families that users keep in the storage folder ahead of the built-in ones."""
    own = dataset.workspace.home / OWN_FAMILIES
    return OutlierSettings(families=(*(read_families(own) if own.is_file() else ()), *read_families()))


@analysis("Comparing providers with their peers")
def outliers(dataset: Dataset, settings: OutlierSettings, runner: Runner) -> Outliers:
    dataset.require("Finding outliers", *ROLES)
    background = read_background(dataset.lines, views.providers(dataset), dataset.has)
    background = replace(background, verb=paid_or_ordered(dataset))
    stan_folder, comparisons_file = dataset.workspace.folder("stan"), working_file("comparisons.parquet")
    return score(views.services(dataset), settings, runner, stan_folder, background, comparisons_file)
