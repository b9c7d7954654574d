"""`claimscope report`."""

from typing import Annotated

import typer

from engine.commands.option_groups import with_option_groups
from engine.commands.options import Out, note
from engine.commands.queue_options import QueueOptions

CaseNumber = Annotated[
    str | None,
    typer.Option("--case", metavar="NUMBER", help="One of the provider's cases, if not its newest open one."),
]


@with_option_groups
def report(
    *,
    provider: Annotated[str, typer.Option("--provider", metavar="ID", help="The provider's id, as in the file.")],
    out: Out,
    number: CaseNumber = None,
    show_beneficiaries: Annotated[
        bool, typer.Option("--show-beneficiaries", help="Print beneficiary ids, which are otherwise masked.")
    ] = False,
    options: QueueOptions,
) -> None:
    """Write a provider's whole case, or else its findings, as report.html, which works offline and prints cleanly."""
    from engine.casework.cases.books import Books
    from engine.casework.cases.case import case_for
    from engine.casework.dossier import Dossier, profile_of
    from engine.casework.report import case_report, whole_case_report
    from engine.core.export import write_results

    with options.opened() as (dataset, runner):
        if not (case := case_for(dataset, provider, number)):
            profile_of(dataset, provider)  # A mistyped id should not have to wait for the fits.
        queue = options.queue(dataset, runner)
    if case:
        html = whole_case_report(Books.around(dataset.entry, dataset), case, show_beneficiaries, queue)
        summary = f"Case {case.number}, on {case.about}. {case.standing}."
    else:
        dossier = Dossier.open(dataset, queue, provider)
        html, summary = case_report(dossier, show_beneficiaries), dossier.summary
    write_results(out, {"report.html": html})
    note(summary)
