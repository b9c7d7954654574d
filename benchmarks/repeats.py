"""Commands whose results are stored already, each the quickest of three runs."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.costs import cost_of
from benchmarks.measurement import Measurement
from scripts.driving import CLAIMSCOPE

RUNS, TARGET = 3, 0.7


def measure(seed: int) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(*arguments: object) -> float:
            return cost_of([*CLAIMSCOPE, *arguments], folder, CLAIMSCOPE_HOME=folder / "home").seconds

        def timed(job: str, seconds: list[float]) -> Measurement:
            return Measurement(job, f"{TARGET} s", f"{min(seconds):.2f} s", min(seconds) <= TARGET)

        run("simulate", "--out", ".", "--seed", seed)
        leads = ["leads", "claims.csv", "--out", "out", "--exclusions", "exclusions.csv"]
        run(*leads)
        lead = (folder / "out/leads.csv").read_text(encoding="utf-8").splitlines()[1].partition(",")[0]
        yield timed("`leads` again, on 200,000 lines", [run(*leads) for _ in range(RUNS)])
        out = ["--out", "out"]
        for command, options in {"outliers": out, "cocluster": out, "profile": ["--provider", lead]}.items():
            _, *again = (run(command, "claims.csv", *options) for _ in range(RUNS + 1))
            yield timed(f"`{command}` again", again)
        yield timed("`checks`", [run("checks") for _ in range(RUNS)])
        after_decisions = []
        for owner in range(RUNS):
            run("decide", "claims.csv", "--provider", lead, "--status", "reviewing", "--owner", owner)
            after_decisions.append(run(*leads))
        yield timed("`leads` after a decision, which changes its files", after_decisions)
