"""How a share varies among honest providers: the null model of every rate."""

from dataclasses import dataclass

import numpy as np
import scipy
from scipy import special

# Some providers may have any share at all. Giving them a component of their own keeps them from widening the rest.
ANYTHING, ROOM_FOR, MOST_ANYTHING = 0.03, 2, 0.125  # 3% of a group, or two of a small one, but at most an eighth
LEAST_CENTRE = 0.001  # In judging a provider. Even where no peer ever did it, an honest one now and then might.
CONCENTRATIONS = (2.0, 200.0)  # However alike the peers look, they are taken to differ a little.
# Peers with no events say nothing of how much shares differ, so the logarithm of the concentration has a prior.
USUAL_CONCENTRATION, PRIOR_SD = 40.0, 1.25


@dataclass(frozen=True)
class BetaBinomial:
    """A provider's own share is Beta(centre × concentration, (1 − centre) × concentration)."""

    centre: float
    concentration: float

    @classmethod
    def fit(cls, events: np.ndarray, trials: np.ndarray) -> "BetaBinomial":
        """The posterior mode, from a start at the median."""
        weight = np.clip(ROOM_FOR / len(events), ANYTHING, MOST_ANYTHING)
        anything = np.log(weight / (trials + 1))

        def at(point: np.ndarray) -> "BetaBinomial":
            return cls(float(special.expit(point[0])), float(np.exp(point[1])))

        def deviance(point: np.ndarray) -> float:
            ordinary = np.log(1 - weight) + at(point).log_chance(events, trials)
            prior = ((point[1] - np.log(USUAL_CONCENTRATION)) / PRIOR_SD) ** 2
            return prior - 2 * np.logaddexp(ordinary, anything).sum()

        median = np.clip(np.median(events / trials), 0.01, 0.99)
        bounds = [special.logit([1e-7, 1 - LEAST_CENTRE]), np.log(CONCENTRATIONS)]
        start = [special.logit(median), np.log(USUAL_CONCENTRATION)]
        return at(scipy.optimize.minimize(deviance, start, bounds=bounds).x)

    def log_chance(self, events: np.ndarray, trials: np.ndarray | int) -> np.ndarray:
        alpha, beta = self.centre * self.concentration, (1 - self.centre) * self.concentration
        ways = -np.log(trials + 1) - special.betaln(events + 1, trials - events + 1)
        return ways + special.betaln(events + alpha, trials - events + beta) - special.betaln(alpha, beta)

    def surprise(self, events: int, trials: int) -> float:
        """The chance of this many events or more, in powers of ten: 4 is one in 10,000."""
        null = BetaBinomial(float(np.clip(self.centre, LEAST_CENTRE, 1 - LEAST_CENTRE)), self.concentration)
        return float(-special.logsumexp(null.log_chance(np.arange(events, trials + 1), trials)) / np.log(10))
