"""A file the size of HHS's Medicaid provider spending. It needs about 25 GB of disk."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import large_files
from benchmarks.costs import cost_of
from benchmarks.measurement import Measurement
from scripts.driving import CLAIMSCOPE

ROWS = 227_000_000


def measure(seed: int) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as name:
        file = large_files.medicaid(Path(name) / "spending.parquet", ROWS, seed)
        cost = cost_of([*CLAIMSCOPE, "leads", file, "--out", "out"], Path(name))
    met = cost.seconds <= 20 * 60 and cost.gigabytes <= 8
    yield Measurement("`leads` on 227 million rows of Parquet", "Within 20 minutes and 8 GB", str(cost), met)
