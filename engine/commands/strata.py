"""claimscope strata: build strata on a frame, or apply a saved design to another."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.option_groups import with_option_groups
from engine.commands.options import Attributes, Columns, DatasetName, Files, Out, Scheduler, Seed, note, opened
from engine.commands.strata_options import BuildOptions
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.core.export import Output
    from engine.core.runner import Runner
    from engine.data import Dataset
    from engine.sampling.design import Design
    from engine.sampling.strata.settings import StrataSettings


@with_option_groups
def strata(
    files: Files = None,
    *,
    dataset_name: DatasetName = None,
    out: Out,
    id_column: Annotated[
        str | None, typer.Option("--id", metavar="COL", help="The units' ids. Default: the row number.")
    ] = None,
    asked: BuildOptions,
    design: Annotated[Path | None, typer.Option(metavar="FILE", help="Apply this saved design instead.")] = None,
    columns: Columns = None,
    attributes: Attributes = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Divide a frame into strata that can be stated as rules, or apply a saved design."""
    from engine.sampling.design import Design

    if design and asked.shapes_rules:
        raise InputError("--design applies saved rules, so it cannot be combined with options that build new ones.")
    cuts = asked.own_cuts()
    saved = Design.from_json(design.read_bytes()) if design else None
    key = id_column or (saved.id_column if saved and saved.source == "table" else None)
    if attributes and key and not asked.profiles:
        columns = [f"provider_id={key}", *(columns or [])]  # Attributes join on the provider.
    with opened(files, dataset_name, columns, attributes, scheduler) as (dataset, runner):
        if saved:
            _apply(dataset, replace(saved, id_column=id_column or saved.id_column), out, runner)
        else:
            settings = asked.settings(dataset, id_column, seed, runner)
            _build(dataset, settings, cuts, out, runner)
            _compare(dataset, settings, out, runner)


def _apply(dataset: "Dataset", saved: "Design", out: Path, runner: "Runner") -> None:
    from engine.analyses.strata import carried_over
    from engine.core.export import write_results

    here = carried_over(dataset, saved, runner)
    write_results(out, _design_files(dataset, here.design) | {"strata.csv": here.strata[["stratum", "rule", "units"]]})
    for sentence in here.notes:
        note(sentence)


def _build(
    dataset: "Dataset", settings: "StrataSettings", cuts: dict[str, tuple[float, ...]], out: Path, runner: "Runner"
) -> None:
    """Write every file by the chosen method alone, so that the design is ready before the other method starts."""
    from engine.analyses.strata import method_study, own_rules, strata_review
    from engine.core.export import write_results

    study = method_study(dataset, settings, runner)
    built = study.rules[settings.method]
    review = strata_review(dataset, (settings, own_rules(built, cuts) if cuts else built), runner)
    files = _design_files(dataset, review.design) | {
        "strata.csv": review.strata,
        "comparison.csv": study.comparison,
        "stratum_profiles.csv": review.portraits.rename(columns={"number": "stratum"}),
        "sensitivity.csv": review.sensitivity,
        "left_out.csv": study.left_out,
    }
    if study.clusterings:
        files["cluster_profiles.csv"] = study.cluster_portraits
    write_results(out, files)
    for sentence in (review.finding, *study.notes, *review.notes):
        note(sentence)
    note("The design is written. The other method's row of comparison.csv follows.")


def _compare(dataset: "Dataset", settings: "StrataSettings", out: Path, runner: "Runner") -> None:
    from engine.analyses.strata import strata_study
    from engine.core.export import write_results

    write_results(out, {"comparison.csv": strata_study(dataset, settings, runner).comparison})


def _design_files(dataset: "Dataset", design: "Design") -> dict[str, "Output"]:
    from engine.analyses.strata import columns_of, frame_of

    frame = columns_of(dataset, design.source, [design.id_column, *design.rules.variables])
    files: dict[str, Output] = {"units.csv": design.placed(frame), "design.json": design.to_json()}
    if design.source == "profiles":
        files["profiles.csv"] = frame_of(dataset, design.source)
    return files
