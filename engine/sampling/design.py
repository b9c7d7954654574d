"""A saved design: the rules, and what each stratum looked like when they were built."""

import json
import math
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.core.stored import Damaged, document, parse
from engine.errors import require_version
from engine.sampling.allocation import Moments, allocate
from engine.sampling.columns import labels, numbers, require, unit_ids
from engine.sampling.rules import Rules, Tree
from engine.sampling.sizing import expected_degrees, margin_for

FORMAT = "claimscope-design"
VERSION = 1
CLAIMS = "claims"  # the source with one row a claim, of every provider
MOST_REMEMBERED = 300  # categories of one variable
NOTABLE_OPTIMISM = 1.05  # less is within the luck of cross-validation, and is not mentioned


@dataclass(frozen=True)
class DesignStratum:
    """A stratum as built, with a mean and a standard deviation for each outcome."""

    rule: str
    units: int
    means: tuple[float, ...]
    spreads: tuple[float, ...]


@dataclass(frozen=True)
class Design:
    rules: Rules
    strata: tuple[DesignStratum, ...]  # stratum 1 first
    outcomes: tuple[str, ...]
    id_column: str | None = None  # None: units are known by their row number
    method: str = "precision"
    cv: float | None = None  # the precision it was built for
    source: str = "table"  # or "profiles": one row a provider, derived from claims
    optimism: float = 1.0  # rules fit the values they were built on: new values spread this many times more
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)  # as built; release 1.0 kept none

    @classmethod
    def on(cls, frame: pd.DataFrame, rules: Rules, outcomes: tuple[str, ...], **details: Any) -> "Design":
        """These rules, measured on this frame. `details` are the remaining fields."""
        built = Moments.measure(rules.assign(frame), outcome_values(frame, outcomes), rules.count)
        seen = {name: tuple(sorted(set(labels(frame[name]).unique()) - {""})) for name in rules.categorical}
        details["categories"] = {name: values for name, values in seen.items() if len(values) <= MOST_REMEMBERED}
        rows = zip(
            rules.describe(rules.sometimes_blank(frame)),
            built.sizes.tolist(),
            map(_stable, built.means),
            map(_stable, built.spreads),
            strict=True,
        )
        return cls(rules, tuple(DesignStratum(*row) for row in rows), outcomes, **details)

    def ids(self, frame: pd.DataFrame) -> pd.Series:
        return unit_ids(frame, self.id_column)

    def assign(self, frame: pd.DataFrame) -> NDArray[np.int64]:
        """Each row's stratum, numbered from 1. The frame needs no outcome."""
        return self.rules.assign(frame)

    def placed(self, frame: pd.DataFrame) -> pd.DataFrame:
        """`id, stratum` for each row."""
        return pd.DataFrame({"id": self.ids(frame), "stratum": self.assign(frame)})

    def moments(self) -> Moments:
        """The sizes, means and spreads as built."""
        return Moments.given(*zip(*((each.units, each.means, each.spreads) for each in self.strata), strict=True))

    @property
    def margin(self) -> float:
        """At 95% confidence, from the sample that reaches the `cv` it was built for."""
        assert self.cv
        return margin_for(self.cv, 0.95, expected_degrees(allocate(self.moments(), cv=self.cv)))

    def forecast(self, stratum: NDArray[np.int64]) -> Moments:
        """What to expect of a frame with these strata, whose outcomes the rules have not seen."""
        built = self.moments()
        return Moments(np.bincount(stratum - 1, minlength=len(self.strata)), built.means, self.optimism * built.spreads)

    def summary(self, frame: pd.DataFrame) -> pd.DataFrame:
        """`stratum, rule, units` on this frame. The stratum for new groups shows only if used."""
        table = pd.DataFrame(
            {
                "stratum": np.arange(1, len(self.strata) + 1),
                "rule": self.rules.describe(self.rules.sometimes_blank(frame)),
                "units": self.forecast(self.assign(frame)).sizes,
            }
        )
        return table.iloc[:-1] if self.rules.by and not table["units"].iloc[-1] else table

    def to_json(self) -> str:
        body = {"format": FORMAT, "version": VERSION, **asdict(self)}
        # A list keeps the groups' order, which numbers the strata, in any JSON tool.
        trees = body["rules"]["trees"].items()
        body["rules"]["trees"] = [{"group": group, "tree": tree} for group, tree in trees]
        return json.dumps(body, indent=2, allow_nan=False) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> "Design":
        try:
            body = document(text, "This design")
            require_version("design", parse(body, _Envelope, "This design").version, VERSION)
            stored = parse(body, _Stored, "This design").rules
            rules = Rules({each.group: each.tree for each in stored.trees}, stored.by, stored.dollars, stored.products)
            design = parse(body | {"rules": rules}, cls, "This design")
            if not _is_whole(design):
                raise Damaged("The strata do not match the rules.")
        except Damaged:
            raise Damaged(
                "This is not a ClaimScope design, or it is damaged. Use the design.json that the "
                "Strata page or the strata command wrote."
            ) from None
        return replace(design, optimism=max(design.optimism, 1.0))


@dataclass(frozen=True)
class _Envelope:
    format: Literal["claimscope-design"]
    version: int


@dataclass(frozen=True)
class _Group:
    group: str
    tree: Tree


@dataclass(frozen=True)
class _StoredRules:
    trees: list[_Group]
    by: str | None
    dollars: tuple[str, ...] = ()
    products: dict[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class _Stored:
    rules: _StoredRules


def outcome_values(frame: pd.DataFrame, outcomes: tuple[str, ...]) -> NDArray[np.float64]:
    require(frame, outcomes)
    return np.column_stack([numbers(frame[name]) for name in outcomes])


def _stable(values: NDArray[np.float64]) -> tuple[float, ...]:
    """Ten digits, so that the order in which rows were summed leaves no trace."""
    return tuple(float(f"{value:.10g}") for value in values)


def _is_whole(design: Design) -> bool:
    """Whether the strata are those of the rules, each with finite figures for every outcome."""
    rules = design.rules
    figures = [values for each in design.strata for values in (each.means, each.spreads)]
    thresholds = [split.threshold for _, _, split in rules.splits() if split.threshold is not None]
    return (
        len(design.strata) == rules.count
        and bool(rules.by or list(rules.trees) == [""])
        and {len(values) for values in figures} == {len(design.outcomes)}
        and all(math.isfinite(value) for values in (*figures, thresholds, [design.optimism]) for value in values)
    )
