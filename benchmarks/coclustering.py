"""Co-clustering: regions, calibration, the House votes, and speed beside graph-tool and sparsebm.

Each peer needs its own interpreter, named in GRAPH_TOOL_PYTHON or SPARSEBM_PYTHON. Times are CPU seconds.
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import SpectralCoclustering
from sklearn.metrics import adjusted_rand_score

from benchmarks.block_draws import calibration
from benchmarks.measurement import Measurement
from engine.coclustering.families import FAMILIES
from engine.coclustering.fit import best_clusters, fit
from engine.coclustering.matrix import LinkMatrix, answer_columns, answer_matrix, link_matrix
from engine.coclustering.model import model_of, partition
from engine.coclustering.result import Fit
from engine.coclustering.rings.find import find_rings
from engine.coclustering.settings import MODELS, Settings
from engine.coclustering.sweep import sweep
from engine.core.runner import Runner, task_seed
from engine.data.simulator.market import MarketShape, simulate_market

HERE = Path(__file__).parent
VOTES = HERE.parents[1] / "shared/data/other/house_votes_1984.csv"
MARKET = MarketShape()
LARGE_LINKS = 4_000_000


def measure(seed: int) -> Iterator[Measurement]:
    _whole_run(simulate_market(_scaled(20_000), seed).links())  # compiles
    yield _regions(seed)
    yield from _calibration(seed)
    yield _house_votes(seed)
    yield from _against_peers(seed)
    yield from _growth(seed)


def _regions(seed: int) -> Measurement:
    rng = np.random.default_rng(seed)
    scores, right = [], 0
    for _ in range(5):
        shape = replace(
            _scaled(round(MARKET.links * rng.uniform(0.3, 1))),
            regions=int(rng.integers(3, 16)),
            travel=rng.uniform(0.02, 0.15),
            size_spread=rng.uniform(0.8, 1.3),
            hubs=int(rng.integers(3)),
        )
        market = simulate_market(shape, int(rng.integers(2**31)))
        matrix = link_matrix(market.links())
        providers = fit(matrix, Settings(), Runner()).providers
        scores.append(adjusted_rand_score(market.provider_region[_positions(matrix)], providers.cluster))
        right += providers.clusters == shape.regions
    result = f"mean {np.mean(scores):.3f}, worst {min(scores):.3f}; K right in {right}"
    return Measurement("Regions of 5 markets of random shape, K chosen", "ARI 0.98", result, np.mean(scores) >= 0.98)


def _calibration(seed: int) -> Iterator[Measurement]:
    for model in MODELS:
        found = calibration(model, 30, seed)
        result = f"{found.covered:.1%} of {found.intervals}"
        yield Measurement(f"95% intervals, {model}", "cover about 95%", result, abs(found.covered - 0.95) <= 0.035)
        result = f"{found.right:.1%} of {found.members} right, given {found.stated:.1%} on average"
        met = abs(found.right - found.stated) <= 0.05
        yield Measurement(f"Members given 0.7 to 0.9, {model}", "right about 80% of the time", result, met)


def _house_votes(seed: int) -> Measurement:
    job, target = "Party from the House votes, two clusters, 10 seeds", "ARI at least SpectralCoclustering's"
    if not VOTES.exists():
        return Measurement(job, target, "the file is absent", None)
    votes = pd.read_csv(VOTES)
    matrix = answer_matrix(votes[answer_columns(votes)])
    cells = matrix.counts.toarray()
    voted = cells.any(axis=1)  # the peer cannot take an empty row, so neither side is scored on it
    ours, theirs = [], []
    for own_seed in (task_seed(seed, n) for n in range(10)):
        cluster = fit(matrix, Settings(provider_clusters=2, seed=own_seed), Runner()).providers.cluster
        ours.append(adjusted_rand_score(votes["Class"][voted], cluster[voted]))
        peer = SpectralCoclustering(2, random_state=own_seed).fit(cells[voted])
        theirs.append(adjusted_rand_score(votes["Class"][voted], peer.row_labels_))
    result = f"{np.mean(ours):.3f} against {np.mean(theirs):.3f}"
    return Measurement(job, target, result, np.mean(ours) >= np.mean(theirs))


def _against_peers(seed: int) -> Iterator[Measurement]:
    market = simulate_market(MARKET, seed)
    matrix, fitted, seconds = _whole_run(market.links())
    truth = market.provider_region[_positions(matrix)]
    ours = f"{seconds:.1f} s (ARI {adjusted_rand_score(truth, fitted.providers.cluster):.3f})"
    for name, variable in (("graph_tool", "GRAPH_TOOL_PYTHON"), ("sparsebm", "SPARSEBM_PYTHON")):
        job = f"Whole default run on {matrix.counts.nnz:,} links, against {name.replace('_', '-')}"
        if not (python := os.environ.get(variable)):
            yield Measurement(job, "5 times as fast", f"{ours}; set {variable} for the peer", None)
            continue
        peer = _peer(python, name, matrix)
        theirs = f"{peer['seconds']:.1f} s (ARI {adjusted_rand_score(truth, peer['labels']):.3f})"
        ratio = peer["seconds"] / seconds
        yield Measurement(job, "5 times as fast", f"{ratio:.1f} times: {ours} against {theirs}", ratio >= 5)
        if "sweep" in peer:
            one = _sweep_seconds(matrix, fitted)
            result = f"{peer['sweep'] / one:.0f} times: {one * 1e3:.1f} ms against {peer['sweep'] * 1e3:.0f} ms"
            yield Measurement(
                "One Gibbs sweep, against graph-tool", "100 times as fast", result, peer["sweep"] >= 100 * one
            )


def _growth(seed: int) -> Iterator[Measurement]:
    with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # so that the peak memory is this job's alone
        small, large, peak = fresh.submit(_two_sizes, LARGE_LINKS, seed).result()
    result = f"{large / small:.1f} times: {small:.1f} s, then {large:.1f} s"
    yield Measurement("Ten times the links", "at most 12 times the time", result, large <= 12 * small)
    yield Measurement(f"Peak memory on {LARGE_LINKS:,} links, simulation included", "2 GB", f"{peak:.2f} GB", peak <= 2)


def _two_sizes(links: int, seed: int) -> tuple[float, float, float]:
    _, small, large = (_whole_run(simulate_market(_scaled(n), seed).links())[2] for n in (20_000, links // 10, links))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return small, large, peak / 1e9


def _whole_run(links: pd.DataFrame) -> tuple[LinkMatrix, Fit, float]:
    """From the table of links to clusters and rings."""
    start = time.process_time()
    matrix = link_matrix(links)
    fitted = fit(matrix, Settings(), Runner())
    find_rings(matrix.links, *best_clusters(matrix, 0, Runner()), Runner())
    return matrix, fitted, time.process_time() - start


def _sweep_seconds(matrix: LinkMatrix, fitted: Fit) -> float:
    model, rng = model_of(FAMILIES[fitted.model], matrix.links), np.random.default_rng(0)
    state = partition(model, [side.cluster for side in fitted.sides], fitted.rate.shape)
    start = time.thread_time()
    for _ in range(200):
        sweep(model, state, rng)
    return (time.thread_time() - start) / 200


def _peer(python: str, name: str, matrix: LinkMatrix) -> dict:
    cells = matrix.counts.tocoo()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "links.npz")
        np.savez(path, rows=cells.row, columns=cells.col, shape=cells.shape, regions=MARKET.regions)
        environment = {**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        output = subprocess.check_output([python, HERE / "peers" / f"{name}_fit.py", path], env=environment, text=True)
    return json.loads(output.splitlines()[-1])


def _scaled(links: int) -> MarketShape:
    return replace(MARKET, providers=links // 150, beneficiaries=links // 6, links=links)


def _positions(matrix: LinkMatrix) -> list[int]:
    return [int(provider[1:]) for provider in matrix.providers]
