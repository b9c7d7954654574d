"""A saved design on another list, such as next year's, which may spell things otherwise and hold new values."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

import pandas as pd

from engine.core.words import listing, plural
from engine.sampling.columns import labels, plain_name
from engine.sampling.design import Design
from engine.sampling.rules import Rules, Tree

MOST_NAMED = 6


def with_headers(design: Design, headers: Collection[str]) -> Design:
    """The design under these headers, where one differs from its own only in case or spacing."""

    def header(name: str) -> str:
        alike = [each for each in headers if plain_name(each) == plain_name(name)]
        return alike[0] if len(alike) == 1 else name

    def renamed(tree: Tree) -> Tree:
        if tree is None:
            return None
        variable = tree.variable if tree.variable in rules.products else header(tree.variable)
        return replace(tree, variable=variable, left=renamed(tree.left), right=renamed(tree.right))

    rules = design.rules
    return replace(
        design,
        rules=Rules(
            {group: renamed(tree) for group, tree in rules.trees.items()},
            rules.by and header(rules.by),
            tuple(map(header, rules.dollars)),
            {name: tuple(map(header, factors)) for name, factors in rules.products.items()},
        ),
        outcomes=tuple(map(header, design.outcomes)),
        id_column=design.id_column and header(design.id_column),
        categories={header(name): values for name, values in design.categories.items()},
    )


def with_spellings(design: Design, frame: pd.DataFrame) -> Design:
    """The design with "CITY" placed as "City" was. A spelling that it has seen keeps its place."""
    rules = design.rules
    known = {name: _known(design, name) for name in rules.categorical}
    respelled = {name: _respelled(frame[name], values) for name, values in known.items()}

    def extended(values: tuple[str, ...], name: str) -> tuple[str, ...]:
        return (*values, *(new for new, old in respelled.get(name, {}).items() if old in values))

    def widened(tree: Tree) -> Tree:
        if tree is None:
            return None
        categories = extended(tree.categories, tree.variable)
        return replace(tree, categories=categories, left=widened(tree.left), right=widened(tree.right))

    groups: dict[str, str] = {}
    if rules.by:  # A group has one name, so it takes the new spelling only where the old is gone.
        present = set(labels(frame[rules.by]).unique())
        groups = {old: new for new, old in _respelled(frame[rules.by], rules.trees).items() if old not in present}
    return replace(
        design,
        rules=replace(rules, trees={groups.get(group, group): widened(tree) for group, tree in rules.trees.items()}),
        categories={name: extended(values, name) for name, values in design.categories.items()},
    )


def differences(design: Design, frame: pd.DataFrame) -> Iterator[str]:
    """The values that the rules were not built for, and where their units go."""
    rules = design.rules
    if rules.by and (new := _unseen(frame[rules.by], rules.trees)):
        yield f"New in {rules.by}: {new}. They form the last stratum, which is sized with the whole frame's spread."
    for name in rules.categorical:
        if new := _unseen(frame[name], {"", *_known(design, name)}):
            found = "New in" if name in design.categories else "Not named by the rules, and perhaps new, in"
            yield f"{found} {name}: {new}. They go where a rule says “other than”."


def _known(design: Design, name: str) -> set[str]:
    splits = [split for _, _, split in design.rules.splits() if split.variable == name]
    return {*design.categories.get(name, ()), *(value for split in splits for value in split.categories)}


def _respelled(column: pd.Series, known: Collection[str]) -> dict[str, str]:
    """Each new spelling of a known value, and that value."""
    by_case = {value.casefold(): value for value in sorted(known)}
    new = sorted(set(labels(column).unique()) - set(known))
    return {value: by_case[value.casefold()] for value in new if value.casefold() in by_case}


def _unseen(column: pd.Series, known: Iterable[str]) -> str:
    values = labels(column)
    counts = values[~values.isin(list(known))].value_counts().sort_index().sort_values(ascending=False, kind="stable")
    named = [f"{value or 'blank'} ({plural(units, 'unit')})" for value, units in counts.head(MOST_NAMED).items()]
    return listing([*named, f"{len(counts) - MOST_NAMED:,} more"] if len(counts) > MOST_NAMED else named)
