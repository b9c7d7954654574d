"""The Student-t model of the residuals. stan/student_t.stan defines it; this file mirrors that."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln

LEAST_SCALE = 0.001
FAR_SCALE = 8.0  # Far residuals are inverse-gamma(1, 8): rare under 2, and with a heavier tail than any Student-t.
_BIN_WIDTH = 0.08  # in median absolute deviations near the centre; a share of the value far out


@dataclass(frozen=True)
class StudentT:
    """The priors, as in the Stan program's data block. The defaults suit studentized residuals."""

    location_mean: float = 0.0
    location_sd: float = 1.0
    scale_mean: float = 1.0
    scale_sd: float = 1.0
    least_scale: float = LEAST_SCALE  # without a floor, tied residuals have no posterior
    least_nu: float = 1.0
    far_share: float = 0.0  # of residuals, that are high and follow no Student-t; the paper has none

    def log_posterior(
        self,
        location: np.ndarray,
        scale: np.ndarray,
        nu: np.ndarray,
        points: np.ndarray,
        counts: np.ndarray,
    ) -> np.ndarray:
        """Up to a constant, for many parameter values at once."""
        z = points - location[:, None]
        z *= z
        z *= (1 / (scale**2 * nu))[:, None]
        constant = betaln(nu / 2, 0.5) + np.log(scale * np.sqrt(nu))
        np.log1p(z, out=z)
        if self.far_share:
            ordinary = np.log1p(-self.far_share) - constant[:, None] - (nu[:, None] + 1) / 2 * z
            likelihood = np.logaddexp(ordinary, np.log(self.far_share) + _log_far_density(points)) @ counts
        else:
            likelihood = -counts.sum() * constant - (nu + 1) / 2 * (z @ counts)
        return (
            likelihood
            - ((location - self.location_mean) / self.location_sd) ** 2 / 2
            - ((scale - self.scale_mean) / self.scale_sd) ** 2 / 2
            + (np.log(nu) - 0.1 * nu)
        )


def _log_far_density(points: np.ndarray) -> np.ndarray:
    high = np.maximum(points, 1e-9)  # The density is zero at zero and below.
    return np.log(FAR_SCALE) - 2 * np.log(high) - FAR_SCALE / high


PRIORS = {"residuals": StudentT(), "paper": StudentT(100.0, 100.0, 100.0, 100.0)}


@dataclass(frozen=True)
class Posterior:
    draws: np.ndarray  # (3, draws): location, scale and nu, in the order sampled

    @property
    def medians(self) -> np.ndarray:
        return np.median(self.draws, axis=1)


def centre_and_spread(values: np.ndarray, least: float) -> tuple[float, float]:
    """The median, and the median absolute deviation but no less than `least`."""
    centre = float(np.median(values))
    return centre, max(float(np.median(np.abs(values - centre))), least)


def compress(values: np.ndarray, centre: float, spread: float) -> tuple[np.ndarray, np.ndarray]:
    """A few hundred points, with counts, that have nearly the same likelihood as `values`.

    Each narrow bin becomes two points with its mean and variance. A bin of one or two values is
    thereby kept exactly, as the extremes are.
    """
    position = np.floor(np.arcsinh((values - centre) / spread) / _BIN_WIDTH).astype(np.intp)
    position -= position.min()
    counts = np.bincount(position)
    means = np.bincount(position, values) / np.maximum(counts, 1)
    squares = np.bincount(position, (values - means[position]) ** 2)
    alone, shared = counts == 1, counts > 1
    deviations, halves = np.sqrt(squares[shared] / counts[shared]), counts[shared] / 2
    return (
        np.concatenate([means[alone], means[shared] - deviations, means[shared] + deviations]),
        np.concatenate([counts[alone], halves, halves]),
    )
