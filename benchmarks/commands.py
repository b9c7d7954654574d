"""Each command from a cold start, import included, on small and large inputs."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import large_files
from benchmarks.costs import Cost, cost_of, tenfold
from benchmarks.measurement import Measurement
from scripts.driving import CLAIMSCOPE

STRATA = ["--id", "id", "--variables", "size,visits,kind", "--outcome", "cost"]


def measure(seed: int) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def run(*arguments: object) -> Cost:
            return cost_of([*CLAIMSCOPE, *arguments], folder)

        start = min(run("--help").seconds for _ in range(3))
        yield Measurement("`claimscope --help`", "Under 0.5 s", f"{start:.2f} s", start < 0.5)

        sizes = {"small": 600, "large": 6000}
        made = [run("simulate", "--out", size, "--providers", count, "--seed", seed) for size, count in sizes.items()]
        yield tenfold("`simulate`: 200,000 claim lines, then 2 million", *made)
        run("leads", "small/claims.csv", "--out", "out")  # Compiles the kernels, where that is still to do.
        for command in ("inspect", "outliers", "cocluster", "leads"):
            options = [] if command == "inspect" else ["--out", "out"]
            yield tenfold(f"`{command}` on those", *(run(command, f"{size}/claims.csv", *options) for size in sizes))
        yield one_more_month(folder / "large/claims.csv")
        run("strata", large_files.frame(folder / "frame.csv", 1000, seed), "--out", "out", *STRATA)  # And its kernels
        yield many_variables(folder, seed)

        designs, draws = [], []
        for units in (100_000, 1_000_000):
            frame = large_files.frame(folder / "frame.csv", units, seed)
            designs.append(run("strata", frame, "--out", "out", *STRATA))
            draws.append(run("draw", frame, "--out", "out", "--design", "out/design.json", "--seed", 1, "--cv", 0.02))
        for command, (small, large) in {"strata": designs, "draw": draws}.items():
            yield tenfold(f"`{command}`: 100,000 units, then a million", small, large)
        both = designs[1].seconds + draws[1].seconds
        yield Measurement("`strata` and `draw` on a million units", "Under 20 s", f"{both:.1f} s together", both < 20)


def one_more_month(claims: Path) -> Measurement:
    *earlier, latest = large_files.monthly(claims, months=25)
    add, home = [*CLAIMSCOPE, "add", "--dataset", "Growing"], claims.parent / "home"
    everything, month = (cost_of([*add, *files], claims.parent, CLAIMSCOPE_HOME=home) for files in (earlier, [latest]))
    share = month.seconds / everything.seconds
    result = f"{month}; the two years {everything}: {share:.2f}"
    return Measurement("`add`: a month, to two years of claims", "A quarter of their time", result, share <= 0.25)


def many_variables(folder: Path, seed: int) -> Measurement:
    frame, variables = large_files.wide_frame(folder / "wide.csv", seed)
    options = ["--id", "id", "--variables", ",".join(variables), "--outcome", "cost", "--out", "out"]
    start = time.time()
    cost = cost_of([*CLAIMSCOPE, "strata", frame, *options], folder)
    seconds = (folder / "out/design.json").stat().st_mtime - start
    result = f"{seconds:.3g} s to the design; with the paper's method compared, {cost}"
    return Measurement("`strata`: 3,000 units of 100 variables", "10 s, then the comparison", result, seconds <= 10)
