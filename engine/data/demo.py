"""The two datasets that need no file, and the truth behind the first."""

from datetime import date
from functools import cache
from pathlib import Path

import pandas as pd
from filelock import FileLock

from engine.data import Dataset, catalog, load_dataset
from engine.data.changes import add_files, set_files
from engine.data.simulator.claims import Simulation, simulate_claims
from engine.data.simulator.paper import paper_links
from engine.data.sources import content_of
from engine.workspace import Workspace

Tables = dict[str, pd.DataFrame]  # By the name of its file

LATEST_MONTH = date(2024, 12, 1)


@cache
def demo_simulation() -> Simulation:
    """The demo's tables, among them `planted` and `exclusions`. Shared: do not change them."""
    return simulate_claims()


def playing(scheme: str) -> str:
    """The id of the first provider who has this part in the demo."""
    planted = demo_simulation().planted
    return planted.provider_id[planted.scheme == scheme].iloc[0]


def demo_dataset(workspace: Workspace) -> Dataset:
    """Its last month comes as a second delivery, so that there is something new to show."""
    demo = demo_simulation()
    is_latest = demo.claims["service_date"] >= LATEST_MONTH
    deliveries = {"Demo claims": demo.claims[~is_latest], f"Demo claims of {LATEST_MONTH:%B}": demo.claims[is_latest]}
    return _opened(workspace, deliveries, {"Demo providers": demo.providers.drop(columns=["specialty", "paid"])})


def paper_dataset(workspace: Workspace) -> Dataset:
    return _opened(workspace, {"Ekin et al. example": paper_links()}, {})


def demo_review() -> pd.DataFrame:
    """Every demo line as a reviewer would find it: `audited` is what should have been paid."""
    demo = demo_simulation()
    lines = demo.claims[["claim_id", "line_number", "provider_id", "beneficiary_id"]].astype("str")
    return lines.assign(paid=demo.claims["paid"], audited=demo.owed)


def _opened(workspace: Workspace, deliveries: Tables, attributes: Tables) -> Dataset:
    """Go in by the same door as a user's files. The dataset has the name of its first."""
    name = next(iter(deliveries))
    with workspace.scratch() as folder, FileLock(workspace.folder("locks") / "demo.lock"):
        (first, *later), rosters = _written(folder, deliveries), _written(folder, attributes)
        entry = catalog.named(workspace, name)
        if not entry or {file.digest for file in entry.state.files} != set(map(content_of, [first, *later, *rosters])):
            entry = set_files(workspace, name, [first], rosters)
            for path in later:
                entry = add_files(workspace, name, [path])
        return load_dataset(workspace, entry.id)


def _written(folder: Path, tables: Tables) -> list[Path]:
    paths = [folder / f"{name}.parquet" for name in tables]
    for table, path in zip(tables.values(), paths, strict=True):
        table.to_parquet(path, index=False)
    return paths
