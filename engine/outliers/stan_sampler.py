"""Sample the Student-t model with Stan, through cmdstanpy."""

import hashlib
import logging
import shutil
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import numpy as np
from filelock import FileLock

from engine.core.resources import resource
from engine.errors import InputError
from engine.outliers.student_t import Posterior, StudentT, centre_and_spread, compress

if TYPE_CHECKING:
    from cmdstanpy import CmdStanModel

HOW_TO_INSTALL = (
    "Stan needs CmdStan, which is not installed. Run `install_cmdstan` in ClaimScope's Python "
    "environment (on Windows, `install_cmdstan --compiler`; about 1 GB), or set the CMDSTAN "
    "variable to an existing copy, then restart ClaimScope. The built-in sampler needs neither."
)
CHAINS = 4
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
    centre, spread = centre_and_spread(values, model.least_scale)
    points = counts = np.empty(0)
    if len(values) > exact_up_to:
        values, (points, counts) = np.empty(0), compress(values, centre, spread)
    data = {"N": len(values), "residual": values, "G": len(points), "point": points}
    with TemporaryDirectory(dir=folder) as scratch:
        # Given dictionaries, cmdstanpy would write the residuals to the system's temporary folder.
        data_file, start_file = str(Path(scratch, "data.json")), str(Path(scratch, "start.json"))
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
    copy = folder / f"student_t_{version.hexdigest()[:12]}.stan"
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(copy.with_suffix(".lock")):
        if not copy.exists():
            shutil.copyfile(source, copy)
        try:
            return cmdstanpy.CmdStanModel(exe_file=cmdstanpy.compile_stan_file(copy))
        except (ValueError, RuntimeError, OSError) as error:
            raise InputError(
                "CmdStan could not compile the model. It needs make and the C++ compiler that it "
                "was built with; set the CXX variable to that compiler. The built-in sampler "
                "needs neither."
            ) from error
