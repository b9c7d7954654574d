from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

import typer

from engine.commands.options import Attributes, Columns, DatasetName, Files, Out, Scheduler, Seed, note, opened


def outliers(
    files: Files = None,
    *,
    dataset_name: DatasetName = None,
    out: Out,
    sampler: Annotated[Literal["builtin", "stan"], typer.Option(help="What fits the Student-t model.")] = "builtin",
    peers: Annotated[
        Literal["practice", "specialty", "state", "all"],
        typer.Option(help="Compare with those who practise alike, the specialty, the specialty in the state, or all."),
    ] = "practice",
    families: Annotated[
        Path | None, typer.Option(metavar="FILE", help="More code families: a CSV of name, kind, codes and unit.")
    ] = None,
    columns: Columns = None,
    attributes: Attributes = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Rank providers by how unlike their peers they are paid."""
    from engine.analyses import outliers as analysis
    from engine.core.export import write_results
    from engine.outliers.families import read_families
    from engine.outliers.listing import Listing, providers_file, write_services

    own = read_families(families) if families else ()
    with opened(files, dataset_name, columns, attributes, scheduler) as (dataset, runner):
        usual = analysis.default_settings(dataset)
        pipeline = replace(usual.pipeline, sampler=sampler)
        settings = replace(usual, seed=seed, pipeline=pipeline, families=(*own, *usual.families), peers=peers)
        result = analysis.outliers(dataset, settings, runner)
        runner.report("Writing files")
        services = partial(write_services, result)
        write_results(out, {"providers.csv": providers_file(result), "services.parquet": services})
    for sentence in (*result.notes, Listing(result).finding()):
        note(sentence)
