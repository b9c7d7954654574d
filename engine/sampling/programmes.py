"""The rules that an office audits under. The presets are second-hand summaries, so each can be read and changed."""

import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace

import msgspec
import numpy as np

from engine.core.words import listing, number
from engine.errors import InputError
from engine.sampling.estimates import Values

RULES = ("figure", "confidence", "underpayments", "unpaid", "fewest")
FIGURES = {
    "recommended": "the recommended lower limit",
    "conventional": "the conventional lower limit",
    "estimate": "the point estimate",
}
UNDERPAYMENTS = {
    "net": "Underpayments are netted against overpayments",
    "ignore": "Underpayments count as zero",
    "add": "Underpayments are added to overpayments",
}


@dataclass(frozen=True)
class Programme:
    name: str = "claimscope"
    label: str = "ClaimScope's rules"
    figure: str = "recommended"  # the one that is demanded
    confidence: float = 0.9  # one-sided
    underpayments: str = "net"
    unpaid: bool = False  # whether units that were paid nothing belong in the universe
    fewest: int = 0  # units in a sample

    def __post_init__(self) -> None:
        if self.figure not in FIGURES:
            raise InputError(f"The figure demanded must be {listing(FIGURES, 'or')}.")
        if self.underpayments not in UNDERPAYMENTS:
            raise InputError(f"The rule for underpayments must be {listing(UNDERPAYMENTS, 'or')}.")
        if not 0.8 <= self.confidence <= 0.99:
            raise InputError("The limit's one-sided confidence must be from 0.8 to 0.99.")

    @property
    def recovers(self) -> bool:
        """Errors added in both directions are a measurement, and nobody's debt."""
        return self.underpayments != "add"

    @property
    def level(self) -> str:
        return f"{number(100 * self.confidence)}%"

    @property
    def rules(self) -> str:
        confidence = "" if self.figure == "estimate" else f", at one-sided {self.level} confidence"
        size = f", from a sample of at least {self.fewest}" if self.fewest else ""
        return (
            f"The figure is {FIGURES[self.figure]}{confidence}{size}. {UNDERPAYMENTS[self.underpayments]}. "
            f"Unpaid claims are {'in' if self.unpaid else 'left out of'} the universe."
        )

    def counted(self, overpaid: Values) -> Values:
        """Each unit's overpayment, as these rules count it."""
        if self.underpayments == "ignore":
            return np.maximum(overpaid, 0)
        return np.abs(overpaid) if self.underpayments == "add" else overpaid

    def changed(self, rules: Mapping[str, object]) -> "Programme":
        """With these rules, which may be given as text. A preset that is changed says so."""
        if unknown := [name for name in rules if name not in RULES]:
            raise InputError(f"A programme has no rule {unknown[0]!r}. Its rules are {listing(RULES)}.")
        try:
            own = msgspec.convert(asdict(self) | dict(rules), Programme, strict=False)
        except msgspec.ValidationError as error:
            raise InputError(f"A rule cannot be used. {error}".replace("$.", "")) from None
        return self if own == self else replace(own, label=f"{self.label} (changed)")

    def require_size(self, sample: int, universe: int) -> None:
        if sample < min(self.fewest, universe):
            raise InputError(f"{self.label} ask for a sample of at least {self.fewest}, and this has {sample}.")


OURS = Programme()
PRESETS = {
    programme.name: programme
    for programme in (
        OURS,
        Programme("medicare", "Medicare contractors' rules", "conventional"),
        Programme("oig", "OIG's audit rules", "conventional", confidence=0.95),
        Programme("self-disclosure", "OIG's self-disclosure rules", "estimate", underpayments="ignore", fewest=100),
        Programme("perm", "Medicaid's PERM rules", "estimate", underpayments="add", unpaid=True),
    )
}


def programme_named(name: str) -> Programme:
    """A preset, whatever the case and punctuation of its name."""
    if (preset := PRESETS.get(re.sub(r"[\s_]+", "-", name.strip().lower()))) is None:
        raise InputError(f"There is no programme named {name!r}. Choose {listing(PRESETS, 'or')}.")
    return preset
