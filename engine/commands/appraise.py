from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from engine.commands.options import Columns, note, pairs, print_json
from engine.core.words import listing
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.casework.reviews import Review
    from engine.data.catalog import Entry
    from engine.workspace import Workspace


def appraise(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The filled workbook, or any table of reviewed rows.")],
    manifest: Annotated[Path | None, typer.Option(metavar="FILE", help="Check the rows against this draw.")] = None,
    outcome: Annotated[str | None, typer.Option(metavar="COL", help="Appraise a survey: estimate this column.")] = None,
    by: Annotated[str | None, typer.Option(metavar="COL", help="With --outcome: estimate for each subgroup.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Also write the memo and tables here.")
    ] = None,
    column: Columns = None,
    dataset_name: Annotated[
        str | None, typer.Option("--dataset", metavar="NAME", help="Where to record it, if several hold the sample.")
    ] = None,
) -> None:
    """Estimate an overpayment, or a survey's outcome, from a reviewed sample."""
    from engine.casework import reviews
    from engine.core.export import write_results
    from engine.sampling.manifest import Manifest
    from engine.sampling.memo import methods_memo
    from engine.sampling.survey import Survey
    from engine.workspace import Workspace

    if by and not outcome:
        raise InputError("--by goes with --outcome, the survey's column to estimate.")
    workspace = Workspace.open()
    drawn = Manifest.from_json(manifest.read_bytes()) if manifest else None
    review = reviews.read_review(workspace, file, pairs(column, "--column", "ROLE=NAME"), drawn)
    result = review.survey(outcome, by) if outcome else review.audit()
    summary: dict[str, Any]
    if isinstance(result, Survey):
        tables = {"estimates": result.estimates, "response": result.response}
        summary = {"outcome": result.outcome, "sentence": result.sentence}
        summary |= {
            name: rows.astype(object).where(rows.notna(), None).to_dict("records") for name, rows in tables.items()
        }
    else:
        tables = {"amounts": result.amounts, "rates": result.rates, "cross_checks": result.cross_checks}
        summary = asdict(result.finding) | {"sentence": result.finding.sentence}
    if entry := _recording_dataset(workspace, review, dataset_name, drawn is not None):
        reviews.save_review(entry, review)
    if out:
        files = {f"{name}.csv": rows for name, rows in tables.items()}
        write_results(out, {**files, "memo.html": methods_memo(review.manifest, result)})
    for sentence in result.notes:
        note(sentence)
    print_json(summary | {"checked_against_manifest": review.manifest is not None, "notes": result.notes})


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
