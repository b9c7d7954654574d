"""claimscope strata: build strata on a frame, or apply a saved design to another."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.options import (
    Attributes,
    Columns,
    DatasetName,
    Files,
    Out,
    Scheduler,
    Seed,
    names,
    note,
    opened,
    pairs,
)
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.core.export import Output
    from engine.core.runner import Runner
    from engine.data import Dataset
    from engine.sampling.design import Design
    from engine.sampling.strata.settings import Limit, StrataSettings


def _option(name: str, metavar: str, text: str) -> typer.models.OptionInfo:
    return typer.Option(name, metavar=metavar, help=text)


def strata(
    files: Files = None,
    *,
    dataset_name: DatasetName = None,
    out: Out,
    id_column: Annotated[str | None, _option("--id", "COL", "The units' ids. Default: the row number.")] = None,
    variables: Annotated[str | None, _option("--variables", "A,B", "What the rules may use.")] = None,
    outcome: Annotated[str | None, _option("--outcome", "COL", "What to estimate; A,B for several.")] = None,
    method: Annotated[str, _option("--method", "precision|clusters", "Clusters is Kim et al.'s.")] = "precision",
    most: Annotated[
        int | None, _option("--strata", "N", "The most, in each group. Default: by held-out results.")
    ] = None,
    cv: Annotated[float, _option("--cv", "SHARE", "The target standard error of the total.")] = 0.02,
    clusters: Annotated[int | None, _option("--clusters", "K", "k for k-means. Default: by silhouette.")] = None,
    compare_by: Annotated[
        str | None, _option("--compare-by", "A,B", "Conventional strata to compare with. beds:30 cuts at 30.")
    ] = None,
    by: Annotated[str | None, _option("--by", "COL", "Separate strata for each value of this column.")] = None,
    keep: Annotated[
        list[str] | None, _option("--keep", "COL=LOW:HIGH", "Learn only from units in this range. Repeatable.")
    ] = None,
    cuts: Annotated[
        list[str] | None, _option("--cuts", "COL=A,B", "Your own cut points, in place of built rules. Repeatable.")
    ] = None,
    profiles: Annotated[
        bool, typer.Option("--profiles", help="FILE holds claims: stratify provider profiles derived from them.")
    ] = False,
    design: Annotated[Path | None, _option("--design", "FILE", "Apply this saved design instead.")] = None,
    columns: Columns = None,
    attributes: Attributes = None,
    seed: Seed = 0,
    scheduler: Scheduler = None,
) -> None:
    """Divide a frame into strata that can be stated as rules, or apply a saved design."""
    from engine.analyses.strata import carried_over, columns_of, frame_of, starting_point
    from engine.core.export import write_results
    from engine.sampling.design import Design
    from engine.sampling.strata.settings import StrataSettings
    from engine.sampling.thresholds import read_cuts

    if design and (variables or outcome or by or compare_by or keep or clusters or most or cuts):
        raise InputError("--design applies saved rules, so it cannot be combined with options that build new ones.")
    own = {name: read_cuts(points) for name, points in pairs(cuts, "--cuts", "COL=A,B").items()}
    saved = Design.from_json(design.read_bytes()) if design else None
    key = id_column or (saved.id_column if saved and saved.source == "table" else None)
    if attributes and key and not profiles:
        columns = [f"provider_id={key}", *(columns or [])]  # attributes join on the provider
    with opened(files, dataset_name, columns, attributes, scheduler) as (dataset, runner):
        source = saved.source if saved else "profiles" if profiles else "table"
        table = frame_of(dataset, source)
        extras: dict[str, Output] = {}
        if saved is None:
            usual = starting_point(dataset, source, runner).settings if profiles else None
            settings = StrataSettings(
                variables=_columns(variables, table.columns) or (usual.variables if usual else tuple(own)),
                outcomes=_columns(outcome, table.columns) or (usual.outcomes if usual else ()),
                id_column=id_column or (usual.id_column if usual else None),
                method=method,
                strata=most,
                cv=cv,
                clusters=clusters,
                compare_by=_columns(compare_by, table.columns) or (usual.compare_by if usual else ()),
                by=by,
                limits=_limits(keep),
                source=source,
                dollars=usual.dollars if usual else (),
                seed=seed,
            )
            saved, extras = _build(dataset, settings, own, runner)
        else:
            here = carried_over(dataset, replace(saved, id_column=id_column or saved.id_column), runner)
            saved = here.design
            for sentence in here.notes:
                note(sentence)
        frame = columns_of(dataset, source, [saved.id_column, *saved.rules.variables])
        results: dict[str, Output] = {
            "units.csv": saved.placed(frame),
            "strata.csv": saved.summary(frame),
            "design.json": saved.to_json(),
        }
        write_results(out, results | extras | ({"profiles.csv": table} if source == "profiles" else {}))


def _build(
    dataset: "Dataset", settings: "StrataSettings", cuts: dict[str, tuple[float, ...]], runner: "Runner"
) -> tuple["Design", dict[str, "Output"]]:
    """The design, and the files that only a new design has."""
    from engine.analyses.strata import own_rules, strata_review, strata_study

    study = strata_study(dataset, settings, runner)
    built = study.rules[settings.method]
    review = strata_review(dataset, (settings, own_rules(built, cuts) if cuts else built), runner)
    for sentence in (review.finding, *study.notes, *review.notes):
        note(sentence)
    files: dict[str, Output] = {
        "strata.csv": review.strata,
        "comparison.csv": study.comparison,
        "stratum_profiles.csv": review.portraits.rename(columns={"number": "stratum"}),
        "sensitivity.csv": review.sensitivity,
        "left_out.csv": study.left_out,
    }
    if settings.method == "clusters" and study.clusterings:
        files["cluster_profiles.csv"] = study.cluster_portraits
    return review.design, files


def _columns(value: str | None, headers: list[str]) -> tuple[str, ...]:
    """An A,B option, unless it is one header with a comma in it."""
    return (value,) if value and value in headers else names(value)


def _limits(keep: list[str] | None) -> tuple["Limit", ...]:
    from engine.sampling.strata.settings import Limit

    limits = []
    for column, span in pairs(keep, "--keep", "COL=LOW:HIGH").items():
        try:
            low, high = (float(end) if end.strip() else None for end in span.split(":"))
        except ValueError:
            raise InputError(f"--keep takes COL=LOW:HIGH, such as rate=-0.5:0.5 or years=3:, not {span!r}.") from None
        limits.append(Limit(column, low, high))
    return tuple(limits)
