"""A study: strata by each method, and the sample that each would need."""

from dataclasses import dataclass, replace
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
from engine.sampling.strata.settings import StrataSettings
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


def study(frame: pd.DataFrame, settings: StrataSettings, runner: Runner) -> Study:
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
    members = [learned.take(rows) for rows in learned.groups.values()]
    judged = runner.map(partial(judge_clusters, settings), members, "Clustering")
    clusterings = {group: each for group, each in zip(learned.groups, judged, strict=True) if each}

    fold = np.random.default_rng(settings.seed).permutation(len(units)) % FOLDS
    chosen = {group: clustering.k for group, clustering in clusterings.items()}
    trials = CrossValidation(learned, fold[learned.frame.index], runner)
    paper = partial(cluster_rules, settings=settings, clusters=chosen)
    most, by_fold = trials.best_number(settings)
    if len(numbers_to_try(settings)) > 1:
        notes.append(
            f"Held-out results chose at most {words.plural(most, 'stratum', 'strata')} for precision"
            f"{' in each group' if settings.by else ''}, out of {words.listing(numbers_to_try(settings))}."
        )
    # The design itself, then the rules built without each fold.
    built = {
        "clusters": [paper(learned), *trials.build(paper, "Cross-validating the clusters")],
        "precision": [precision_rules(learned, replace(settings, strata=most)), *by_fold],
    }

    runner.report("Comparing the methods")
    placed = {method: [stratum] * (FOLDS + 1) for method, stratum in fixed.items()}
    every_group = groups(screened.frame, settings.by)
    rules = {}
    for method, versions in built.items():
        completed = [
            replace(each, trees={group: each.trees.get(group) for group in every_group}, dollars=settings.dollars)
            for each in versions
        ]
        rules[method], placed[method] = completed[0], [each.assign(units.frame) for each in completed]
    comparison = pd.DataFrame([_score(method, units, strata, fold, settings.cv) for method, strata in placed.items()])
    optimism = dict(zip(placed, comparison.pop("optimism").tolist(), strict=True))
    return Study(rules, optimism, comparison, clusterings, Table(screened.left_out), tuple(notes))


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
