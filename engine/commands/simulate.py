from typing import Annotated

import typer

from engine.commands.options import Out, Seed, note, terminal_runner


def simulate(
    out: Out,
    providers: Annotated[int, typer.Option(help="Claim lines grow in step: about 340 a provider.")] = 600,
    seed: Seed = 0,
) -> None:
    """Write fictional demo files, and what was planted in them."""
    from engine.core.export import write_results
    from engine.core.words import plural
    from engine.data.simulator.claims import simulate_claims
    from engine.data.simulator.paper import paper_links

    with terminal_runner() as runner:
        runner.report("Simulating claims")
        demo = simulate_claims(providers, seed)
        runner.report("Writing files")
        write_results(
            out,
            {
                "claims.csv": demo.claims_csv(),
                "providers.csv": demo.providers,
                "exclusions.csv": demo.exclusions,
                "planted.csv": demo.planted,
                "paper_example.csv": paper_links(seed),
            },
        )
    note(f"Wrote {plural(len(demo.claims), 'claim line')} of {plural(providers, 'provider')} to {out}.")
