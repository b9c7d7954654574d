"""`claimscope decide`."""

from typing import Annotated, cast

import typer

from engine.commands.option_groups import with_option_groups
from engine.commands.options import note
from engine.commands.queue_options import QueueOptions


@with_option_groups
def decide(
    *,
    provider: Annotated[str, typer.Option("--provider", metavar="ID", help="The provider's id, as in the file.")],
    status: Annotated[str, typer.Option("--status", metavar="STATUS", help="new, reviewing, dismissed or escalated.")],
    reason: Annotated[str, typer.Option("--reason", metavar="TEXT", help="Why. A dismissal needs one.")] = "",
    owner: Annotated[
        str | None, typer.Option("--owner", metavar="NAME", help="Who has it. Left out, the owner stays.")
    ] = None,
    remark: Annotated[str, typer.Option("--note", metavar="TEXT", help="Kept in the provider's history.")] = "",
    options: QueueOptions,
) -> None:
    """Record a decision on a provider. It covers the findings that `leads` gives with the same arguments."""
    from dataclasses import replace

    from engine.casework import decisions
    from engine.casework.dossier import Dossier, profile_of

    # A slip in the arguments should not have to wait for the fits.
    decision = decisions.checked(decisions.Decision(cast(decisions.Status, status.strip().lower()), reason, "", remark))
    with options.opened() as (dataset, runner):
        profile_of(dataset, provider)
        dossier = Dossier.open(dataset, options.queue(dataset, runner), provider)
    decision = replace(decision, owner=dossier.standing.owner if owner is None else owner)
    is_new = decisions.decide(dataset, dossier.queue, provider, decision, after=len(dossier.standing.history))
    note(dossier.summary)
    note(f"{dossier.name} is {'now' if is_new else 'already'} {decision.status} in {dataset.name}.")
