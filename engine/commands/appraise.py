import sys
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from engine.commands.options import Columns, column_choices, note, print_json
from engine.commands.programme_options import ProgrammeName, RuleChanges, chosen_programme
from engine.core.words import listing, plural
from engine.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

    from engine.casework.reviewed_sample import Review
    from engine.core.records import Records
    from engine.data.catalog import Entry
    from engine.sampling.appraisal import Appraisal
    from engine.sampling.survey import Survey
    from engine.workspace import Workspace

AFRESH = "If it is another sample, give --afresh."


def appraise(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The filled workbook, or any table of reviewed rows.")],
    manifest: Annotated[Path | None, typer.Option(metavar="FILE", help="Check the rows against this draw.")] = None,
    outcome: Annotated[str | None, typer.Option(metavar="COL", help="Appraise a survey: estimate this column.")] = None,
    by: Annotated[str | None, typer.Option(metavar="COL", help="Also by this column, or by code or year.")] = None,
    blank: Annotated[
        str, typer.Option(help="With --outcome, what a blank means: auto, no-answer or not-applicable.")
    ] = "auto",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Also write the memo and tables here.")
    ] = None,
    column: Columns = None,
    dataset_name: Annotated[
        str | None, typer.Option("--dataset", metavar="NAME", help="Where to record it, if several hold the sample.")
    ] = None,
    universe_paid: Annotated[
        float | None, typer.Option(metavar="DOLLARS", help="What the universe was paid, where no manifest says.")
    ] = None,
    programme: ProgrammeName = None,
    rule: RuleChanges = None,
    earlier: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="An earlier review that was not appraised here. Repeatable, oldest first."),
    ] = None,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="This is not the sample with the same payments that was appraised before.")
    ] = False,
) -> None:
    """Estimate an overpayment, or a survey's outcome, from a reviewed sample."""
    from engine.casework.outside_samples import RECOGNISED, remembered
    from engine.casework.review_files import read_review
    from engine.casework.reviews import with_earlier_reviews
    from engine.sampling.manifest import Manifest
    from engine.workspace import Workspace

    if blank != "auto" and not outcome:
        raise InputError("--blank goes with --outcome, the survey's column to estimate.")
    if outcome and (programme or rule or earlier or afresh or universe_paid is not None):
        raise InputError("--programme, --rule, --earlier, --afresh and --universe-paid do not go with --outcome.")
    workspace, roles = Workspace.open(), column_choices(column)
    drawn = Manifest.from_json(manifest.read_bytes()) if manifest else None
    review = replace(read_review(workspace, file, roles, drawn), universe_paid=universe_paid)
    before = tuple(read_review(workspace, path, roles, drawn).amounts for path in earlier or [])
    entry = _recording_dataset(workspace, review, dataset_name, drawn is not None)
    if entry and (before or afresh):
        raise InputError("A dataset keeps its own samples' reviews, so leave out --earlier and --afresh.")

    records = workspace.records.of(entry.id) if entry and review.manifest else None
    is_outside_audit = not (entry or outcome or before or afresh)
    if records:
        review = with_earlier_reviews(review, records)
    elif is_outside_audit:
        review = remembered(workspace.records, review)
    else:
        review = replace(review, earlier=before)
    review = replace(review, programme=chosen_programme(programme, rule, review.terms.programme))

    if outcome:
        report = _survey(review, outcome, by, blank)
    else:
        report = _audit(review, by, if_held=f"{RECOGNISED} {AFRESH}" if is_outside_audit else "")
    if entry:
        report.notes += _record(entry, review)
    if records and not outcome:
        _add_whole_audit(report, records, review)
    _deliver(report, review, records, out)


@dataclass
class _Report:
    result: "Appraisal | Survey"
    summary: dict[str, Any]  # as it is printed
    tables: dict[str, "pd.DataFrame"]  # by file name, without its ending
    notes: list[str]


def _survey(review: "Review", outcome: str, by: str | None, blank: str) -> _Report:
    survey = review.survey(outcome, by, blank)
    tables = {"estimates": survey.estimates, "response": survey.response}
    summary = {"outcome": survey.outcome, "sentence": survey.sentence}
    return _Report(survey, summary | {name: _as_json(rows) for name, rows in tables.items()}, tables, [*survey.notes])


def _audit(review: "Review", by: str | None, if_held: str) -> _Report:
    """`if_held` is what to add where an earlier review keeps the figure down."""
    appraisal = review.audit()
    tables = {"amounts": appraisal.amounts, "rates": appraisal.rates, "cross_checks": appraisal.cross_checks}
    report = _Report(appraisal, appraisal.summary(), tables, [*appraisal.notes])
    if appraisal.held and if_held:
        report.notes.append(if_held)
    if by:
        parts = review.breakdown(by)
        report.tables["breakdown"], report.summary["breakdown"] = parts.rows, _as_json(parts.rows)
        report.notes += [parts.sentence, *parts.notes]
    return report


def _deliver(report: _Report, review: "Review", records: "Records | None", out: Path | None) -> None:
    from engine.casework import packet
    from engine.core.export import write_results
    from engine.sampling.survey import Survey
    from engine.sampling.weights import weight_files

    if out:
        result = report.result
        tables = {f"{name}.csv": rows for name, rows in report.tables.items()}
        workings = weight_files(result.weights) if isinstance(result, Survey) else packet.result_files(review)
        memo = packet.memo_of(records, review.manifest, review, result)
        write_results(out, {**tables, **workings, "memo.html": memo})
    for sentence in report.notes:
        note(sentence)
    print_json(report.summary | {"checked_against_manifest": review.manifest is not None, "notes": report.notes})


def _as_json(rows: "pd.DataFrame") -> list[dict]:
    return rows.astype(object).where(rows.notna(), None).to_dict("records")


def _record(entry: "Entry", review: "Review") -> list[str]:
    """Says what became of a review that is not the first. A person at a terminal is asked before it replaces one."""
    from engine.casework.reviews import save_review

    if not review.is_filled:
        return ["Nothing was filled in on this workbook, so it was not recorded."]
    changed = review.changes["id"].nunique() if review.earlier else 0
    differs = f"This review differs from the one on record in {plural(changed, 'result')}."
    if changed and sys.stdin.isatty() and not typer.confirm(f"{differs} Record it?", err=True):
        return [f"{differs} It was not recorded."]
    save_review(entry, review, seen=len(review.earlier))
    return [f"{differs} It is now the one on record, and the earlier is kept."] if changed else []


def _add_whole_audit(report: _Report, records: "Records", review: "Review") -> None:
    """The one figure on record for the sample's universe, which other samples may share."""
    from engine.casework.demands import audit_of

    assert review.manifest
    if review.programme != (usual := review.manifest.recipe.programme):
        report.notes.append(f"The figure on record follows {usual.label}, which were chosen before the draw.")
    elif (audit := audit_of(records, review.manifest.key)) and audit.projection and audit.story:
        report.summary["demand"] = audit.projection.demand
        report.summary["sentence"] = f"{audit.sentence} {audit.story}"
        samples = [stage.sample.key for stage in audit.reviewed]
        report.summary["audit"] = audit.projection.summary() | {"samples": samples}


def _recording_dataset(
    workspace: "Workspace", review: "Review", name: str | None, manifest_given: bool
) -> "Entry | None":
    """The one that is named, or else the one that the sample was drawn from."""
    from engine.casework.reviews import drawn_in
    from engine.data import catalog

    if name is not None:
        return catalog.require_named(workspace, name)
    holders = drawn_in(workspace, review.manifest) if review.manifest else []
    if manifest_given and review.manifest:  # Unlike a workbook, it names the dataset.
        holders = [entry for entry in holders if entry.name == review.manifest.source] or holders
    if len(holders) > 1:
        names = listing(sorted(f'"{entry.name}"' for entry in holders))
        raise InputError(f"This sample was drawn in several datasets: {names}.", "Say which with --dataset NAME.")
    return next(iter(holders), None)
