"""Strata for precision: the rules that reach a target with the fewest units."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from engine.sampling.allocation import FEWEST
from engine.sampling.columns import is_numeric, numbers, product
from engine.sampling.rules import Rules
from engine.sampling.strata.bins import Bins
from engine.sampling.strata.cost import Search, cheapest, unit_sums
from engine.sampling.strata.cuts import Cutter
from engine.sampling.strata.products import useful_products
from engine.sampling.strata.rounding import rounded
from engine.sampling.strata.settings import StrataSettings
from engine.sampling.strata.units import Units

SMALLEST_STRATUM = 10  # units
UNITS_FOR_EACH = 50  # in a small frame, a stratum needs only one unit for each so many


def precision_rules(units: Units, settings: StrataSettings) -> Rules:
    return rules_by_number(units, settings, [settings.most_strata], thorough=True)[settings.most_strata]


def rules_by_number(
    units: Units, settings: StrataSettings, most_strata: Iterable[int], thorough: bool = False
) -> dict[int, Rules]:
    """Rules for each limit on the strata. The thorough search takes twice as long, and saves a unit or two in 100."""
    products = useful_products(units, settings.variables)
    derived = pd.DataFrame({name: product(units.frame, factors) for name, factors in products.items()})
    units = Units(units.frame.join(derived), units.outcomes, units.weights, units.by)
    # A handful of similar outcomes is luck that a fresh frame will not repeat, unless the
    # outcomes are themselves what the rules cut on.
    affordable = int(units.weights.sum() // UNITS_FOR_EACH)
    smallest = FEWEST if settings.cuts_on_outcomes else int(np.clip(affordable, FEWEST, SMALLEST_STRATUM))
    search_for = {
        group: _search(units.take(rows), [*settings.variables, *products], smallest)
        for group, rows in units.groups.items()
    }

    def rules_for(most: int) -> Rules:
        searches = {group: search(most) for group, search in search_for.items()}
        rules = cheapest(searches, units.by, units.measure, settings.cv, thorough)
        rules = rounded(rules, units.measure, settings.cv)
        return replace(rules, products={name: products[name] for name in rules.variables if name in products})

    return {most: rules_for(most) for most in most_strata}


def _search(units: Units, variables: list[str], smallest: int) -> Callable[[int], Search]:
    """The search of these units, given the most strata."""
    columns = [units.frame[name] for name in variables]
    sums = unit_sums(units.outcomes, weights=units.weights)
    if len(columns) == 1 and is_numeric(columns[0]) and columns[0].notna().all():
        return partial(Cutter, variables[0], numbers(columns[0]), sums, smallest=smallest)
    from engine.sampling.strata.tree import Grower  # It loads numba, which a stored design does not need.

    return partial(Grower, [Bins.of(column) for column in columns], sums, smallest=smallest)
