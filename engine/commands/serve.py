import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from engine.commands.options import Attributes, Columns, DatasetName, opened
from engine.core.resources import resource
from engine.errors import InputError


def serve(
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE...]", help="Files to open first.")] = None,
    dataset_name: DatasetName = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="By default 8501, or the next free.")] = None,
    browser: Annotated[bool, typer.Option(help="Open a browser.")] = True,
    host: Annotated[str, typer.Option(help="Beyond loopback, real data needs sign-in.")] = "127.0.0.1",
    demo: Annotated[bool, typer.Option("--demo", help="Serve the simulated data only, and take no uploads.")] = False,
    columns: Columns = None,
    attributes: Attributes = None,
) -> None:
    """Open the dashboard."""
    if (files or dataset_name) and demo:
        raise InputError("--demo serves the simulated data only. Leave out either --demo or the files.")
    if files or dataset_name:
        with opened(files, dataset_name, columns, attributes) as (dataset, _):
            os.environ["CLAIMSCOPE_DATASET"] = dataset.link
    if demo:
        os.environ["CLAIMSCOPE_DEMO"] = "1"
    from streamlit.web.cli import main as streamlit

    options = [f"--server.address={host}", f"--server.headless={not browser}"]
    sys.argv = ["streamlit", "run", str(resource("app.py")), *options, *([f"--server.port={port}"] if port else [])]
    streamlit(prog_name="streamlit")
