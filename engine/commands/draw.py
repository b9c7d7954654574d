from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.options import Attributes, Columns, DatasetName, Files, names, note, opened, print_json
from engine.commands.programme_options import ProgrammeName, RuleChanges, chosen_programme
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.sampling.manifest import Manifest

DAY = ["%Y-%m-%d"]


def draw(
    files: Files = None,
    *,
    dataset_name: DatasetName = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="The folder for the results.")
    ] = None,
    design: Annotated[Path | None, typer.Option(metavar="FILE", help="The design.json to draw by.")] = None,
    seed: Annotated[float | None, typer.Option(help="Any number. Without it, one is generated.")] = None,
    size: Annotated[int | None, typer.Option(min=1, help="The number of units to draw.")] = None,
    cv: Annotated[float | None, typer.Option(help="Or the standard error wanted, as a share of the total.")] = None,
    margin: Annotated[float | None, typer.Option(help="Or the margin wanted: 0.05 for plus or minus 5%.")] = None,
    points: Annotated[
        float | None, typer.Option(help="Or the margin on a share or error rate: 3 for 3 points.")
    ] = None,
    discovery: Annotated[
        float | None, typer.Option(metavar="RATE", help="Or the fewest to find an error, if this share is wrong.")
    ] = None,
    sizes: Annotated[str | None, typer.Option(metavar="A,B", help="Or each stratum's size, or all.")] = None,
    confidence: Annotated[float, typer.Option(help="The confidence of --margin, --points or --discovery.")] = 0.95,
    share: Annotated[
        float | None, typer.Option(help="With --points: the share expected. Default: --error-rate, or else 0.5.")
    ] = None,
    take_all: Annotated[str, typer.Option(metavar="A,B", help="The numbers of strata to take whole.")] = "",
    psu: Annotated[
        str | None, typer.Option(metavar="COL", help="Draw these groups first. Sizes then count groups.")
    ] = None,
    per_psu: Annotated[int, typer.Option(min=2, help="With --psu: the units to draw from each group.")] = 10,
    spares: Annotated[int, typer.Option(min=0, help="Extra units to draw in each stratum.")] = 0,
    size_from: Annotated[str | None, typer.Option(metavar="COL", help="A proxy, or last year's value.")] = None,
    error_rate: Annotated[float | None, typer.Option(help="The error rate expected; 0.3 for an audit.")] = None,
    probe: Annotated[Path | None, typer.Option(metavar="FILE", help="A reviewed probe sample to size from.")] = None,
    allocation: Annotated[str, typer.Option(help="optimal, proportional or equal.")] = "optimal",
    costs: Annotated[str, typer.Option(metavar="A,B", help="The cost of a unit in each stratum.")] = "1",
    response: Annotated[str, typer.Option(metavar="A,B", help="The share expected to answer: one, or each's.")] = "1",
    region: Annotated[str | None, typer.Option(metavar="COL", help="The regions that need a minimum.")] = None,
    region_minimum: Annotated[int, typer.Option(min=0, help="The fewest units in each region.")] = 0,
    paid: Annotated[str | None, typer.Option(metavar="COL", help="Audit these payments of a design's units.")] = None,
    provider: Annotated[str | None, typer.Option(metavar="ID", help="Audit this provider, with no design.")] = None,
    unit: Annotated[str | None, typer.Option(help="With --provider: claim, line or patient.")] = None,
    start: Annotated[datetime | None, typer.Option(formats=DAY, help="With --provider: the first day.")] = None,
    end: Annotated[datetime | None, typer.Option(formats=DAY, help="With --provider: the last day.")] = None,
    codes: Annotated[str | None, typer.Option(metavar="A,B", help="With --provider: only these codes.")] = None,
    audited: Annotated[Path | None, typer.Option(metavar="FILE", help="With --provider: an id column to omit.")] = None,
    strata: Annotated[int, typer.Option(min=1, help="With --provider: the most strata by amount paid.")] = 3,
    cuts: Annotated[str, typer.Option(metavar="A,B", help="Or the amounts paid at which strata start.")] = "",
    programme: ProgrammeName = None,
    rule: RuleChanges = None,
    packet: Annotated[
        str | None, typer.Option(metavar="SAMPLE", help="Only write this sample's appeal packet.")
    ] = None,
    verify: Annotated[Path | None, typer.Option(metavar="FILE", help="Only check this manifest.json.")] = None,
    column: Columns = None,
    attributes: Attributes = None,
) -> None:
    """Draw a sample that anyone can repeat, by a design or from one provider's claims."""
    from engine.analyses import samples
    from engine.analyses.strata import carried_over
    from engine.casework import audits, review_files
    from engine.casework.packet import appeal_packet, memo_of
    from engine.core.export import write_results
    from engine.core.words import percent
    from engine.sampling.design import Design
    from engine.sampling.generator import RAT_STATS, STRONGER, new_seed
    from engine.sampling.manifest import Manifest, Recipe
    from engine.sampling.programmes import OURS
    from engine.sampling.sizing import (
        USUAL_ERROR_RATE,
        Sizing,
        cv_for,
        number_list,
        share_list,
        size_list,
        stratum_list,
    )
    from engine.sampling.thresholds import read_cuts
    from engine.sampling.universe import Universe

    if verify:
        _verify(Manifest.from_json(verify.read_bytes()), files, dataset_name, column, attributes)
        return
    if packet and out:
        with opened(files, dataset_name, column, attributes) as (dataset, _):
            write_results(out, {"packet.zip": appeal_packet(dataset, packet)})
        return

    for wrong, message in (
        (out is None, "Give --out DIR, the folder for the sample."),
        ((design and provider) or not (design or provider or psu), "Give either --design FILE or --provider ID."),
        (
            [size, cv, margin, points, discovery, sizes].count(None) != 5,
            "Give exactly one of --size, --cv, --margin, --points, --discovery and --sizes.",
        ),
        (share is not None and points is None, "--share goes with --points."),
        (provider and psu, "--psu draws several providers or groups, so it cannot go with --provider."),
        (design and cuts, "A design has its own cut points. Set them with strata --cuts."),
        (error_rate is not None and probe, "Give either --error-rate or --probe."),
        (bool(region) != bool(region_minimum), "--region and --region-minimum go together."),
        (
            not provider and any((unit, start, end, codes, audited)),
            "Units, dates, codes and --audited need --provider.",
        ),
        (not design and any((size_from, region, paid)), "--size-from, --region and --paid need --design."),
        ((programme or rule) and design and not paid, "A programme is for an audit: give --provider or --paid."),
    ):
        if wrong:
            raise InputError(message)
    assert out
    saved = Design.from_json(design.read_bytes()) if design else None

    with opened(files, dataset_name, column, attributes) as (dataset, runner):
        rules = chosen_programme(programme, rule, OURS)
        usual_rate = 1.0 if design and not paid else USUAL_ERROR_RATE
        sizing = Sizing(
            size=size,
            cv=cv if margin is None else cv_for(margin, confidence),
            sizes=() if sizes is None else size_list(sizes),
            points=None if points is None else points / 100,
            discovery=discovery,
            share=share if share is not None else error_rate if points and error_rate else 0.5,
            confidence=confidence if points or discovery or margin else 0.95,
            for_margin=margin is not None,
            error_rate=usual_rate if error_rate is None else error_rate,
            method=allocation,
            costs=number_list(costs, "costs"),
            response=share_list(response, "response"),
            region_minimum=region_minimum,
            take_all=stratum_list(take_all),
            per_psu=per_psu,
        )
        if provider:
            unit = unit or next(iter(samples.units_available(dataset)), "claim")
            left_out = {unit: review_files.listed_ids(audited)} if audited else {}
            first, last = start and start.date(), end and end.date()
            universe = Universe(provider, unit, first, last, names(codes), left_out, strata, read_cuts(cuts))
            recipe = Recipe(universe=universe, programme=rules)
        elif saved:
            recipe = Recipe(carried_over(dataset, saved, runner).design, None, paid, size_from, region, programme=rules)
            recipe = recipe.in_two_stages(psu) if psu else recipe
        elif psu in ("provider_id", dataset.roles.get("provider_id")):
            by_provider = samples.provider_strata(dataset, (strata, read_cuts(cuts), sizing), runner)
            recipe = Recipe(by_provider, paid="paid", programme=rules).in_two_stages("provider_id")
        else:
            raise InputError("Without --design, --psu must be provider_id: providers are drawn, and then their claims.")
        if probe:
            rate, probe_size = review_files.read_probe(probe, recipe)
            sizing = replace(sizing, error_rate=rate, probe_size=probe_size)
        runner.report("Drawing the sample")
        request = samples.Request(recipe, sizing)
        manifest, frame = audits.draw_sample(
            dataset, request, new_seed() if seed is None else seed, spares, seed_typed=seed is not None
        )
        memo = memo_of(dataset.records, manifest)
        write_results(out, {**_files(manifest), "memo.html": memo, "frame.csv": frame.units})
    note(f"Sample {manifest.key}: {manifest.sentence}")
    if manifest.generator_name != RAT_STATS:
        note(STRONGER)
    for sentence in frame.notes:
        note(sentence)
    if sizing.is_attribute:
        note(f"It is sized {sizing.purpose}. {sizing.basis}")
    elif manifest.expected_cv:
        error = percent(manifest.expected_cv, 2)
        note(f"Its standard error should be {error} of the total, going by {frame.sized_from}.")


def _verify(manifest: "Manifest", files: Files, name: str | None, column: Columns, attributes: Attributes) -> None:
    """Against the frame that the audit keeps, and say how any claims at hand differ from it."""
    from engine.casework import audits
    from engine.data import catalog
    from engine.sampling.draw import verify
    from engine.workspace import Workspace

    workspace = Workspace.open()
    entry = catalog.require_named(workspace, name) if name is not None else None
    changes = None
    if files or (entry and entry.state.files):
        with opened(files, name, column, attributes) as (dataset, _):
            audits.verified_frame(dataset, manifest)
            changes = audits.changes_since(dataset, manifest)
    else:
        units = audits.kept_frame(workspace.records.of(entry.id) if entry else workspace.records, manifest)
        if units is None:
            raise InputError(f"No frame is kept here for sample {manifest.key}. Give the files that it was drawn from.")
        verify(units, manifest)
    if changes:
        note(changes)
    differs = None if changes is None else bool(changes)
    print_json({"verified": True, "sample": manifest.key, "frame_hash": manifest.frame_hash, "data_changed": differs})


def _files(manifest: "Manifest") -> dict:
    from engine.sampling.workbook import reviewers_workbook

    columns = ["id", "stratum", "stratum_size", "weight", "position", "psu", "psu_count", "psu_size"]
    return {
        "sample.csv": manifest.rows().filter(columns),
        "spares.csv": manifest.rows(spares=True)[["id", "stratum", "stratum_size", "position"]],
        "manifest.json": manifest.to_json(),
        "workbook.xlsx": reviewers_workbook(manifest),
    }
