"""What a user may choose about a fit. Every choice has a default that needs no tuning."""

from dataclasses import dataclass
from datetime import date

from engine.errors import InputError

MODELS = ("degree-corrected", "bernoulli")
MOST_CLUSTERS = 200  # labels are stored in one byte


@dataclass(frozen=True)
class Belief:
    """An expert's "these providers serve these patients", each named by an attribute's value."""

    provider_attribute: str
    provider_value: str
    beneficiary_attribute: str
    beneficiary_value: str
    strength: float = 0.8  # a named member's odds of the belief's cluster are multiplied by strength / (1 - strength)

    def __post_init__(self) -> None:
        if not 0 < self.strength < 1:
            raise InputError("The strength of a belief must be above 0 and below 1.")


@dataclass(frozen=True)
class Settings:
    model: str = "degree-corrected"
    visits: bool = False  # count a pair's visits, rather than only whether it has any
    codes: bool = False  # cluster providers against codes even though the file has beneficiaries
    provider_clusters: int | None = None  # None: chosen from the data
    beneficiary_clusters: int | None = None
    provider_covariate: str | None = None  # an attribute that informs membership
    beneficiary_covariate: str | None = None
    beliefs: tuple[Belief, ...] = ()
    chains: int | None = None  # None: 4, or more where independent searches disagree
    sweeps: int | None = None  # per chain, half of them discarded. None: until the chains agree
    start: date | None = None  # the period whose links are used
    end: date | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if self.model not in MODELS:
            raise InputError(f"The model must be {' or '.join(MODELS)}, not {self.model!r}.")
        if self.visits and self.model == "bernoulli":
            raise InputError("The Bernoulli model cannot count visits: use degree-corrected.")
        if any(not 1 <= number <= MOST_CLUSTERS for number in self.clusters if number is not None):
            raise InputError(f"The number of clusters must be from 1 to {MOST_CLUSTERS}.")
        if self.chains is not None and self.chains < 2:
            raise InputError("It takes at least 2 chains to check that they agree.")
        if self.sweeps is not None and self.sweeps < 20:
            raise InputError("Each chain needs at least 20 sweeps.")
        if self.start and self.end and self.start > self.end:
            raise InputError("The period ends before it starts.")

    @property
    def clusters(self) -> tuple[int | None, int | None]:
        return self.provider_clusters, self.beneficiary_clusters

    @property
    def informed(self) -> bool:
        """Whether the fit reads members' attributes as well as their links."""
        return bool(self.provider_covariate or self.beneficiary_covariate or self.beliefs)


# The worked example of Ekin, Ieva, Ruggeri and Soyer (2013), section 4.
PAPER = Settings("bernoulli", provider_clusters=2, beneficiary_clusters=3, chains=2, sweeps=10_000)
