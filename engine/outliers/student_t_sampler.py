"""The built-in sampler: independence Metropolis, with a proposal fitted to the posterior."""

from collections.abc import Callable
from itertools import product

import numpy as np

from engine.outliers.student_t import Posterior, StudentT, centre_and_spread, compress

DRAWS = 1000
Density = Callable[[np.ndarray], np.ndarray]  # the log density at each row of (points, 3)

_PROPOSAL_NU = 5  # tails heavier than the posterior's keep the chain from sticking
_TRIAL_DRAWS, _TRIAL_ROUNDS, _GOOD_EFFICIENCY = 400, 6, 0.5
_STENCIL = 0.01 * np.array(list(product((-1, 0, 1), repeat=3)))
_STEP_LENGTHS = 2.0 ** np.arange(-8, 3)
_NEWTON_STEPS = 50


def sample_posterior(values: np.ndarray, model: StudentT, seed: int, draws: int = DRAWS) -> Posterior:
    centre, spread = centre_and_spread(values, model.least_scale)
    points, counts = compress(values, centre, spread)

    def constrain(free: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        # Measuring the location in scales removes the funnel that a few residuals leave.
        scale = model.least_scale + np.exp(free[:, 1])
        return centre + scale * free[:, 0], scale, model.least_nu + np.exp(free[:, 2])

    def density(free: np.ndarray) -> np.ndarray:
        with np.errstate(all="ignore"):  # a wild proposal may overflow; it is simply refused
            location, scale, nu = constrain(free)
            jacobian = np.log(scale) + free[:, 1] + free[:, 2]
            log_density = model.log_posterior(location, scale, nu, points, counts) + jacobian
        return np.where(np.isfinite(log_density), log_density, -np.inf)

    rng = np.random.default_rng(seed)
    mean, root = _laplace(density, start=np.array([0.0, np.log(1.3 * spread), 1.5]))
    mean, root = _adapt(density, mean, root, rng)
    proposals, log_weights = _propose(density, mean, root, draws, rng)
    return Posterior(np.array(constrain(proposals[_metropolis(log_weights, rng)])))


def _laplace(density: Density, start: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mode, by Newton's method, and a square root of the covariance there."""
    mode = start
    for _ in range(_NEWTON_STEPS):
        gradient, hessian = _derivatives(density(mode + _STENCIL).reshape(3, 3, 3))
        curvatures, axes = np.linalg.eigh(-hessian)
        root = axes / np.sqrt(np.maximum(np.abs(curvatures), 0.1))
        distance = root.T @ gradient  # to the mode, in standard deviations
        if distance @ distance < 0.05:
            break
        step = root @ distance
        trials = mode + np.outer(_STEP_LENGTHS, step / max(1.0, np.abs(step).max()))
        mode = trials[density(trials).argmax()]
    return mode, root


def _derivatives(cube: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Central differences from the values on the stencil."""
    h = _STENCIL.max()
    orders = np.array([[0, 1, 0], [-0.5 / h, 0, 0.5 / h], [h**-2, -2 * h**-2, h**-2]])
    mixed = np.einsum("ai,bj,ck,ijk->abc", orders, orders, orders, cube - cube[1, 1, 1])
    once = np.eye(3, dtype=int)
    return mixed[tuple(once)], mixed[tuple(once[:, :, None] + once[:, None, :])]


def _adapt(
    density: Density, mean: np.ndarray, root: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Move the proposal to the importance-weighted moments, which a skewed posterior needs."""
    for _ in range(_TRIAL_ROUNDS):
        trials, log_weights = _propose(density, mean, root, _TRIAL_DRAWS, rng)
        weights = np.exp(log_weights - log_weights.max())
        weights /= weights.sum()
        effective = 1 / (weights @ weights)
        trust = effective / (effective + 10)  # a few heavy draws must not collapse the proposal
        mean = mean + trust * (weights @ trials - mean)
        covariance = (weights * (trials - mean).T) @ (trials - mean)
        root = np.linalg.cholesky(trust * covariance + (1 - trust) * root @ root.T)
        if effective > _GOOD_EFFICIENCY * _TRIAL_DRAWS:
            break
    return mean, root


def _propose(
    density: Density, mean: np.ndarray, root: np.ndarray, draws: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Draws from a multivariate t, and the log of posterior over proposal at each."""
    z = rng.standard_normal((draws, 3))
    z *= np.sqrt(_PROPOSAL_NU / rng.chisquare(_PROPOSAL_NU, (draws, 1)))
    proposals = mean + z @ root.T
    log_proposal = -(_PROPOSAL_NU + 3) / 2 * np.log1p((z * z).sum(axis=1) / _PROPOSAL_NU)
    return proposals, density(proposals) - log_proposal


def _metropolis(log_weights: np.ndarray, rng: np.random.Generator) -> list[int]:
    """Which proposal the chain holds at each step. It starts by resampling, so needs no warm-up."""
    weights = log_weights.tolist()
    hurdles = (log_weights + rng.standard_exponential(len(weights))).tolist()
    held = int((log_weights + rng.gumbel(size=len(weights))).argmax())
    chain = []
    for proposal, hurdle in enumerate(hurdles):
        if hurdle > weights[held]:
            held = proposal
        chain.append(held)
    return chain
