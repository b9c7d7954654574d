"""The largest jobs: the national Part B file, and 50 million claim lines. They need about 20 GB of disk."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import large_files
from benchmarks.costs import cost_of, release_in, tenfold
from benchmarks.measurement import Measurement
from scripts.driving import CLAIMSCOPE


def measure(seed: int) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        yield from part_b(Path(name), seed)
    with tempfile.TemporaryDirectory() as name:
        yield from claim_lines(Path(name), seed)


def part_b(folder: Path, seed: int) -> Iterator[Measurement]:
    job, target = "`outliers` on five million rows of CSV", "At most 2.5 times an analyst's script, in 2.5 GB"
    if not large_files.THREE_STATES.exists():
        yield Measurement(job, target, "Skipped: needs the three states' file", None)
        return
    costs = []
    for rows in (500_000, 5_000_000):
        file = large_files.part_b(folder / "part_b_2012.csv", rows, seed)
        costs.append(cost_of([*CLAIMSCOPE, "outliers", file, "--out", "out"], folder))
    ours, theirs = costs[-1], cost_of([sys.executable, Path(__file__).with_name("analyst_script.py"), file], folder)
    ratio = ours.seconds / theirs.seconds
    result = f"{ours}; the script {theirs}: {ratio:.1f} times"
    yield Measurement(job, target, result, ratio <= 2.5 and ours.gigabytes <= 2.5)
    yield tenfold("`outliers`: 500,000 rows, then five million", *costs)


def claim_lines(folder: Path, seed: int) -> Iterator[Measurement]:
    def leads(parts: Path) -> list:
        return [*CLAIMSCOPE, "leads", parts, "--out", "out"]

    release = release_in(folder)
    files = {
        millions: large_files.claim_lines(folder / str(millions), millions * 10**6, seed) for millions in (2, 5, 50)
    }
    cost_of(leads(files[2]), folder, PYTHONPATH=release)  # Compiles its kernels.
    ours = {millions: cost_of(leads(parts), folder) for millions, parts in files.items()}
    for millions in (2, 50):
        theirs = cost_of(leads(files[millions]), folder, PYTHONPATH=release)
        ratio = ours[millions].seconds / theirs.seconds
        job, target = f"`leads` on {millions} million lines of Parquet", "No slower than 1.0.0, which has fewer checks"
        yield Measurement(job, target, f"{ours[millions]}; 1.0.0 {theirs}: {ratio:.2f} times", ratio <= 1)
    yield tenfold("`leads`: 5 million lines, then 50 million", ours[5], ours[50])
