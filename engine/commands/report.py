"""`claimscope report`."""

from typing import Annotated

import typer

from engine.commands.exclusion_options import Exclusions, ListColumns
from engine.commands.leads import queue_for
from engine.commands.options import Attributes, Columns, DatasetName, Files, Out, Scheduler, Seed, note, opened
from engine.commands.rule_options import Rules


def report(
    files: Files = None,
    *,
    dataset_name: DatasetName = None,
    provider: Annotated[str, typer.Option("--provider", metavar="ID", help="The provider's id, as in the file.")],
    out: Out,
    exclusions: Exclusions = None,
    list_columns: ListColumns = None,
    rules: Rules = None,
    show_beneficiaries: Annotated[
        bool, typer.Option("--show-beneficiaries", help="Print beneficiary ids, which are otherwise masked.")
    ] = False,
    columns: Columns = None,
    attributes: Attributes = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Write one provider's case as report.html, which works offline and prints cleanly."""
    from engine.casework.dossier import Dossier, profile_of
    from engine.casework.report import case_report
    from engine.core.export import write_results

    with opened(files, dataset_name, columns, attributes, scheduler) as (dataset, runner):
        profile_of(dataset, provider)  # A mistyped id should not have to wait for the fits.
        dossier = Dossier.open(dataset, queue_for(dataset, exclusions, list_columns, seed, runner, rules), provider)
    write_results(out, {"report.html": case_report(dossier, show_beneficiaries)})
    note(dossier.summary)
