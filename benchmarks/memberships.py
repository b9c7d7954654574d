"""Whether the providers that a fit is sure of keep their cluster under another seed, on the public files."""

import tempfile
import time
from collections.abc import Iterator
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks.measurement import Measurement
from engine.analyses.coclusters import matrix_of
from engine.coclustering.fit import fit
from engine.coclustering.matrix import indicator
from engine.coclustering.result import Memberships
from engine.coclustering.settings import Settings
from engine.core.runner import Runner, task_seed
from engine.data import open_dataset
from engine.workspace import Workspace

DATA = Path(__file__).parents[2] / "shared/data"
SEEDS = 3
FILES = [  # job, file, columns, the least share of providers to be sure of
    ("Outpatient claims", "claims/outpatient.csv.zip", {}, 0.25),
    ("Their attending physicians", "claims/outpatient.csv.zip", {"provider_id": "AttendingPhysician"}, 0.1),
    ("Three states' Part B billing", "part_b/three_states_2012.csv.gz", {}, 0.65),
]


def measure(seed: int) -> Iterator[Measurement]:
    for job, name, columns, least in FILES:
        target = f"{least:.0%} given 0.9 or more; 97% of those keep their cluster"
        if not (DATA / name).exists():
            yield Measurement(job, target, "the file is absent", None)
            continue
        with tempfile.TemporaryDirectory() as home:
            matrix = matrix_of(open_dataset(Workspace.open(Path(home)), [DATA / name], columns), Settings())
        start = time.process_time()
        fits = [fit(matrix, Settings(seed=task_seed(seed, n)), Runner()).providers for n in range(SEEDS)]
        seconds = (time.process_time() - start) / SEEDS
        sure = [side.sure.mean() for side in fits]
        kept = [keep_their_cluster(one, other)[one.sure].mean() for one, other in permutations(fits, 2)]
        result = f"{np.mean(sure):.1%} (least {min(sure):.1%}); {np.mean(kept):.1%} (least {min(kept):.1%})"
        yield Measurement(job, target, f"{result}; {seconds:.0f} s a fit", min(sure) >= least and min(kept) >= 0.97)


def keep_their_cluster(one: Memberships, other: Memberships) -> np.ndarray:
    """Clusters are matched one to one, so a split or a merger counts as a change for the smaller part."""
    overlap = (indicator(one.cluster, one.clusters).T @ indicator(other.cluster, other.clusters)).toarray()
    names = np.full(one.clusters, -1)
    own, matched = linear_sum_assignment(overlap, maximize=True)
    names[own] = matched
    return np.asarray(names[one.cluster] == other.cluster)
