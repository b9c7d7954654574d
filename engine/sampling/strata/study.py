"""A study: strata by each method, and the sample that each would need."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from engine.core import words
from engine.core.runner import Runner
from engine.core.table import Table
from engine.sampling.allocation import Counts, Moments, allocate
from engine.sampling.rules import Rules, groups
from engine.sampling.strata.clusters import Clustering, cluster_rules, judge_clusters
from engine.sampling.strata.conventional import conventional_strata
from engine.sampling.strata.precision import precision_rules
from engine.sampling.strata.scoring import HeldOut, variance_explained
from engine.sampling.strata.screening import screen
from engine.sampling.strata.settings import METHODS, StrataSettings
from engine.sampling.strata.units import Units
from engine.sampling.strata.validation import FOLDS, CrossValidation, numbers_to_try

NAMES = {
    "simple": "Simple random sample",
    "conventional": "Conventional strata",
    "clusters": "Clusters (Kim et al.)",
    "precision": "Strata for precision",
}


@dataclass(frozen=True)
class Study:
    rules: dict[str, Rules]  # by method: "precision" and "clusters"
    optimism: dict[str, float]  # by method, as a `Design` keeps it
    # method, name, strata, units_needed, units_needed_held_out, variance_explained, variance_explained_held_out
    comparison: pd.DataFrame
    clusterings: dict[str, Clustering]  # by group
    left_out: Table  # id, reason
    notes: tuple[str, ...]

    @property
    def cluster_portraits(self) -> pd.DataFrame:
        """Every group's clusters in one table."""
        tables = {group: each.portraits for group, each in self.clusterings.items()}
        return pd.concat(tables, names=["group"]).reset_index(level=0).rename(columns={"number": "cluster"})


@dataclass(frozen=True)
class Built:
    """What one method made."""

    rules: Rules
    by_fold: list[Rules]  # built without each fold in turn
    clusterings: dict[str, Clustering] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def study(frame: pd.DataFrame, settings: StrataSettings, runner: Runner) -> Study:
    return together([study_of(method, frame, settings, runner) for method in METHODS])


def together(studies: Sequence[Study]) -> Study:
    """Studies of one frame by different methods, as one."""
    rows = pd.concat([each.comparison for each in studies]).drop_duplicates("method")
    place = {method: at for at, method in enumerate(NAMES)}
    return Study(
        {method: rules for each in studies for method, rules in each.rules.items()},
        {method: optimism for each in studies for method, optimism in each.optimism.items()},
        rows.sort_values("method", key=lambda methods: methods.map(place), ignore_index=True),
        {group: clustering for each in studies for group, clustering in each.clusterings.items()},
        studies[0].left_out,
        tuple(dict.fromkeys(note for each in studies for note in each.notes)),
    )


def study_of(method: str, frame: pd.DataFrame, settings: StrataSettings, runner: Runner) -> Study:
    """One method beside the designs that need no search, so that its user does not wait for the other."""
    screened = screen(frame, settings)
    units, settings, notes = screened.units, screened.settings, list(screened.notes)
    fixed = {"simple": np.ones(len(units), dtype=np.int64)}
    if settings.compare_by:
        kept = screened.frame.iloc[screened.kept]
        fixed["conventional"], scheme = conventional_strata(kept, settings.compare_by, settings.by)
        notes.append(f"The conventional strata are {scheme}.")

    learned = units.thinned(settings.seed)
    if len(learned) < len(units):
        notes.append(f"The rules were learned from a weighted sample of {len(learned):,} units, then measured on all.")
    fold = np.random.default_rng(settings.seed).permutation(len(units)) % FOLDS
    trials = CrossValidation(learned, fold[learned.frame.index], runner)
    built = _by_clusters(trials, settings) if method == "clusters" else _for_precision(trials, settings)

    runner.report("Comparing the methods")
    every_group = groups(screened.frame, settings.by)
    completed = [
        replace(each, trees={group: each.trees.get(group) for group in every_group}, dollars=settings.dollars)
        for each in (built.rules, *built.by_fold)
    ]
    placed = {name: [stratum] * (FOLDS + 1) for name, stratum in fixed.items()}
    placed[method] = [each.assign(units.frame) for each in completed]
    comparison = pd.DataFrame([_score(name, units, strata, fold, settings.cv) for name, strata in placed.items()])
    optimism = dict(zip(placed, comparison.pop("optimism").tolist(), strict=True))
    left_out = Table(screened.left_out)
    return Study({method: completed[0]}, optimism, comparison, built.clusterings, left_out, (*notes, *built.notes))


def _by_clusters(trials: CrossValidation, settings: StrataSettings) -> Built:
    units = trials.units
    members = [units.take(rows) for rows in units.groups.values()]
    judged = trials.runner.map(partial(judge_clusters, settings), members, "Clustering")
    clusterings = {group: each for group, each in zip(units.groups, judged, strict=True) if each}
    chosen = {group: clustering.k for group, clustering in clusterings.items()}
    paper = partial(cluster_rules, settings=settings, clusters=chosen)
    return Built(paper(units), trials.build(paper, "Cross-validating the clusters"), clusterings)


def _for_precision(trials: CrossValidation, settings: StrataSettings) -> Built:
    most, by_fold = trials.best_number(settings)
    built = Built(precision_rules(trials.units, replace(settings, strata=most)), by_fold)
    if len(numbers_to_try(settings)) == 1:
        return built
    choice = (
        f"Held-out results chose at most {words.plural(most, 'stratum', 'strata')} for precision"
        f"{' in each group' if settings.by else ''}, out of {words.listing(numbers_to_try(settings))}."
    )
    return replace(built, notes=(choice,))


def _score(method: str, units: Units, strata: list[Counts], fold: Counts, cv: float) -> dict[str, object]:
    own, *others = strata
    moments, held_out = Moments.measure(own, units.outcomes, int(own.max())), HeldOut(units, others, fold)
    return {
        "method": method,
        "name": NAMES[method],
        "strata": int(np.count_nonzero(moments.sizes)),
        "units_needed": int(allocate(moments, cv=cv).sum()),
        "units_needed_held_out": held_out.units_needed(cv),
        "variance_explained": round(variance_explained(moments), 6),
        "variance_explained_held_out": round(held_out.variance_explained, 6),
        "optimism": held_out.optimism(moments, cv),
    }
