"""The papers that defend a sample: its memo, and the packet for an appeal."""

import io
import zipfile
from collections.abc import Iterator, Mapping

import pandas as pd

from engine.casework import audits
from engine.casework.demands import Audit, AuditStage, audit_of
from engine.casework.masking import Mask
from engine.casework.reviewed_sample import Review
from engine.casework.reviews import review_history
from engine.core.export import csv_bytes
from engine.core.records import Records
from engine.data import Dataset
from engine.errors import InputError
from engine.sampling import ratstats
from engine.sampling.appraisal import Appraisal
from engine.sampling.manifest import Manifest
from engine.sampling.memo import Event, History, methods_memo
from engine.sampling.survey import Survey
from engine.sampling.weights import weight_files

CONTENTS = """Appeal packet for {subject}

{sentence}

There is a folder for each sample. Start with its memo.html. The other files can hold patients' ids.

memo.html              The universe, the design, the draw, the results and the method
manifest.json          All that is needed to draw again: claimscope draw FILE --verify manifest.json
frame.csv              Every unit that could have been drawn, in frame order
left-out.csv           The provider's lines outside the universe, unpaid ones included, and why
sample.csv             The units drawn, and then the spares, in draw order
results.csv            Each reviewed unit's result
ratstats-data.txt      For RAT-STATS's variable appraisal: a counter, the examined value and the audited value
ratstats-universe.txt  Each stratum's counter, universe size and sample size
weights.csv            Final weights. design.R, design.do and design.sas declare the design in R, Stata and SAS

A sample that is waiting for its review has no results. left-out.csv is absent for a list, and for a sample of
release 1.0 whose claims have changed since. A two-stage sample has no files for RAT-STATS.
"""


def memo_of(
    records: Records | None,
    manifest: Manifest | None,
    review: Review | None = None,
    result: Appraisal | Survey | None = None,
) -> str:
    """With all that the dataset's `records` know of the sample, where it was drawn here."""
    results = _without_patients(review) if review and isinstance(result, Appraisal) else None
    history = _history(records, manifest) if records and manifest else None
    return methods_memo(manifest, result, results, history)


def appeal_packet(dataset: Dataset, key: str) -> bytes:
    """One ZIP file of every sample in this sample's audit, reviewed or not."""
    records, samples = dataset.records, audits.samples_in(dataset.records)
    if not (manifest := audits.stored_manifest(records, key)):
        raise InputError(f"No sample {key} was drawn from {dataset.name}.")
    sample = next(sample for sample in samples if sample.key == key)
    audit = audit_of(records, key)
    stages = audit.stages if audit else (AuditStage(records, sample, manifest),)
    sentence = f"{audit.sentence} {audit.story}".strip() if audit else (sample.appraisal or sample).sentence
    files: dict[str, str | bytes] = {"README.txt": CONTENTS.format(subject=manifest.description, sentence=sentence)}
    for stage in stages:
        files |= {f"{stage.sample.key}/{name}": content for name, content in _files(dataset, stage)}
    return _zipped(files)


def result_files(review: Review) -> dict[str, str | bytes]:
    """RAT-STATS's files are for its single-stage appraisals, which would misread a two-stage sample."""
    weights = review.weights
    for_ratstats = {} if "psu" in weights else ratstats.input_files(review.rows)
    return {"results.csv": csv_bytes(review.results), **for_ratstats, **weight_files(weights)}


def _files(dataset: Dataset, stage: AuditStage) -> Iterator[tuple[str, str | bytes]]:
    manifest, review = stage.manifest, stage.review
    appraisal = review.audit() if review and review.is_audit else None
    yield "memo.html", memo_of(dataset.records, manifest, review, appraisal)
    yield "manifest.json", manifest.to_json()
    yield "frame.csv", csv_bytes(audits.verified_frame(dataset, manifest))
    if (left_out := audits.left_out_of(dataset, manifest)) is not None:
        yield "left-out.csv", csv_bytes(left_out)
    drawn = [manifest.rows(spares).assign(spare=spares) for spares in (False, True)]
    yield "sample.csv", csv_bytes(pd.concat(rows for rows in drawn if len(rows)))
    if review and appraisal:
        yield from result_files(review).items()


def _history(records: Records, manifest: Manifest) -> History | None:
    samples = audits.samples_in(records)[::-1]
    if not (own := next((sample for sample in samples if sample.key == manifest.key), None)):
        return None
    audit = audit_of(records, own.key)
    others = [
        Event(other.when, other.who, f"{other.key}: {other.sentence} {_fate(records, other)}")
        for other in samples
        if other is not own and _same_party(other, own) and _same_universe(records, other, manifest)
    ]
    reviews = [Event(each.when, each.who, each.description) for each in review_history(records, own.key)]
    return History(Event(own.when, own.who, own.drawn_from), own.seed_typed, others, reviews, _whole(audit))


def _same_party(one: audits.Sample, other: audits.Sample) -> bool:
    """Biller 17's memo must not tell of doctor 17's samples. A sample of a list has no party."""
    return not one.provider_id or audits.same_column(one.column, other.column)


def _same_universe(records: Records, other: audits.Sample, manifest: Manifest) -> bool:
    """Whether it may hold the same units, even if its strata or dates were set otherwise."""
    own = manifest.recipe.universe
    if other.provider_id != (own and own.provider_id):
        return False
    if own is None:
        return other.description == manifest.description
    theirs = audits.stored_manifest(records, other.key)
    return bool(theirs and theirs.recipe.universe and own.may_overlap(theirs.recipe.universe))


def _fate(records: Records, sample: audits.Sample) -> str:
    return "It was reviewed." if records.get(audits.REVIEW, sample.key) else "It has not been reviewed."


def _whole(audit: Audit | None) -> tuple[str, ...]:
    return (audit.sentence, audit.story) if audit and audit.story else ()


def _without_patients(review: Review) -> pd.DataFrame:
    """The results, with no id that is or holds a patient's."""
    results, manifest = review.results, review.manifest
    if manifest is None:
        return results.assign(id=[f"Row {number}" for number in review.rows.index], position=None)
    items = pd.DataFrame(
        {"id": item.id, "position": item.position, "beneficiary_id": item.details.get("patient")}
        for item in manifest.items
    )
    results = results.merge(items, on="id")
    if manifest.recipe.unit in ("patient", "unit"):  # A list's units may be patients too.
        items["beneficiary_id"] = items["id"]
    mask = Mask(items.rename(columns={"id": "claim_id"}))
    return results.assign(id=mask.texts(results["id"]), reason=mask.texts(results["reason"]))


def _zipped(files: Mapping[str, str | bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
