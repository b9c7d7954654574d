"""The options of `claimscope draw` that say how many to draw, and from which of a provider's claims."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.options import names

if TYPE_CHECKING:
    from engine.data import Dataset
    from engine.sampling.sizing import Sizing
    from engine.sampling.universe import Universe

DAY = ["%Y-%m-%d"]


@dataclass(frozen=True, kw_only=True)
class SizingOptions:
    size: Annotated[int | None, typer.Option(min=1, help="The number of units to draw.")] = None
    cv: Annotated[float | None, typer.Option(help="Or the standard error wanted, as a share of the total.")] = None
    margin: Annotated[float | None, typer.Option(help="Or the margin wanted: 0.05 for plus or minus 5%.")] = None
    points: Annotated[float | None, typer.Option(help="Or the margin on a share or error rate: 3 for 3 points.")] = None
    discovery: Annotated[
        float | None, typer.Option(metavar="RATE", help="Or the fewest to find an error, if this share is wrong.")
    ] = None
    sizes: Annotated[str | None, typer.Option(metavar="A,B", help="Or each stratum's size, or all.")] = None
    confidence: Annotated[float, typer.Option(help="The confidence of --margin, --points or --discovery.")] = 0.95
    share: Annotated[
        float | None, typer.Option(help="With --points: the share expected. Default: --error-rate, or else 0.5.")
    ] = None
    take_all: Annotated[str, typer.Option(metavar="A,B", help="The numbers of strata to take whole.")] = ""
    per_psu: Annotated[int, typer.Option(min=2, help="With --psu: the units to draw from each group.")] = 10
    error_rate: Annotated[float | None, typer.Option(help="The error rate expected; 0.3 for an audit.")] = None
    probe: Annotated[Path | None, typer.Option(metavar="FILE", help="A reviewed probe sample to size from.")] = None
    allocation: Annotated[str, typer.Option(help="optimal, proportional or equal.")] = "optimal"
    costs: Annotated[str, typer.Option(metavar="A,B", help="The cost of a unit in each stratum.")] = "1"
    response: Annotated[str, typer.Option(metavar="A,B", help="The share expected to answer: one, or each's.")] = "1"
    region_minimum: Annotated[int, typer.Option(min=0, help="The fewest units in each region.")] = 0

    @property
    def has_one_target(self) -> bool:
        targets = (self.size, self.cv, self.margin, self.points, self.discovery, self.sizes)
        return sum(target is not None for target in targets) == 1

    def sizing(self, is_audit: bool) -> "Sizing":
        from engine.sampling import sizing

        usual_rate = sizing.USUAL_ERROR_RATE if is_audit else 1.0
        usual_share = self.error_rate if self.points and self.error_rate else 0.5
        uses_confidence = self.points or self.discovery or self.margin
        return sizing.Sizing(
            size=self.size,
            cv=self.cv if self.margin is None else sizing.cv_for(self.margin, self.confidence),
            sizes=() if self.sizes is None else sizing.size_list(self.sizes),
            points=None if self.points is None else self.points / 100,
            discovery=self.discovery,
            share=usual_share if self.share is None else self.share,
            confidence=self.confidence if uses_confidence else 0.95,
            for_margin=self.margin is not None,
            error_rate=usual_rate if self.error_rate is None else self.error_rate,
            method=self.allocation,
            costs=sizing.number_list(self.costs, "costs"),
            response=sizing.share_list(self.response, "response"),
            region_minimum=self.region_minimum,
            take_all=sizing.stratum_list(self.take_all),
            per_psu=self.per_psu,
        )


@dataclass(frozen=True, kw_only=True)
class UniverseOptions:
    provider: Annotated[str | None, typer.Option(metavar="ID", help="Audit this provider, with no design.")] = None
    unit: Annotated[str | None, typer.Option(help="With --provider: claim, line or patient.")] = None
    start: Annotated[datetime | None, typer.Option(formats=DAY, help="With --provider: the first day.")] = None
    end: Annotated[datetime | None, typer.Option(formats=DAY, help="With --provider: the last day.")] = None
    codes: Annotated[str | None, typer.Option(metavar="A,B", help="With --provider: only these codes.")] = None
    audited: Annotated[Path | None, typer.Option(metavar="FILE", help="With --provider: an id column to omit.")] = None
    strata: Annotated[int, typer.Option(min=1, help="With --provider: the most strata by amount paid.")] = 3
    cuts: Annotated[str, typer.Option(metavar="A,B", help="Or the amounts paid at which strata start.")] = ""

    @property
    def is_narrowed(self) -> bool:
        return any((self.unit, self.start, self.end, self.codes, self.audited))

    def universe(self, dataset: "Dataset") -> "Universe":
        from engine.analyses.samples import units_available
        from engine.casework.review_files import listed_ids
        from engine.sampling.thresholds import read_cuts
        from engine.sampling.universe import Universe

        assert self.provider
        unit = self.unit or next(iter(units_available(dataset)), "claim")
        left_out = {unit: listed_ids(self.audited)} if self.audited else {}
        first, last = self.start and self.start.date(), self.end and self.end.date()
        codes, cuts = names(self.codes), read_cuts(self.cuts)
        return Universe(self.provider, unit, first, last, codes, left_out, self.strata, cuts)
