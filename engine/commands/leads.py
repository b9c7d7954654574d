"""`claimscope leads`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.options import Attributes, Columns, DatasetName, Files, Out, Scheduler, Seed, note, opened

if TYPE_CHECKING:
    from engine.casework.leads import Queue
    from engine.core.runner import Runner
    from engine.data import Dataset

Exclusions = Annotated[
    Path | None,
    typer.Option("--exclusions", metavar="FILE", help="OIG's exclusion list. By default, the one the dashboard uses."),
]


def leads(
    files: Files = None,
    *,
    dataset_name: DatasetName = None,
    out: Out,
    exclusions: Exclusions = None,
    columns: Columns = None,
    attributes: Attributes = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Rank the providers worth a look: leads.csv, and leads.xlsx for people."""
    from engine.casework.worklist import Worklist
    from engine.core.export import write_results
    from engine.core.words import dollars, plural

    with opened(files, dataset_name, columns, attributes, scheduler) as (dataset, runner):
        queue = queue_for(dataset, exclusions, seed, runner)
    worklist = Worklist(dataset, queue)
    rows = worklist.rows()
    rows["kinds"] = [" ".join(kinds) for kinds in rows.checks]
    wanted = ["provider_id", "rank", "at_risk", "reasons", "status", "name", "specialty", "kinds", "strength", "owner"]
    write_results(out, {"leads.csv": rows[wanted], "leads.xlsx": worklist.workbook()})
    for sentence in queue.evidence.notes:
        note(sentence)
    note(f"{plural(len(rows), 'lead')}, with {dollars(rows.at_risk.sum())} at risk.")


def queue_for(dataset: "Dataset", exclusions: Path | None, seed: int, runner: "Runner") -> "Queue":
    """A list given here serves this run only: the dashboard keeps the one it has."""
    from engine.casework.leads import QueueSettings, queue
    from engine.checks.exclusion import Exclusion, ExclusionSettings
    from engine.checks.lists.exclusion_list import store_list

    digest = store_list(dataset.workspace, exclusions) if exclusions else None
    instead = [Exclusion(ExclusionSettings.ruled_in(dataset.workspace, digest))] if digest else []
    return queue(dataset, QueueSettings.current(dataset, seed, *instead), runner)
