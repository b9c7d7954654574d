"""The wall time and peak memory of a whole process."""

import io
import os
import subprocess
import tarfile
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.measurement import Measurement

RELEASE = "d7a6e20"  # 1.0.0


@dataclass(frozen=True)
class Cost:
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.gigabytes:.1f} GB"


def cost_of(command: list, folder: Path, **variables: object) -> Cost:
    """It starts with nothing stored, unless `CLAIMSCOPE_HOME` is among its environment's `variables`."""
    with tempfile.TemporaryDirectory(dir=folder) as home, tempfile.TemporaryFile() as output:
        environment = {name: str(value) for name, value in {**os.environ, "CLAIMSCOPE_HOME": home, **variables}.items()}
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), cwd=folder, env=environment, stdout=output, stderr=output)
        while process.poll() is None:
            peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        if process.returncode:
            output.seek(0)
            raise subprocess.SubprocessError(output.read().decode())
        return Cost(time.perf_counter() - start, peak / 1e9)


def tenfold(job: str, small: Cost, large: Cost) -> Measurement:
    ratio = large.seconds / small.seconds
    return Measurement(job, "At most 12 times the time", f"{small}; then {large}: {ratio:.1f} times", ratio <= 12)


def release_in(folder: Path) -> Path:
    """The code of release 1.0.0, from the repository's history, to put on `PYTHONPATH`."""
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=Path(__file__).parents[1])
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder / RELEASE, filter="data")
    return folder / RELEASE
