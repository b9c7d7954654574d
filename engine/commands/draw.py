from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.commands.draw_options import SizingOptions, UniverseOptions
from engine.commands.option_groups import with_option_groups
from engine.commands.options import Attributes, Columns, DatasetName, Files, note, opened, print_json
from engine.commands.programme_options import ProgrammeName, RuleChanges, chosen_programme
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.sampling.frames import Frame
    from engine.sampling.manifest import Manifest
    from engine.sampling.sizing import Sizing


@with_option_groups
def draw(
    files: Files = None,
    *,
    dataset_name: DatasetName = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="The folder for the results.")
    ] = None,
    design: Annotated[Path | None, typer.Option(metavar="FILE", help="The design.json to draw by.")] = None,
    seed: Annotated[float | None, typer.Option(help="Any number. Without it, one is generated.")] = None,
    wanted: SizingOptions,
    sample_design: Annotated[
        str | None, typer.Option(metavar="NAME", help="A way of selecting that your office added. Default: stratified.")
    ] = None,
    psu: Annotated[
        str | None, typer.Option(metavar="COL", help="Draw these groups first. Sizes then count groups.")
    ] = None,
    spares: Annotated[int, typer.Option(min=0, help="Extra units to draw in each stratum.")] = 0,
    size_from: Annotated[str | None, typer.Option(metavar="COL", help="A proxy, or last year's value.")] = None,
    region: Annotated[str | None, typer.Option(metavar="COL", help="The regions that need a minimum.")] = None,
    paid: Annotated[str | None, typer.Option(metavar="COL", help="Audit these payments of a design's units.")] = None,
    claims: UniverseOptions,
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
    from engine.sampling.design import Design
    from engine.sampling.generator import new_seed
    from engine.sampling.manifest import Manifest, Recipe
    from engine.sampling.programmes import OURS
    from engine.sampling.thresholds import read_cuts

    if verify:
        _verify(Manifest.from_json(verify.read_bytes()), files, dataset_name, column, attributes)
        return
    if packet and out:
        with opened(files, dataset_name, column, attributes) as (dataset, _):
            write_results(out, {"packet.zip": appeal_packet(dataset, packet)})
        return

    provider = claims.provider
    for wrong, message in (
        (out is None, "Give --out DIR, the folder for the sample."),
        ((design and provider) or not (design or provider or psu), "Give either --design FILE or --provider ID."),
        (not wanted.has_one_target, "Give exactly one of --size, --cv, --margin, --points, --discovery and --sizes."),
        (wanted.share is not None and wanted.points is None, "--share goes with --points."),
        (provider and psu, "--psu draws several providers or groups, so it cannot go with --provider."),
        (design and claims.cuts, "A design has its own cut points. Set them with strata --cuts."),
        (wanted.error_rate is not None and wanted.probe, "Give either --error-rate or --probe."),
        (bool(region) != bool(wanted.region_minimum), "--region and --region-minimum go together."),
        (not provider and claims.is_narrowed, "Units, dates, codes and --audited need --provider."),
        (not design and any((size_from, region, paid)), "--size-from, --region and --paid need --design."),
        ((programme or rule) and design and not paid, "A programme is for an audit: give --provider or --paid."),
    ):
        if wrong:
            raise InputError(message)
    assert out
    saved = Design.from_json(design.read_bytes()) if design else None

    with opened(files, dataset_name, column, attributes) as (dataset, runner):
        rules = chosen_programme(programme, rule, OURS)
        sizing = wanted.sizing(is_audit=bool(paid or not design))
        if provider:
            recipe = Recipe(universe=claims.universe(dataset), programme=rules)
        elif saved:
            recipe = Recipe(carried_over(dataset, saved, runner).design, None, paid, size_from, region, programme=rules)
            recipe = recipe.in_two_stages(psu) if psu else recipe
        elif psu in ("provider_id", dataset.roles.get("provider_id")):
            by_provider = samples.provider_strata(dataset, (claims.strata, read_cuts(claims.cuts), sizing), runner)
            recipe = Recipe(by_provider, paid="paid", programme=rules).in_two_stages("provider_id")
        else:
            raise InputError("Without --design, --psu must be provider_id: providers are drawn, and then their claims.")
        if sample_design:
            recipe = replace(recipe, sample_design=sample_design)
        if wanted.probe:
            rate, probe_size = review_files.read_probe(wanted.probe, recipe)
            sizing = replace(sizing, error_rate=rate, probe_size=probe_size)
        runner.report("Drawing the sample")
        request = samples.Request(recipe, sizing)
        manifest, frame = audits.draw_sample(
            dataset, request, new_seed() if seed is None else seed, spares, seed_typed=seed is not None
        )
        memo = memo_of(dataset.records, manifest)
        write_results(out, {**_files(manifest), "memo.html": memo, "frame.csv": frame.units})
    _describe(manifest, frame, sizing)


def _describe(manifest: "Manifest", frame: "Frame", sizing: "Sizing") -> None:
    from engine.core.words import percent
    from engine.sampling.generator import RAT_STATS, STRONGER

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
