from pathlib import Path
from typing import Annotated

import typer

from engine.commands.options import Columns, column_choices, names, note, print_json
from engine.commands.programme_options import ProgrammeName, RuleChanges, chosen_programme
from engine.errors import InputError


def recheck(
    universe: Annotated[Path, typer.Argument(help="Their universe: id, paid and any stratum.")],
    results: Annotated[Path, typer.Argument(help="Their results: id, paid, and overpayment or audited.")],
    column: Columns = None,
    seed: Annotated[
        list[str] | None, typer.Option(metavar="A,B", help="Their seed, or each stratum's in order.")
    ] = None,
    sort: Annotated[
        str | None, typer.Option(metavar="A,-B", help="Their frame's order, if not the file's. - is descending.")
    ] = None,
    generator: Annotated[str, typer.Option(help="rat-stats or sha-256.")] = "rat-stats",
    ratstats: Annotated[Path | None, typer.Option(metavar="FILE", help="The data file they gave RAT-STATS.")] = None,
    stated: Annotated[float | None, typer.Option(metavar="DOLLARS", help="The figure that they state.")] = None,
    programme: ProgrammeName = None,
    rule: RuleChanges = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", file_okay=False, help="Also write problems.csv here.")
    ] = None,
) -> None:
    """Check another party's sample, and put its figure beside ours."""
    from engine.casework import their_files
    from engine.core.export import write_results
    from engine.sampling import recheck as checking
    from engine.sampling.generator import read_seed
    from engine.sampling.programmes import OURS
    from engine.sampling.ratstats import differences_in
    from engine.sampling.redraw import TheirDraw

    if sort and not seed:
        raise InputError("--sort goes with --seed.")
    in_universe, in_results = their_files.columns_in(universe, results, column_choices(column))
    units = their_files.read_universe(universe, in_universe)
    seeds = tuple(read_seed(text) for given in seed or [] for text in names(given))
    claimed = checking.Claimed(
        chosen_programme(programme, rule, checking.Claimed.programme),
        stated,
        TheirDraw(seeds, names(sort), generator) if seeds else None,
        differences_in(ratstats.read_bytes()) if ratstats else None,
    )
    ours = claimed.programme if programme or rule else OURS
    found = checking.recheck(units, their_files.read_results(results, in_results, units), claimed, ours)
    if out:
        write_results(out, {"problems.csv": found.table})
    for sentence in (found.sentence, *found.notes):
        note(sentence)
    print_json(found.summary() | {"checked_against_manifest": False, "notes": found.notes})
