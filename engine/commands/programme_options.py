"""The options that choose a programme's rules."""

from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.options import pairs

if TYPE_CHECKING:
    from engine.sampling.programmes import Programme

ProgrammeName = Annotated[
    str | None,
    typer.Option("--programme", metavar="NAME", help="The rules: claimscope, medicare, oig, self-disclosure or perm."),
]
RuleChanges = Annotated[
    list[str] | None,
    typer.Option(
        "--rule",
        metavar="NAME=VALUE",
        help="Change its figure, confidence, underpayments, unpaid or fewest. Repeatable.",
    ),
]


def chosen_programme(name: str | None, changes: list[str] | None, usual: "Programme") -> "Programme":
    from engine.sampling.programmes import programme_named

    programme = usual if name is None else programme_named(name)
    return programme.changed(pairs(changes, "--rule", "NAME=VALUE"))
