"""The two datasets that need no file, and the truth behind the first."""

from functools import cache

import pandas as pd

from engine.data import Dataset, load_dataset
from engine.data.changes import set_files
from engine.data.simulator.claims import Simulation, simulate_claims
from engine.data.simulator.paper import paper_links
from engine.workspace import Workspace


@cache
def demo_simulation() -> Simulation:
    """The demo's tables, among them `planted` and `exclusions`. Shared: do not change them."""
    return simulate_claims()


def demo_dataset(workspace: Workspace) -> Dataset:
    demo = demo_simulation()
    return _opened(workspace, "Demo claims", demo.claims, demo.providers.drop(columns=["specialty", "paid"]))


def paper_dataset(workspace: Workspace) -> Dataset:
    return _opened(workspace, "Ekin et al. example", paper_links())


def demo_review() -> pd.DataFrame:
    """Every demo line as a reviewer would find it: `audited` is what should have been paid."""
    demo = demo_simulation()
    lines = demo.claims[["claim_id", "line_number", "provider_id", "beneficiary_id"]].astype("str")
    return lines.assign(paid=demo.claims["paid"], audited=demo.owed)


def _opened(workspace: Workspace, name: str, lines: pd.DataFrame, *attributes: pd.DataFrame) -> Dataset:
    """Go in by the same door as a user's files."""
    with workspace.scratch() as folder:
        paths = [folder / f"{stem}.parquet" for stem in (name, "Demo providers")[: 1 + len(attributes)]]
        for table, path in zip((lines, *attributes), paths, strict=True):
            table.to_parquet(path, index=False)
        return load_dataset(workspace, set_files(workspace, name, paths[:1], paths[1:]).id)
