"""Sample the Student-t model with Stan, through cmdstanpy."""

import hashlib
import logging
import os
import re
import shutil
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock, Timeout

from engine.core.programs import stoppable
from engine.core.resources import resource
from engine.core.runner import task_cancelled
from engine.core.scratch import clear_abandoned, temporary
from engine.errors import Cancelled, InputError
from engine.outliers.student_t import Posterior, StudentT, centre_and_spread, compress

if TYPE_CHECKING:
    from cmdstanpy import CmdStanModel

HOW_TO_INSTALL = (
    "Stan needs CmdStan, which is not installed. Run `install_cmdstan` in ClaimScope's Python "
    "environment (on Windows, `install_cmdstan --compiler`; about 1 GB), or set the CMDSTAN "
    "variable to an existing copy, then restart ClaimScope. The built-in sampler needs neither."
)
CHAINS = 4
_PLAIN_PATH = re.compile(r"([A-Z]:)?[\w./-]+", re.ASCII)
_EXACT_RESIDUALS = 2000  # Stan's time grows with the residuals, so more than this are compressed


def cmdstan_is_installed() -> bool:
    import cmdstanpy

    try:
        cmdstanpy.cmdstan_path()
    except ValueError:
        return False
    return True


def sample_with_stan(
    values: np.ndarray,
    model: StudentT,
    seed: int,
    folder: Path,
    draws: int = 2000,
    exact_up_to: int = _EXACT_RESIDUALS,
) -> Posterior:
    """`folder` keeps the compiled program, and Stan's files while it runs."""
    import cmdstanpy

    program = compiled_program(folder)
    clear_abandoned(folder)
    centre, spread = centre_and_spread(values, model.least_scale)
    points = counts = np.empty(0)
    if len(values) > exact_up_to:
        values, (points, counts) = np.empty(0), compress(values, centre, spread)
    data = {"N": len(values), "residual": values, "G": len(points), "point": points}
    with temporary(folder) as scratch, stoppable(scratch):
        # Given dictionaries, cmdstanpy would write the residuals to the system's temporary folder.
        data_file, start_file = str(scratch / "data.json"), str(scratch / "start.json")
        cmdstanpy.write_stan_json(data_file, data | {"count": counts} | asdict(model))
        cmdstanpy.write_stan_json(start_file, {"location": centre, "scale": 1.5 * spread})
        fit = program.sample(
            data_file,
            inits=start_file,
            chains=CHAINS,
            parallel_chains=1,  # the runner already spreads fits over the cores
            iter_warmup=500,
            iter_sampling=draws // CHAINS,
            adapt_delta=0.9,
            seed=seed % 2**31,
            sig_figs=12,
            output_dir=scratch,
            show_progress=False,
        )
        return Posterior(np.array([fit.stan_variable(n) for n in ("location", "scale", "nu")]))


def compiled_program(folder: Path) -> "CmdStanModel":
    """Compile a copy of the program once, since the installed one may be read-only."""
    import cmdstanpy

    if not cmdstan_is_installed():
        raise InputError(HOW_TO_INSTALL)
    logging.getLogger("cmdstanpy").disabled = True  # it reports every chain of every fit
    source = resource("stan") / "student_t.stan"
    version = hashlib.sha256(source.read_bytes() + cmdstanpy.cmdstan_path().encode())
    program = folder / f"student_t_{version.hexdigest()[:12]}{'.exe' if os.name == 'nt' else ''}"
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(program.with_suffix(".lock")).acquire(cancel_check=task_cancelled().is_set):
            if not program.exists():
                _compile(source, program)
    except Timeout:
        raise Cancelled from None
    return cmdstanpy.CmdStanModel(exe_file=program)


def _compile(source: Path, program: Path) -> None:
    import cmdstanpy

    try:
        with TemporaryDirectory(prefix="stan-", dir=_place_for_make(program.parent)) as place, stoppable(Path(place)):
            built = cmdstanpy.compile_stan_file(shutil.copyfile(source, Path(place, source.name)))
            Path(shutil.copy(built, program.with_suffix(".partial"))).replace(program)
    except (ValueError, RuntimeError, FileNotFoundError) as error:
        raise InputError(
            "CmdStan could not compile the model. It needs make and the C++ compiler that it was built with; "
            "set the CXX variable to that compiler. The built-in sampler needs neither."
        ) from error


def _place_for_make(folder: Path) -> Path:
    """make cannot work where a path has a space or a quote. Compiling involves no data, so any folder will do."""
    import cmdstanpy

    temporary_folders = [os.environ[name] for name in ("TMPDIR", "TEMP") if name in os.environ]
    places = [str(folder), *temporary_folders, "/tmp", cmdstanpy.cmdstan_path()]
    for place in (Path(place).resolve() for place in places):
        if _PLAIN_PATH.fullmatch(place.as_posix()) and os.access(place, os.W_OK):
            return place
    raise InputError("Stan compiles only in a folder whose path has no spaces. Set the TMPDIR variable to one.")
