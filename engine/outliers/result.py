"""What scoring takes and gives. Light to import, so that a cached page starts fast."""

from dataclasses import dataclass, field

from engine.core.table import Table
from engine.errors import InputError
from engine.outliers.families import Family, read_families
from engine.outliers.mars.settings import MarsSettings
from engine.outliers.pipeline import ModelSummary, PipelineSettings
from engine.outliers.student_t import Posterior
from engine.outliers.tuning import FAR_SHARE

PROBABILITIES = ["probability", "lower_80", "upper_80", "lower_95", "upper_95"]
PEERS = {
    "practice": "Those in the specialty who practise alike",
    "specialty": "The whole specialty",
    "state": "The specialty in the same state",
    "all": "Everyone who bills the code",
}
# Residuals are in units of the peers' spread, so a constant measure cannot shrink their scale to nothing.
PIPELINE = PipelineSettings(MarsSettings(max_degree=1), resolution=0.5, far_share=FAR_SHARE)


@dataclass(frozen=True)
class OutlierSettings:
    seed: int = 0
    pipeline: PipelineSettings = PIPELINE
    families: tuple[Family, ...] = field(default_factory=read_families)
    peers: str = "practice"

    def __post_init__(self) -> None:
        if self.peers not in PEERS:
            raise InputError(f"The peers must be one of {', '.join(PEERS)}.")


@dataclass(frozen=True)
class MeasureFit:
    measure: str
    tests: dict[str, ModelSummary]  # The models of providers, which rank and flag
    of_comparisons: Posterior  # The same Student-t, of single comparisons


@dataclass(frozen=True)
class Outliers:
    """
    providers, by provider_id: provider (its position), specialty, state, practice, practice_codes, paid, rank, tail,
        log_tail, flagged, reason, headline; and from the test that speaks: test, measure, cell and code (of the
        comparison quoted), excess_paid, excess_low and excess_high (95%; also _80), and probability with its limits.
    residuals: test and residual, for each provider that a test saw.
    comparisons, by measure and provider: cell, circle, peers, size, dollars, observed, median, high, expected, spread,
        residual, excess_paid. `peers.against_peers` describes them.
    cells, by cell: measure, the columns of billing.CELL, description, kind, unit, verb.
    members: each cell, with the columns of billing.CELL as the lines that it pools have them.
    """

    providers: Table
    residuals: Table
    comparisons: Table
    cells: Table
    members: Table
    fits: tuple[MeasureFit, ...]
    notes: tuple[str, ...]
    peers: str  # The key of PEERS that was asked for
    verb: str  # For the providers' dollars: paid, or ordered
