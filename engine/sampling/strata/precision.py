"""Strata for precision: the rules that reach a target with the fewest units."""

from dataclasses import replace

import numpy as np
import pandas as pd

from engine.sampling.columns import is_numeric, numbers, product
from engine.sampling.rules import Rules
from engine.sampling.strata.bins import Bins
from engine.sampling.strata.cost import Search, cheapest, unit_sums
from engine.sampling.strata.cuts import Cutter
from engine.sampling.strata.products import useful_products
from engine.sampling.strata.rounding import rounded
from engine.sampling.strata.settings import StrataSettings
from engine.sampling.strata.tree import Grower
from engine.sampling.strata.units import Units


def precision_rules(units: Units, settings: StrataSettings, thorough: bool = True) -> Rules:
    """The thorough search takes twice as long, and saves a unit or two in a hundred."""
    products = useful_products(units, settings.variables)
    derived = pd.DataFrame({name: product(units.frame, factors) for name, factors in products.items()})
    units = Units(units.frame.join(derived), units.outcomes, units.weights, units.by)
    # A handful of similar outcomes is luck that a fresh frame will not repeat, unless the
    # outcomes are themselves what the rules cut on.
    smallest = 2 if settings.cuts_on_outcomes else int(np.clip(units.weights.sum() // 50, 2, 10))
    searches = {
        group: _search(units.take(rows), [*settings.variables, *products], settings.most_strata, smallest)
        for group, rows in units.groups.items()
    }
    rules = rounded(cheapest(searches, units.by, units.measure, settings.cv, thorough), units.measure, settings.cv)
    return replace(rules, products={name: products[name] for name in rules.variables if name in products})


def _search(units: Units, variables: list[str], strata: int, smallest: int) -> Search:
    columns = [units.frame[name] for name in variables]
    sums = unit_sums(units.outcomes, weights=units.weights)
    if len(columns) == 1 and is_numeric(columns[0]) and columns[0].notna().all():
        return Cutter(variables[0], numbers(columns[0]), sums, strata, smallest)
    return Grower([Bins.of(column) for column in columns], sums, strata, smallest)
