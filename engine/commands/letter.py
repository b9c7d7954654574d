"""`claimscope letter`."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from engine.commands.option_groups import with_option_groups
from engine.commands.options import Out, note
from engine.commands.queue_options import QueueOptions
from engine.commands.report import CaseNumber
from engine.core.words import listing
from engine.errors import InputError


@with_option_groups
def letter(
    *,
    provider: Annotated[str, typer.Option("--provider", metavar="ID", help="The provider's id, as in the file.")],
    kind: Annotated[str, typer.Option("--kind", metavar="KIND", help="referral, records or demand.")],
    out: Out,
    number: CaseNumber = None,
    deadline: Annotated[
        datetime | None, typer.Option("--deadline", formats=["%Y-%m-%d"], help="For the records, or the payment.")
    ] = None,
    template: Annotated[
        Path | None, typer.Option("--template", metavar="FILE", help="A Word file, in place of the office's own.")
    ] = None,
    options: QueueOptions,
) -> None:
    """Write a letter as KIND.docx, from the provider's open case, or else from its findings and latest audit."""
    from engine.casework.cases.books import Books
    from engine.casework.cases.case import case_for
    from engine.casework.dossier import profile_of
    from engine.casework.letters import letter as letters
    from engine.casework.letters.matter import Matter
    from engine.casework.letters.templates import Template, checked
    from engine.casework.letters.wording import KINDS
    from engine.core.export import write_results

    if (kind := kind.strip().lower()) not in KINDS:
        raise InputError(f"--kind is {listing(KINDS, 'or')}.")
    if own := Template.read(template) if template else None:
        checked(kind, own)  # A slip in it should not have to wait for the fits.
    with options.opened() as (dataset, runner):
        if case := case_for(dataset, provider, number):
            subject = None if kind == "referral" else case.subject_for(dataset, provider)
            matter = Matter.of_case(Books.around(dataset.entry, dataset), case, subject)
        else:
            profile_of(dataset, provider)
            queue = options.queue(dataset, runner) if kind == "referral" else None
            matter = Matter.of_provider(dataset, provider, queue)
    write_results(out, {f"{kind}.docx": letters.letter(kind, matter, deadline and deadline.date(), own)})
    source = f"case {case.number}" if case else "the provider's findings and latest audit, since it has no open case"
    note(f"Written from {source}. Complete whatever is highlighted before you send it.")
