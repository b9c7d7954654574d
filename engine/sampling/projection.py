"""An audit's headline figures, and the sentence that states them."""

import math
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from engine.core.words import dollars, plural
from engine.sampling.estimates import Values
from engine.sampling.programmes import OURS, Programme

HALF_A_CENT = 0.005
FIRST_METHOD, METHOD, TWO_STAGE_METHOD = "urn-1", "urn-2", "conventional"
METHODS = {
    FIRST_METHOD: "urn-1, release 1.0's limit, which imagines a correctly paid unit in each stratum",
    METHOD: "urn-2, which imagines one underpaid unit in all",
    TWO_STAGE_METHOD: "the conventional limit, with t on primary units less strata degrees of freedom",
}


@dataclass(frozen=True)
class Projection:
    """Limits on dollars are one-sided; those on the error rate are two-sided.

    Only `demand` and `cross_check` follow the programme. The defaults describe what release 1.0 recorded.
    """

    estimate: float
    standard_error: float
    conventional_lower_90: float
    lower_90: float
    upper_90: float
    found: float  # the net overpayment in the sample itself
    errors: int
    underpayments: int
    missing_records: int
    error_rate: float
    error_rate_lower_90: float
    error_rate_upper_90: float
    sample_size: int
    universe_size: int
    universe_paid: float | None
    unit: str
    method: str = FIRST_METHOD
    programme: Programme = OURS
    demand: float = math.nan
    cross_check: float = math.nan  # the other limit: the conventional one beside ours, and ours beside any other figure
    proven: float = math.nan  # what the reviewed units themselves show, as the programme counts it

    def __post_init__(self) -> None:
        if math.isnan(self.demand):
            object.__setattr__(self, "demand", max(self.lower_90, self.found, 0.0))
            object.__setattr__(self, "cross_check", max(self.conventional_lower_90, 0.0))
            object.__setattr__(self, "proven", self.found)

    @property
    def census(self) -> bool:
        return self.sample_size == self.universe_size

    @property
    def extrapolated(self) -> bool:
        return self.demand > max(self.proven, 0) + HALF_A_CENT

    @property
    def sentence(self) -> str:
        return self.stated_of(plural(self.universe_size, self.unit))

    def stated_of(self, universe: str) -> str:
        """The projection in a sentence, where `universe` reads like "400 claims"."""
        programme, demand = self.programme, dollars(self.demand, cents=True)
        net = "net " if programme.underpayments == "net" else ""
        if not programme.recovers:
            return (
                f"Overpayments and underpayments on the {universe} add up to {'' if self.census else 'an estimated '}"
                f"{demand}. That measures error, and is not a debt. The net overpayment is {dollars(self.estimate)}."
            )
        if self.census:
            return f"All {universe} were reviewed, and the {net}overpayment is {dollars(self.proven, cents=True)}."
        if not self.errors:
            return (
                f"No overpayment was found in {plural(self.sample_size, self.unit)}. With 90% confidence, "
                f"the {universe} were overpaid by no more than {dollars(self.upper_90)}."
            )
        if not self.extrapolated:
            return (
                f"The sample itself shows {'a net' if net else 'an'} overpayment of {dollars(self.proven)}, and is too "
                f"uncertain to support more. The best estimate for all {universe} is {dollars(self.estimate)}."
            )
        if programme.figure == "estimate":
            return f"Under {programme.label}, the {universe} were overpaid by an estimated {demand}."
        return (
            f"With {programme.level} confidence, the {universe} were overpaid by at least {demand}. "
            f"The best estimate is {dollars(self.estimate)}."
        )

    def with_reviewed(self, paid: Values, overpaid: Values, missing_records: int) -> "Projection":
        """For a universe that also holds these units, each reviewed in full and so counted as it stands."""
        net, counted = math.fsum(overpaid), math.fsum(self.programme.counted(overpaid))
        errors, universe_size = int((overpaid >= HALF_A_CENT).sum()), self.universe_size + len(paid)
        changes: dict[str, Any] = {}
        for name in ("estimate", "conventional_lower_90", "found"):
            changes[name] = round(getattr(self, name) + net, 2)
        changes["upper_90"] = max(round(self.upper_90 + net, 2), 0.0)
        for name, shown, added in (
            ("lower_90", self.found, net),
            ("demand", self.proven, counted),
            ("cross_check", self.proven, counted),
        ):
            # A figure that was raised to zero may hide a net underpayment, which counts against what is added.
            own = getattr(self, name) or min(shown, 0.0)
            changes[name] = max(round(own + added, 2), 0.0)
        for name in ("error_rate", "error_rate_lower_90", "error_rate_upper_90"):
            changes[name] = (getattr(self, name) * self.universe_size + errors) / universe_size
        return replace(
            self,
            proven=round(self.proven + counted, 2),
            errors=self.errors + errors,
            underpayments=self.underpayments + int((overpaid <= -HALF_A_CENT).sum()),
            missing_records=self.missing_records + missing_records,
            sample_size=self.sample_size + len(paid),
            universe_size=universe_size,
            universe_paid=None if self.universe_paid is None else round(self.universe_paid + math.fsum(paid), 2),
            **changes,
        )

    def with_proven(self, overpaid: Values) -> "Projection":
        """Given every result in the universe, of other samples too: what they prove is owed, whatever this supports."""
        proven = round(math.fsum(self.programme.counted(overpaid)), 2)
        if proven <= self.demand:
            return replace(self, proven=proven)
        net, errors = round(math.fsum(overpaid), 2), int((overpaid >= HALF_A_CENT).sum())
        floors = dict.fromkeys(("estimate", "lower_90", "upper_90"), net)
        floors |= dict.fromkeys(
            ("error_rate", "error_rate_lower_90", "error_rate_upper_90"), errors / self.universe_size
        )
        raised: dict[str, Any] = {name: max(getattr(self, name), least) for name, least in floors.items()}
        return replace(
            self,
            proven=proven,
            demand=proven,
            found=net,
            errors=errors,
            underpayments=int((overpaid <= -HALF_A_CENT).sum()),
            sample_size=len(overpaid),
            **raised,
        )

    def summary(self) -> dict[str, Any]:
        """As commands print it."""
        figures = {field.name: getattr(self, field.name) for field in fields(Projection)}
        return figures | {"programme": self.programme.name, "rules": asdict(self.programme), "sentence": self.sentence}
