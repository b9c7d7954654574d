import sys
from dataclasses import replace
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
    from engine.workspace import Workspace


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
    from engine.casework import packet
    from engine.casework.outside_samples import RECOGNISED, remembered
    from engine.casework.review_files import read_review
    from engine.casework.reviews import with_earlier_reviews
    from engine.core.export import write_results
    from engine.sampling.manifest import Manifest
    from engine.sampling.remarks import HELD
    from engine.sampling.survey import Survey
    from engine.sampling.weights import weight_files
    from engine.workspace import Workspace

    if blank != "auto" and not outcome:
        raise InputError("--blank goes with --outcome, the survey's column to estimate.")
    if outcome and (programme or rule or earlier or afresh or universe_paid is not None):
        raise InputError("--programme, --rule, --earlier, --afresh and --universe-paid do not go with --outcome.")
    workspace, roles = Workspace.open(), column_choices(column)
    drawn = Manifest.from_json(manifest.read_bytes()) if manifest else None
    review = replace(read_review(workspace, file, roles, drawn), universe_paid=universe_paid)
    before = [read_review(workspace, path, roles, drawn).amounts for path in earlier or []]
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
        review = replace(review, earlier=tuple(before))
    usual = review.terms.programme
    review = replace(review, programme=chosen_programme(programme, rule, usual))
    result = review.survey(outcome, by, blank) if outcome else review.audit()
    remarks = [*result.notes, *(_record(entry, review) if entry else ())]
    if is_outside_audit and HELD in remarks:
        remarks.append(f"{RECOGNISED} If it is another sample, give --afresh.")
    summary: dict[str, Any]
    if isinstance(result, Survey):
        tables = {"estimates": result.estimates, "response": result.response}
        summary = {"outcome": result.outcome, "sentence": result.sentence}
        summary |= {name: _as_json(rows) for name, rows in tables.items()}
    else:
        tables = {"amounts": result.amounts, "rates": result.rates, "cross_checks": result.cross_checks}
        summary = result.summary()
        if by:
            parts = review.breakdown(by)
            tables["breakdown"], summary["breakdown"] = parts.rows, _as_json(parts.rows)
            remarks += [parts.sentence, *parts.notes]
        if records and review.programme != usual:
            remarks.append(f"The figure on record follows {usual.label}, which were chosen before the draw.")
        elif records:
            summary |= _whole_audit(records, review)
    if out:
        files = {f"{name}.csv": rows for name, rows in tables.items()}
        workings = weight_files(result.weights) if isinstance(result, Survey) else packet.result_files(review)
        memo = packet.memo_of(records, review.manifest, review, result)
        write_results(out, {**files, **workings, "memo.html": memo})
    for sentence in remarks:
        note(sentence)
    print_json(summary | {"checked_against_manifest": review.manifest is not None, "notes": remarks})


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


def _whole_audit(records: "Records", review: "Review") -> dict[str, Any]:
    """The one figure for the sample's universe, which other samples may share."""
    from engine.casework.demands import audit_of

    assert review.manifest
    if not ((audit := audit_of(records, review.manifest.key)) and audit.projection and audit.story):
        return {}
    whole = audit.projection.summary() | {"samples": [stage.sample.key for stage in audit.reviewed]}
    return {"demand": audit.projection.demand, "sentence": f"{audit.sentence} {audit.story}", "audit": whole}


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
