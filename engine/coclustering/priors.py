"""What is known beyond the links: attributes that inform membership, and experts' beliefs."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from engine.coclustering.describe import as_text
from engine.coclustering.result import Fit, Memberships
from engine.coclustering.settings import Belief, Settings
from engine.core.words import count, percent
from engine.errors import InputError

MOST_GROUPS = 200  # rarer values of a covariate share one group
TOGETHER = 0.5  # of the providers that a belief names: with fewer in any one cluster, it is about no cluster


def covariate_groups(settings: Settings, attributes: list[pd.DataFrame]) -> list[np.ndarray]:
    """Each member's group, which has shares of its own. `attributes` has a frame a side, in the matrix's order."""
    covariates = (settings.provider_covariate, settings.beneficiary_covariate)
    return [_groups(side, name) for side, name in zip(attributes, covariates, strict=True)]


def named_by(belief: Belief, attributes: list[pd.DataFrame]) -> list[np.ndarray]:
    """Whom a belief is about, on each side."""
    conditions = [
        ("provider", belief.provider_attribute, belief.provider_value),
        ("beneficiary", belief.beneficiary_attribute, belief.beneficiary_value),
    ]
    masks = []
    for side, (who, name, value) in zip(attributes, conditions, strict=True):
        masks.append((as_text(_column(side, name)) == value).to_numpy(bool, na_value=False))
        if not masks[-1].any():
            raise InputError(f"A belief names nobody: no {who} has the {name} that it gives.")
    return masks


def with_belief(fit: Fit, links: csr_array, belief: Belief, named: list[np.ndarray]) -> Fit:
    """Bayes' rule on each named member, with a note of what that changed, or of why it changed nothing.

    The belief is about one block: the cluster that holds most of its providers, and the cluster in which those
    providers see most of its patients.
    """
    subject = f"Your belief that {belief.provider_value} providers serve {belief.beneficiary_value} patients"
    homes = fit.providers.probabilities[named[0]].mean(axis=0)
    visited = links[named[0]].sum(axis=0) * named[1]
    if homes.max() < TOGETHER:
        why = f"those providers form no cluster. At most {percent(homes.max())} of them are in any one"
        return replace(fit, notes=(*fit.notes, f"{subject} was not used: {why}."))
    if not visited.any():
        return replace(fit, notes=(*fit.notes, f"{subject} was not used: none of them saw such a patient."))

    block = int(homes.argmax()), int((visited @ fit.beneficiaries.probabilities).argmax())
    odds = belief.strength / (1 - belief.strength)
    sides = [_favouring(side, mask, cluster, odds) for side, mask, cluster in zip(fit.sides, named, block, strict=True)]
    changes = []
    for noun, old, new, mask, cluster in zip(("provider", "patient"), fit.sides, sides, named, block, strict=True):
        before, after = (percent(side.probabilities[mask, cluster].mean(), 1) for side in (old, new))
        moved = f"{count(np.sum(old.cluster != new.cluster))} of {count(mask.sum())} changed cluster"
        change = f"stayed at {after}" if before == after else f"went from {before} to {after}"
        changes.append(f"Those {noun}s' average probability of cluster {cluster + 1} {change}, and {moved}.")
    note = " ".join([f"{subject} was used.", *changes, "Clear links outweigh a belief."])
    return replace(fit, providers=sides[0], beneficiaries=sides[1], notes=(*fit.notes, note))


def _favouring(side: Memberships, named: np.ndarray, cluster: int, odds: float) -> Memberships:
    probabilities = side.probabilities.copy()
    probabilities[named, cluster] *= odds
    probabilities[named] /= probabilities[named].sum(axis=1, keepdims=True)
    return side.revised(probabilities)


def _groups(attributes: pd.DataFrame, name: str | None) -> np.ndarray:
    if name is None:
        return np.zeros(len(attributes), int)
    values = _column(attributes, name)
    if pd.api.types.is_numeric_dtype(values) and values.nunique() > 10:
        values = pd.qcut(values, 5, duplicates="drop")
    common = values.value_counts().index[:MOST_GROUPS]
    return np.asarray(common.get_indexer(pd.Index(values)) + 1)


def _column(attributes: pd.DataFrame, name: str) -> pd.Series:
    if name not in attributes or attributes[name].isna().all():
        choices = ", ".join(column for column in attributes if attributes[column].notna().any())
        raise InputError(f"There is no attribute {name!r} to inform the clusters. There is: {choices or 'none'}.")
    return attributes[name]
