"""What the user asks of a design."""

from dataclasses import dataclass

from engine.errors import InputError

METHODS = ("precision", "clusters")
MOST_STRATA = 30
USUAL_STRATA = 6


@dataclass(frozen=True)
class Limit:
    """Units with a value outside this range are left out when strata are built and compared."""

    column: str
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class StrataSettings:
    variables: tuple[str, ...]  # known for every unit before the survey
    outcomes: tuple[str, ...]  # what the survey will estimate, or a stand-in for it
    id_column: str | None = None
    method: str = "precision"
    strata: int | None = None  # at most, in each group; None lets held-out results choose
    cv: float = 0.02
    clusters: int | None = None  # k for k-means; None chooses it by silhouette
    compare_by: tuple[str, ...] = ()  # conventional strata; "beds:30" gives a number's cut
    by: str | None = None
    limits: tuple[Limit, ...] = ()
    source: str = "table"
    dollars: tuple[str, ...] = ()  # the columns that hold money
    seed: int = 0

    def __post_init__(self) -> None:
        if not self.variables:
            raise InputError("Name at least one variable to build the strata from (--variables).")
        if not self.outcomes:
            raise InputError("Name the outcome that the sample should estimate (--outcome).")
        if self.method not in METHODS:
            raise InputError(f"The method must be {' or '.join(METHODS)}, not '{self.method}'.")
        if self.strata is not None and not 1 <= self.strata <= MOST_STRATA:
            raise InputError(f"The number of strata must be from 1 to {MOST_STRATA}.")
        if not 0 < self.cv < 1:
            raise InputError("The precision (--cv) must be between 0 and 1: write 2% as 0.02.")
        if self.clusters is not None and not 2 <= self.clusters <= MOST_STRATA:
            raise InputError(f"The number of clusters must be from 2 to {MOST_STRATA}.")

    @property
    def most_strata(self) -> int:
        return self.strata or USUAL_STRATA

    @property
    def cuts_on_outcomes(self) -> bool:
        return set(self.outcomes) <= set(self.variables)
