from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

from engine.commands.options import Columns, note, pairs, print_json


def appraise(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="The filled workbook, or any table of reviewed rows.")],
    manifest: Annotated[Path | None, typer.Option(metavar="FILE", help="Check the rows against this draw.")] = None,
    outcome: Annotated[str | None, typer.Option(metavar="COL", help="Appraise a survey: estimate this column.")] = None,
    by: Annotated[str | None, typer.Option(metavar="COL", help="With --outcome: estimate for each subgroup.")] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Also write the memo and tables here.")
    ] = None,
    column: Columns = None,
) -> None:
    """Estimate an overpayment, or a survey's outcome, from a reviewed sample."""
    from engine.analyses import reviews
    from engine.core.export import write_results
    from engine.errors import InputError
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
    reviews.save_review(workspace, review)
    if out:
        files = {f"{name}.csv": rows for name, rows in tables.items()}
        write_results(out, {**files, "memo.html": methods_memo(review.manifest, result)})
    for sentence in result.notes:
        note(sentence)
    print_json(summary | {"checked_against_manifest": review.manifest is not None, "notes": result.notes})
