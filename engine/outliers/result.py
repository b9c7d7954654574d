"""What scoring takes and gives. Light to import, so that a cached page starts fast."""

from dataclasses import dataclass, field

from engine.core.table import Table
from engine.outliers.families import Family, read_families
from engine.outliers.pipeline import ModelSummary, PipelineSettings

STRICTNESS = 1500  # By default, flag what fewer than one in this many ordinary providers would show.
PROBABILITIES = ["probability", "lower_80", "upper_80", "lower_95", "upper_95"]
MEASURES = {"volume": "Services per patient", "price": "Paid per service", "mix": "Mix of codes", "total": "Total paid"}


@dataclass(frozen=True)
class OutlierSettings:
    seed: int = 0
    # Residuals are in units of the peers' spread, so a constant measure cannot shrink their scale to nothing.
    pipeline: PipelineSettings = field(default_factory=lambda: PipelineSettings(resolution=0.5, search_rows=5_000))
    families: tuple[Family, ...] = field(default_factory=read_families)


@dataclass(frozen=True)
class PeerFit:
    specialty: str
    measure: str
    model: ModelSummary


@dataclass(frozen=True)
class Outliers:
    """
    providers, by provider_id: specialty, state, paid, rank, score, tail, flagged, measure, code, peer_group (of the
        line quoted), excess_paid, excess_low and excess_high (95%; also with _80), reason, and that line's
        probability with its limits.
    lines, by measure, specialty and provider_id: peer_group, size, paid, observed, expected, spread, excess_paid,
        residual, probability, lower_80, upper_80, lower_95, upper_95.
    groups, by peer_group: measure, specialty, the cell, description, kind, unit, borrowed, peers, average,
        usual_low, usual_high, and pool (shared by the groups of one cell).
    """

    providers: Table
    lines: Table
    groups: Table
    fits: tuple[PeerFit, ...]
    notes: tuple[str, ...]
