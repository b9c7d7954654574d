"""How far a fit can be trusted: the figures, and one verdict in words."""

from dataclasses import dataclass

import numpy as np

from engine.core.words import count, percent, plural

SURE = 0.9  # a probability at which a member counts as placed
GOOD_R_HAT = 1.05
GOOD_ESS = 200
STUCK_R_HAT = 1.7
GOOD_AGREEMENT = 0.95
GOOD_REPEAT = 0.95
MOST_DRIFT = 0.15
WATCHED = 32  # the blocks with the most links, and each side's largest clusters


@dataclass(frozen=True)
class Trust:
    r_hat: float  # the worst among the watched rates and shares
    ess: float  # likewise
    chains: int
    sweeps: int  # of each chain, discarded ones included
    agreement: float  # the share of providers that a single chain groups as the pool does
    repeated: float  # of the members that half of the chains are sure of, the share that the other half places alike
    drift: float  # how far another seed would move a member's probability, on average
    one_cluster: bool = False  # all providers have the same likeliest cluster, and so do all beneficiaries

    @property
    def settled(self) -> bool:
        return self.r_hat <= GOOD_R_HAT and self.ess >= GOOD_ESS

    def out_of_reach(self, times_longer: float) -> bool:
        """Chains held in different groupings stay there, and even a run this much longer would fall far short."""
        return self.r_hat > STUCK_R_HAT and self.ess * times_longer < GOOD_ESS

    @property
    def repeatable(self) -> bool:
        return self.repeated >= GOOD_REPEAT and self.drift <= MOST_DRIFT

    @property
    def quotable(self) -> bool:
        """Chains that find no structure agree perfectly, and their certainty says nothing of anyone."""
        return self.repeatable and not self.one_cluster

    @property
    def one_grouping(self) -> bool:
        return self.agreement >= GOOD_AGREEMENT

    @property
    def sentence(self) -> str:
        if self.one_cluster:
            return "With everyone in one cluster, there is no grouping to use and there are no probabilities to quote."
        points = plural(max(1, 100 * self.drift), "point")
        moves = f"another fit would move a probability by about {points} on average (a middling one by more)"
        if not self.repeatable:
            kept = f"and keep {percent(self.repeated)} of the sure members in their cluster"
            return f"Use these clusters and probabilities only as a rough guide: {moves}, {kept}."
        if self.one_grouping:
            return (
                "You can rely on this grouping and quote its probabilities: "
                f"{self.chains} runs from different starts reached much the same answer."
            )
        return (
            "You can quote these probabilities and ranges as estimates. They allow for the different groupings that "
            f"{self.chains} runs found, and {moves}."
        )

    @property
    def details(self) -> str:
        """The figures behind the sentence, for a statistician."""
        mixing = "They are close enough to count as one" if self.settled else "The ranges span their differences"
        return (
            f"{self.chains} runs (chains) made {count(self.sweeps)} sweeps each. A single run groups "
            f"{percent(self.agreement)} of the providers as all do together. Of the members that half of the runs are "
            f"sure of, the other half place {percent(self.repeated, 1)} alike. Among the rates and shares, the worst "
            f"R-hat is {self.r_hat:.2f} and the smallest effective sample size is {count(self.ess)}, where runs that "
            f"agree give at most {GOOD_R_HAT} and at least {GOOD_ESS}. {mixing}."
        )


def convergence(rates: np.ndarray, sides_shares: list[np.ndarray], links: np.ndarray) -> tuple[float, float]:
    """The largest rank-normalised R-hat and the smallest bulk effective sample size, from chain x draw arrays."""
    from arviz_stats.base import array_stats  # slow to import, and a cached page does not need it

    rates = rates.reshape(*rates.shape[:2], -1)
    watched = [rates[..., np.argsort(-links.ravel(), kind="stable")[:WATCHED]]]
    for shares in sides_shares:
        if shares.shape[-1] > 1:  # a lone cluster's share is always 1
            watched.append(shares[..., np.argsort(-shares.mean(axis=(0, 1)), kind="stable")[:WATCHED]])
    series = np.moveaxis(np.concatenate(watched, axis=-1), -1, 0).astype(float)  # series x chain x draw
    series = series[np.ptp(series, axis=(1, 2)) > 0]
    return float(array_stats.rhat(series).max()), float(array_stats.ess(series).min())


def repeatability(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """`Trust.repeated` and `Trust.drift` of one side, from the probabilities that two halves of the chains give."""
    alike = first.argmax(axis=1) == second.argmax(axis=1)
    verdicts = np.concatenate([alike[half.max(axis=1) >= SURE] for half in (first, second)])
    likeliest = np.arange(len(first)), (first + second).argmax(axis=1)
    # Two whole fits have twice the chains of two halves, so they differ by less.
    drift = np.abs(first[likeliest] - second[likeliest]).mean() / np.sqrt(2)
    return float(verdicts.mean()) if len(verdicts) else 1.0, float(drift)
