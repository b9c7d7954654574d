"""Matrices drawn from the block models themselves, and how well a fit's stated uncertainty holds on them."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from sklearn.metrics import confusion_matrix

from engine.coclustering.fit import fit
from engine.coclustering.matrix import LinkMatrix
from engine.coclustering.settings import Settings
from engine.core.runner import Runner


@dataclass(frozen=True)
class Calibration:
    intervals: int
    covered: float  # the share of 95% intervals that hold the true rate
    members: int  # those given a probability from 0.7 to 0.9
    stated: float
    right: float


def matrix_from(cells: np.ndarray, unknown: np.ndarray | None = None) -> LinkMatrix:
    rows, columns = (
        np.array([f"{letter}{i:05}" for i in range(n)], object) for letter, n in zip("PB", cells.shape, strict=True)
    )
    gaps = None if unknown is None else csr_array(unknown.astype(np.float32))
    return LinkMatrix(csr_array(cells.astype(np.float32)), rows, columns, unknown=gaps)


def drawn(model: str, rng: np.random.Generator) -> tuple[LinkMatrix, list[np.ndarray], np.ndarray]:
    """A matrix with three clusters a side, its true labels, and its true rates as the fit states them."""
    shape = (30, 120) if model == "bernoulli" else (80, 600)
    labels = [rng.choice(3, members, p=rng.dirichlet([10] * 3)) for members in shape]
    if model == "bernoulli":
        rate = np.where(np.eye(3), rng.uniform(0.55, 0.8, (3, 3)), rng.uniform(0.1, 0.35, (3, 3)))
        return matrix_from(rng.random(shape) < rate[np.ix_(*labels)]), labels, rate
    affinity = np.where(np.eye(3), rng.uniform(4, 7, (3, 3)), rng.uniform(0.5, 1.5, (3, 3)))
    mean = 0.04 * np.outer(*(rng.lognormal(0, 0.6, members) for members in shape)) * affinity[np.ix_(*labels)]
    blocks = np.eye(3)[labels[0]].T @ mean @ np.eye(3)[labels[1]]
    return matrix_from(rng.poisson(mean)), labels, blocks * blocks.sum() / np.outer(blocks.sum(1), blocks.sum(0))


def calibration(model: str, matrices: int, seed: int) -> Calibration:
    rng = np.random.default_rng(seed)
    settings = Settings(model, model != "bernoulli", provider_clusters=3, beneficiary_clusters=3, chains=2, sweeps=400)
    covered, stated, right = [], [], []
    for _ in range(matrices):
        matrix, labels, rate = drawn(model, rng)
        fitted = fit(matrix, settings, Runner(slots=1))
        names = []  # the true cluster that each fitted one stands for
        for side, truth in zip(fitted.sides, labels, strict=True):
            names.append(linear_sum_assignment(confusion_matrix(side.cluster, truth), maximize=True)[1])
            probability = side.probabilities.max(axis=1)
            doubtful = (probability >= 0.7) & (probability <= 0.9)
            stated.extend(probability[doubtful])
            right.extend((names[-1][side.cluster] == truth)[doubtful])
        true_rate = rate[np.ix_(*names)]
        covered.extend(((fitted.lower_95 <= true_rate) & (true_rate <= fitted.upper_95)).ravel())
    return Calibration(
        len(covered), float(np.mean(covered)), len(stated), float(np.mean(stated)), float(np.mean(right))
    )
