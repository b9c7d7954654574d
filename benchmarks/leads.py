"""The demo's queue: how much of its top is planted."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from benchmarks.measurement import Measurement
from engine.casework.leads import QueueSettings, queue
from engine.casework.worklist import Worklist
from engine.core.runner import task_seed
from engine.data import open_dataset, views
from engine.data.simulator.claims import simulate_claims
from engine.exclusions import lists
from engine.workspace import Workspace

WORLDS, TOP = 5, 20


def measure(seed: int) -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace.open(Path(folder, "home"))
        yield from quality(workspace, seed)


def quality(workspace: Workspace, seed: int) -> Iterator[Measurement]:
    worlds = pd.DataFrame([_world(workspace, task_seed(seed, world)) for world in range(WORLDS)])
    yield Measurement(
        f"Planted among the top {TOP} leads, in each of {WORLDS} simulations",
        "At least 18",
        f"{', '.join(map(str, worlds.top))} (ranking by total paid: {', '.join(map(str, worlds.by_paid))})",
        bool(worlds.top.min() >= 18),
    )
    found, rings = worlds.rings_found.sum(), worlds.rings.sum()
    yield Measurement(
        "Planted rings with every provider in the queue", "All", f"{found} of {rings}", bool(found == rings)
    )
    queued = f"{worlds.queued.sum()} of {worlds.planted.sum()}, among {worlds.leads.sum()} leads"
    yield Measurement("Planted providers anywhere in the queue", "", queued, None)


def _world(workspace: Workspace, seed: int) -> dict[str, int]:
    simulation = simulate_claims(seed=seed)
    with workspace.scratch() as folder:
        simulation.claims.to_parquet(folder / "claims.parquet", index=False)
        simulation.exclusions.to_csv(folder / "exclusions.csv", index=False)
        dataset = open_dataset(workspace, [folder / "claims.parquet"])
        lists.use(workspace, lists.keep(workspace, folder / "exclusions.csv"))
        settings = QueueSettings.current(dataset)
    leads = Worklist.open(dataset, queue(dataset, settings)).rows()
    planted = simulation.planted[~simulation.planted.honest]
    in_a_ring = set(leads.provider_id[["ring" in kinds for kinds in leads.checks]])
    rings = planted[planted.scheme == "ring"].groupby("group").provider_id.agg(lambda ids: set(ids) <= in_a_ring)
    return {
        "top": leads.provider_id[:TOP].isin(planted.provider_id).sum(),
        "by_paid": views.providers(dataset).frame().nlargest(TOP, "paid").provider_id.isin(planted.provider_id).sum(),
        "rings": len(rings),
        "rings_found": rings.sum(),
        "planted": len(planted),
        "queued": planted.provider_id.isin(leads.provider_id).sum(),
        "leads": len(leads),
    }
