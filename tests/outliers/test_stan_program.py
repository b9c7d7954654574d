import tempfile
import threading
import time
from functools import partial

import numpy as np
import psutil
import pytest

from engine.core.runner import Runner
from engine.errors import Cancelled
from engine.outliers.stan_sampler import cmdstan_is_installed, sample_with_stan
from engine.outliers.student_t import StudentT

VALUES = np.random.default_rng(0).standard_t(4, 2000) + 3


def cancel_once_running(program, folder, draws):
    """Sample, and cancel as soon as `program` runs. Gives the programs that were then at work."""
    runner, seen = Runner(), []

    def cancel():
        while not (seen or runner.cancelled.is_set()):
            time.sleep(0.2)
            children = psutil.Process().children(recursive=True)
            if any(program in (child.as_dict(["name"])["name"] or "") for child in children):
                seen.extend(child for child in children if child not in before)
        runner.cancelled.set()

    before = psutil.Process().children(recursive=True)
    threading.Thread(target=cancel, daemon=True).start()
    with pytest.raises(Cancelled):
        runner.map(partial(sample_with_stan, VALUES, StudentT(), 1, folder), [draws], "Sampling")
    return seen


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_stan_can_be_cancelled_and_compiles_where_the_path_has_a_space(tmp_path, monkeypatch):
    if not cmdstan_is_installed():
        pytest.skip("CmdStan is not installed")
    (folder := tmp_path / "Application Support" / "O'Brien (audit)").mkdir(parents=True)
    monkeypatch.setattr(tempfile, "tempdir", str(folder))  # As in the dashboard

    compiling = cancel_once_running("cc1plus", folder, 400)
    assert compiling and [path.suffix for path in folder.glob("student_t_*")] in ([], [".lock"])
    assert sample_with_stan(VALUES, StudentT(), 1, folder, draws=400).medians[0] == pytest.approx(3, abs=0.1)
    sampling = cancel_once_running("student_t", folder, 40_000_000)
    assert sampling and not any(map(is_alive, compiling + sampling))
