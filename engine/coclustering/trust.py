"""Whether a fit can be trusted, in figures and in words."""

from dataclasses import dataclass

from engine.core.words import percent

GOOD_R_HAT = 1.05
GOOD_ESS = 200
ROUGH_R_HAT = 1.3
STUCK_R_HAT = 1.7
GOOD_AGREEMENT = 0.9


@dataclass(frozen=True)
class Trust:
    r_hat: float  # the worst among the watched rates and shares
    ess: float  # likewise
    chains: int
    sweeps: int  # of each chain, discarded ones included
    agreement: float  # the share of providers that an independent search grouped as the best one did

    @property
    def settled(self) -> bool:
        return self.r_hat <= GOOD_R_HAT and self.ess >= GOOD_ESS

    def out_of_reach(self, times_longer: float) -> bool:
        """Chains held in different groupings stay there, and even a run this much longer would fall far short."""
        return self.r_hat > STUCK_R_HAT and self.ess * times_longer < GOOD_ESS / 2

    @property
    def repeats(self) -> bool:
        return self.agreement >= GOOD_AGREEMENT

    @property
    def good(self) -> bool:
        return self.settled and self.repeats

    @property
    def sentence(self) -> str:
        if self.good:
            return f"You can rely on this grouping: {self.chains} runs from different starts reached the same answer."
        verdict = "The grouping is dependable" if self.repeats else "Use this grouping only as a rough guide"
        search = f"another search from scratch agreed on {percent(self.agreement)} of it."
        if self.settled:
            runs = "The probabilities and ranges hold only if this grouping is the right one."
        elif self.r_hat <= ROUGH_R_HAT:
            runs = "Sampling had not quite settled, so read the probabilities and ranges as approximate."
        else:
            runs = "Sampling had not settled, so do not quote the probabilities or ranges."
        return f"{verdict}: {search} {runs}"
