"""A dataset's audits: each sample that was drawn, the frame that it keeps, and its appraisal."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

import pandas as pd

from engine.analyses.samples import Request, frame_for, frame_today, in_view
from engine.core.permissions import Role
from engine.core.records import Record, Records
from engine.core.stored import parse, table_from_text, table_to_text, to_builtins
from engine.core.words import listing, plural
from engine.data import Dataset
from engine.data.catalog import Entry, Files
from engine.data.identity import is_audited
from engine.data.versions import version_of
from engine.errors import InputError
from engine.sampling import draw
from engine.sampling.drift import drift
from engine.sampling.frames import Frame
from engine.sampling.manifest import Manifest
from engine.sampling.projection import Projection
from engine.sampling.universe import left_out_lines

# Lists read only the short DRAW and APPRAISAL records; the rows are in the others.
# A frame is filed under its hash, and the rest under the sample's key.
DRAW, MANIFEST, FRAME, APPRAISAL, REVIEW = "draw", "manifest", "frame", "appraisal", "review"
LEFT_OUT = "left out"


@dataclass(frozen=True)
class Drawn:
    description: str
    sentence: str
    provider_id: str | None
    frame_hash: str
    version: str = ""  # Of the dataset, as its hash and in words. An export of format 1 does not say.
    drawn_from: str = ""
    seed_typed: bool | None = None  # Release 1.0 did not record it.
    column: str = ""  # The header of the providers' ids. An export of format 1 does not say.


@dataclass(frozen=True, kw_only=True)
class SavedProjection(Projection):
    who: str
    when: datetime
    sample: str


@dataclass(frozen=True, kw_only=True)
class Sample(Drawn):
    key: str
    who: str
    when: datetime
    appraisal: SavedProjection | None


def draw_sample(
    dataset: Dataset, request: Request, seed: float, spares: int = 0, seed_typed: bool = True
) -> tuple[Manifest, Frame]:
    """Draw, and record that it was drawn. Repeating a draw keeps its first record."""
    frame = frame_for(dataset, request, with_details=True)
    manifest = draw.draw(frame, request.recipe, request.sizing, seed, spares, dataset.name)
    keep_frame(dataset.records, manifest, frame.units)
    universe = request.recipe.universe
    provider_id = universe.provider_id if universe else None
    if universe:
        left_out = left_out_lines(dataset.lines, universe, request.recipe.programme.unpaid, in_view(dataset, universe))
        dataset.records.add_once(LEFT_OUT, manifest.key, frame_body(left_out))
    source = citation(dataset.entry, dataset.kept) | {"column": dataset.roles.get("provider_id", "")}
    drawn = Drawn(
        manifest.description, manifest.sentence, provider_id, manifest.frame_hash, seed_typed=seed_typed, **source
    )
    dataset.records.add_once(MANIFEST, manifest.key, {"json": manifest.to_json()})
    # Not `add_once`: a biller and a doctor with one id and the same claims give the same sample, and each has it.
    if manifest.key not in {sample.key for sample in samples_of(dataset, provider_id)}:
        dataset.records.append(DRAW, manifest.key, to_builtins(drawn))
    return manifest, frame


def citation(entry: Entry, files: Files) -> dict[str, str]:
    """A version as `Drawn` cites it. Files that a command named may be none of the numbered ones."""
    names = listing(file.name for file in files) if len(files) <= 3 else plural(len(files), "file")
    numbers = [version.number for version in entry.versions if version.files == files]
    return {"version": version_of(files), "drawn_from": f"version {numbers[-1]} ({names})" if numbers else names}


def keep_frame(records: Records, manifest: Manifest, units: pd.DataFrame) -> None:
    records.add_once(FRAME, manifest.frame_hash, frame_body(units))


def frame_body(units: pd.DataFrame) -> dict[str, str]:
    return {"parquet": table_to_text(units)}


def kept_frame(records: Records, manifest: Manifest) -> pd.DataFrame | None:
    """`id, stratum, position` and, for an audit, `paid`, as they stood at the draw."""
    record = records.get(FRAME, manifest.frame_hash)
    return _rows_in(record, manifest) if record else None


def left_out_of(dataset: Dataset, manifest: Manifest) -> pd.DataFrame | None:
    """The provider's lines outside the universe, as at the draw. Release 1.0 kept none, so today's may stand in."""
    if record := dataset.records.get(LEFT_OUT, manifest.key):
        return _rows_in(record, manifest)
    if (universe := manifest.recipe.universe) is None or changes_since(dataset, manifest):
        return None
    return left_out_lines(dataset.lines, universe, in_view=in_view(dataset, universe))


def _rows_in(record: Record, manifest: Manifest) -> pd.DataFrame:
    return table_from_text(record.body["parquet"], f"The frame kept for sample {manifest.key}")


def verified_frame(dataset: Dataset, manifest: Manifest) -> pd.DataFrame:
    """The frame, once it is shown to give the manifest's sample: the one kept, or else one built from the claims."""
    if (units := kept_frame(dataset.records, manifest)) is not None:
        draw.verify(units, manifest)
        return units
    units = frame_for(dataset, _request(manifest)).units
    draw.verify(units, manifest)
    # It came in an export of format 1, which held no frames. A viewer may verify it, but not write.
    if dataset.records.get(DRAW, manifest.key) and dataset.workspace.role >= Role.AUDITOR:
        keep_frame(dataset.records, manifest, units)
    return units


def changes_since(dataset: Dataset, manifest: Manifest) -> str:
    """How today's claims differ from the sample's frame, in words. Empty where they give the same frame."""
    stands = "The sample and its results describe the frame as it was drawn."
    try:
        today = frame_today(dataset, _request(manifest))
    except InputError as refusal:
        return f"Today's data no longer give this sample's frame. {refusal} {stands}"
    if today.hash == manifest.frame_hash:
        return ""
    if (units := kept_frame(dataset.records, manifest)) is None:
        return f"Today's data differ from the frame that this sample was drawn from. {stands}"
    return f"Today's data differ from the frame: {drift(units, today.units.frame(), manifest.recipe.unit)}. {stands}"


def stored_manifest(records: Records, key: str) -> Manifest | None:
    record = records.get(MANIFEST, key)
    return Manifest.from_json(record.body["json"]) if record else None


def samples_of(dataset: Dataset, provider_id: str | None = None) -> list[Sample]:
    """The samples drawn from a dataset, or from one provider's claims in it, newest first.

    Biller 17's are not doctor 17's, so a provider has only those drawn while today's column was audited.
    """
    if provider_id is None:
        return samples_in(dataset.records)
    own = [sample for sample in draws_in(dataset.records) if sample.provider_id == provider_id]
    return first_draws(sample for sample in own if is_audited(dataset, sample.column))


def same_column(one: str, other: str) -> bool:
    """Whether ids under these two headers name the same people. One that is not on record may be either."""
    return one == other or not (one and other)


def samples_in(records: Records) -> list[Sample]:
    return first_draws(draws_in(records))


def draws_in(records: Records) -> list[Sample]:
    """Every record of a draw, oldest first."""
    appraisals = records.latest(APPRAISAL)
    return [_sample(record, appraisals.get(record.key)) for record in records.history(DRAW)]


def first_draws(oldest_first: Iterable[Sample]) -> list[Sample]:
    """Each sample once, newest first. A restored backup may bring the same draw again."""
    first: dict[str, Sample] = {}
    for sample in oldest_first:
        first.setdefault(sample.key, sample)
    return list(reversed(first.values()))


def appraisals_of(dataset: Dataset, provider_id: str) -> list[SavedProjection]:
    """The latest appraisal of each of a provider's samples, newest sample first."""
    return [sample.appraisal for sample in samples_of(dataset, provider_id) if sample.appraisal]


def already_audited(dataset: Dataset, provider_id: str) -> dict[str, tuple[str, ...]]:
    """The ids, by unit, that were reviewed in this provider's appraised samples."""
    audited: dict[str, set[str]] = {}
    for projection in appraisals_of(dataset, provider_id):
        if review := dataset.records.get(REVIEW, projection.sample):
            audited.setdefault(projection.unit, set()).update(review.body["columns"]["id"])
    return {unit: tuple(sorted(ids)) for unit, ids in audited.items()}


def _request(manifest: Manifest) -> Request:
    return Request(manifest.recipe, manifest.sizing)


def saved_projection(record: Record) -> SavedProjection:
    stamp = {"who": record.actor, "when": record.at, "sample": record.key}
    return parse(record.body | stamp, SavedProjection, "A stored appraisal")


def _sample(drawn: Record, appraised: Record | None) -> Sample:
    return Sample(
        **vars(parse(drawn.body, Drawn, "A stored sample")),
        key=drawn.key,
        who=drawn.actor,
        when=datetime.fromisoformat(drawn.at),
        appraisal=saved_projection(appraised) if appraised else None,
    )
