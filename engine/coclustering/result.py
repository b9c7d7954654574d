"""A fitted block model. Members are in the matrix's order, and clusters count from 0."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from engine.coclustering.trust import SURE, Trust
from engine.coclustering.weighting import Weighting


@dataclass(frozen=True)
class Memberships:
    """The posterior of one side."""

    cluster: np.ndarray  # each member's likeliest
    probabilities: np.ndarray  # member x cluster, adding up to 1 for each member
    size: np.ndarray  # a cell expects its provider's size * its beneficiary's size * the rate
    shares: np.ndarray  # draw x cluster: the paper's π
    confusion: np.ndarray  # cluster x cluster: where single chains put each cluster's members

    @property
    def clusters(self) -> int:
        return int(self.probabilities.shape[1])

    @property
    def sure(self) -> np.ndarray:
        return np.asarray(self.probabilities.max(axis=1).astype(float).round(4) >= SURE)

    def revised(self, probabilities: np.ndarray) -> "Memberships":
        """With other probabilities, or more members. The shares move with them, and keep their relative spread."""
        before, after = (own.mean(axis=0, dtype=float) + 1 / len(own) for own in (self.probabilities, probabilities))
        shares = self.shares * after / before
        shares /= shares.sum(axis=1, keepdims=True)
        return replace(self, cluster=probabilities.argmax(axis=1), probabilities=probabilities, shares=shares)


@dataclass(frozen=True)
class Fit:
    model: str
    weighting: Weighting
    providers: Memberships
    beneficiaries: Memberships
    rate: np.ndarray  # K x L posterior mean: the paper's θ, or for degree-corrected a multiple of chance
    lower_95: np.ndarray
    upper_95: np.ndarray
    evidence: pd.DataFrame  # provider_clusters, beneficiary_clusters, log_evidence (0 for the one chosen)
    trust: Trust
    asked: tuple[int | None, int | None]  # the numbers of clusters, where the user gave them
    notes: tuple[str, ...] = ()  # what the settings did to the fit

    @property
    def sides(self) -> list[Memberships]:
        return [self.providers, self.beneficiaries]
