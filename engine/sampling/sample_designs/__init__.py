"""The ways of selecting a sample. Each module here is one, and is found without being listed anywhere.

A module is named as `Recipe.sample_design` names it, and holds one `SampleDesign` as `SAMPLE_DESIGN`.
"""

import importlib
import pkgutil
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

import pandas as pd

from engine.core.words import listing
from engine.errors import InputError
from engine.sampling.estimates import Estimator
from engine.sampling.frames import Frame
from engine.sampling.manifest import STRATIFIED, TWO_STAGE, DrawnStratum, Item, Manifest, Recipe
from engine.sampling.sizing import Sizing


@dataclass(frozen=True)
class Plan:
    """All that a draw will be, but for which units it takes."""

    strata: pd.DataFrame  # number, rule, size, paid, sampled; in two stages also psu_count, psus
    cv: float | None
    degrees: float  # of the margin that `cv` gives
    curve: pd.DataFrame  # size, cv, degrees; or size, rate where the aim is a share or discovery


@dataclass(frozen=True)
class Picked:
    """What a draw took. Its items need no details: those are looked up in the frame afterwards."""

    strata: tuple[DrawnStratum, ...]
    items: tuple[Item, ...]
    cv: float | None
    generator: str  # a name in `generator.GENERATORS`


class SampleDesign(ABC):
    columns: tuple[str, ...] = ()  # those that mark a table of results as this design's, where it has no manifest

    def suits(self, recipe: Recipe) -> bool:
        """A design that marks its rows with `psu` draws groups first, and no other can."""
        return ("psu" in self.columns) == bool(recipe.psu)

    @abstractmethod
    def plan(self, frame: Frame, recipe: Recipe, sizing: Sizing) -> Plan:
        """How many to take from where, and the precision to expect."""

    @abstractmethod
    def draw(self, frame: Frame, recipe: Recipe, sizing: Sizing, seed: float, spares: int) -> Picked:
        """Which to take. The same frame and seed must give the same units in every release."""

    @abstractmethod
    def verify(self, units: pd.DataFrame, manifest: Manifest) -> None:
        """Raise an InputError unless the manifest's seed picks its items from these units, which are its frame."""

    @abstractmethod
    def appraise(self, rows: pd.DataFrame) -> Estimator:
        """How these reviewed rows stand for the universe. Audits and surveys take their totals and errors from it."""


@cache
def all_sample_designs() -> dict[str, SampleDesign]:
    names = [module.name for module in pkgutil.iter_modules(__path__)]
    return {name: importlib.import_module(f"{__name__}.{name}").SAMPLE_DESIGN for name in names}


def sample_design(recipe: Recipe) -> SampleDesign:
    known = all_sample_designs()
    if recipe.sample_design not in known:
        raise InputError(f"There is no sample design named {recipe.sample_design!r}. Choose {listing(known, 'or')}.")
    if known[recipe.sample_design].suits(recipe):
        return known[recipe.sample_design]
    if recipe.psu:
        raise InputError(f"The design {recipe.sample_design!r} does not draw groups first.", "Leave out --psu.")
    raise InputError(f"The design {recipe.sample_design!r} draws groups first.", "It needs --psu, to name them.")


def added_designs(recipe: Recipe) -> list[str]:
    """The names of those that are not built in, and that suit this recipe."""
    added = {name: each for name, each in all_sample_designs().items() if name not in (STRATIFIED, TWO_STAGE)}
    return [name for name, each in added.items() if each.suits(recipe)]


def sample_design_of(columns: Collection[str]) -> SampleDesign:
    """The design that a table's columns point to."""
    marked = (each for each in all_sample_designs().values() if each.columns and set(each.columns) <= set(columns))
    return next(marked, all_sample_designs()[STRATIFIED])
