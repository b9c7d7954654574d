"""A Dask cluster of separate processes, each in a folder of its own, gives what this machine gives."""

import os
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pytest
from distributed import Client

from engine.data.simulator.claims import simulate_claims
from scripts.driving import free_port


@pytest.fixture
def dask(tmp_path):
    address = f"tcp://127.0.0.1:{free_port()}"
    with ExitStack() as stack:

        def start(name, *arguments):
            folder = tmp_path / name
            folder.mkdir()
            environment = {**os.environ, "CLAIMSCOPE_HOME": str(folder / "unused")}
            command = [sys.executable, "-m", "dask", *arguments, "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
            process = stack.enter_context(subprocess.Popen(command, cwd=folder, env=environment))
            stack.callback(process.kill)
            return process

        start("scheduler", "scheduler", "--host", address)
        workers = {
            name: start(name, "worker", address, "--host=127.0.0.1", "--nthreads=1", "--no-nanny", f"--name={name}")
            for name in ("doomed", "survivor")
        }
        client = stack.enter_context(Client(address, timeout=120, set_as_default=False))
        client.wait_for_workers(2, timeout=120)
        yield address, client, workers


def test_results_are_identical_though_a_worker_dies_midway(dask, cli, tmp_path, monkeypatch):
    address, client, workers = dask
    claims = tmp_path / "claims.parquet"
    simulate_claims(providers=200, seed=3).claims.to_parquet(claims)

    def is_busy(dask_scheduler):
        return any(worker.name == "doomed" and worker.processing for worker in dask_scheduler.workers.values())

    def kill_once_busy():
        while not client.run_on_scheduler(is_busy):
            time.sleep(0.01)
        workers["doomed"].kill()

    killer = threading.Thread(target=kill_once_busy, daemon=True)
    killer.start()
    for place, options in {"cluster": ["--scheduler", address], "local": []}.items():
        monkeypatch.setenv("CLAIMSCOPE_HOME", str(tmp_path / f"home-{place}"))
        for command in ("outliers", "cocluster", "leads"):
            outcome = cli(command, claims, "--out", tmp_path / place / command, *options)
            assert outcome.status == 0, outcome.err
    assert workers["doomed"].poll() is not None

    files = sorted(path.relative_to(tmp_path / "local") for path in (tmp_path / "local").rglob("*.*"))
    assert len(files) >= 6
    for file in files:
        assert (tmp_path / "cluster" / file).read_bytes() == (tmp_path / "local" / file).read_bytes(), file
    assert not list(tmp_path.glob("*/unused"))
