"""`claimscope profile`."""

from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.options import Attributes, Columns, DatasetName, Files, Scheduler, Seed, note, opened, print_json

if TYPE_CHECKING:
    from engine.profiles.provider import Profile

FIELDS = ["measure", "label", "value", "peer_median", "peer_low", "peer_high", "percentile", "peers"]
ALWAYS_GIVEN = ("paid", "patients", "paid_per_patient")


def profile(
    files: Files = None,
    *,
    dataset_name: DatasetName = None,
    provider: Annotated[str, typer.Option("--provider", metavar="ID", help="The provider's id, as in the file.")],
    specialty: Annotated[
        bool, typer.Option("--whole-specialty", help="Compare with the specialty, not only those who practise alike.")
    ] = False,
    columns: Columns = None,
    attributes: Attributes = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Set one provider's billing beside its peers', as JSON. It need not be a lead."""
    from engine.casework.leads import QueueSettings
    from engine.casework.profiles import profile_under
    from engine.profiles.wording import finding

    with opened(files, dataset_name, columns, attributes, scheduler) as (dataset, runner):
        found = profile_under(dataset, QueueSettings.current(dataset, seed), provider, specialty, runner)
    print_json(_as_json(found))
    note(finding(found))


def _as_json(found: "Profile") -> dict:
    """What the files cannot tell is null."""
    import pandas as pd

    from engine.profiles.wording import cautions, finding

    unknown = [name for name in ALWAYS_GIVEN if name not in set(found.overall.measure)]
    blanks = pd.DataFrame({"measure": unknown, "label": [found.label(name) for name in unknown], "peers": 0})
    rows = pd.concat([found.overall, blanks, found.habits, found.codes]).reindex(columns=FIELDS).astype({"peers": int})
    return {
        "provider_id": found.provider_id,
        "role": found.role,
        "peer_group": found.peers.description,
        "summary": finding(found),
        "notes": list(cautions(found)),
        "measures": rows.astype(object).where(rows.notna(), None).to_dict("records"),
    }
