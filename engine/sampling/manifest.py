"""The record of one draw: all that is needed to repeat it, check it, review it and appraise it."""

import hashlib
import json
import math
from dataclasses import asdict, dataclass, field, replace
from datetime import date
from typing import Any, Literal

import pandas as pd

from engine.core.stored import Damaged, document, parse
from engine.core.words import count, dollars, plural
from engine.errors import InputError, require_version
from engine.sampling.design import CLAIMS, Design
from engine.sampling.generator import RAT_STATS
from engine.sampling.programmes import OURS, Programme
from engine.sampling.sizing import Sizing, expected_degrees, margin_for
from engine.sampling.universe import Period, Step, Universe

FORMAT = "claimscope-manifest"
VERSION = 2
STRATIFIED, TWO_STAGE = "stratified", "two_stage"
DESIGN_COLUMNS = ("psu", "psu_count", "psu_size", "weight")  # beside the stratum and its size


@dataclass(frozen=True)
class Recipe:
    """How a file becomes the frame. A universe with no design yet is cut into ranges of amount paid."""

    design: Design | None = None
    universe: Universe | None = None
    paid: str | None = None  # the column of payments, which makes a draw from a design an audit
    size_from: str | None = None
    region: str | None = None
    sample_design: str = STRATIFIED
    programme: Programme = OURS
    psu: str | None = None  # the column of primary units, which a two-stage sample draws first

    def __post_init__(self) -> None:
        if self.design is None and self.universe is None:
            raise InputError("Say what to draw from: a design, or one provider's claims.")

    @property
    def audit(self) -> bool:
        return self.universe is not None or self.paid is not None

    @property
    def unit(self) -> str:
        if self.universe:
            return self.universe.unit
        if self.design and self.design.source == CLAIMS:
            return "claim"
        return "provider" if self.design and self.design.id_column == "provider_id" else "unit"

    @property
    def primary_unit(self) -> str:
        return "provider" if self.psu == "provider_id" else "primary unit"

    def in_two_stages(self, psu: str) -> "Recipe":
        return replace(self, sample_design=TWO_STAGE, psu=psu)


@dataclass(frozen=True)
class DrawnStratum:
    number: int
    rule: str
    size: int
    paid: float | None
    sampled: int
    spares: int
    seed: str  # text, which no JSON tool rounds
    psu_count: int = 0  # in two stages: its primary units, and how many of them were drawn
    psus: int = 0


@dataclass(frozen=True)
class Item:
    """A drawn unit. Within a stratum, items stand in draw order with the spares last."""

    id: str
    stratum: int
    position: int
    spare: bool
    paid: float | None
    details: dict[str, Any]  # what helps a reviewer to find it
    psu: str | None = None
    psu_size: int = 0


@dataclass(frozen=True)
class Manifest:
    software: str
    source: str
    description: str
    seed: str
    generator: str
    frame_hash: str
    frame_order: str
    reconciliation: tuple[Step, ...]
    sizing: Sizing
    sized_from: str
    expected_cv: float | None
    strata: tuple[DrawnStratum, ...]
    recipe: Recipe
    items: tuple[Item, ...]
    generator_name: str = RAT_STATS
    period: Period | None = None  # of the services in one provider's universe; format 1 did not record it

    @property
    def key(self) -> str:
        """A short name that is the same for the same draw, wherever it is repeated."""
        draw: list[object] = [self.frame_hash, [[s.seed, s.sampled, s.spares] for s in self.strata]]
        choices = [self.recipe.sample_design, self.generator_name, asdict(self.recipe.programme)]
        if choices != [STRATIFIED, RAT_STATS, asdict(OURS)]:
            draw.append(choices)
        if self.recipe.psu:
            draw.append([self.sizing.per_psu, [stratum.psus for stratum in self.strata]])
        return "S-" + hashlib.sha256(json.dumps(draw).encode()).hexdigest()[:10]

    @property
    def sample_size(self) -> int:
        return sum(stratum.sampled for stratum in self.strata)

    @property
    def universe_size(self) -> int:
        return sum(stratum.size for stratum in self.strata)

    def expected_margin(self, confidence: float) -> float:
        """As a share of the total, for a draw with an `expected_cv`."""
        assert self.expected_cv is not None
        draws = [stratum.psus or stratum.sampled for stratum in self.strata]
        by_z = self.recipe.audit and not self.recipe.psu
        return margin_for(
            self.expected_cv, confidence, math.inf if by_z else expected_degrees(draws, self.sizing.response)
        )

    @property
    def known_paid(self) -> dict[str, float]:
        return {str(stratum.number): stratum.paid for stratum in self.strata if stratum.paid is not None}

    @property
    def sentence(self) -> str:
        paid = f" (a universe of {dollars(sum(self.known_paid.values()))})" if self.known_paid else ""
        psus = sum(stratum.psus for stratum in self.strata)
        within = f" from {plural(psus, self.recipe.primary_unit)}," if psus else ""
        return (
            f"{count(self.sample_size)} of {plural(self.universe_size, self.recipe.unit)}{paid},{within} "
            f"drawn with seed {self.seed}."
        )

    def rows(self, spares: bool = False) -> pd.DataFrame:
        """The sample, or its spares: `id, stratum, stratum_size, weight, position`, then payment and details."""
        strata = {stratum.number: stratum for stratum in self.strata}
        items = [item for item in self.items if item.spare == spares]
        rows = pd.DataFrame(
            {
                "id": [item.id for item in items],
                "stratum": [item.stratum for item in items],
                "stratum_size": [strata[item.stratum].size for item in items],
                "weight": [strata[item.stratum].size / strata[item.stratum].sampled for item in items],
                "position": [item.position for item in items],
            }
        )
        if self.recipe.psu and items:
            rows["psu"] = [item.psu for item in items]
            rows["psu_count"] = [strata[item.stratum].psu_count for item in items]
            rows["psu_size"] = [item.psu_size for item in items]
            by_psu = rows.groupby(["stratum", "psu"])["id"].transform("size")
            rows["weight"] = (
                rows["psu_count"] / [strata[item.stratum].psus for item in items] * rows["psu_size"] / by_psu
            )
        rows = rows.join(pd.DataFrame([item.details for item in items]))
        return rows.assign(paid=[item.paid for item in items]) if self.recipe.audit else rows

    def to_json(self) -> str:
        body = {"format": FORMAT, "version": VERSION, "sample": self.key, **asdict(self)}
        assert self.recipe.design
        body["recipe"]["design"] = json.loads(self.recipe.design.to_json())
        return json.dumps(body, indent=1, allow_nan=False, default=date.isoformat) + "\n"

    @classmethod
    def from_json(cls, text: str | bytes) -> "Manifest":
        try:
            body = document(text, "This manifest")
            envelope = parse(body, _ManifestHead, "This manifest")
            require_version("manifest", envelope.version, VERSION)
            design = Design.from_json(json.dumps(envelope.recipe.get("design")))
            manifest = parse(body | {"recipe": envelope.recipe | {"design": design}}, cls, "This manifest")
        except Damaged:
            raise Damaged(
                "This is not a ClaimScope manifest, or it is damaged. Use the manifest.json written with the sample."
            ) from None
        if manifest.key != envelope.sample:
            raise InputError("This manifest was changed after the draw: its contents no longer match its name.")
        return manifest


@dataclass(frozen=True)
class _ManifestHead:
    """What is read first. The recipe holds a design, which has a stored form of its own."""

    format: Literal["claimscope-manifest"]
    version: int
    sample: str = ""
    recipe: dict[str, Any] = field(default_factory=dict)
