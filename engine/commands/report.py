"""`claimscope report`."""

from typing import Annotated

import typer

from engine.commands.exclusion_options import Exclusions, ListColumns
from engine.commands.leads import queue_for
from engine.commands.options import Attributes, Columns, DatasetName, Files, Out, Scheduler, Seed, note, opened
from engine.commands.rule_options import Rules

CaseNumber = Annotated[
    str | None,
    typer.Option("--case", metavar="NUMBER", help="One of the provider's cases, if not its newest open one."),
]


def report(
    files: Files = None,
    *,
    dataset_name: DatasetName = None,
    provider: Annotated[str, typer.Option("--provider", metavar="ID", help="The provider's id, as in the file.")],
    out: Out,
    number: CaseNumber = None,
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
    """Write a provider's whole case, or else its findings, as report.html, which works offline and prints cleanly."""
    from engine.casework.cases.books import Books
    from engine.casework.cases.case import case_for
    from engine.casework.dossier import Dossier, profile_of
    from engine.casework.report import case_report, whole_case_report
    from engine.core.export import write_results

    with opened(files, dataset_name, columns, attributes, scheduler) as (dataset, runner):
        if not (case := case_for(dataset, provider, number)):
            profile_of(dataset, provider)  # A mistyped id should not have to wait for the fits.
        queue = queue_for(dataset, exclusions, list_columns, seed, runner, rules)
    if case:
        html = whole_case_report(Books.around(dataset.entry, dataset), case, show_beneficiaries, queue)
        summary = f"Case {case.number}, on {case.about}. {case.standing}."
    else:
        dossier = Dossier.open(dataset, queue, provider)
        html, summary = case_report(dossier, show_beneficiaries), dossier.summary
    write_results(out, {"report.html": html})
    note(summary)
