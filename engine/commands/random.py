from typing import Annotated

import typer

from engine.commands.options import note, print_json


def random(
    seed: Annotated[float, typer.Option(help="Any number, decimals included, as in RAT-STATS.")],
    low: Annotated[int, typer.Option(help="The lowest number that can be drawn.")],
    high: Annotated[int, typer.Option(help="The highest number that can be drawn.")],
    size: Annotated[int, typer.Option(help="How many numbers to draw.")],
    spares: Annotated[int, typer.Option(help="How many more to draw after them.")] = 0,
    generator: Annotated[str, typer.Option(help="rat-stats, or sha-256 for a very large range.")] = "rat-stats",
) -> None:
    """Draw the random numbers that RAT-STATS draws."""
    from engine.sampling.generator import generator_for, random_numbers, seed_text

    sample, spare = random_numbers(seed, low, high, size, spares, generator)
    if generator == "rat-stats" != generator_for([(high - low + 1, size)]):
        note("In so large a range, some numbers may have no chance under any seed. --generator sha-256 reaches all.")
    print_json({"seed": seed_text(seed), "sample": sample, "spares": spare})
